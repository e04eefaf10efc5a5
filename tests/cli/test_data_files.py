"""A data file is read no more than it must be, and a change to it during a sweep is noticed."""

import os
import re
import shutil
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import hone, hone_json
from problems import problem, vector

FILL_TYPES = ["BinaryRaw", "BinaryHDF"]


def with_data(source, fill_type, size):
    if fill_type == "BinaryRaw":
        np.ones(size, "i1").tofile("data")
    else:
        with h5py.File("data", "w") as file:
            file["x"] = np.ones(size, "i1")
    data = vector("x", size, "ReadOnly", "int8", FillType=fill_type, DataSource="data")
    answer = [{"TargetName": "y", "FillValue": 1}]
    path = problem(source, [vector("y", 1, "WriteOnly", "int8"), data], {"P": [0, 1, 2]}, ReferenceArguments=answer)
    time.sleep(0.05 if os.stat("data").st_ctime_ns % 10**9 else 2.1)  # a newer file has no stamp
    return path


def readings(size, *arguments):
    """How many times `size` bytes a command and its children read."""
    counter = Path("/proc/self/io")
    before = counter.read_text()
    output = hone(*arguments).stdout
    first, last = (int(re.search(r"rchar: (\d+)", text)[1]) for text in (before, counter.read_text()))
    return (last - first) // size, output


@pytest.mark.parametrize("fill_type", FILL_TYPES)
def test_a_sweep_hashes_it_once_and_show_only_if_it_was_touched(fill_type):
    size = 64 << 20
    path = with_data("void k(char *y, const char *x) { *y = x[P]; }", fill_type, size)
    assert readings(size, "tune", path)[0] == 2
    count, summary = readings(size, "show", "p.h5")
    assert count == 0 and "hone run p.json" in summary
    os.replace(shutil.copy2("data", "copy"), "data")
    assert readings(size, "show", "p.h5") == (1, summary)


@pytest.mark.parametrize("fill_type", FILL_TYPES)
@pytest.mark.parametrize("byte", [1, 2])
def test_the_next_runner_takes_a_rewritten_file_only_if_it_is_the_same(fill_type, byte):
    """The first launch writes the last byte in place, puts the file's times back as `cp -p` would, and crashes."""
    source = f"""
    #include <fcntl.h>
    #include <stdlib.h>
    #include <sys/stat.h>
    #include <unistd.h>
    void k(char *y, const char *x) {{
        struct stat old;
        if (chdir("{Path.cwd()}") == 0 && mkdir("done", 0700) == 0 && stat("data", &old) == 0) {{
            int file = open("data", O_WRONLY);
            if (pwrite(file, "\\{byte}", 1, old.st_size - 1) == 1)
                futimens(file, (struct timespec[]){{old.st_atim, old.st_mtim}});
            abort();
        }}
        *y = x[4095 - P];
    }}"""
    path = with_data(source, fill_type, 4096)
    if byte == 1:
        assert hone_json("tune", path)["counts"]["ok"] >= 2 and Path("done").exists()
    else:
        assert "data has changed since the problem was read" in hone("tune", path, code=2).stderr
