"""Scores search strategies on fully measured spaces, through `hone tune --replay`, and times the default one.

A run's score is the space's best time over the best time among its first N results.
With --front it is the share of the front's hypervolume that they have, in a whole sweep with two objectives.
usage: python tests/bench/search.py build/hone FOLDER_OF_RECORDINGS
       python tests/bench/search.py build/hone SWEEP --front
"""

import argparse
import math
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import h5py
import numpy

SPACES = [
    "convolution-A100",
    "convolution-A4000",
    "convolution-MI250X",
    "convolution-W6600",
    "dedispersion-MI250X",
    "dedispersion-W6600",
    "gemm-RTX_2080_Ti",
    "gemm-RTX_3090",
]
OTHER_DEVICE = {
    "convolution-A100": "convolution-A4000",
    "convolution-MI250X": "convolution-W6600",
    "dedispersion-MI250X": "dedispersion-W6600",
    "gemm-RTX_3090": "gemm-RTX_2080_Ti",
}
OTHER_DEVICE |= {b: a for a, b in OTHER_DEVICE.items()}

# These plan by their budget, so each budget needs its own run. For the others a short run is the start of a long one.
PLANS_AHEAD = {"annealing", "genetic"}

JOBS, MOST_ROUNDS, ROUND_S = 16, 25, 0.2  # of the paced replays

REFERENCE = 1.1  # the corner of a hypervolume, on scales where the whole sweep's front spans 0 to 1


def replay(hone: Path, record: Path, output: Path, *options: object) -> None:
    output.unlink(missing_ok=True)
    command = [hone, "tune", "--replay", record, "-o", output, *options]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


class Bench:
    def __init__(self, hone: Path, recordings: Path, folder: Path) -> None:
        self.hone, self.folder = hone, folder
        self.best: dict[str, float] = {}
        for space in SPACES:  # a store loads much faster than JSON
            self.best[space] = numpy.nanmin(self.tune(recordings / f"{space}.json.gz", self.store(space)))

    def store(self, name: str) -> Path:
        return self.folder / f"{name}.h5"

    def tune(self, record: Path, output: Path, *options: object) -> Any:
        """Returns the times, in order of arrival."""
        replay(self.hone, record, output, *options)
        with h5py.File(output) as store:
            return store["results"]["time_ms"]

    def search(self, space: str, budget: int, *options: object) -> Any:
        times = self.tune(self.store(space), self.store("run"), "--max-evals", budget, *options)
        assert len(times) == budget
        return times

    def scores(self, space: str, strategy: str, budgets: list[int], *options: object) -> list[float]:
        """One run's score at each budget."""
        options = ("--strategy", strategy, *options)
        longest = self.search(space, max(budgets), *options)
        runs = [
            self.search(space, budget, *options) if strategy in PLANS_AHEAD and budget < max(budgets) else longest
            for budget in budgets
        ]
        return [self.best[space] / numpy.nanmin(times[:budget]) for times, budget in zip(runs, budgets, strict=True)]

    def rounds_to_best(self, space: str, strategy: str, seed: int) -> float:
        """The time until a result is within 1% of the best, in mean times of an evaluation."""
        with h5py.File(self.store(space)) as store:
            rows = store["results"][:]
        parts_ms = rows["compile_ms"], rows["check_ms"], numpy.fmax(rows["timing_ms"], rows["time_ms"])
        pace = 1000 * ROUND_S / numpy.nansum(parts_ms, axis=0).mean()
        options = "--strategy", strategy, "--seed", seed, "--jobs", JOBS, "--replay-pace", pace
        times = self.tune(self.store(space), self.store("run"), *options, "--time-limit", MOST_ROUNDS * ROUND_S + 1)
        with h5py.File(self.store("run")) as store:
            arrivals_s = store["results"]["finished_s"][times <= 1.01 * self.best[space]]
        return float((arrivals_s / ROUND_S).min(initial=MOST_ROUNDS))

    def processor_ms_each(self, space: str, strategy: str, budget: int) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.search(space, budget, "--strategy", strategy, "--jobs", 1)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / budget


def two_costs(path: Path) -> Any:
    """Of each result, in order of arrival; NaN unless it is ok. Both must be minimised, and not negative."""
    with h5py.File(path) as store:
        objectives, rows = store["problem/objectives"][:], store["results"][:]
    assert len(objectives) == 2 and not objectives["maximize"].any(), "it needs two objectives to minimise"
    return numpy.stack([numpy.where(rows["ok"], rows[name.decode()], numpy.nan) for name in objectives["name"]], axis=1)


def front_of(points: Any) -> Any:
    points = numpy.unique(points[numpy.isfinite(points).all(axis=1)], axis=0)
    return points[points[:, 1] < numpy.minimum.accumulate([numpy.inf, *points[:, 1]])[:-1]]


