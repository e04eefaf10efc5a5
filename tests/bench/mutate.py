"""Plants one bug at a time in the examples' kernels, and prints the share that hone catches and each miss.

It takes the CUDA examples where there is a GPU, and those for the host and OpenCL elsewhere. An example is one sweep:
the bugs stand under `#if MUTANT == k`, and the other parameters are fixed. A bug that does not compile is not counted.
"""

import argparse
import collections
import itertools
import json
import os
import random
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from example_copies import copy_example  # noqa: E402
from harness import has_gpu, hone, rows, write_json  # noqa: E402


class Example(NamedTuple):
    name: str
    size: list[int] | None  # small, as each crash costs a new set of buffers; not a multiple of a tile if it may be
    values: dict[str, int | str]  # a configuration that runs as many of the lines as one can
    narrow: str  # a cast that loses precision


class Mutant(NamedTuple):
    kind: str
    number: int  # of the line, from 0
    line: str


HALF, HOST_HALF, BYTE = "(float)(__half)", "(float)(_Float16)", "(unsigned char)"
GEMM = {"TILE_M": 64, "TILE_N": 64, "TILE_K": 16, "THREAD_M": 4, "THREAD_N": 4, "WIDTH": 2, "PAD": 0}

GPU_EXAMPLES = [
    Example(
        "vector_add/vector_add",
        [1000004],
        {"BLOCK": 256, "ITEMS": 3, "WIDTH": 2, "STRIPED": 1, "LOAD_FIRST": 1, "MIN_BLOCKS": 1},
        HALF,
    ),
    Example(
        "convolution/convolution",
        [1000, 1001],
        {"BLOCK_X": 32, "BLOCK_Y": 4, "TILE_X": 2, "TILE_Y": 2, "STAGE": 1, "PAD": 0},
        HALF,
    ),
    Example("gemm/gemm", [1024, 1024], {**GEMM, "INTERLEAVE": 1, "PREFETCH": 1}, HALF),
    Example("reduction/two_stages", [4000037], {"BLOCK": 256, "ITEMS": 4, "PARTS": 512}, BYTE),
    Example(
        "stencil/stencil", [1000, 1001], {"STEPS": 3, "BLOCK_X": 32, "BLOCK_Y": 8, "TILE_X": 64, "TILE_Y": 16}, HALF
    ),
    Example("spmv/spmv", [20001], {"BLOCK": 256, "LANES": 8, "UNROLL": 2}, HALF),
    Example("transform/transform", None, {"BLOCK": 256, "ITEMS": 2, "WIDTH": 2, "T": "float32", "N": 100003}, HALF),
    Example(
        "cub_reduce/reduce",
        None,
        {
            "BLOCK": 256,
            "ITEMS": 4,
            "VECTORIZE": False,
            "BLOCKS_PER_UNIT": 2,
            "T": "int32",
            "OP": "plus",
            "N": 2**24 + 3,
        },
        BYTE,
    ),
]
CPU_EXAMPLES = [
    Example("matmul/matmul", [128], {"BLOCK_I": 8, "BLOCK_J": 32, "BLOCK_K": 8, "ROWS": 2}, HOST_HALF),
    Example("spmv/spmv_host", [2001], {"LANES": 4}, HOST_HALF),
    Example("stencil/stencil_openmp", [100, 101], {"STEPS": 3, "ROWS": 16}, HOST_HALF),
    Example("reduction/two_stages_opencl", None, {"BLOCK": 64, "ITEMS": 4, "PARTS": 128}, BYTE),
]

# A name or number with its subscripts and members. The formatter puts blanks round operators and not in templates.
OPERAND = r"\w+(?:\[(?:[^][]|\[[^][]*\])*\]|\.\w+)*"

# The kind of bug, what to find, and what to put there.
EDITS = [
    ("dropped term", rf" [-+] {OPERAND}(?: [*/%] {OPERAND})*(?=[]),;]| [-+<>])", ""),
    ("dropped term", r" \+= (?=.*;$)", " = "),
    ("bound", r" ([<>]) ", r" \1= "),
    ("bound", r" ([<>])= ", r" \1 "),
    ("bound", r" < ", " + 1 < "),
    ("bound", r"(for \([\w ]+ = )0", r"\g<1>1"),
    ("sign", r" \+ ", " - "),
    ("sign", r" - ", " + "),
    ("sign", r" \+= (?=.*;$)", " -= "),
    ("barrier", r"__syncthreads\(\)|barrier\(\w+\)", ""),
    ("narrower type", rf"^( +{OPERAND}) = (.*[][(].*);$", r"\1 = NARROW(\2);"),
    ("narrower type", rf"^( +)({OPERAND}) \+= (.*);$", r"\1\2 = NARROW(\2 + (\3));"),
    ("narrower type", rf"^( +)({OPERAND} \* {OPERAND});$", r"\1NARROW(\2);"),
]


