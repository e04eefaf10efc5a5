"""Prints the processor time of each command as a sweep of four configurations gains workloads or device models.

usage: PYTHONPATH=tests/support python3 tests/bench/growth.py [COUNT...]
"""

import contextlib
import itertools
import resource
import sys
import tempfile

from harness import BUILD, finish, hone, start, write_json

COMMANDS = {
    "tune": ["tune", "p.json", "--replay", "r.h5"],
    "resume": ["tune", "p.json", "--replay", "r.h5"],
    # One configuration at a time, so that a lease brings the bounds that the last one has improved.
    "one by one": ["tune", "p.json", "--replay", "r.h5", "-o", "q.h5", "--strategy", "annealing", "--max-evals", 4],
    "show": ["show", "p.h5"],
    "report": ["report", "p.h5", "-o", "p.html"],
    "header": ["export", "p.h5", "--format", "header", "-o", "p.h"],
    "csv": ["export", "p.h5", "--format", "csv", "-o", "p.csv"],
    "merge": ["merge", "p.h5", "p.h5", "-o", "merged.h5"],
}


def seconds(arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    hone(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(kind, count):
    axis = {"Name": "W", "Kind": kind, "Values": f"range({count})"}
    if kind == "Runtime":
        axis["Weights"] = list(range(1, count + 1))
    space = {"TuningParameters": [{"Name": "P", "Values": [1, 2, 3, 4]}]}
    write_json("p.json", {"ConfigurationSpace": space, "Workloads": [] if kind == "models" else [axis]})
    models = [(f"model {m}", f"arch{m % 4}", "1 / P") for m in range(count if kind == "models" else 1)]
    store = "p.h5" if kind == "models" else "r.h5"
    finish(start(store, "p.json", "complete", *itertools.chain(*models), program=BUILD / "bin" / "make_up_store"))
    replays = kind != "models"
    cells = [f"{seconds(words):10.2f}" if replays or "tune" not in words else " " * 10 for words in COMMANDS.values()]
    print(f"{kind:<9}{count:6}", *cells, flush=True)


def main():
    print(" " * 15, *(f"{name:>10}" for name in COMMANDS))
    for kind in ("Runtime", "Constant", "models"):
        for count in map(int, sys.argv[1:] or [160, 1600, 16000]):
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                measure(kind, count // 10 if kind == "models" else count)


if __name__ == "__main__":
    main()
