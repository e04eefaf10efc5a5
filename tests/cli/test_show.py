"""`hone show` on real sweeps. tests/unit/test_summary.c has the analysis."""

import json
import os
import signal
import subprocess
from collections import Counter
from pathlib import Path

import problems
import pytest
from grid import write_product
from harness import HONE, copy_case, finish, hone, hone_json, rows, start, wait_until, write_json


def in_shell(line, **options):
    environment = {**os.environ, "PATH": f"{HONE.parent}:{os.environ['PATH']}"}
    return subprocess.run(["bash", "-c", line], env=environment, capture_output=True, text=True, **options)


def test_it_agrees_with_the_store_and_its_commands_run_from_anywhere():
    copy_case("host", "it's here")
    printed = hone("tune", "it's here/in_place.json").stdout
    assert hone("show", "in_place.h5").stdout == printed
    assert "4 wrong_output with STEP == 3, which is never ok" in printed
    assert "Where the time went" in printed
    assert all(len(line) <= 100 for line in printed.splitlines())

    Path("elsewhere").mkdir()
    summary, stored = hone_json("show", "../in_place.h5", cwd="elsewhere"), rows("in_place.h5")
    assert +Counter(summary["counts"]) == Counter(row["status"] for row in stored)
    (best,), (failure,) = summary["best"], summary["failures"]
    assert best["configuration"] == {name: stored[best["row"]][name] for name in ("STEP", "ROUNDS")}
    assert in_shell(best["command"], cwd="elsewhere").returncode == 0
    failed = in_shell(failure["command"], cwd="elsewhere")
    assert "wrong_output" in failed.stdout + failed.stderr


def commands(store, **options):
    summary = hone_json("show", store, **options)
    return [entry["command"] for entry in summary["best"] + summary["failures"]]


@pytest.mark.parametrize("store", ["in_place.h5", "../in_place.h5", "../results/s.h5"])
def test_its_commands_follow_a_folder_that_has_moved(store):
    copy_case("host", "old/problem")
    Path("old/results").mkdir()
    hone("tune", "in_place.json", "--max-evals", 1, "-o", store, cwd="old/problem")
    os.rename("old", "-new $folder")
    copy_case("host")
    Path("in_place.h").write_text("#error this goes with another problem of the same name\n")
    moved = os.path.normpath(f"-new $folder/problem/{store}")
    (command,) = commands(f"./{moved}")
    assert in_shell(command).returncode == 0
    assert command.split(" --set")[0] in hone("report", f"./{moved}").stdout


@pytest.mark.parametrize("change", ["rm in_place.json", "rm in_place.h", "sed -i s/STEP/STRIDE/ in_place.json"])
def test_it_prints_no_command_that_cannot_work(change):
    copy_case("host")
    hone("tune", "in_place.json", "--max-evals", 1)
    in_shell(change, check=True)
    assert commands("in_place.h5") == [None]
    assert "hone run" not in hone("show", "in_place.h5").stdout


def tune_with_every_kind_of_file():
    """P=2 wins, and P=3 is wrong."""
    Path("one.h").write_text("#define ONE 1\n")
    Path("further.c").write_text("int zero(void) { return 0; }\n")
    Path("x.bin").write_text("AAAA")
    source = """#include "one.h"
    #include <unistd.h>
    int zero(void);
    void k(int *y, const char *x) { if (P == 1) usleep(5000); *y = ONE * Q + zero() + (*x != 'A') + (P == 3); }
    """
    data = problems.vector("x", 4, "ReadOnly", "int8", FillType="BinaryRaw", DataSource="x.bin")
    arguments = [problems.vector("y", 1, type="int32"), data]
    keys = {"CompilerOptions": ["further.c"], "ReferenceArguments": [{"TargetName": "y", "FillValue": 1}]}
    hone("tune", problems.problem(source, arguments, {"P": [1, 2, 3], "Q": [1]}, **keys))
    return ["hone run p.json --set P=2", "hone run p.json --set P=3"]


