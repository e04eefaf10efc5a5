"""Times a call of an exported selector, and the compile of its header, on stores with made-up timings.

usage: PYTHONPATH=tests/support python3 tests/bench/selector_call.py
"""

import json
import os
import random
import re
import resource
import tempfile
from pathlib import Path

from harness import SOURCE
from made_up_stores import export, problem, run, store

GEMM = SOURCE / "examples/gemm_library/sgemm.json"
GEMM_TIME = (
    "(ceil(ceil(SHAPE[0] / TILE_M) * ceil(SHAPE[1] / TILE_N) / 132) + 1) * ceil(SHAPE[2] / TILE_K) * "
    "(200 + TILE_K * (TILE_M * TILE_N * (1 / THREAD_M + 1 / THREAD_N) / 64 + (TILE_M + TILE_N) / WIDTH / 4))"
)
PROGRAM = """#include <cstdio>
#include <cstdlib>
#include <ctime>
#include "p.h"
int main() {
    static long long n[1000000][3];
    for (auto &size : n)
        for (long long &part : size)
            part = 1 + rand() % (8 << rand() % 12);
    const auto launcher = [](auto chosen) { return decltype(chosen)::value.FIELD; };
    volatile int sm = 90, sink = 0;
    const clock_t start = clock();
    for (const long long *size : n)
        sink = sink + NAME_dispatch(NAME_selector{}, SIZES, launcher, hone_arch_sm(sm)).value;
    std::printf("%f", 1000.0 * double(clock() - start) / CLOCKS_PER_SEC);
}
"""


def children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(label: str, path: Path, time: str, parts: int) -> None:
    Path("p.h5").unlink(missing_ok=True)
    export(store("p.h5", path, ("A", "sm_90", time)), "-o", "p.h")
    field = json.loads(path.read_text())["ConfigurationSpace"]["TuningParameters"][0]["Name"]
    sizes = ", ".join(f"size[{part}]" for part in range(parts))
    Path("main.cpp").write_text(PROGRAM.replace("NAME", path.stem).replace("FIELD", field).replace("SIZES", sizes))
    start = children_s()
    run("g++", "-std=c++17", "-O2", "-c", "main.cpp")
    compile_s = children_s() - start
    run("g++", "main.o", "-o", "main")
    call_ns = min(float(run("./main")) for _ in range(5))
    header = Path("p.h").read_text()
    label += ", with the model of the grid" * ("return hone_wave_step" in header)
    count = re.search(r"constexpr int policy_count = (\d+)", header)[1]
    print(f"| {label} | {count} | {call_ns:.0f} ns | {compile_s:.2f} s |")


def main() -> None:
    rng = random.Random(1)
    print("| tuned | policies | a call | compile |\n|---|--:|--:|--:|")
    for count, parts in ((8, 1), (1000, 1), (20, 3), (1000, 3)):
        shapes = set()
        while len(shapes) < count:
            shapes.add(tuple(round(2 ** rng.uniform(3, 14)) for _ in range(parts)))
        axis = {"Name": "SHAPE", "Kind": "Runtime", "Select": True, "Values": sorted(shapes)}
        path = problem("p.json", {"x": list(range(1, 13)), "y": [1, 4]}, ["SHAPE[0] % y == 0"], Workloads=[axis])
        label = f"{count:,} sizes" if parts == 1 else f"{count:,} shapes of three parts"
        measure(label, path, "1 + abs(log2(max(SHAPE)) - 2 - x) / 10 + 0.2 / y", parts)
    os.environ["COMPUTE_UNITS"] = "132"
    measure("the GEMM library's 20 shapes", GEMM, GEMM_TIME, 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
