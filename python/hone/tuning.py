"""`hone tune` as a function."""

import contextlib
import functools
import json
import numbers
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from hone import process
from hone.errors import InputError
from hone.messages import for_call
from hone.problem import Problem, temporary_folder, write
from hone.sweep import Sweep

StrPath = str | os.PathLike[str]
Ranks = int | Literal["all"] | None


def tune(
    problem: StrPath | Problem,
    *,
    output: StrPath | None = None,
    ranks: Ranks = None,
    quiet: bool = False,
    strategy: str | None = None,
    max_evals: int | None = None,
    time_limit: float | str | None = None,
    seed: int | None = None,
    warm_start: StrPath | Sequence[StrPath] | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    compile_timeout: float | None = None,
    backend: str | None = None,
    min_samples: int | None = None,
    no_verify: bool = False,
    no_cache: bool = False,
    warm_cache: bool = False,
    retry: str | Sequence[str] | None = None,
    shard: str | None = None,
    fresh: bool = False,
    replay: StrPath | None = None,
    replay_pace: float | None = None,
) -> Sweep:
    """Searches for the fastest correct configuration, or resumes that search.

    `problem` is a problem file, or its content as a dictionary, in which a `FillValue` may be an array. `output` is
    the store: by default the name of the problem file, or of a dictionary's kernel file, with `.h5`. `ranks` is the
    number of GPUs to use, or "all"; the default is one, or inside a Slurm job all of its GPUs. `quiet` prints nothing.
    The rest are the options of `hone tune`.

    Bad input raises InputError, and any other failure HoneError. After Ctrl-C the same call resumes."""
    given = {name: value for name, value in locals().items() if name not in ("problem", "output", "ranks", "quiet")}
    count = count_ranks(ranks, backend)
    with contextlib.ExitStack() as stack:
        if isinstance(problem, str | os.PathLike):
            path = Path(problem)
        else:
            path = write(problem, stack.enter_context(temporary_folder(count)) / f"{_name(problem)}.json")
        reword = functools.partial(for_call, unseen_problem=path if isinstance(problem, Mapping) else None)
        store = Path(output or f"{path.stem}.h5")
        arguments = ["tune", *process.options(output=store, **given), "--", str(path)]
        summary = process.run(arguments, ranks=count, quiet=quiet, reword=reword)
    if not quiet:
        # The summary's commands name the problem file, so that of a dictionary is made after the file is gone.
        print(summary if path.exists() else process.run(["show", "--", str(store)]), end="")
    return Sweep(store)


def count_ranks(ranks: Ranks, backend: str | None) -> int | None:
    """A number, or None for what the launcher takes by default."""
    if ranks == "all" and "SLURM_JOB_ID" not in os.environ:
        backends = json.loads(process.run(["devices", *process.options(json=True, backend=backend)]))["ranks"][0]
        return max(1, *(int(found["visible"]) for found in backends["backends"].values()))
    if ranks is None or ranks == "all":
        return None
    if not isinstance(ranks, numbers.Integral) or ranks < 1:
        raise InputError(f"ranks is {ranks!r}; give a number from 1, or 'all'")
    return int(ranks)


def _name(problem: Problem) -> str:
    try:
        return Path(problem["KernelSpecification"]["KernelFile"]).stem
    except (KeyError, TypeError):  # hone says what is wrong with it
        return "problem"
