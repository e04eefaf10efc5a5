"""The program's messages speak of a problem file. These are the words for someone who has a script."""

import re
from pathlib import Path

from hone.messages import for_call

REWORDINGS = {
    r"KernelSpecification: the problem names no expected output": "there is no answer",
    r"KernelSpecification\.Arguments(\[\d+\])?: ": "",
    r"add fresh=True to move the store aside.*": "delete the cache file to start again, or name another",
    r'ranks="all"': "parallel=True",
    r"its Macro is false; remove that key, or this test": "`defines` does not have it; add it there",
    r"; give (it or the inputs|them) another fill.*": "; pass arrays on which the kernel does work, or checks=False",
    r"check the Arguments, or add ReferenceArguments.*": "mend the kernel or its arguments, or pass checks=False",
    r"the second set of inputs \(to narrow them, .*?\)": (
        "random values (as all arrays are zero; if one must start so, pass an `answer`)"
    ),
    r'"Check": (\{.*?\})': r"checks={INDEX: \1}",
}
UNKEPT_STORE = re.compile(r", into /.*|\n`hone show .*|; /.* results\. The same call resumes it")
VOTE = re.compile(r'.*"ChangesOutput".*')
VOTE_ADVICE = re.compile(r"; add a ReferenceKernel, .*? to the argument(?=\. )|\. If .* is meant to change the .*")
SEPARATOR = re.compile(r"(?:; |, and )(\w+(?: or \w+)*) separates")
DISPUTED = re.compile(r"separates the outputs \(.*?arguments\[(\d+)\]")

SCRIPT_ADVICE = """.
Kernel Tuner would not compare these outputs. Add one of these to the call of tune_kernel:
- answer=[...], so that each wrong configuration is a failed result
- changes_output={parameters}, with only the parameters that are meant to change the output
- checks={{{index}: {{"Reduce": "sum"}}}}, if that argument holds partial sums
- checks={{{index}: False}}, if that argument is scratch space
- checks=False, to compare nothing"""


def for_script(message: str, problem: Path, *, keeps_store: bool = False) -> str:
    message = for_call(message, problem)
    if not keeps_store:
        message = UNKEPT_STORE.sub("", message)
    return VOTE.sub(_with_advice, reworded(message))


def reworded(message: str) -> str:
    for pattern, replacement in REWORDINGS.items():
        message = re.sub(pattern, replacement, message)
    return message


def disputed_argument(message: str) -> int | None:
    """The index of the argument on which a vote has failed."""
    found = DISPUTED.search(message)
    return int(found[1]) if found else None


def _with_advice(vote: re.Match[str]) -> str:
    separators, index = SEPARATOR.search(vote[0]), disputed_argument(vote[0])
    parameters = separators[1].split(" or ") if separators else "[...]"
    advice = SCRIPT_ADVICE.format(parameters=parameters, index="INDEX" if index is None else index)
    return VOTE_ADVICE.sub("", vote[0]) + advice
