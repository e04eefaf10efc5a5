"""Scores searches that help each other over a Select axis against independent ones, through `hone tune --replay`.

A run's score is, as a mean over the sizes, the best time of the whole space over that of the run's winner.
usage: python tests/bench/sizes.py build/hone [STORE], where STORE is a whole sweep with one Select axis of numbers,
such as that of tests/bench/tiles.json. Without one, the landscape is made up.
"""

import argparse
import itertools
import json
import math
import random
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import h5py

MADE_UP = {
    "BLOCK": [32, 64, 96, 128, 192, 256, 512, 1024],
    "ITEMS": [1, 2, 3, 4, 6, 8, 12, 16, 24],
    "VECTOR": [1, 2, 4],
    "STAGES": [1, 2, 3, 4],
    "LAYOUT": [0, 1, 2],
    "N": [2**e for e in range(12, 28)],
}


def made_up_time(block: int, items: int, vector: int, stages: int, layout: int, n: int) -> float:
    """Waves of blocks on a device. Each configuration has its own luck, and each row a little noise."""
    resident = max(1, min(2048 // block, 65536 // (block * (16 + 2 * items * stages)), 16))
    blocks = math.ceil(n / (block * items))
    in_flight = min(blocks, 100 * resident) * block * items * (1 + 0.4 * (stages - 1))
    rate = in_flight / (in_flight + 1.5e5) * (1 - 0.2 / (vector if items % vector == 0 else 0.8))
    latency = 2 + 0.08 * items / vector + 0.3 * stages + 0.001 * block + (0, 0.6, 0.2)[layout]
    streaming = math.ceil(blocks / 100) * 100 * block * items / 4e5 / rate * (1.2, 1, 1.1)[layout]
    luck = random.Random(f"{block} {items} {vector} {stages} {layout}").lognormvariate(0, 0.05)
    noise = random.Random(f"{block} {items} {vector} {stages} {layout} {n}").lognormvariate(0, 0.01)
    return 1e-3 * (latency + streaming) * luck * noise


def write_made_up(path: Path) -> Path:
    points = itertools.product(*MADE_UP.values())
    cache = {str(p): {**dict(zip(MADE_UP, p, strict=True)), "time": made_up_time(*p)} for p in points}
    path.write_text(json.dumps({"device_name": "made up", "tune_params_keys": list(MADE_UP), "cache": cache}))
    return path


class Bench:
    def __init__(self, hone: Path, recording: Path, folder: Path) -> None:
        self.hone, self.folder, self.whole = hone, folder, folder / "whole.h5"
        self.run("--replay", recording, "-o", self.whole)
        with h5py.File(self.whole) as store:
            points = store["configurations"][:]
        self.values = {name: sorted(set(points[name].tolist())) for name in points.dtype.names}
        self.best = [best["time_ms"] for best in self.tune(True)["best"]]

    def run(self, *options: object) -> Any:
        done = subprocess.run([self.hone, "tune", "--json", *map(str, options)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def tune(self, selects: bool, *options: object) -> Any:
        """The values of a Constant axis have searches that know nothing of each other."""
        *parameters, axis = ({"Name": name, "Values": values} for name, values in self.values.items())
        axis |= {"Kind": "Runtime", "Select": True} if selects else {"Kind": "Constant"}
        problem, store = self.folder / "sizes.json", self.folder / "sizes.h5"
        problem.write_text(json.dumps({"ConfigurationSpace": {"TuningParameters": parameters}, "Workloads": [axis]}))
        store.unlink(missing_ok=True)
        return self.run(problem, "--replay", self.whole, "-o", store, *options)

    def score(self, selects: bool, *options: object) -> tuple[float, int]:
        """Also returns how many different configurations the run would have compiled."""
        found = [best["time_ms"] for best in self.tune(selects, *options)["best"]]
        with h5py.File(self.folder / "sizes.h5") as store:
            compiled = {point[:-1] for point in store["configurations"][:].tolist()}
        return statistics.fmean(best / time for best, time in zip(self.best, found, strict=True)), len(compiled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hone", type=Path)
    parser.add_argument("store", type=Path, nargs="?")
    parser.add_argument("--budgets", nargs="+", type=int, default=[10, 20, 40])
    parser.add_argument("--jobs", type=int, default=16)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        bench = Bench(options.hone.resolve(), options.store or write_made_up(folder / "made_up.json"), folder)
        for budget, selects in itertools.product(options.budgets, (False, True)):
            flags = "--max-evals", budget, "--jobs", options.jobs
            scores, compiles = zip(
                *(bench.score(selects, *flags, "--seed", s) for s in range(options.seeds)), strict=True
            )
            error = statistics.stdev(scores) / math.sqrt(len(scores))
            print(
                f"{budget} for each size, {'together' if selects else 'alone'}: {statistics.fmean(scores):.3f} ± "
                f"{error:.3f}, with {statistics.fmean(compiles):.0f} compiles",
                flush=True,
            )


if __name__ == "__main__":
    main()