def test_commands_last_through_edits_that_keep_the_meaning_and_no_others():
    lines = tune_with_every_kind_of_file()
    for name, old, new, kept in [
        ("k.c", "void k", "/* a comment */\nvoid  k", True),
        ("one.h", "1", "1 // one", True),
        ("further.c", "{", "\n{ /* none */", True),
        ("p.json", '"KernelSpecification"', '"Budget": [{"Type": "ConfigurationCount", "BudgetValue": 5}],\n&', True),
        ("k.c", "ONE * Q", "2", False),
        ("one.h", "1", "2", False),
        ("further.c", "0", "1", False),
        ("x.bin", "A", "B", False),
        ("p.json", '"int32"', '"int16"', False),
    ]:
        text = Path(name).read_text()
        Path(name).write_text(text.replace(old, new.replace("&", old)))
        assert commands("p.h5") == (lines if kept else [None, None]), (name, new)
        Path(name).write_text(text)


def test_each_command_follows_the_present_values_and_conditions():
    winner, failure = tune_with_every_kind_of_file()
    document = json.loads(Path("p.json").read_text())
    for p, q, conditions, expected in [
        ([3, 1], [1], [], [None, failure]),
        ([1, 2, 3], [1], ["P != 2"], [None, failure]),
        ([1, 2, 3], [1], ["P < 3 * device.warp_size"], [winner, None]),
        ([2, 1], [2, 1], [], [f"{winner} --set Q=1", None]),
    ]:
        parameters = [{"Name": "P", "Values": p}, {"Name": "Q", "Values": q}]
        document["ConfigurationSpace"] = {"TuningParameters": parameters, "Conditions": conditions}
        write_json("p.json", document)
        assert commands("p.h5") == expected
        assert hone("show", "p.h5").stdout.count("hone run") == 1
    assert in_shell(expected[0]).returncode == 0
    wrong = [row["P"] for row in rows("p.h5")].index(3)
    assert f'"unrunnable":[{wrong}]' in hone("report", "p.h5").stdout


def test_a_replayed_problem_with_a_kernel_has_a_command():
    write_product("r.json", {"P": [1, 2]}, float)
    path = problems.problem("void k(float *y) { *y = P > 0; }", [problems.vector("y", 1)], {"P": [1, 2]})
    hone("tune", path, "--replay", "r.json")
    assert commands("p.h5") == ["hone run p.json --set P=1"]


def test_a_replays_hints_follow_the_launch_of_its_problem():
    values = {"P": [4, 8, 16], "Q": [2, 4, 8]}
    write_product("r.json", values, lambda p, q: 1 / p + 1 / q)
    source = "__global__ void k(float *y) { *y = P + Q; }"
    sizes = {"ProblemSize": [4096], "LocalSize": {"X": "64 * P"}}
    path = problems.problem(source, [problems.vector("y", 1)], values, language="CUDA", **sizes)
    assert hone_json("tune", path, "--replay", "r.json")["best"][0]["next_values"] == {"Q": 16}


def test_a_replayed_problem_without_a_kernel_has_no_command():
    write_product("r.json", {"A": [1, 2]}, float)
    write_json("p.json", {"ConfigurationSpace": {"TuningParameters": [{"Name": "A", "Values": [1, 2]}]}})
    printed = hone("tune", "p.json", "--replay", "r.json").stdout
    assert "A=1" in printed and "hone run" not in printed


def test_it_follows_a_running_sweep():
    write_product("slow.json", {"A": range(1000)}, lambda a: 100.0 + a)
    process = start("tune", "--replay", "slow.json", "--replay-pace", "1", "-o", "slow.h5")
    try:
        wait_until(lambda: Path("slow.h5").exists() and hone_json("show", "slow.h5")["best"])
        text = hone("show", "slow.h5").stdout
    finally:
        process.send_signal(signal.SIGTERM)
        finish(process, code=75)
    assert "running" in text and "of 1,000 configurations" in text and "Provisional best" in text
    assert "Where the time went" not in text and "not checked" not in text


def test_what_is_no_store_is_bad_input():
    Path("notes.h5").write_text("notes")
    for name in ("notes.h5", "absent.h5"):
        assert name in hone("show", name, code=2).stderr