class FrontBench:
    """Costs count as logarithms, and one of 0 as half of the least other."""

    def __init__(self, hone: Path, record: Path, folder: Path) -> None:
        self.hone, self.whole, self.run = hone, folder / "whole.h5", folder / "run.h5"
        replay(hone, record, self.whole)
        self.costs = two_costs(self.whole)
        self.floor = numpy.where(self.costs > 0, self.costs, numpy.inf).min(axis=0) / 2
        self.front = numpy.log(front_of(numpy.maximum(self.costs, self.floor)))

    def hypervolume(self, costs: Any) -> float:
        points = (numpy.log(numpy.maximum(costs, self.floor)) - self.front.min(axis=0)) / numpy.ptp(self.front, axis=0)
        front = front_of(numpy.minimum(points, REFERENCE))
        return float(numpy.diff(front[:, 0], append=REFERENCE) @ (REFERENCE - front[:, 1]))

    def share(self, strategy: str, budget: int, *options: object) -> float:
        replay(self.hone, self.whole, self.run, "--strategy", strategy, "--max-evals", budget, *options)
        return self.hypervolume(two_costs(self.run)) / self.hypervolume(self.costs)


def mean_and_error(samples: list[Any]) -> str:
    """Over spaces, each with a score for each seed. Only the seeds are random, so only they add to the error."""
    mean = statistics.fmean(statistics.fmean(scores) for scores in samples)
    error = math.sqrt(sum(statistics.variance(scores) / len(scores) for scores in samples)) / len(samples)
    return f"{mean:.3f} ± {error:.3f}"


def report_quality(bench: Bench, strategy: str, options: argparse.Namespace) -> None:
    scores = {}
    for space in SPACES:
        flags = ["--jobs", options.pending] + ["--warm-start", bench.store(OTHER_DEVICE[space])] * options.warm
        seeds = range(options.first_seed, options.first_seed + options.seeds)
        scores[space] = numpy.array(
            [bench.scores(space, strategy, options.budgets, "--seed", seed, *flags) for seed in seeds]
        )
    groups = {"all": SPACES} | {space: [space] for space in SPACES if options.each}
    for name, spaces in groups.items():
        cells = [mean_and_error([scores[space][:, i] for space in spaces]) for i in range(len(options.budgets))]
        print(f"| {strategy} | {name} |", " | ".join(cells), "|", flush=True)


def report_rounds(bench: Bench, strategy: str, seeds: range) -> None:
    means = [statistics.fmean(bench.rounds_to_best(space, strategy, seed) for seed in seeds) for space in SPACES]
    print(f"{strategy}: {statistics.geometric_mean(means):.2f} rounds; by space", *(f"{mean:.1f}" for mean in means))


def report_front(bench: FrontBench, options: argparse.Namespace) -> None:
    print(f"{len(bench.costs)} configurations, {len(bench.front)} on the front")
    print("| strategy |", " | ".join(map(str, options.budgets)), "|")
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    for strategy in options.strategies:
        shares = [
            [bench.share(strategy, budget, "--seed", seed, "--jobs", options.pending) for seed in seeds]
            for budget in options.budgets
        ]
        print(f"| {strategy} |", " | ".join(mean_and_error([each]) for each in shares), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hone", type=Path)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("--strategies", nargs="+", default=["auto", "annealing", "genetic", "local", "random"])
    parser.add_argument("--budgets", nargs="+", type=int, default=[50, 100, 200])
    parser.add_argument("--pending", type=int, default=1, help="at most a sixth of the least budget")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--warm", action="store_true", help="start from the same kernel's sweep on another device")
    parser.add_argument("--each", action="store_true", help="also score each space")
    parser.add_argument("--speed", action="store_true", help="only time the default strategy")
    parser.add_argument("--rounds", action="store_true", help="only measure the time to the best, under a time limit")
    parser.add_argument("--front", action="store_true", help="score fronts; give one sweep in place of the folder")
    options = parser.parse_args()
    if options.pending > max(min(options.budgets) // 6, 1):
        parser.error("hone keeps at most a sixth of a budget pending; raise --budgets")

    with tempfile.TemporaryDirectory() as folder:
        if options.front:
            report_front(FrontBench(options.hone.resolve(), options.recordings, Path(folder)), options)
            return
        bench = Bench(options.hone.resolve(), options.recordings, Path(folder))
        if options.speed:
            for budget in (200, 2000):
                each_ms = bench.processor_ms_each("gemm-RTX_3090", "auto", budget)
                print(f"{budget} evaluations: {each_ms:.1f} ms of processor time for each, start-up included")
            return
        if options.rounds:
            for strategy in options.strategies:
                report_rounds(bench, strategy, range(options.first_seed, options.first_seed + options.seeds))
            return
        print("| strategy | spaces |", " | ".join(map(str, options.budgets)), "|")
        for strategy in options.strategies:
            report_quality(bench, strategy, options)


if __name__ == "__main__":
    main()
