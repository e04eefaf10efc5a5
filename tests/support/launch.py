"""usage: launch.py RANKS|all STORE

Uses the Python package's launcher wherever it is run. It prints where each rank would be and which GPUs it would see,
then starts a sweep of r.json and stops it when every rank must have had work.
"""

import subprocess
import sys

from harness import SOURCE, stored_count, wait_until

sys.path.insert(0, str(SOURCE / "python"))
from hone import launcher

ranks, store = None if sys.argv[1] == "all" else int(sys.argv[1]), sys.argv[2]
tell = ["sh", "-c", 'echo "at $SLURMD_NODENAME with ${CUDA_VISIBLE_DEVICES:-cpu} by ${SLURM_STEP_ID:+s}run"']
command, env = launcher.command([], ranks)
subprocess.run([*command[:-1], *tell], env=env, stdin=subprocess.DEVNULL, check=True)

command, env = launcher.command(["tune", "--replay", "r.json", "--replay-pace", "1", "-o", store], ranks)
with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, start_new_session=True) as process:
    try:
        wait_until(lambda: process.poll() is not None or stored_count(store) >= 20)
    finally:
        launcher.stop(process)
