"""Problems on the kernels of tests/cases/checking, of which it is known which variants are right."""

import re
from dataclasses import dataclass, field

import pytest
from harness import CASES, hone, hone_json, rows, write_json


def output(name, size, type="float", **keys):
    return {"Name": name, "Type": type, "Size": size, "AccessType": "WriteOnly", **keys}


def given(name, size, type="float", **keys):
    return output(name, size, type, AccessType="ReadOnly", **keys)


def updated(name, size, type="float", **keys):
    return output(name, size, type, AccessType="ReadWrite", **keys)


def scalars(**values):
    return [
        {"Name": name, "Type": "float" if isinstance(value, float) else "int32", "FillValue": value}
        for name, value in values.items()
    ]


def mapping(inputs="x", type="float", n=4096, **keys):
    """The arguments of a kernel that makes n elements of y from n of each input."""
    return [output("y", n, type), *(given(name, n, type, **keys) for name in inputs.split()), *scalars(n=n)]


def reduction(n, type="float", **keys):
    return [output("y", 1, type), given("x", n, type, **keys), *scalars(n=n)]


def each(table):
    """Runs a test for each case of a dict, under its key."""
    return pytest.mark.parametrize("case", table.values(), ids=table)


def variant_number(name):
    header = (CASES / "checking" / "variants.h").read_text()
    number = 0
    for found, stated in re.findall(r"^    (\w+)(?: = (\d+))?,", header, re.MULTILINE):
        number = int(stated or number + 1)
        if found == name:
            return number
    raise KeyError(name)


@dataclass
class Case:
    kernel: str  # FILE:NAME
    arguments: list
    right: str = "plain rewritten"  # values of VARIANT; the first is the reference, unless `vote` is set
    wrong: str = "buggy"
    vote: bool = False
    default: str = ""
    may_refuse: str = ""  # a pattern: an exit of 1 or 2 with such a message is right too
    may_crash: bool = False
    keys: dict = field(default_factory=dict)  # of KernelSpecification
    parameters: dict = field(default_factory=dict)  # other than VARIANT; they are no macros
    workloads: list = field(default_factory=list)
    passes_variant: bool = False  # as the last argument, and not as a macro

    def write(self):
        file, name = self.kernel.split(":")
        values = f"{self.right} {self.wrong}".split()
        variant = {"Name": "VARIANT", "Type": "string", "Values": values, "Default": self.default or values[0]}
        others = [{"Name": name, "Values": values, "Macro": False} for name, values in self.parameters.items()]
        reference = {} if self.vote else {"ReferenceKernel": {"KernelName": name}}
        kernel = {"KernelFile": str(CASES / "checking" / file), "KernelName": name, "Arguments": self.arguments}
        if self.passes_variant:
            variant["Macro"] = False
            number = " + ".join(f"{variant_number(value)} * (VARIANT == '{value}')" for value in values)
            kernel["Arguments"] = [*self.arguments, *scalars(variant=number)]
        return write_json(
            "p.json",
            {
                "ConfigurationSpace": {"TuningParameters": [variant, *others]},
                "Workloads": self.workloads,
                "KernelSpecification": {**kernel, **reference, **self.keys},
            },
        )

    def judge(self, *options):
        """Tunes, asserts that the right variants are ok and the wrong ones are not, and gives each variant's row."""
        done = hone("tune", self.write(), *options, code=None, timeout=600)
        if self.may_refuse and done.returncode in (1, 2) and re.search(self.may_refuse, done.stderr):
            return {}
        assert done.returncode == 0, done.stderr
        found = rows("p.h5")
        allowed = dict.fromkeys(self.right.split(), ["ok"])
        allowed |= dict.fromkeys(self.wrong.split(), ["wrong_output", "crash"] if self.may_crash else ["wrong_output"])
        assert {row["VARIANT"] for row in found} == allowed.keys()
        misjudged = [
            f"{[row[name] for name in ['VARIANT', *self.parameters]]} is {row['status']} {row['message']}"
            for row in found
            if row["status"] not in allowed[row["VARIANT"]]
        ]
        assert not misjudged, "\n".join(misjudged)
        return {row["VARIANT"]: row for row in found}

    def winner(self):
        return hone_json("tune", self.write(), "--fresh")["best"][0]

    def refusal(self, codes=(2,)):
        """Tunes, asserts that hone stops, and gives its message."""
        done = hone("tune", self.write(), code=None, timeout=120)
        assert done.returncode in codes, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done.stderr