def mutants_of(lines: list[str], narrow: str) -> list[Mutant]:
    """Every edit of the code that comes before a reference kernel."""
    code = itertools.takewhile(lambda line: "_reference(" not in line, lines)
    return [
        Mutant(kind, number, line[: found.start()] + found.expand(new).replace("NARROW", narrow) + line[found.end() :])
        for number, line in enumerate(code)
        if not line.lstrip().startswith(("//", "/*", "*", "#")) or line.endswith(";")
        for kind, pattern, new in EDITS
        for found in re.finditer(pattern, line)
    ]


def choose(mutants: list[Mutant], count: int, chance: random.Random) -> list[Mutant]:
    """Takes the kinds in turn, so that the rare ones are there too."""
    kinds = collections.defaultdict(list)
    for mutant in chance.sample(mutants, len(mutants)):
        kinds[mutant.kind].append(mutant)
    return [mutant for turn in itertools.zip_longest(*kinds.values()) for mutant in turn if mutant][:count]


def planted(lines: list[str], mutants: list[Mutant]) -> str:
    """The source in which MUTANT k, counted from 1, has that bug."""
    lines = list(lines)
    for k, mutant in enumerate(mutants, 1):
        lines[mutant.number] = f"#if MUTANT == {k}\n{mutant.line}\n#else\n{lines[mutant.number]}\n#endif"
    header = ["#include <cuda_fp16.h>"] if any("__half" in mutant.line for mutant in mutants) else []
    return "\n".join([*header, *lines, ""])


def prepare(example: Example, count: int, seed: int) -> tuple[list[str], list[Mutant]]:
    """Writes mutants.json and its sources here, and gives the kernel's own lines and the mutants."""
    values = {name: [value] for name, value in example.values.items()}
    problem = json.loads(copy_example(example.name, example.size, **values).read_text())
    kernel = problem["KernelSpecification"]
    source = Path(kernel["KernelFile"])
    lines = source.read_text().splitlines()
    mutants = choose(mutants_of(lines, example.narrow), count, random.Random(f"{seed} {example.name}"))
    source.write_text(planted(lines, mutants))
    problem["ConfigurationSpace"]["TuningParameters"].append({"Name": "MUTANT", "Values": f"range({len(mutants) + 1})"})
    if not {"ReferenceKernel", "ReferenceArguments"} & kernel.keys():
        kernel["Baseline"] = {"MUTANT": 0}
    write_json("mutants.json", problem)
    return lines, mutants


def trial(example: Example, count: int, seed: int) -> list[tuple[str, bool]]:
    """Gives the kind of each mutant that ran and whether it was caught, and prints the misses."""
    lines, mutants = prepare(example, count, seed)
    hone("tune", "mutants.json", "--strategy", "exhaustive", "--timeout", 2, timeout=600)
    original, *results = sorted(rows("mutants.h5"), key=lambda row: row["MUTANT"])
    assert original["ok"], f"{example.name} itself is {original['status']}: {original['message']}"
    ran = [
        (m, row)
        for m, row in zip(mutants, results, strict=True)
        if row["status"] not in ("compile_error", "unsupported")
    ]
    print(f"{example.name}: {sum(not row['ok'] for _, row in ran)} of {len(ran)} caught", flush=True)
    for mutant, row in ran:
        if row["ok"]:
            errors = f"largest error {row['max_error']:.3g}, and {original['max_error']:.3g} without it"
            print(f"  missed in line {mutant.number + 1}: {mutant.kind}; {errors}")
            print(f"    - {lines[mutant.number].strip()}\n    + {mutant.line.strip()}")
    return [(mutant.kind, not row["ok"]) for mutant, row in ran]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=15, help="mutants of each example")
    parser.add_argument("--only", default="", help="take the examples whose path has this text")
    options = parser.parse_args()
    outcomes = []
    for example in GPU_EXAMPLES if has_gpu() else CPU_EXAMPLES:
        if options.only in example.name:
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                outcomes += trial(example, options.count, options.seed)
    for kind in [*dict.fromkeys(kind for kind, _, _ in EDITS), "all"]:
        if caught := [caught for own, caught in outcomes if kind in (own, "all")]:
            print(f"{kind:14} {sum(caught):3} of {len(caught):3} caught, {sum(caught) / len(caught):.0%}")


if __name__ == "__main__":
    main()
