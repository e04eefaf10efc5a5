"""`kernel_source` and `lang`: text, a file, a list of files, or a function that generates the text."""

import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hone.errors import InputError
from hone.kernel_tuner.expressions import evaluator
from hone.kernel_tuner.parameters import Configuration, Literal, Parameters

OneSource = str | os.PathLike[str] | Callable[[Configuration], str]
KernelSource = OneSource | Sequence[OneSource]

# Kernel Tuner compiles its "C" as C++.
LANGUAGES = {"cuda": "CUDA", "cupy": "CUDA", "nvcuda": "CUDA", "hip": "HIP", "opencl": "OpenCL", "c": "C++"}
SUFFIXES = {"CUDA": ".cu", "HIP": ".hip", "OpenCL": ".cl", "C++": ".cpp"}
MOST_GENERATED = 100_000

INCLUDE_BY_NUMBER = """\
#define HONE_QUOTE(name) #name
#define HONE_PASTE(number) HONE_QUOTE(source_##number)
#define HONE_SOURCE(number) HONE_PASTE(number)
#include HONE_SOURCE(HONE_NUMBER)
"""


@dataclass
class WrittenSource:
    path: Path
    options: list[str]
    defines: dict[str, str] = field(default_factory=dict)


class Source:
    def __init__(self, source: KernelSource, lang: str | None, parameters: Parameters, conditions: list[str]) -> None:
        main, *others = source if isinstance(source, list | tuple) else [source]
        self._parameters = parameters
        self._file = Path(str(main)) if _is_file(main) else None
        if callable(main):
            self._texts = {number: main(parameters.objects(each)) for number, each in _valid(parameters, conditions)}
        else:
            self._texts = {0: self._file.read_text(errors="replace") if self._file else str(main)}
        self._text = next(iter(self._texts.values()), "")
        self.language = _language(lang, self._text, self._file)
        self.has_cuda = bool(re.search(r"__global__|<<<|#\s*include\s*<cuda|cudaMemcpy", self._text))
        included = re.findall(r'#\s*include\s*"([^"]+)', self._text)
        if unread := [other for other in others if Path(str(other)).name not in (Path(one).name for one in included)]:
            raise InputError(f"kernel_source: hone takes {unread[0]} only if the first source has an #include of it")
        # Kernel Tuner compiles in the working folder.
        self._options = [f"-I{Path.cwd()}"] if included else []

    def write(self, folder: Path) -> WrittenSource:
        if self._file:
            return WrittenSource(self._file, self._options)
        path = folder / f"kernel{SUFFIXES[self.language]}"
        if len(set(self._texts.values())) <= 1:
            _write_if_changed(path, self._text)
            return WrittenSource(path, self._options)
        # The texts are a library's headers to hone, so that each compile reads only its own.
        (headers := folder / "generated").mkdir(exist_ok=True)
        for number, text in self._texts.items():
            _write_if_changed(headers / f"source_{number}", text)
        _write_if_changed(path, INCLUDE_BY_NUMBER)
        options = [*self._options, "-isystem", str(headers)]
        return WrittenSource(path, options, {"HONE_NUMBER": _number_expression(self._parameters)})


def _is_file(source: object) -> bool:
    return isinstance(source, os.PathLike) or (
        isinstance(source, str) and bool(re.fullmatch(r"[^\n;{}]+\.\w+", source))
    )


def _language(lang: str | None, text: str, file: Path | None) -> str:
    if file and re.fullmatch(r"\.(f\d*|jl)", file.suffix.lower()):
        raise InputError(f"kernel_source: hone cannot tune {file}, as it has no Fortran or Julia")
    lang = lang or ("cuda" if "__global__" in text else "opencl" if re.search(r"__kernel|\bkernel void", text) else "c")
    if lang.lower() not in LANGUAGES:
        raise InputError(f"lang: hone has no {lang}; it has CUDA (also as CuPy or nvcuda), HIP, OpenCL and C")
    return LANGUAGES[lang.lower()]


def _valid(parameters: Parameters, conditions: list[str]) -> list[tuple[int, dict[str, Literal]]]:
    """The valid configurations, each with its number among all."""
    tests = [evaluator(condition) for condition in conditions]

    def is_valid(literals: dict[str, Literal]) -> bool:
        try:
            return all(test(literals) for test in tests)
        except (ArithmeticError, ValueError):  # hone reports it, unless another condition rules this one out
            return False

    every: Iterator[dict[str, Literal]] = (
        dict(zip(parameters.values, choice, strict=True)) for choice in itertools.product(*parameters.values.values())
    )
    valid = list(itertools.islice((pair for pair in enumerate(every) if is_valid(pair[1])), MOST_GENERATED + 1))
    if len(valid) > MOST_GENERATED:
        raise InputError(
            f"kernel_source: hone calls the function for every configuration before it tunes, and there are over "
            f"{MOST_GENERATED:,}; restrict them, or pass one text in which the parameters are macros"
        )
    return valid


def _number_expression(parameters: Parameters) -> str:
    number = "0"
    for name, values in parameters.values.items():
        index = f"sum(hone_k for hone_k in range({len(values)}) if {list(values)}[hone_k] == {name})"
        number = f"({number}) * {len(values)} + {index}"
    return number


def _write_if_changed(path: Path, text: str) -> None:
    """Another sweep may be reading it."""
    if not path.exists() or path.read_bytes() != text.encode():
        path.write_bytes(text.encode())
