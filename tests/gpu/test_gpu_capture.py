"""The recorder sees each way of launching a kernel and of reaching memory, and refuses what it cannot record."""

import os
import re
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from capture_folder import NO_REGION, read_record
from harness import CASES, hone, needs_gpu

pytestmark = needs_gpu

FOLDER = CASES / "recorder"
N = 1024
RAMP = np.arange(N, dtype="f4")
BUILDS = {"static": [], "shared": ["-cudart=shared", "--default-stream=per-thread", "-rdc=true"]}
KEEP = 'trap \'cp -r "$HONE_CAPTURE" kept\' EXIT; "$@"'


@pytest.fixture(scope="module")
def apps(tmp_path_factory):
    """$HONE_CAPTURE_APPS names a folder that has them already."""
    folder = Path(os.environ.get("HONE_CAPTURE_APPS") or tmp_path_factory.mktemp("apps"))
    command = ["nvcc", "-arch=native", FOLDER / "app.cu", "-lcuda"]
    missing = [name for name in BUILDS if not (folder / name).exists()]
    compilers = [subprocess.Popen([*command, *BUILDS[name], "-o", folder / name]) for name in missing]
    assert not any(compiler.wait() for compiler in compilers)
    return folder


def capture(*command, kernel="add", options=(), code=0):
    return hone("capture", "--kernel", kernel, "-o", "p.json", *options, "--", *command, code=code)


def record(*command, **settings):
    """Captures, and reads a copy of the best record."""
    capture("sh", "-c", KEEP, "sh", *command, **settings)
    return read_record(max(Path("kept").glob("fit-*")))


def floats(content, offset=0):
    return np.frombuffer(content, "f4", N, offset)


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("way", ["plain", "driver", "extra", "cooperative", "cluster"])
def test_each_way_of_launching(apps, build, way):
    found = record(apps / build, way)
    assert (found.name, found.grid, found.block, found.shared_bytes) == ("add(float*, int)", (4, 1, 1), (256, 1, 1), 16)
    assert found.cooperative == (way == "cooperative")
    assert found.cluster == ((2, 1, 1) if way == "cluster" else (0, 0, 0))
    assert found.regions[1].before == N.to_bytes(4, "little")
    assert (found.target(0).before, found.target(0).after) == (RAMP.tobytes(), (RAMP + 1).tobytes())


@pytest.mark.parametrize(
    ("memory", "kind", "size"),
    [
        ("plain", "device", 4 * N),
        ("async", "device", 4 * N),
        ("mapped", "device", 4 << 20),
        ("managed", "managed", 4 * N),
        ("pinned", "host", 4 * N),
        ("registered", "host", 4 * N),
    ],
)
def test_pointers_in_a_struct_and_a_table_to_each_kind_of_memory(apps, memory, kind, size):
    found = record(apps / "static", "struct", memory, kernel="gather")
    (_, first, own, _), (_, last, same, _), (position, _, table, _) = found.regions[0].pointers
    assert (first, last, same, position, found.regions[1].pointers) == (4, 400, own, 24, [])
    assert found.regions[table].pointers[0] == (0, 40, own, NO_REGION)
    x = found.target(table, 1)
    assert (x.kind, x.size, x.after) == (kind, size, None)
    assert (floats(x.before, found.regions[table].pointers[1][1] - 20) == RAMP).all()


@pytest.mark.parametrize("build", BUILDS)
def test_the_variables_that_the_kernel_uses(apps, build):
    found = record(apps / build, "variables", kernel="with_variables")
    variables = {region.name: region for region in found.regions if region.name}
    assert set(variables) == {"weights", "source", "calls", "total", "passed"}
    assert (variables["weights"].kind, variables["weights"].before) == ("constant", np.float32([2, 3, 4, 5]).tobytes())
    assert (variables["calls"].after[0], variables["total"].after[0]) == (1, 5)
    assert found.target(0).name == "passed" and found.regions[0].pointers[0][1] == 4
    assert found.regions[variables["source"].pointers[0][2]].before == RAMP.tobytes()


