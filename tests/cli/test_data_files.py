"""A data file is read no more than it must be, and a change to it during a sweep is noticed."""

import json
import os
import re
import shutil
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import finish, hone, start, wait_until
from problems import problem, vector

FILL_TYPES = ["BinaryRaw", "BinaryHDF"]


def wait_until_old():
    """A file that has just changed is always read."""
    time.sleep(0.05 if os.stat("data").st_ctime_ns % 10**9 else 2.1)


def with_data(source, fill_type, size):
    if fill_type == "BinaryRaw":
        np.ones(size, "i1").tofile("data")
    else:
        with h5py.File("data", "w") as file:
            file["x"] = np.ones(size, "i1")
    data = vector("x", size, "ReadOnly", "int8", FillType=fill_type, DataSource="data")
    answer = [{"TargetName": "y", "FillValue": 1}]
    path = problem(source, [vector("y", 1, "WriteOnly", "int8"), data], {"P": [0, 1, 2]}, ReferenceArguments=answer)
    wait_until_old()
    return path


def readings(size, *arguments):
    """How many times `size` bytes a command and its children read."""
    counter = Path("/proc/self/io")
    before = counter.read_text()
    output = hone(*arguments).stdout
    first, last = (int(re.search(r"rchar: (\d+)", text)[1]) for text in (before, counter.read_text()))
    return (last - first) // size, output


@pytest.mark.parametrize("fill_type", FILL_TYPES)
def test_a_summary_reads_it_only_if_it_was_touched(fill_type):
    size = 64 << 20
    path = with_data("void k(char *y, const char *x) { *y = x[P]; }", fill_type, size)
    # For the problem's digest, and by the runner, which checks an HDF5 file before it opens it.
    assert readings(size, "tune", path)[0] == {"BinaryRaw": 2, "BinaryHDF": 3}[fill_type]
    count, summary = readings(size, "show", "p.h5")
    assert count == 0 and "hone run p.json" in summary
    os.replace(shutil.copy2("data", "copy"), "data")
    assert readings(size, "show", "p.h5") == (1, summary)
    wait_until_old()
    hone("tune", path)
    assert readings(size, "show", "p.h5")[0] == 0
    with open("data", "r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"2")
    assert "hone run" not in hone("show", "p.h5").stdout


def test_a_file_that_fills_many_arguments_is_checked_once():
    size, count = 4 << 20, 16
    with h5py.File("data", "w") as file:
        for index in range(count):
            file[f"x{index}"] = np.ones(size, "i1")
    Path("raw").write_bytes(b"1")
    arguments = [vector("y", 1, "WriteOnly", "int8")]
    for index in range(count):
        arguments += [
            vector(f"x{index}", size, "ReadOnly", "int8", FillType="BinaryHDF", DataSource="data"),
            vector(f"raw{index}", 1, "ReadOnly", "int8", FillType="BinaryRaw", DataSource="raw"),
        ]
    source = f"void k({', '.join('char *' + argument['Name'] for argument in arguments)}) {{ *y = x0[P]; }}"
    wait_until_old()
    assert readings(size * count, "tune", problem(source, arguments), "--no-verify")[0] == 3


@pytest.mark.parametrize("fill_type", FILL_TYPES)
@pytest.mark.parametrize("byte", [1, 2])
def test_the_next_runner_takes_a_rewritten_file_only_if_it_is_the_same(fill_type, byte):
    """The first launch waits for the write, and crashes. A second write to a mapped page leaves the file's times."""
    source = f"""
    #include <stdlib.h>
    #include <sys/stat.h>
    #include <unistd.h>
    void k(char *y, const char *x) {{
        if (chdir("{Path.cwd()}") == 0 && mkdir("launched", 0700) == 0) {{
            while (access("written", F_OK) != 0)
                usleep(1000);
            abort();
        }}
        *y = x[4095 - P];
    }}"""
    path = with_data(source, fill_type, 4096)
    mapped = np.memmap("data", "i1", "r+")
    mapped[-1] = 1
    process = start("tune", path, "--json")
    wait_until(Path("launched").exists)
    mapped[-1] = byte
    Path("written").touch()
    if byte == 1:
        assert json.loads(finish(process).stdout)["counts"]["ok"] >= 2
    else:
        assert "data has changed since the problem was read" in finish(process, code=2).stderr


@pytest.mark.parametrize("fill_type", FILL_TYPES)
@pytest.mark.parametrize(
    "change, message",
    [
        ("remove(DATA)", "every node needs"),
        ("truncate(DATA, 40 << 20)", "has changed"),
        ("truncate(DATA, 1)", "has changed"),
    ],
)
def test_the_next_runner_names_a_file_that_is_gone_or_has_another_size(fill_type, change, message):
    source = f"""
    #include <stdio.h>
    #include <stdlib.h>
    #include <unistd.h>
    #define DATA "{Path.cwd()}/data"
    void k(char *y, const char *x) {{
        if ({change} == 0)
            abort();
        *y = x[P];
    }}"""
    assert message in hone("tune", with_data(source, fill_type, 4), code=2).stderr
