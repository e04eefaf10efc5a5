"""hone's speed and exactness on an NVIDIA GPU, beside Kernel Tuner's. docs/performance.md explains the figures.

usage: python3 tests/bench/speed [PART...], with tests/bench/requirements.txt installed, and CUDA_HOME set unless the
toolkit is in /usr/local/cuda
"""

import argparse
import contextlib
import functools
import json
import sys
import tempfile
import time
import traceback
from pathlib import Path

import pytest

sys.path.insert(1, str(Path(__file__).resolve().parents[2] / "support"))

from exactness import spins, variation, winners  # noqa: E402
from leaks import leaks  # noqa: E402
from throughput import OTHER_SIZES, bayes, cached, compare, crashes, warm_up  # noqa: E402

EXAMPLES = ("vector_add", "gemm", "convolution")
PARTS = {
    **{name: functools.partial(compare, name) for name in (*EXAMPLES, "cub_scan", "cooperative_norm", "launcher")},
    **{f"cached_{name}": functools.partial(cached, name) for name in OTHER_SIZES},
    **{f"bayes_{name}": functools.partial(bayes, name) for name in EXAMPLES},
    **{part.__name__: part for part in (variation, spins, winners, crashes, leaks)},
}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}, or how some begin")
    parser.add_argument("--seconds", type=float, default=40, help="for each tool on each problem")
    parser.add_argument("--no-single", action="store_true", help="leave out the single Kernel Tuner")
    parser.add_argument("--backend", choices=["CUPY", "NVCUDA"], default="CUPY", help="Kernel Tuner's")
    parser.add_argument("--runs", type=int, default=10, help="for variation")
    parser.add_argument("--sweeps", type=int, default=5, help="for winners")
    parser.add_argument("--configurations", type=int, default=300, help="in each sweep of winners")
    parser.add_argument("--long-sweep", type=int, default=5000, help="configurations for leaks")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    parser.add_argument("--keep", type=Path, help="leave the stores in this new folder")
    options = parser.parse_args()
    chosen = {start: [name for name in PARTS if name.startswith(start)] for start in options.parts or [""]}
    if unknown := [start for start, names in chosen.items() if not names]:
        parser.error(f"there is no part {', '.join(unknown)}")
    options.parts = {name: PARTS[name] for names in chosen.values() for name in names}
    options.json = options.json and options.json.resolve()
    return options


def spell(value):
    if isinstance(value, dict):
        return ", ".join(f"{key} {spell(item)}" for key, item in value.items())
    if isinstance(value, list):
        return " ".join(map(spell, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def run_parts(options):
    """A part that fails does not cost the others' figures."""
    figures, failed = {}, False
    for name, part in [("machine", warm_up), *options.parts.items()]:
        began = time.monotonic()
        try:
            figures[name] = part(options)
        except (Exception, pytest.fail.Exception):
            traceback.print_exc()
            failed = True
            continue
        print(f"{name} ({time.monotonic() - began:.0f} s)")
        print("\n".join(f"  {key}: {spell(value)}" for key, value in figures[name].items()), flush=True)
        if options.json:
            options.json.write_text(json.dumps(figures, indent=1))
    return failed


def main():
    options = parse_options()
    if options.keep:
        options.keep.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(options.keep or folder):
        return run_parts(options)


sys.exit(main())