def test_a_tensor_map(apps):
    holder = record(apps / "static", "map", kernel="with_map").regions[1]
    (found,) = holder.maps
    assert not holder.pointers and found[:2] == (0, 256)
    assert (found[4:6], found[9], found[13:15], found[-6:]) == ((32, 16), 128, (16, 8), (7, 2, 0, 2, 0, 0))


def test_a_later_launch(apps):
    assert (floats(record(apps / "static", "thrice", options=["--launch=3"]).target(0).before) == RAMP + 2).all()


def test_other_threads_stay_out(apps):
    x = record(apps / "static", "threads").target(0)
    assert x.after == (RAMP + 1).tobytes()[: 2 * N] + x.before[2 * N :]


def test_several_processes_give_one_record(apps):
    found = record("sh", "-c", '"$0" plain & "$0" plain & "$0" plain; wait', apps / "static")
    assert found.target(0).after == (RAMP + 1).tobytes() and len(list(Path("kept").glob("kernels.*"))) == 3


def test_the_ranks_of_mpirun(apps):
    job = [os.environ.get("HONE_MPIEXEC", "mpirun"), "-np", "2", apps / "static", "thrice"]
    assert capture(*job).stdout == 2 * "x[0] = 3\n" and Path("p.json").exists()
    assert re.search(r"of 2 processes.* 6 .*add", hone("capture", "--", *job).stderr, re.DOTALL)


@pytest.mark.parametrize(
    ("typed", "name"), [("add", "add(float*, int)"), ("scale<float, 3>", "void inner::scale<float, 3u>(float*)")]
)
def test_the_best_fit_wins(apps, typed, name):
    assert record(apps / "static", "names", kernel=typed).name == name


@pytest.mark.parametrize(
    ("way", "kernel", "options", "words"),
    [
        ("names", "scale", [], "fits 2 kernels"),
        ("names", "ad", [], "inner::add(float*)"),
        ("thrice", "add", ["--launch=4"], "more than 3 times"),
        ("graph", "add", [], "inside a CUDA graph; launch 3 is outside"),
        ("node", "add", ["--launch=2"], "inside a CUDA graph"),
        ("beside_graph", "add", [], "on another stream"),
        ("beside_spinner", "add", ["--wait=0.3"], "did not end within 0.3 s"),
        ("texture", "with_texture", [], "texture"),
        ("plain pool", "add", [], "an allocation of 2 GiB"),
    ],
)
def test_refusals_leave_no_file_and_the_program_unharmed(apps, way, kernel, options, words):
    refused = capture(apps / "static", *way.split(), kernel=kernel, options=options, code=2)
    assert words in refused.stderr and refused.stdout.startswith("x[0] = ") and not os.listdir()


@pytest.mark.parametrize(("way", "launch"), [("graph", 3), ("texture", 1)])
def test_a_plain_launch_in_such_a_program(apps, way, launch):
    x = record(apps / "shared", way, options=["--launch", launch]).target(0)
    assert (floats(x.after) == RAMP + launch).all()


def test_a_crash_after_the_launch_loses_nothing(apps):
    capture(apps / "static", "crash", code=-signal.SIGABRT)
    assert sorted(os.listdir()) == ["p.data.h5", "p.json"]


@pytest.mark.parametrize(("way", "launches"), [("thrice", 3), ("graph", 3), ("sleep", 1), ("reset", 1)])
def test_the_list(apps, way, launches):
    listed = hone("capture", "--", apps / "static", way).stderr
    assert re.search(rf"100% +[\d.]+ .s +{launches} .* add\(float\*, int\)", listed)
    assert ("[in a graph]" in listed) == (way == "graph")


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
def test_pytorch():
    found = record(sys.executable, FOLDER / "with_torch.py", kernel="shift", options=["--source", FOLDER / "shift.cu"])
    assert (floats(found.target(0).after, found.regions[0].pointers[0][1]) == RAMP + 2).all()
    hone("tune", "p.json", "--max-evals=2")
