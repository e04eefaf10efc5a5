"""Turns a script's functions of the parameters into hone's expressions, as the program cannot call Python.

The function is called with symbols in place of numbers, and arithmetic on those writes the expression. Where it asks
whether a symbol is true, it is called again for each answer. Where it needs a real value, as to look it up in a
dictionary, it is called again for each value of that parameter. So no source code is needed, and closures and helper
functions work.

A function can tell a symbol from a number, as with `type`. So the expression is compared with the function on
sample configurations. If they differ, the function gets only real values, and the expression is a table of its answers.
"""

import math
import random
import re
from collections import UserDict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn, cast

import numpy as np

from hone.errors import InputError
from hone.kernel_tuner.parameters import Literal, Parameters

Function = Callable[[Any], Any]
# Expressions that are joined by `and`. With none it is True.
Conjunction = tuple[str, ...]

SAMPLES = 64
MOST_DECISIONS = 100
MOST_CALLS = 200_000

OPERATORS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
OPERATORS |= {"and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>"}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
# NumPy looks for the last ones as methods.
FUNCTIONS = {"__neg__": "-", "__pos__": "+", "__invert__": "~", "__abs__": "abs", "__trunc__": "int"}
FUNCTIONS |= {"__ceil__": "math.ceil", "__floor__": "math.floor"}
FUNCTIONS |= {name: f"math.{name}" for name in ("sqrt", "exp", "log", "log2", "log10")}
CONVERSIONS = ["__index__", "__int__", "__float__", "__hash__", "__str__", "__format__"]


def translate(function: Function, parameters: Parameters, place: str, measured: Mapping[str, str] | None = None) -> str:
    """An expression with the value of `function(configuration)`. `measured` gives further keys that the function may
    read, each with the result column that it stands for. `place` names the function in messages."""
    measured = measured or {}
    for is_symbolic in True, False:
        tracer = _Tracer(function, parameters, measured, is_symbolic)
        try:
            text = _joined(tracer.explore({}, {}))
        except _TooManyPaths:
            continue
        if tracer.error and not tracer.has_answer:
            raise InputError(f"{place}: hone cannot evaluate it: {tracer.error!r}") from tracer.error
        if _agrees(text, function, parameters, measured):
            return text
    raise InputError(f"{place}: hone cannot turn it into an expression; write it with plain arithmetic, or in parts")


def as_function(given: str | Function) -> Function:
    """A string is Python that reads the keys as variables."""
    if not isinstance(given, str):
        return given
    code = compile(given.strip(), given, "eval")
    names: dict[str, Any] = {"math": math, "np": np, "int": _integer, "float": _real}
    if re.match(r"\s*lambda\b", given):
        return cast(Function, eval(code, names))
    words = set(re.findall(r"\w+", given))
    return lambda hone_values: eval(code, names | {name: hone_values[name] for name in hone_values if name in words})


def _integer(value: Any, *base: int) -> Any:
    """Python's own `int` and `float` cannot return a symbol."""
    return _unary("int")(value) if type(value) is _Symbol else int(value, *base)


def _real(value: Any) -> Any:
    return _binary("({0} * {1})")(value, 1.0) if type(value) is _Symbol else float(value)


def evaluator(text: str) -> Callable[[Mapping[str, Literal]], Any]:
    """hone's expressions are Python too."""
    code = compile(text, "expression", "eval")
    return lambda literals: eval(code, {"math": math, **literals})


class _NeedsTruth(BaseException):
    """These pass the function's own `except Exception`."""

    def __init__(self, condition: str) -> None:
        self.condition = condition


class _NeedsValue(BaseException):
    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names


class _TooManyPaths(Exception):
    pass


class _Symbol:
    """A number that is not known yet: `text`, which reads the parameters `names`."""

    def __init__(self, text: str, names: tuple[str, ...], decisions: Mapping[str, bool]) -> None:
        self.text, self.names, self.decisions = text, names, decisions

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":  # `isinstance` asks for it
            raise _NeedsValue(self.names)
        return super().__getattribute__(name)

    def __bool__(self) -> bool:
        if self.text not in self.decisions:
            raise _NeedsTruth(self.text)
        return self.decisions[self.text]

    def __round__(self, *digits: int) -> "_Symbol":
        return _Symbol(f"round({', '.join(map(_text, (self, *digits)))})", self.names, self.decisions)


def _binary(pattern: str) -> Callable[[_Symbol, object], Any]:
    def method(symbol: _Symbol, other: object) -> Any:
        if not isinstance(other, _Symbol | int | float | np.integer | np.floating | np.bool_):
            return NotImplemented
        names = symbol.names + (other.names if isinstance(other, _Symbol) else ())
        return _Symbol(pattern.format(symbol.text, _text(other)), names, symbol.decisions)

    return method


def _unary(name: str) -> Callable[[_Symbol], _Symbol]:
    return lambda symbol: _Symbol(f"({name}({symbol.text}))", symbol.names, symbol.decisions)


def _conversion(symbol: _Symbol, *_: object) -> NoReturn:
    raise _NeedsValue(symbol.names)


def _methods() -> Iterator[tuple[str, Callable[..., Any]]]:
    yield from ((f"__{name}__", _binary(f"({{0}} {sign} {{1}})")) for name, sign in (OPERATORS | COMPARISONS).items())
    yield from ((f"__r{name}__", _binary(f"({{1}} {sign} {{0}})")) for name, sign in OPERATORS.items())
    yield from ((name, _unary(function)) for name, function in FUNCTIONS.items())
    yield from ((name, _conversion) for name in CONVERSIONS)


