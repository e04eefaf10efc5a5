"""The program's messages speak of its command line. These are the words for someone who calls a function."""

import re
from pathlib import Path

REWORDINGS = {
    r"stopped by SIGUSR1": "interrupted",
    r"To resume[^:\n]*: .*": "The same call resumes it",
    r"; to use them all: mpirun .*": '; ranks="all" uses them all',
    r"(?<= )--fresh\b": "fresh=True",
    r"(?<= )--no-verify\b": "no_verify=True",
    r"(?<=with )-o\b": "output=",
}


def for_call(message: str, unseen_problem: Path | None) -> str:
    """`unseen_problem` is a problem file that the package has written, and whose name means nothing to the user."""
    for pattern, replacement in REWORDINGS.items():
        message = re.sub(pattern, replacement, message)
    return message.replace(f"{unseen_problem}: ", "") if unseen_problem else message
