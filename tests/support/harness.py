"""Runs the built hone as a user would, and reads its stores with plain h5py."""

import functools
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import h5py
import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HONE_BUILD_DIR", SOURCE / "build")).resolve()
SHARED = Path(os.environ.get("HONE_SHARED_DIR", SOURCE.parent / "shared")).resolve()
HONE = BUILD / "bin" / "hone"
CASES = SOURCE / "tests" / "cases"
EXAMPLES = SOURCE / "examples"
SANITIZED = os.environ.get("HONE_SANITIZED") == "1"

# Open MPI as root, with more ranks than cores, on loopback only.
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "HWLOC_COMPONENTS": "-opencl,-pci,-linuxio",  # loading OpenCL drivers is slow, and so is reading each PCI device
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}

# The compiler of host kernels, unless the caller has chosen one. hone splits $CC at blanks.
CACHING_CC = str(SOURCE / "tests" / "support" / "caching_cc")
COMPILER_ENVIRONMENT = {} if " " in CACHING_CC else {"CC": CACHING_CC, "HONE_CC_CACHE": str(BUILD / "cc-cache")}


def start(*arguments, ranks=None, env=None, program=HONE, **options):
    """Starts hone, under mpirun if `ranks` is given."""
    launcher = [os.environ.get("HONE_MPIEXEC", "mpirun"), "-np", str(ranks)] if ranks else []
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    environment = {**COMPILER_ENVIRONMENT, **os.environ, **MPI_ENVIRONMENT, **(env or {})}
    return subprocess.Popen([*launcher, str(program), *map(str, arguments)], env=environment, text=True, **options)


def finish(process, code=0, timeout=240):
    """Waits for a process from `start` and checks its exit code, unless `code` is None."""
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        process.terminate()
        pytest.fail(f"{process.args} did not end: {process.communicate(timeout=30)}")
    assert code is None or process.returncode == code, f"exit {process.returncode}\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def hone(*arguments, code=0, timeout=240, **options):
    if code in (1, 2):  # mpirun would give ranks that have ended two seconds to end
        options["env"] = {"OMPI_MCA_odls_base_sigkill_timeout": "0", **(options.get("env") or {})}
    return finish(start(*arguments, **options), code, timeout)


def hone_json(*arguments, **options):
    return json.loads(hone(*arguments, "--json", **options).stdout)


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return outcome


def table(store, name):
    """A compound table as a list of dicts, with text decoded."""
    with h5py.File(store, "r") as file:
        data = file[name][:]
    return [
        {k: v.decode() if isinstance(v, bytes) else v for k, v in zip(data.dtype.names, row, strict=True)}
        for row in data.tolist()
    ]


def rows(store):
    """Each result together with its configuration."""
    return [{**r, **c} for c, r in zip(table(store, "configurations"), table(store, "results"), strict=True)]


def copy_case(folder, to="."):
    """Copies tests/cases/FOLDER, for a test that edits it."""
    shutil.copytree(CASES / folder, to, dirs_exist_ok=True)


def write_json(path, document):
    Path(path).write_text(json.dumps(document, indent=1))
    return Path(path)


def shared(name):
    """A file of other people's, which is not part of the project; the test is skipped without it."""
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is not in HONE_SHARED_DIR")
    return SHARED / name


def need_module(name):
    if not (BUILD / "lib" / "hone" / f"{name}.so").exists():
        pytest.skip(f"the {name} module is not built")


@functools.cache
def has_gpu():
    return bool(shutil.which("nvidia-smi")) and "GPU 0" in subprocess.getoutput("nvidia-smi -L")


needs_gpu = pytest.mark.skipif(not has_gpu(), reason="there is no NVIDIA GPU")


def stored_count(store):
    """The results in a store and its journal; 0 before there is a store."""
    return sum(hone_json("show", store)["counts"].values()) if Path(store).exists() else 0


def child_pids(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def rank_pids(launcher):
    """The process of each rank that an mpirun from `start` has started."""
    ranks = {}
    for pid in child_pids(launcher.pid):
        for entry in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
            if entry.startswith(b"OMPI_COMM_WORLD_RANK="):
                ranks[int(entry.partition(b"=")[2])] = pid
    return ranks
