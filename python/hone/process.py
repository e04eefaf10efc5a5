"""Runs the program: shows its progress, passes Ctrl-C on, and turns its failure into an exception."""

import codecs
import contextlib
import json
import logging
import os
import re
import selectors
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence

from hone import launcher
from hone.errors import HoneError, InputError

Task = Callable[[], None]

BAD_INPUT = 2
KILLED = 128  # and above, as a launcher passes a signal on

# How long the program may take to end after its last message.
HOLD_S = 0.5

# A frame of the progress bar.
FRAME = re.compile("\r([^\r\n]*)\033\\[K")

# Opening a terminal makes it the new session's own, so hone is hung up on if Python dies, and saves the sweep.
ON_TERMINAL = ["/bin/sh", "-c", 'exec "$@" <"$0"']


def options(**values: object) -> list[str]:
    """`max_evals=5` as `--max-evals=5`. True is a switch, a list repeats the option, and None and False omit it."""
    words = []
    for name, given in values.items():
        option = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                words.append(option if value is True else f"{option}={value}")
    return words


def run(
    arguments: Sequence[str],
    *,
    ranks: int | None = 1,
    environment: Mapping[str, str] | None = None,
    quiet: bool = True,
    reword: Callable[[str], str] = str,
    meanwhile: Task | None = None,
) -> str:
    """Returns the standard output of `hone ARGUMENTS`. Unless it is quiet, its notes and progress go to sys.stderr.
    `reword` fits those, and the message of a failure, to a caller whose user has no problem file.
    `meanwhile` is called once hone has started, and an exception in it stops hone."""
    show = (lambda text: None) if quiet else (lambda text: _show(reword(text)))
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(tempfile.TemporaryFile())
        terminal, its_terminal = os.openpty()
        notes, its_notes = (os.dup(terminal), os.dup(its_terminal)) if _can_draw() and not quiet else os.pipe()
        for descriptor in terminal, notes:
            stack.callback(os.close, descriptor)
        try:
            command, inherited = launcher.command(arguments, ranks)
            process = subprocess.Popen(
                [*ON_TERMINAL, os.ttyname(its_terminal), *command],
                stdout=output,
                stderr=its_notes,
                env={**inherited, **(environment or {})},
                start_new_session=True,
                preexec_fn=_heed_hangups if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else None,
            )
        finally:
            os.close(its_terminal)
            os.close(its_notes)
        said = _wait(process, notes, show, meanwhile)
        output.seek(0)
        text = output.read().decode(errors="replace")
    logging.getLogger("hone").debug("hone %s: exit status %d\n%s", shlex.join(arguments), process.returncode, said)
    if process.returncode:
        raise _failure(process.returncode, reword(said), text)
    return text


def _heed_hangups() -> None:
    """Under nohup too, hone ends with Python."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def _in_notebook() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")


def _can_draw() -> bool:
    return sys.stderr.isatty() or _in_notebook()


def _wait(process: subprocess.Popen[bytes], notes: int, show: Callable[[str], None], meanwhile: Task | None) -> str:
    """Returns the standard error. After Ctrl-C hone gets the time to save, unless a second one comes."""
    said: list[str] = []
    try:
        if meanwhile:
            meanwhile()
        last = _relay(notes, said, show)
    except BaseException:
        try:
            launcher.stop(process)
            show(_relay(notes, said, show))
        except BaseException:
            os.killpg(process.pid, signal.SIGTERM)
        raise
    finally:
        process.wait()
    # The message of a failure is left to the exception.
    show(last.rpartition("hone: ")[0] if process.returncode else last)
    return FRAME.sub("", "".join(said))


def _relay(notes: int, said: list[str], show: Callable[[str], None]) -> str:
    """Shows all that comes, except what comes just before the end, which it returns."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    held = ""
    while chunk := _read(notes):
        show(held)
        said.append(held := decoder.decode(chunk).replace("\r\n", "\n"))
        with selectors.DefaultSelector() as selector:
            selector.register(notes, selectors.EVENT_READ)
            if not selector.select(HOLD_S):
                show(held)
                held = ""
    return held


def _show(text: str) -> None:
    # A notebook cannot erase a line, only write over it.
    sys.stderr.write(FRAME.sub(lambda frame: f"\r{frame[1]:79}\r", text) if _in_notebook() else text)
    sys.stderr.flush()


def _read(notes: int) -> bytes:
    try:
        return os.read(notes, 1 << 16)
    except OSError:  # this is how a terminal says that its other end is closed
        return b""


def _failure(code: int, said: str, output: str) -> HoneError:
    """It has hone's last message, without what a launcher adds to it, or else the verdict of `hone run`."""
    report = json.JSONDecoder().raw_decode(output)[0] if output.startswith("{") else {}
    messages = re.findall(r"^hone: (.*(?:\n(?!hone: |-----|srun: |=====).*)*)", said, re.MULTILINE)
    message = messages[-1] if messages and 0 < code < KILLED else f"hone ended with exit status {code}\n{said}"
    if "status" in report:
        message = f"{report['status']}: {report['message']}\n{said}"
    return (InputError if code == BAD_INPUT else HoneError)(message.strip(), report)
