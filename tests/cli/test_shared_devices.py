"""Ranks and their devices: who gets which, who waits for whom, and what a broken one does."""

import itertools
import os
import signal
import sys
from pathlib import Path

import pytest
from fake_node import end_survivors, launches, node, parent, problem, send
from harness import finish, hone, hone_json, rows, start, wait_until

pytestmark = pytest.mark.usefixtures(end_survivors.__name__)


def test_two_models_get_a_winner_each():
    body = "if (ID != (*getenv(\"FAKE_MODEL\") == 'A' ? 1 : 2)) usleep(3000);"
    summary = hone_json("tune", problem(4, body), ranks=3, env=node("AB"))
    assert {best["device"]: best["configuration"]["ID"] for best in summary["best"]} == {"Fake A": 1, "Fake B": 2}
    assert all(row["device"] == ("Fake B" if row["rank"] == 1 else "Fake A") for row in rows("p.h5"))
    assert len(rows("p.h5")) == 8


def test_four_ranks_on_one_device_never_overlap():
    hone("tune", problem(20, "usleep(1000 + ID);"), "--jobs", 1, ranks=4, env=node("A"))
    log = launches()
    assert len({row["rank"] for row in rows("p.h5")}) > 1
    assert all(before[1] <= after[0] for before, after in itertools.pairwise(log))


def test_compilers_stand_still_while_the_cores_measure():
    Path("slow_cc").write_text(f"""#!{sys.executable} -S
import os, sys, time
with open("{os.getcwd()}/ticks", "a", buffering=1) as ticks:
    for _ in range(30):
        print(time.monotonic(), file=ticks)
        time.sleep(0.002)
os.execvp("cc", ["cc", *sys.argv[1:]])
""")
    Path("slow_cc").chmod(0o755)
    environment = {**node("A", cpu="yes"), "CC": str(Path("slow_cc").resolve())}
    hone("tune", problem(8, "usleep(5000 + ID);"), "--jobs", 2, ranks=2, env=environment)
    ticks = [float(line) for line in Path("ticks").read_text().split()]
    timed = [(start, end) for start, end, _, _ in launches() if end - start > 0.005]
    assert any(tick > timed[0][1] for tick in ticks)
    assert not [tick for tick in ticks for start, end in timed if start < tick < end]


@pytest.mark.parametrize("with_runner", [False, True])
def test_a_stopped_job_does_not_keep_another_from_the_device(with_runner):
    body = 'FILE *file = fopen("pid.new", "w"); fprintf(file, "%d", getpid()); fclose(file); rename("pid.new", "pid");'
    holder = start("tune", problem(1, body + 'while (access("go", F_OK)) usleep(1000);'), "-o", "a.h5", env=node("A"))
    wait_until(Path("pid").exists)
    runner = int(Path("pid").read_text())
    send(parent(runner), signal.SIGSTOP)
    if with_runner:
        send(runner, signal.SIGSTOP)
    hone("tune", problem(2), "--timeout", 3, env=node("A"))
    assert [row["status"] for row in rows("p.h5")] == ["ok", "ok"]
    Path("go").touch()
    send(holder.pid, signal.SIGCONT)
    finish(holder)
    assert [row["status"] for row in rows("a.h5")] == ["ok"]


@pytest.mark.parametrize("launch", [0, 20])
def test_a_broken_device_adds_no_crash(launch):
    if not launch:
        Path("broken-1").touch()
    # The sound device waits, so that the sweep is not over before the other has broken.
    body = 'while (atoi(getenv("FAKE_DEVICE")) == 0 && access("broken-1", F_OK)) usleep(1000);'
    hone("tune", problem(12, body), "--jobs", 1, ranks=2, env=node("AA", launches=f"1:{launch}"))
    assert sorted((row["ID"], row["status"]) for row in rows("p.h5")) == [(i, "ok") for i in range(12)]


def test_a_configuration_that_breaks_devices_does_not_retire_them_all():
    hone("tune", problem(8, "if (ID == 5) raise(SIGILL);"), "--jobs", 1, ranks=4, env=node("AAAA"))
    assert {row["ID"]: row["status"] for row in rows("p.h5")} == {**dict.fromkeys(range(8), "ok"), 5: "crash"}
    assert len(list(Path().glob("broken-*"))) == 2


def test_without_a_device_the_reason_is_given_once():
    done = hone("tune", problem(2), ranks=2, env=node(""), code=75)
    assert done.stderr.count("no fake device is plugged in") == 1
    assert "hone devices" in done.stderr
