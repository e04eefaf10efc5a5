"""Compiler and runner processes: nothing that happens to them ends a sweep, falsifies a row or outlives the rank."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from fake_node import end_survivors, node, parent, problem, processes, send
from harness import BUILD, HONE, finish, hone, hone_json, rows, start, table, wait_until

pytestmark = pytest.mark.usefixtures(end_survivors.__name__)

# The first run of configuration 1 says who runs it, and then waits to be let go.
WAITS = """
    if (ID == 1 && access("go", F_OK) != 0) {
        FILE *file = fopen("pid.new", "w");
        fprintf(file, "%d", getpid());
        fclose(file);
        rename("pid.new", "pid");
        while (access("go", F_OK) != 0)
            usleep(1000);
    }"""


def statuses():
    return {row["ID"]: row["status"] for row in rows("p.h5")}


def endless_compile(count):
    """In configuration 1 the assembler waits for ever for a pipe that nobody writes to."""
    os.mkfifo("never")
    return problem(
        count, 'fclose(fopen("ran", "w"));', f'#if ID == 1\n__asm__(".include \\"{os.getcwd()}/never\\"");\n#endif'
    )


def waiting_runner():
    wait_until(Path("pid").exists)
    return int(Path("pid").read_text())


def scratch():
    return list(Path("scratch").glob("hone-*"))


def test_an_endless_compile_is_recorded_and_leaves_nothing():
    done = hone("tune", endless_compile(2), "--compile-timeout", 1, "--jobs", 2, env=node("A"), code=None)
    # On a busy machine the other configuration can take more than a second to compile too.
    assert (statuses()[0], done.returncode) in [("ok", 0), ("compile_error", 1)]
    (row,) = [row for row in rows("p.h5") if row["ID"] == 1]
    assert row["status"] == "compile_error" and "1 s (--compile-timeout)" in row["message"]
    wait_until(lambda: not processes())
    assert not scratch()


def test_compiling_that_the_time_limit_cuts_off_is_counted():
    path = endless_compile(2)
    for limit_s in (2, 20):  # a busy machine may measure nothing within the first
        done = hone("tune", path, "--fresh", "--time-limit", limit_s, "--jobs", 2, env=node("A"), code=None)
        if rows("p.h5"):
            break
    assert done.returncode == 0, done.stderr
    (run,), (row,) = table("p.h5", "runs"), rows("p.h5")
    assert 0 < run["abandoned_s"] < run["seconds"]
    compiling_s = hone_json("show", "p.h5")["time"]["compiling_s"]
    assert compiling_s == pytest.approx(run["abandoned_s"] + row["compile_ms"] / 1000)


def test_an_endless_compile_blocks_no_measurement_and_no_child_survives_its_rank():
    sweep = start("tune", endless_compile(2), "--jobs", 2, env=node("A", cpu="yes"))
    wait_until(lambda: Path("ran").exists() and "as" in processes().values())
    sweep.kill()
    finish(sweep, code=-signal.SIGKILL)
    wait_until(lambda: not processes())
    assert scratch()
    hone("devices", "--backend", "host", env=node("A"))
    assert not scratch()


def test_signals_for_the_whole_job_make_no_false_rows():
    sweep = start("tune", problem(6, "usleep(200);"), env=node("A"))
    sent = 0
    while sweep.poll() is None:
        for pid, name in processes().items():
            if name != "hone" and pid != sweep.pid:
                for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1):
                    send(pid, number)
                sent += 1
        time.sleep(0.02)
    finish(sweep)
    assert sent
    assert statuses() == dict.fromkeys(range(6), "ok")


def test_a_runner_that_is_killed_from_outside_blames_nobody():
    sweep = start("tune", problem(3, WAITS), "--timeout", 200, env=node("A"))
    send(waiting_runner())
    Path("go").touch()
    finish(sweep)
    assert statuses() == dict.fromkeys(range(3), "ok")


@pytest.mark.parametrize("victim", ["$$", "$PPID"])
def test_a_compiler_that_is_killed_from_outside_blames_nobody(victim):
    Path("killer").write_text(
        f'#!/bin/sh\nif grep -qs "define ID 1" "$TMPDIR"/* && mkdir {os.getcwd()}/killed; then kill -9 {victim}; fi\n'
        'exec cc "$@"\n'
    )
    Path("killer").chmod(0o755)
    hone("tune", problem(3), env={**node("A"), "CC": str(Path("killer").resolve())})
    assert Path("killed").exists()
    assert statuses() == dict.fromkeys(range(3), "ok")


def test_a_suspended_job_has_no_timeout():
    sweep = start("tune", problem(2, WAITS), "--timeout", 2, env=node("A"))
    waiting_runner()
    everyone = [sweep.pid, *processes()]
    for pid in everyone:
        send(pid, signal.SIGSTOP)
    time.sleep(2.5)
    for pid in everyone:
        send(pid, signal.SIGCONT)
    time.sleep(0.2)
    Path("go").touch()
    finish(sweep)
    assert statuses() == {0: "ok", 1: "ok"}


def test_a_child_has_nothing_of_its_rank_and_a_compiler_gives_way():
    with open("inherited", "w") as file:
        sweep = start("tune", problem(2, WAITS), "--timeout", 200, env=node("A"), pass_fds=[file.fileno()])
    runner = waiting_runner()
    assert parent(runner) == sweep.pid and os.getpgid(runner) == runner
    assert not [fd for fd in Path(f"/proc/{runner}/fd").iterdir() if fd.resolve().name == "inherited"]
    children = [pid for pid, name in processes().items() if name == "hone-child"]
    assert os.getpriority(os.PRIO_PROCESS, runner) == os.getpriority(os.PRIO_PROCESS, sweep.pid)
    assert any(os.sched_getscheduler(pid) == os.SCHED_BATCH for pid in children)
    Path("go").touch()
    finish(sweep)


def test_a_crash_says_how_and_what_was_printed_last():
    body = 'if (ID == 0) puts("innocent"); if (ID == 1) { puts("last words"); abort(); } if (ID == 2) exit(7);'
    done = hone("tune", problem(3, body), env=node("A"))
    messages = {row["ID"]: row["message"] for row in rows("p.h5")}
    assert "signal 6" in messages[1] and messages[1].endswith("last words")
    assert messages[2].endswith("exited with code 7")
    assert "innocent" not in done.stdout + done.stderr


@pytest.mark.parametrize("damage", ["abort();", "out[3] = 0;"])
def test_damage_that_a_host_kernel_leaves_is_not_blamed_on_the_next(damage):
    body = f"""
    char own[16];
    sprintf(own, "%d", ID);
    setenv("FIRST", own, 0);
    if (atoi(getenv("FIRST")) != ID) {{ fclose(fopen("tripped", "w")); {damage} }}"""
    hone("tune", problem(3, body), env=node("A", cpu="yes"))
    assert Path("tripped").exists()
    assert statuses() == dict.fromkeys(range(3), "ok")


def test_a_kernel_that_meddles_with_its_process_affects_only_its_own_row():
    deeds = [
        ("ok", ""),
        ("crash", "deep(0);"),
        ("crash", "for (int fd = 0; fd < 64; fd++) close(fd);"),
        ("crash", 'for (int fd = 1; fd < 4; fd++) dprintf(fd, "x");'),
        ("ok", "if (runs++ < 2 && fork() > 0) usleep(1000);"),
        ("wrong_output", "out[1] = 0;"),
        ("ok", "if (!runs++ && !fork()) for (setsid();;) pause();"),
        ("crash", "if (!fork()) for (;;) pause(); abort();"),
        ("ok", 'fesetround(FE_UPWARD); if (chdir("/")) abort();'),
    ]
    top = """
    #include <fenv.h>
    static int runs;
    static int deep(int n) { volatile char page[4096] = {1}; return n < 0 ? 0 : deep(n + 1) + page[n & 1]; }"""
    body = "".join(f"if (ID == {i}) {{ {deed} }}\n" for i, (_, deed) in enumerate(deeds))
    hone("tune", problem(len(deeds), body, top), env=node("A", cpu="yes"))
    assert statuses() == {i: status for i, (status, _) in enumerate(deeds)}
    wait_until(lambda: not processes())
    assert not scratch()


def test_a_long_first_run_waits_for_the_others_to_set_its_limit():
    # Had the first run of all been left to its minute, its row would be a timeout.
    body = 'if (mkdir("hung", 0700) == 0) for (;;) pause();'
    hone("tune", problem(2, body, "#include <sys/stat.h>"), env=node("A"))
    assert statuses() == {0: "ok", 1: "ok"}


def test_a_hanging_voter_is_timed_against_the_others():
    hone("tune", problem(4, "while (ID == 0) pause();", expected=False), env=node("A"))
    assert [row["message"] for row in rows("p.h5") if not row["ok"]] == ["a run took more than 5 s (--timeout)"]


def test_another_ranks_result_shortens_the_limit_of_a_run():
    hone("tune", problem(2, "while (ID == 0) pause();"), ranks=2, env=node("AA"))
    assert [row["message"] for row in rows("p.h5") if not row["ok"]] == ["a run took more than 5 s (--timeout)"]


def test_points_with_the_same_source_share_a_binary():
    unseen = {"Name": "UNSEEN", "Values": [1, 2, 3], "Macro": False}
    hone("tune", problem(2, "(void)ID;", parameters=[unseen]), env=node("A"))
    assert sorted(row["ID"] for row in rows("p.h5") if row["compile_ms"] > 0) == [0, 1]
    assert len(rows("p.h5")) == 6


def test_an_idle_compiler_gets_a_source_from_beyond_the_first_lease():
    Path("waiter").write_text(
        f'#!/bin/sh\nif grep -qs "define RARE 1" "$TMPDIR"/*; then touch {os.getcwd()}/begun; fi\n'
        f'while grep -qs "define RARE 0" "$TMPDIR"/* && ! [ -e {os.getcwd()}/begun ]; do sleep 0.2; done\n'
        'exec cc "$@"\n'
    )
    Path("waiter").chmod(0o755)
    rare = {"RARE": "int(UNSEEN == 21)"}
    path = problem(1, "(void)RARE;", parameters=[{"Name": "UNSEEN", "Values": list(range(40))}], Defines=rare)
    hone("tune", path, "-j", 2, "--compile-timeout", 20, env={**node("A"), "CC": str(Path("waiter").resolve())})
    assert [row["status"] for row in rows("p.h5")] == ["ok"] * 40


def test_a_compile_error_is_its_first_error_and_not_a_warning():
    top = '#warning "no error here"\n#if ID == 1\nint first = unknown_a;\nint second = unknown_b;\n#endif'
    hone("tune", problem(2, top=top), env=node("A"))
    (message,) = [row["message"] for row in rows("p.h5") if row["status"] == "compile_error"]
    assert "p.c:" in message and "unknown_a" in message
    assert "unknown_b" not in message


def test_a_missing_compiler_is_an_error_and_no_result():
    done = hone("tune", problem(2), env={**node("A"), "CC": "no-such-compiler"}, code=1)
    assert done.stderr.count("no-such-compiler") == 1
    assert not Path("p.h5").exists() or not rows("p.h5")


def tune_on_small_disk(path, code):
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("there are no mount namespaces")
    script = 'mount -t tmpfs -o size=1m none "$TMPDIR" && exec "$@"'
    command = [*private[1:], "sh", "-c", script, "sh", HONE, "tune", path]
    return hone(*command, program="unshare", env=node("A"), code=code)


def test_a_full_scratch_disk_is_an_error_and_no_result():
    # Only the object file of configuration 1 is too large.
    done = tune_on_small_disk(problem(2, top="#if ID == 1\nchar large[2 << 20] = {1};\n#endif"), 1)
    assert "No space left" in done.stderr and "TMPDIR" in done.stderr
    assert not Path("p.h5").exists() or 1 not in statuses()


def test_a_limit_on_file_sizes_is_an_error_and_no_result():
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20, 8 << 20))

    path = problem(2, top="#if ID == 1\nchar large[16 << 20] = {1};\n#endif")
    assert "File too large" in hone("tune", path, env=node("A"), preexec_fn=small_files, code=1).stderr
    assert not Path("p.h5").exists() or 1 not in statuses()


def test_the_words_of_a_full_disk_in_a_source_are_a_compile_error():
    words = ["File too large", "No space left on device", "Disk quota exceeded", "File size limit exceeded"]
    top = "".join(f"#if ID == {number}\n#error {text}\n#endif\n" for number, text in enumerate(words, 1))
    hone("tune", problem(5, top=top), env=node("A"))
    assert statuses() == {0: "ok", **dict.fromkeys(range(1, 5), "compile_error")}


def test_a_small_scratch_disk_with_room_left_is_not_blamed_for_a_compile_error():
    tune_on_small_disk(problem(2, top="#if ID == 1\n#error File too large\n#endif"), 0)
    assert statuses() == {0: "ok", 1: "compile_error"}


def test_a_compiler_that_leaks_is_replaced():
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))

    leaky = {"HONE_MODULE_PATH": str(BUILD / "tests" / "fakes" / "leaky_compiler")}
    hone("tune", problem(3), "--jobs", 1, env=leaky, preexec_fn=few_descriptors)
    assert statuses() == dict.fromkeys(range(3), "ok")


def test_failures_in_a_vote_take_out_only_themselves():
    body = "if (ID == 0) abort(); if (ID == 7) for (;;) pause();"
    top = "#if ID == 3\n#error no\n#endif"
    hone("tune", problem(8, body, top, expected=False), "--timeout", 1, env=node("A"))
    assert statuses() == {**dict.fromkeys(range(8), "ok"), 0: "crash", 3: "compile_error", 7: "timeout"}


def test_a_crash_in_the_playoff_takes_out_only_its_entry():
    # Configuration 1 is the fastest, but crashes once it is loaded for the second time.
    top = """
    #include <sys/stat.h>
    static int is_later;
    __attribute__((constructor)) static void count(void) { is_later = ID == 1 && mkdir("loaded", 0700) != 0; }"""
    body = 'if (is_later) { mkdir("crashed", 0700); abort(); } if (ID != 1) usleep(1000);'
    hone("tune", problem(3, body, top), env=node("A"))
    assert Path("crashed").exists()
    (best,) = table("p.h5", "best")
    assert rows("p.h5")[best["row"]]["ID"] != 1 and not best["provisional"]


@pytest.mark.parametrize("fault", ["abort();", "syntax error"])
@pytest.mark.parametrize("key", ["Baseline", "ReferenceKernel"])
def test_what_is_trusted_must_work(key, fault):
    Path("reference.c").write_text(f"#include <stdlib.h>\nvoid right(float *out, const float *in) {{ {fault} }}\n")
    trusted = {"Baseline": {"ID": 1}, "ReferenceKernel": {"KernelName": "right", "KernelFile": "reference.c"}}
    path = problem(3, f"\n#if ID == 1\n{fault}\n#endif", expected=False, **{key: trusted[key]})
    done = hone("tune", path, env=node("A"), code=2)
    assert f"p.json: KernelSpecification.{key}" in done.stderr
