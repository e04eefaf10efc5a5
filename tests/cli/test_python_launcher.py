"""How the Python package finds the program, and starts and stops its ranks. test_slurm.py has the same inside a job."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from grid import write_recording
from harness import BUILD, HONE, MPI_ENVIRONMENT, SOURCE, hone_json, rows

# What the launcher must see to by itself is left out, and the PATH leads to a wrong mpiexec.
ON_THIS_NODE = {
    name: value for name, value in MPI_ENVIRONMENT.items() if name.endswith(("_btl", "_if_include", "_pml"))
}
ON_THIS_NODE |= {"UCX_TLS": "self,sm", "HYDRA_IFACE": "lo"}


def python(*arguments, **variables):
    Path("wrong").mkdir(exist_ok=True)
    for name in "mpiexec", "mpirun":
        shutil.copy("/bin/false", f"wrong/{name}")
    environment = {**os.environ, **ON_THIS_NODE, "PATH": f"{Path.cwd()}/wrong:{os.environ['PATH']}", **variables}
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=120)


def assert_is_started_and_stopped(program, ranks, count):
    write_recording("r.json", 60, 60)
    done = python(SOURCE / "tests/support/launch.py", ranks, "r.h5", HONE=str(program))
    assert "stopped by SIGUSR1" in done.stderr and "To resume" in done.stderr, done.stderr
    assert hone_json("show", "r.h5")["state"] == "interrupted" and not Path("r.h5.journal").exists()
    assert {row["rank"] for row in rows("r.h5")} == set(range(count))


@pytest.mark.parametrize(("ranks", "count"), [("all", 1), ("3", 3)])
def test_ranks_start_and_stop(ranks, count):
    assert_is_started_and_stopped(HONE, ranks, count)


@pytest.mark.skipif(not (BUILD / "bin/hone_mpich").exists(), reason="MPICH is not installed")
def test_a_build_for_mpich_gets_mpichs_launcher():
    options = ["-DMPI_C_COMPILER=mpicc.mpich", "-DBUILD_TESTING=OFF", "-DHONE_CUDA=OFF", "-DHONE_HIP=OFF"]
    subprocess.run(["cmake", "-S", SOURCE, "-B", "mpich", *options], check=True)
    shutil.copy(BUILD / "bin/hone_mpich", "mpich/bin/hone")
    assert_is_started_and_stopped(Path("mpich/hone").absolute(), "2", 2)


@pytest.mark.parametrize("packages", ["lib/python3.12/site-packages", "."], ids=["venv or user", "target"])
def test_the_program_is_the_one_that_was_installed_with_the_package(packages):
    prefix = Path("a prefix").absolute()
    shutil.copytree(SOURCE / "python/hone", prefix / packages / "hone")
    ask = "-c", "from hone import launcher; print(launcher.command(['show'], 1)[0])"
    where = {"PYTHONPATH": str(prefix / packages), "HONE": ""}
    assert "this package has no program beside it" in python(*ask, **where).stderr
    (prefix / "libexec/hone").mkdir(parents=True)
    (prefix / "libexec/hone/hone-child").touch()
    assert python(*ask, **where).stdout == f"['{prefix}/bin/hone', 'show']\n"
