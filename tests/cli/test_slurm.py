"""The job scripts under real Slurm. All jobs run side by side, as each waits for Slurm's clock."""

import re
import sys
import tempfile
import time
from pathlib import Path

import pytest
from fake_node import problem
from grid import assert_each_once, write_recording
from harness import HONE, SOURCE, hone, hone_json, rows, stored_count, table, wait_until

import slurm

pytestmark = pytest.mark.skipif(bool(slurm.why_not()), reason=f"no Slurm: {slurm.why_not()}")

# With two ranks this takes 65 s, and the jobs have a minute.
WIDTH, HEIGHT = 52, 50
REPLAY = ["--replay", "made up.json", "--replay-pace", 1]
TWO_NODES = ["--nodes=2", "--ntasks=2", "--ntasks-per-node=1"]

# How Python is started, the ranks that it asks for, the devices they see on each node, and whether srun starts them.
FROM_PYTHON = {
    "batch": ("sbatch -N2 -n2 --gpus-per-task=2 --wrap '{}'", "all", [2, 2], True),
    "uneven": ("salloc -N2 --gpus=3 {}", "all", [1, 2], True),
    "more_ranks": ("sbatch -N2 --gres=gpu:1 --wrap '{}'", "3", [1, 1], True),
    "step": ("sbatch -N2 -n2 -c2 --gpus-per-task=1 --wrap 'srun -N1 -n1 {}'", "all", [1, 1], True),
    "no_gpu": ("salloc -N2 {}", "all", [1, 1], True),
    "one_node": ("srun --mpi=pmix -n1 --gpus=2 {}", "all", [2], False),
    "one_gpu": ("srun --mpi=pmix -n1 --gpus=1 {}", "all", [1], False),
}


def submit(cluster, name, script, options, *arguments):
    """The cluster has too few GPUs, and sbatch has no option that takes a request for them back."""
    text = re.sub(r"^#SBATCH --gpus.*\n", "", (SOURCE / "slurm" / script).read_text(), flags=re.MULTILINE)
    Path(script).write_text(text)
    common = [f"--job-name={name}", f"--output={name}.log", "--cpus-per-task=1", "--time=1"]
    cluster.run("sbatch", *common, *options, script, *arguments)


@pytest.fixture(scope="module")
def ended():
    """The folder of the jobs, and their fields by name, once all have ended."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("HONE", str(HONE))
        write_recording("made up.json", WIDTH, HEIGHT)
        write_recording("small.json", 20, 20)
        write_recording("r.json", 60, 60)
        with slurm.Cluster(folder) as cluster:
            submit(cluster, "srun", "srun.sbatch", TWO_NODES, *REPLAY, "--fresh")
            submit(cluster, "mpirun", "mpirun.sbatch", TWO_NODES, *REPLAY, "-o", "mpirun.h5", "--retry", "ok")
            submit(cluster, "array", "array.sbatch", ["--array=1-2"], *REPLAY, "--output=part.h5")
            submit(cluster, "compile", "compile.sbatch", TWO_NODES, problem(4, "out[0] += 0 * ID;"))
            submit(cluster, "error", "srun.sbatch", TWO_NODES, "missing.json")
            submit(
                cluster, "mismatch", "srun.sbatch", [*TWO_NODES, "--export=ALL,SLURM_MPI_TYPE=none"], *REPLAY, "-ono.h5"
            )
            submit(cluster, "lost", "srun.sbatch", [*TWO_NODES, "--time=10"], "--replay=small.json", "--replay-pace=1")
            wait_until(lambda: stored_count("small.h5") > 10)
            lost = next(job for job in cluster.jobs() if job["JobName"] == "lost")
            cluster.run("scancel", "--signal=KILL", f"{lost['JobId']}.0")
            for name, (start, ranks, *_) in FROM_PYTHON.items():
                python = f"{sys.executable} {SOURCE}/tests/support/launch.py {ranks} {name}.h5"
                cluster.run("sh", "-c", f"SBATCH_OUTPUT={name}.log {start.format(python)} >>{name}.log 2>&1")
            wait_until(lambda: time.sleep(1) or cluster.all_ended(), timeout=400)
            jobs = cluster.jobs()
        yield Path(folder), jobs


def outcomes(ended, name):
    """(state, whether it was requeued) for each job of that name."""
    folder, jobs = ended
    print((folder / f"{name}.log").read_text())
    return [(job["JobState"], job["Restarts"] != "0") for job in jobs if job["JobName"] == name]


@pytest.mark.parametrize(
    ("name", "store", "once"), [("srun", "made up.h5", "--fresh"), ("mpirun", "mpirun.h5", "--retry")]
)
def test_a_sweep_crosses_the_time_limit_and_completes(ended, name, store, once):
    store = ended[0] / store
    assert outcomes(ended, name) == [("COMPLETED", True)]
    assert_each_once(rows(store), WIDTH, HEIGHT)
    assert {row["rank"] for row in rows(store)} == {0, 1}
    runs = table(store, "runs")
    assert sum(run["seconds"] for run in runs) > 60
    assert [once in run["command"] for run in runs] == [True] + [False] * (len(runs) - 1)


def test_an_array_merges_into_the_whole_space(ended):
    assert outcomes(ended, "array") == [("COMPLETED", True)] * 2
    hone("merge", ended[0] / "part.0-of-2.h5", ended[0] / "part.1-of-2.h5", "-o", "all.h5")
    assert_each_once(rows("all.h5"), WIDTH, HEIGHT)
    summary = hone_json("tune", "--replay", ended[0] / "made up.json", "-o", "all.h5")
    assert (summary["evaluated"], summary["best"][0]["provisional"]) == (0, False)
    assert summary["best"][0]["configuration"] == {"x": 3, "y": 2}


def test_a_job_whose_ranks_are_killed_is_requeued(ended):
    assert outcomes(ended, "lost") == [("COMPLETED", True)]
    assert_each_once(rows(ended[0] / "small.h5"), 20, 20)


def test_a_space_is_compiled_over_two_nodes(ended):
    assert outcomes(ended, "compile") == [("COMPLETED", False)]
    assert (ended[0] / "compile.log").read_text().count("4 compiled") == 1


def test_an_error_is_not_requeued(ended):
    assert outcomes(ended, "error") == [("FAILED", False)]


def test_a_launcher_that_does_not_match_the_mpi_library_is_named(ended):
    assert outcomes(ended, "mismatch") == [("FAILED", False)]
    assert "srun has started 2 tasks" in (ended[0] / "mismatch.log").read_text()
    assert not list(ended[0].glob("no.h5*"))


@pytest.mark.parametrize("name", FROM_PYTHON)
def test_python_starts_and_stops_ranks_in_its_allocation(ended, name):
    _, ranks, gpus, by_srun = FROM_PYTHON[name]
    count = sum(gpus) if ranks == "all" else int(ranks)
    log = (ended[0] / f"{name}.log").read_text()
    places = re.findall(r"at (n\d) with (\S+) by (\w+)", log)
    seen = {node: {gpu for at, listed, _ in places if at == node for gpu in listed.split(",")} for node, _, _ in places}
    assert sorted(map(len, seen.values())) == gpus, log
    assert [by == "srun" for _, _, by in places] == [by_srun] * count
    assert "stopped by SIGUSR1" in log and "To resume" in log
    assert {row["rank"] for row in rows(ended[0] / f"{name}.h5")} == set(range(count))
