"""`simulation_mode`: hone's search, on the results that a cache holds."""

import json
from pathlib import Path
from typing import Any

from hone.errors import InputError
from hone.kernel_tuner import search
from hone.kernel_tuner.cache import as_json, entry_key, identity
from hone.kernel_tuner.job import Job
from hone.kernel_tuner.results import Result, Results
from hone.problem import temporary_folder


def replay(job: Job, file: Path) -> Results:
    """The objectives may read anything that was recorded, so the program replays a copy that has their values."""
    cache, parameters = _read(file), job.kernel.parameters
    names = list(parameters.values)
    for key, value in json.loads(as_json(identity(job.kernel))).items():
        if _as_list(cache.get(key, value)) != _as_list(value):
            raise InputError(f"cache: the {key} of {file} is {cache[key]}, and not {value}")

    literals = {name: {as_json(value): literal for literal, value in parameters.values[name].items()} for name in names}
    recorded: dict[tuple[object, ...], Result] = {}
    for entry in cache["cache"].values():
        spelled = {name: as_json(entry[name]) for name in names}
        if all(spelled[name] in literals[name] for name in names):
            configuration = {name: literals[name][spelled[name]] for name in names}
            recorded[tuple(configuration.values())] = entry | parameters.objects(configuration)
    entries = {
        entry_key(key): _scored(job, entry) | dict(zip(names, key, strict=True)) for key, entry in recorded.items()
    }
    goal = {"objective": list(job.objectives), "objective_higher_is_better": list(job.objectives.values())}
    values = {name: list(values) for name, values in parameters.values.items()}

    problem = {"ConfigurationSpace": job.kernel.space(job.kernel.conditions)}
    search.add_search(problem, job.strategy, job.strategy_options, parameters)
    with temporary_folder(1) as folder:
        copy = folder / "the-cache.json"
        copy.write_text(as_json(cache | goal | {"tune_params": values, "cache": entries}))
        results = job.sweep(problem, folder, replay=copy)
    for row in results.rows:
        if row.is_ok:
            row.result |= recorded[row.key]
    return results


def _read(file: Path) -> dict[str, Any]:
    try:
        text = file.read_text(encoding="utf-8-sig").rstrip()
        # An interrupted Kernel Tuner leaves a comma in place of the closing braces.
        content = json.loads(text[:-1] + "}}" if text.endswith(",") else text)
        return dict(content, cache=dict(content["cache"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"cache: {file} cannot be read as a cache of Kernel Tuner: {error!r}") from None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _scored(job: Job, entry: Result) -> Result:
    if "__error__" in entry or isinstance(entry.get("time"), str):
        return entry
    try:
        return entry | {name: search.WithMetrics(entry, job.metrics)[name] for name in job.objectives}
    except (KeyError, NameError) as error:
        raise InputError(f"objective: the cache's results cannot give it: {error!r}") from None
