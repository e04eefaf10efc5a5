"""The program's messages speak of a problem file. These are the words for someone who has a script."""

import re
from pathlib import Path

VOTE_ADVICE = re.compile(r"; add a ReferenceKernel, .*? to the argument(?=\. )|\. If .* is meant to change the .*")
SEPARATOR = re.compile(r"(?:; |, and )(\w+)(?: or \w+)* separates")
ARGUMENT = re.compile(r"arguments\[(\d+)\]")

SCRIPT_ADVICE = """.
Kernel Tuner would not compare these outputs. Add one of these to the call of tune_kernel:
- answer=[...], so that each wrong configuration is a failed result
- changes_output=["{parameter}"], if that parameter is meant to change the output
- checks={{{index}: {{"Reduce": "sum"}}}}, if that argument holds partial sums
- checks={{{index}: False}}, if that argument is scratch space"""


def for_script(message: str, problem: Path) -> str:
    message = message.replace(f"{problem}: ", "").replace(
        "KernelSpecification: the problem names no expected", "there is no expected"
    )
    message = re.sub(r"\n`hone show .*", "", message)
    message, votes = VOTE_ADVICE.subn("", message)
    if not votes:
        return message + "\nTo start anew, delete the cache file, or name another." * ("--fresh" in message)
    parameter, index = SEPARATOR.search(message), ARGUMENT.search(message)
    return message + SCRIPT_ADVICE.format(
        parameter=parameter[1] if parameter else "NAME", index=index[1] if index else "INDEX"
    )
