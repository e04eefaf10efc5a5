"""Tunes each problem several times with no edit, and counts the changes that `hone compare` reports between the stores.

usage: PYTHONPATH=tests/support python3 tests/bench/false_alarms.py PROBLEM...
"""

import itertools
import statistics
import sys
import tempfile

from harness import hone, hone_json

SWEEPS = 10
LIMITS = (0.05, 0.1)


def report(problem: str, stores: list[str]) -> None:
    pairs = itertools.permutations(stores, 2)
    workloads = [workload for pair in pairs for workload in hone_json("compare", *pair)["workloads"]]
    losses = [1 / workload["speedup"] - 1 for workload in workloads if workload["verdict"] == "worse"]
    verdicts = [verdict for workload in workloads for verdict in workload["common"]["moves"]["verdict"]]
    print(f"{problem}: {len(workloads)} comparisons of a workload")
    print(f"  median noise          {statistics.median(workload['noise'] for workload in workloads):6.1%}")
    print(f"  faster or slower      {statistics.mean(workload['verdict'] != 'same' for workload in workloads):6.1%}")
    for limit in LIMITS:
        print(f"  fail at {limit:<14.0%}{sum(loss > limit for loss in losses) / len(workloads):6.1%}")
    print(f"  configurations moved  {statistics.mean(verdict != 'same' for verdict in verdicts):6.1%}")


def main() -> None:
    for problem in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            stores = [f"{folder}/{number}.h5" for number in range(SWEEPS)]
            for store in stores:
                hone("tune", problem, "-o", store)
            report(problem, stores)


if __name__ == "__main__":
    main()
