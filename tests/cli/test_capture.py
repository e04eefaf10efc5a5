"""`hone capture` around a stand-in for the program, which leaves what its recorders would. The record is an H200's."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from capture_folder import census_entry, failure
from harness import CASES, finish, hone, need_module, start, wait_until

ADD = census_entry("_Z3addPfi", "add(float*, int)")
INNER = census_entry("_ZN5inner3addEPf", "inner::add(float*)")
LEAVE = 'cp -r ../left/* "$HONE_CAPTURE"'
CAPTURED = ["add.data.h5", "add.json"]


@pytest.fixture(autouse=True)
def beside_what_is_left(in_own_folder, monkeypatch):
    need_module("capture")
    Path("left").mkdir()
    Path("work").mkdir()
    monkeypatch.chdir("work")


def leave(*logs, record=None, refusal=None):
    """`record` is the fit of the name, as in core/capture/names.h."""
    for number, log in enumerate(logs):
        Path(f"../left/kernels.{number}").write_bytes(log)
    if record:
        shutil.copytree(CASES / "recorder" / "record", f"../left/fit-{record}")
    if refusal:
        Path("../left/fit-2").mkdir()
        Path("../left/fit-2/failure").write_bytes(failure(refusal))


def capture(*options, then="", **settings):
    return hone("capture", *options, "--", "sh", "-c", f"{LEAVE}; {then}", **settings)


def test_the_list_adds_up_processes_and_keeps_off_standard_output():
    quick = census_entry("q", "quick", 1000, 1_000_000)
    leave(quick + census_entry("s", "slow<int>()", 1, 6_000_000, in_graph=True), quick + quick[:-3])
    listed = capture(then="echo own")
    assert listed.stdout == "own\n" and "2 processes" in listed.stderr and not os.listdir()
    assert [line.split() for line in listed.stderr.splitlines()[2:]] == [
        ["75%", "6.00", "ms", "1", "6.00", "ms", "slow<int>()", "[in", "a", "graph]"],
        ["25%", "2.00", "ms", "2,000", "1.00", "µs", "quick"],
    ]


def test_the_program_keeps_its_words_input_output_and_exit_code():
    leave(ADD, record=2)
    Path("../input").write_text("typed\n")
    script = f'{LEAVE}; cat; printf "[%s]" "$@"; echo own >&2; exit 7'
    with Path("../input").open() as typed:
        done = hone("capture", "--kernel=add", "sh", "-c", script, "sh", "", "-o", "--help", stdin=typed, code=7)
    assert done.stdout == "typed\n[][-o][--help]" and done.stderr.startswith("own\nhone: captured launch 1 of add(")
    assert sorted(os.listdir()) == CAPTURED
    assert json.loads(Path("add.json").read_text())["KernelSpecification"]["KernelName"] == "add"


def test_the_program_has_the_signals_and_files_that_it_would_have_alone():
    for program in ["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]:
        assert hone("capture", *program).stdout == subprocess.check_output(program, text=True)


def test_a_crash_after_the_launch_keeps_the_capture():
    leave(ADD, record=2)
    capture("--kernel=add", then="ulimit -c 0; kill -ABRT $$", code=-signal.SIGABRT)
    assert sorted(os.listdir()) == CAPTURED


@pytest.mark.parametrize(("handler", "code"), [("trap 'exit 5' TERM;", 5), ("", -signal.SIGTERM)])
def test_a_signal_to_hone_goes_to_the_program(handler, code):
    leave(ADD, record=2)
    script = f"{LEAVE}; {handler} touch ../ready; while sleep 0.02; do :; done"
    process = start("capture", "--kernel=add", "--", "sh", "-c", script)
    wait_until(Path("../ready").exists)
    process.terminate()
    finish(process, code)
    assert sorted(os.listdir()) == CAPTURED


def test_the_folder_is_private_and_one_that_a_kill_left_is_removed():
    hone("capture", "sh", "-c", "kill -KILL $PPID", code=-signal.SIGKILL)
    (abandoned,) = Path().iterdir()
    assert abandoned.stat().st_mode & 0o77 == 0
    hone("capture", "true")
    assert not os.listdir()


def test_a_program_that_clears_the_folder_is_not_taken_to_have_no_kernel():
    leave(ADD, record=2)
    assert "the program removed this folder" in capture("--kernel=add", then="rm -r ./hone-*", code=2).stderr


def test_a_name_from_the_list_tells_overloads_apart_that_differ_in_const():
    leave(census_entry("_Z3addPKfi", "add(float const*, int)") + ADD, record=3)
    assert "\n  add(float*, int)\n" in capture("--kernel=add", code=2).stderr
    assert "captured launch 1 of add(float*, int)" in capture("--kernel=add(float*, int)").stderr


def test_an_exact_name_wins_over_an_earlier_kernel():
    leave(INNER + ADD, record=2)
    Path("../left/fit-1").mkdir()
    assert "captured launch 1 of add(float*, int)" in capture("--kernel=add").stderr


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        ("sum", "no kernel 'sum' was launched.*\n  a::scale\\(\\)\n  add\\(float\\*, int\\)\n  b::scale"),
        ("scal", "the nearest is 'scale'"),
        ("scale", "'scale' fits 2 kernels.*\n  a::scale\\(\\)\n  b::scale\\(\\)\n$"),
        ("twin", "\n  twin\\(\\)  _Z\\d\n  twin\\(\\)  _Z\\d\n"),
    ],
)
def test_a_name_that_fits_none_or_several_gives_the_names_and_no_file(kernel, words):
    first = ADD + census_entry("_Za", "a::scale()") + census_entry("_Z1", "twin()")
    leave(first, census_entry("_Zb", "b::scale()") + census_entry("_Z2", "twin()"), record=1)
    assert re.search(words, capture("--kernel", kernel, code=2).stderr) and not os.listdir()


@pytest.mark.parametrize(
    ("counts", "refusal", "code", "words"),
    [
        ({"launches": 2}, None, 2, "no process launched it more than 2 times"),
        ({"launches": 3}, None, 1, "ended while it was being recorded"),
        ({"launches": 0, "in_graph": True}, None, 2, "only inside a CUDA graph; run the program without graphs"),
        ({"launches": 3, "in_graph": True, "later": 6}, "it is in a graph", 2, "launch 6 is outside a graph"),
        ({"launches": 3}, "it uses a texture", 2, "launch 3 of add cannot be captured: it uses a texture"),
    ],
)
def test_a_launch_with_no_record_is_explained(counts, refusal, code, words):
    leave(*2 * [census_entry("_Z3addv", "add()", **counts)], refusal=refusal)
    said = capture("--kernel=add", "--launch=3", then="exit 4", code=code).stderr
    assert words in said and "ended with exit code 4" in said and not os.listdir()


def test_silence_and_a_recorder_that_could_not_start_are_explained():
    assert "mpirun -x" in hone("capture", "--kernel=add", "true", code=2).stderr
    Path("../left/failure").write_bytes(failure("CUPTI is busy", fault=3))
    assert "CUPTI is busy" in capture(code=1).stderr
    leave(ADD, record=2)
    assert "a process was not watched: CUPTI is busy" in capture("--kernel=add").stderr
    assert sorted(os.listdir()) == CAPTURED


@pytest.mark.parametrize("name", CAPTURED)
def test_an_empty_file_is_the_users_too(name):
    Path(name).touch()
    assert "does not overwrite" in capture("--kernel=add", code=2).stderr and os.listdir() == [name]


@pytest.mark.parametrize(
    ("options", "env", "words"),
    [
        (["--kernel=add", "-o", "mine.json"], {}, "mine.json"),
        (["--kernel=add", "-o", "no/p.json"], {}, "no/p"),
        (["--kernel=add", "--source=absent.cu"], {}, "absent.cu"),
        (["-o", "p.json"], {}, "--output needs --kernel"),
        (["--kernel=add", "--launch=0"], {}, "--launch"),
        (["--kernel=add", "--max-size=big"], {}, "'big' is no size"),
        ([], {"CUDA_INJECTION64_PATH": "profiler.so"}, "profiler.so"),
        (["./absent"], {}, "./absent: cannot run"),
    ],
)
def test_bad_input_is_found_before_the_program_runs(options, env, words):
    Path("mine.json").write_text("{}")
    assert words in hone("capture", *options, "--", "touch", "ran", env=env, code=2).stderr
    assert os.listdir() == ["mine.json"] and Path("mine.json").read_text() == "{}"


def test_a_hone_on_each_rank_captures_once():
    leave(ADD, record=2)
    script = f'echo "rank $OMPI_COMM_WORLD_RANK"; test -z "$HONE_CAPTURE" || {LEAVE}'
    done = hone("capture", "--kernel=add", "sh", "-c", script, ranks=2)
    assert sorted(done.stdout.splitlines()) == ["rank 0", "rank 1"] and done.stderr.count("captured launch") == 1
    assert sorted(os.listdir()) == CAPTURED
    assert done.stderr.count("is not watched") == 1
    said = hone("capture", "true", env={"SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": "1"}).stderr
    assert said.startswith("hone: rank 1 is not watched") and said.count("\n") == 1
