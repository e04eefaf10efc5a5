"""Writes small problems whose kernels stand in the tests."""

from pathlib import Path

from harness import hone, rows, write_json

SUFFIXES = {"C": "c", "CUDA": "cu", "HIP": "hip", "OpenCL": "cl"}


def vector(name, size, access="ReadWrite", type="float", **keys):
    fill = {"FillType": "Generator"} if "DataSource" in keys else {} if "FillType" in keys else {"FillValue": 0}
    return {"Name": name, "Type": type, "Size": size, "AccessType": access, **fill, **keys}


def expect(name, expression, **keys):
    return {"TargetName": name, "FillType": "Generator", "DataSource": expression, **keys}


def problem(source, arguments, parameters=None, language="C", top=None, **specification):
    """`parameters` maps a name to its values, or to all its keys. The kernel is called `k`."""
    Path(f"k.{SUFFIXES[language]}").write_text(source)
    named = [
        {"Name": name, **(keys if isinstance(keys, dict) else {"Values": keys})}
        for name, keys in (parameters or {"P": [0]}).items()
    ]
    kernel = {} if {"Launches", "Launcher"} & specification.keys() else {"KernelName": "k"}
    specification = {"Language": language, "KernelFile": f"k.{SUFFIXES[language]}", **kernel, **specification}
    document = {
        "ConfigurationSpace": {"TuningParameters": named},
        "KernelSpecification": {"Arguments": arguments, **specification},
    }
    return write_json("p.json", {**document, **(top or {})})


def failures(path, *options, by="P"):
    """Tunes, and gives the message of each wrong output by its value of a parameter; all others must be ok."""
    hone("tune", path, "--fresh", *options)
    found = rows("p.h5")
    assert {row["status"] for row in found} <= {"ok", "wrong_output"}, found
    return {row[by]: row["message"] for row in found if not row["ok"]}