for _name, _method in _methods():
    setattr(_Symbol, _name, _method)


def _text(value: object) -> str:
    if isinstance(value, _Symbol):
        return value.text
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str):
        return repr(value)
    if not isinstance(value, int | float):
        raise TypeError(f"it gives a {type(value).__name__}, and not a number or a string")
    if not abs(value) < 2**63:
        return f"float('{value}')"
    return f"({value})" if value < 0 else str(value)


class _Values(UserDict[str, Any]):
    """The configuration that a function gets. A _NeedsValue in it is raised when it is read."""

    def __init__(self, values: Mapping[str, Any] | None = None) -> None:
        super().__init__(values)
        self.read: list[str] = []

    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        if isinstance(value, _Symbol):
            self.read += value.names
        elif isinstance(value, _NeedsValue):
            raise value
        return value


class _Tracer:
    def __init__(
        self, function: Function, parameters: Parameters, measured: Mapping[str, str], is_symbolic: bool
    ) -> None:
        self.function, self.values, self.measured = function, parameters.values, measured
        self.symbolic = {name for name in self.values if is_symbolic and parameters.is_numeric(name)}
        self.calls = 0
        self.has_answer = False
        self.error: Exception | None = None

    def explore(self, chosen: Mapping[str, Literal], decisions: Mapping[str, bool]) -> Conjunction:
        """The function's value, given these values of parameters and these answers to conditions."""
        self.calls += 1
        if self.calls > MOST_CALLS or len(decisions) > MOST_DECISIONS:
            raise _TooManyPaths
        values = _Values({name: self._value(name, chosen, decisions) for name in self.values})
        values.update({key: _Symbol(column, (), decisions) for key, column in self.measured.items()})
        try:
            text = _text(self.function(values))
            self.has_answer = True
            return () if text == "True" else (text,)
        except _NeedsTruth as need:
            condition = need.condition
        except _NeedsValue as need:
            error = TypeError("it needs a measured value as a plain number")
            return self._split(need.names, error, chosen, decisions)
        except Exception as error:
            return self._split(tuple(reversed(values.read)), error, chosen, decisions)
        return _choice(condition, *(self.explore(chosen, {**decisions, condition: truth}) for truth in (True, False)))

    def _value(self, name: str, chosen: Mapping[str, Literal], decisions: Mapping[str, bool]) -> Any:
        values = self.values[name]
        if name in chosen or len(values) == 1:
            return values[chosen.get(name, next(iter(values)))]
        return _Symbol(name, (name,), decisions) if name in self.symbolic else _NeedsValue((name,))

    def _split(
        self, names: tuple[str, ...], error: Exception, chosen: Mapping[str, Literal], decisions: Mapping[str, bool]
    ) -> Conjunction:
        """Tries each value of the first of these parameters. With none, the error is the function's own."""
        if not names:
            # It counts only if a valid configuration comes this way, and then hone's message quotes it.
            self.error = error
            return (f"int({repr(error)!r})",)
        groups: dict[Conjunction, list[Literal]] = {}
        for literal in self.values[names[0]]:
            groups.setdefault(self.explore({**chosen, names[0]: literal}, decisions), []).append(literal)
        return _choice_by_value(names[0], list(groups.items()))


def _choice_by_value(name: str, groups: list[tuple[Conjunction, list[Literal]]]) -> Conjunction:
    """It halves the groups, as expressions may be nested only so deeply."""
    if len(groups) == 1:
        return groups[0][0]
    first, second = groups[: len(groups) // 2], groups[len(groups) // 2 :]
    condition = f"({name} in {[literal for _, literals in first for literal in literals]})"
    return _choice(condition, _choice_by_value(name, first), _choice_by_value(name, second))


def _choice(condition: str, if_true: Conjunction, if_false: Conjunction) -> Conjunction:
    """It keeps the terms of an `and` apart, so that each is written once, and hone can prune the space by each."""
    if if_true == if_false:
        return if_true
    if if_false == ("False",):
        return (condition, *if_true)
    if if_true == ("False",):
        return (f"(not {condition})", *if_false)
    if if_true and if_true[-1:] == if_false[-1:]:
        return (*_choice(condition, if_true[:-1], if_false[:-1]), if_true[-1])
    return (f"({_joined(if_true)} if {condition} else {_joined(if_false)})",)


def _joined(terms: Conjunction) -> str:
    return " and ".join(terms) or "True"


def _agrees(text: str, function: Function, parameters: Parameters, measured: Mapping[str, str]) -> bool:
    draws, evaluate = random.Random(0), evaluator(text)
    for _ in range(SAMPLES):
        literals = {name: draws.choice(list(values)) for name, values in parameters.values.items()}
        columns = {column: draws.uniform(0.01, 100) for column in measured.values()}
        try:
            expected = function(parameters.objects(literals) | {key: columns[measured[key]] for key in measured})
        except Exception:  # the configuration may not be valid
            continue
        try:
            found = evaluate(literals | columns)
        except (ArithmeticError, ValueError):
            return False
        if found != expected and (isinstance(found, str) or not np.isclose(found, expected, 1e-6, 0, equal_nan=True)):
            return False
    return True
