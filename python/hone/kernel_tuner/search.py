"""`strategy`, `strategy_options`, `metrics` and the objectives, as the search of a problem."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any

from hone.errors import InputError
from hone.kernel_tuner.expressions import Function, translate
from hone.kernel_tuner.parameters import Parameters

Metrics = Mapping[str, Function]

# The budgets of a strategy that is given none.
DEFAULT_EVALUATIONS = 100
DEFAULT_FRACTION = 0.1

MAXIMIZED = {"fitness", "GFLOP/s", "TFLOP/s", "GB/s", "TB/s", "GFLOPS/W", "TFLOPS/W", "GFLOP/J", "TFLOP/J"}
MINIMIZED = {"time", "energy", "cost", "loss"}


def strategy_name(strategy: object) -> str:
    """hone knows Kernel Tuner's names, which are also those of its modules."""
    if isinstance(strategy, ModuleType) and strategy.__name__.startswith("kernel_tuner.strategies."):
        return strategy.__name__.rpartition(".")[2].removeprefix("gen_")
    if strategy is not None and not isinstance(strategy, str):
        raise InputError(
            "strategy: hone cannot run a strategy that is written in Python; name one, such as 'bayes_opt'"
        )
    return strategy or "brute_force"


def add_search(problem: dict[str, Any], strategy: str, options: Mapping[str, Any], parameters: Parameters) -> None:
    budget = {key: options[key] for key in ("max_fevals", "time_limit", "fraction") if options.get(key) is not None}
    if others := [key for key, value in options.items() if key not in (*budget, "x0") and value is not None]:
        raise InputError(
            f"strategy_options: hone's strategies have no setting {others[0]!r}; "
            "they take max_fevals, time_limit, fraction and x0"
        )
    if strategy == "random_sample":
        if "max_fevals" in budget:
            budget.pop("fraction", None)
        else:
            budget.setdefault("fraction", DEFAULT_FRACTION)
    elif not budget and strategy not in ("brute_force", "exhaustive"):
        budget["max_fevals"] = DEFAULT_EVALUATIONS
    name = "exhaustive" if strategy == "brute_force" else strategy
    problem["Search"] = {"Name": name, "Attributes": [{"Name": key, "Value": budget[key]} for key in budget]}
    if options.get("x0") is not None:
        _set_defaults(problem["ConfigurationSpace"]["TuningParameters"], list(options["x0"]), parameters)


def _set_defaults(entries: list[dict[str, Any]], start: list[Any], parameters: Parameters) -> None:
    """Every search begins with the defaults."""
    if len(start) != len(entries):
        raise InputError(f"strategy_options: x0 has {len(start)} values, but there are {len(entries)} parameters")
    for entry, wanted in zip(entries, start, strict=True):
        literals = [literal for literal, value in parameters.values[entry["Name"]].items() if value == wanted]
        if not literals:
            raise InputError(f"strategy_options: x0 has {wanted!r}, which is not a value of {entry['Name']}")
        entry["Default"] = literals[0]


def directions(
    objective: str | Sequence[str] | None, higher_is_better: bool | Sequence[bool] | None
) -> dict[str, bool]:
    """Whether each objective is maximised."""
    names = [objective or "time"] if objective is None or isinstance(objective, str) else list(objective)
    if higher_is_better is None:
        if unknown := [name for name in names if name not in MAXIMIZED | MINIMIZED]:
            raise InputError(f"objective: say with objective_higher_is_better whether {unknown[0]} is maximised")
        return {name: name in MAXIMIZED for name in names}
    given = list(higher_is_better) if isinstance(higher_is_better, Sequence) else [higher_is_better]
    if len(given) != len(names):
        raise InputError("objective_higher_is_better: it needs a value for each objective")
    return dict(zip(names, map(bool, given), strict=True))


def add_objectives(
    problem: dict[str, Any],
    objectives: Mapping[str, bool],
    metrics: Metrics,
    measured: Mapping[str, str],
    parameters: Parameters,
) -> None:
    """The program gets only the metrics that it searches by. `measured` has the column of each measured key."""
    # A metric that reads a sensor makes the program measure it.
    problem["Metrics"] = {key: column for key, column in measured.items() if key.startswith("nvml_")}
    problem["Objective"] = []
    for name, is_maximized in objectives.items():
        column = name if name in metrics else measured.get(name)
        if column is None:
            raise InputError(f"objective: hone cannot search by {name}; it can by {', '.join([*measured, *metrics])}")
        if name in metrics:

            def value(p: Mapping[str, Any], name: str = name) -> Any:
                return WithMetrics(p, metrics)[name]

            problem["Metrics"][name] = translate(value, parameters, f"the objective metrics[{name!r}]", measured)
        problem["Objective"].append({"Name": column, "Direction": "maximize" if is_maximized else "minimize"})


def try_metrics(metrics: Metrics, parameters: Parameters, measured: Iterable[str]) -> None:
    """Finds a mistyped name before the sweep, and not after it."""
    first = {name: next(iter(values.values())) for name, values in parameters.values.items()}
    result = _TrialResult(first | dict.fromkeys(measured, 1.0) | {"times": [1.0, 1.0], "verification": "passed"})
    for name, metric in metrics.items():
        try:
            result[name] = metric(result)
        except (_NoSuchKey, NameError) as error:
            raise InputError(f"metrics[{name!r}]: {error.args[0]}; a result has {', '.join(result)}") from None
        except Exception:  # it may work on real results
            result[name] = 1.0


class _NoSuchKey(KeyError):
    pass


class _TrialResult(dict[str, Any]):
    def __missing__(self, key: str) -> Any:
        raise _NoSuchKey(f"name {key!r} is not defined")


class WithMetrics(Mapping[str, Any]):
    """A result in which a metric is computed only when it is read, from the result and the metrics before it."""

    def __init__(self, result: Mapping[str, Any], metrics: Metrics) -> None:
        self.result, self.metrics = result, metrics

    def __getitem__(self, name: str) -> Any:
        if name not in self.metrics:
            return self.result[name]
        earlier = dict(itertools.takewhile(lambda item: item[0] != name, self.metrics.items()))
        return self.metrics[name](WithMetrics(self.result, earlier))

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self.result, *self.metrics]))

    def __len__(self) -> int:
        return len({*self.result, *self.metrics})
