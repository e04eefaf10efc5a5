"""Runs example scripts of Kernel Tuner's repository with their import changed to hone, and times each whole script.

    python3 tests/bench/kernel_tuner_examples.py ~/kernel_tuner/examples/cuda/{stencil,spmv}.py --beside

Each runs in a copy of its folder, with an empty cache of binaries. Kernel Tuner must be installed, as the scripts use
its utilities.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WITH_MORE_ARGUMENTS = "import functools, hone; hone.tune_kernel = functools.partial(hone.tune_kernel, {})\n"


def with_hone(script):
    changed, count = re.subn(r"(?m)^from kernel_tuner import (?=tune_kernel|run_kernel)", "from hone import ", script)
    return changed if count else re.sub(r"(?m)^import kernel_tuner$", "import hone as kernel_tuner", script)


def run(path, tuner, options):
    script = path.read_text()
    if tuner == "hone":
        script = with_hone(script)
    elif "parallel" in script:
        sys.exit(f"{path}: Kernel Tuner would start Ray")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(path.parent, f"{folder}/examples")) / path.name
        copy.write_text(script)
        start = WITH_MORE_ARGUMENTS.format(options.add) if options.add and tuner == "hone" else ""
        command = [sys.executable, "-c", f"{start}import runpy; runpy.run_path({copy.name!r}, run_name='__main__')"]
        caches = {name: f"{folder}/{name}" for name in ("HONE_CACHE_DIR", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR")}
        began = time.perf_counter()
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, cwd=copy.parent, env=os.environ | caches, **streams) as process:
            try:
                output = process.communicate(timeout=options.timeout)[0]
            except subprocess.TimeoutExpired:
                process.send_signal(signal.SIGINT)
                output = process.communicate()[0]
        seconds = time.perf_counter() - began
    print(f"== {path.parent.name}/{path.name} with {tuner}: exit {process.returncode} after {seconds:.1f} s")
    print(*(f"   {line[:600]}" for line in output.splitlines()[-options.lines :]), sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scripts", nargs="+", type=Path)
    parser.add_argument("--beside", action="store_true", help="run each with Kernel Tuner too")
    parser.add_argument(
        "--add", help="more arguments for hone's tune_kernel, such as 'changes_output=[\"filter_width\"]'"
    )
    parser.add_argument("--timeout", type=float, help="interrupt a script after so many seconds")
    parser.add_argument("--lines", type=int, default=3, help="how many of a script's last lines to show")
    options = parser.parse_args()
    for path in options.scripts:
        for tuner in ["hone", "Kernel Tuner"] if options.beside else ["hone"]:
            run(path, tuner, options)


if __name__ == "__main__":
    main()
