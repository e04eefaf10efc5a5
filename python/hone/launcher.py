"""Finds the program `hone`, and starts and stops its ranks."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

# Open MPI refuses root, and more ranks than cores, unless it is told. Other launchers ignore these.
_MPIEXEC_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    # hone says why it fails, and Open MPI 4's banner would follow that. Open MPI 5 has no such switch.
    "OMPI_MCA_orte_execute_quiet": "1",
    # The launcher need not load GPU drivers, and the LLVM in an OpenCL driver would take the signal USR1 from it.
    "HWLOC_COMPONENTS": "-opencl,-cuda,-nvml,-rsmi,-levelzero,-gl",
}

# Patterns of variables that hone must not inherit. With these, MPI would join the step that runs Python.
_OF_OUTER_STEP = r"PMI_(RANK|SIZE|FD)=|PMIX_(RANK|NAMESPACE|SERVER_|DSTORE_|GDS_)|SLURM_STEP|SLURM_MPI_TYPE=none$"
# With these, mpiexec would start its ranks through Slurm.
_OF_ALLOCATION = r"SLURM_(JOBID|NODELIST)="
# srun reads these as options, but they describe the tasks of the job or of the outer step.
_OF_TASKS = r"SLURM_(NTASKS|NPROCS|NNODES|GPUS|DISTRIBUTION|EXACT|GRES|\w+_BIND|\w+_PER_TASK)|SRUN_CPUS_PER_TASK"


def program() -> Path:
    """The executable that `$HONE` names, or else the one that was installed with this package."""
    if name := os.environ.get("HONE"):
        if found := shutil.which(name):
            return Path(found).absolute()
        raise FileNotFoundError(f"$HONE names {name}, which is no program")
    # pip puts the package below the prefix that has the program, unless the installation is editable.
    for prefix in (*Path(__file__).absolute().parents, Path(sys.prefix)):
        if (prefix / "libexec/hone/hone-child").exists():
            return prefix / "bin/hone"
    raise FileNotFoundError("this package has no program beside it; install it with pip, or set HONE to the program")


def command(arguments: Sequence[str], ranks: int | None) -> tuple[list[str], dict[str, str]]:
    """The command line and the environment that run `hone ARGUMENTS...`. None means a rank for each GPU of a Slurm job,
    or else one."""
    hone = program()
    launcher, environment = _launcher(hone.resolve(), ranks)
    return [*launcher, str(hone), *arguments], environment


def stop(process: subprocess.Popen[bytes]) -> None:
    """Asks a process that runs a `command` to save the sweep and end."""
    # Every launcher passes USR1 on and waits. After INT or TERM, most kill the ranks within a second.
    process.send_signal(signal.SIGUSR1)


def _launcher(hone: Path, ranks: int | None) -> tuple[list[str], dict[str, str]]:
    gpus = _allocated_gpus() if ranks != 1 else {}
    # The slots are in the order that spreads ranks over the nodes. A job with no GPU has one on each node.
    slots = [node for turn in range(max(gpus.values(), default=0)) for node in gpus if gpus[node] > turn] or list(gpus)
    ranks = ranks or len(slots) or 1
    if gpus and not _holds(gpus):
        nodes = sorted((slots[rank % len(slots)] for rank in range(ranks)), key=list(gpus).index)
        return [f"{hone.parent}/hone-srun", *_srun_options(nodes, gpus)], _without(_OF_OUTER_STEP, _OF_TASKS)
    if ranks == 1:
        return [], _without(_OF_OUTER_STEP)
    return [_mpiexec(hone), "-n", str(ranks)], _MPIEXEC_SETTINGS | _without(_OF_OUTER_STEP, _OF_ALLOCATION)


def _without(*patterns: str) -> dict[str, str]:
    """The environment without the variables whose `NAME=value` starts like one of the patterns."""
    return {name: value for name, value in os.environ.items() if not re.match("|".join(patterns), f"{name}={value}")}


def _mpiexec(hone: Path) -> str:
    """The launcher of the program's MPI, which the build has recorded: pip's in libexec, and CMake's in lib."""
    for record in (hone.parents[1] / folder / "hone/mpiexec-path" for folder in ("libexec", "lib")):
        if record.exists() and (path := record.parent / record.read_text()).is_file():
            return os.path.normpath(path)
    raise FileNotFoundError(f"the mpiexec of the MPI that {hone} was built with is missing; install hone again")


def _scontrol(*arguments: str) -> str:
    done = subprocess.run(["scontrol", *arguments], capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"scontrol {' '.join(arguments)}: {done.stderr.strip()}; ranks=1 runs without Slurm")
    return done.stdout


def _allocated_gpus() -> dict[str, int]:
    """The number of GPUs on each node of this Slurm job. The environment has only those of this node or step."""
    job = os.environ.get("SLURM_JOB_ID")
    if not job:
        return {}
    if not shutil.which("scontrol"):
        # A container sees only its own node.
        return {os.environ.get("SLURMD_NODENAME", ""): _visible_gpus()}
    # The id of an array's last task is also the array's, and gives a paragraph for each task.
    paragraphs = _scontrol("--details", "show", "job", job).split("\n\n")
    details = "".join(text for text in paragraphs if text.startswith(f"JobId={job} "))
    return {
        node: sum(map(int, re.findall(r"\bgpu(?::[^:,(]+)?:(\d+)(?![^,(])", resources)))
        for nodes, resources in re.findall(r"^ +Nodes=(\S+) .* GRES=(\S*)", details, re.MULTILINE)
        for node in _scontrol("show", "hostnames", nodes).split()
    }


def _visible_gpus() -> int:
    listed = os.environ.get("CUDA_VISIBLE_DEVICES") or os.environ.get("ROCR_VISIBLE_DEVICES", "")
    return len(re.findall("[^,]+", listed))


def _holds(gpus: dict[str, int]) -> bool:
    """Whether this process can use the whole allocation. It then needs no srun, which not every MPI can work with."""
    return list(gpus) == [os.environ.get("SLURMD_NODENAME", "")] and _visible_gpus() >= sum(gpus.values())


def _srun_options(nodes: list[str], gpus: dict[str, int]) -> list[str]:
    """For a task on each of `nodes` that sees all the job's cores there, which hone divides."""
    return [
        f"--ntasks={len(nodes)}",
        f"--nodes={len(set(nodes))}",
        f"--nodelist={','.join(nodes)}",
        # Slurm gives a step of an `sbatch --gpus=N` too few, unless each task asks for its own.
        *(["--gpus-per-task=1"] if len(nodes) <= sum(gpus.values()) else []),
        *("--distribution=arbitrary", "--overlap", "--overcommit", "--whole", "--cpu-bind=none", "--export=ALL"),
    ]
