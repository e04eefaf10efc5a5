"""What `tune_kernel` prints at its end."""

from collections import Counter
from collections.abc import Sequence

from hone.kernel_tuner.results import Result


def print_results(
    results: Sequence[Result],
    winners: Sequence[Result],
    keys: Sequence[str],
    objectives: Sequence[str],
    *,
    verbose: bool,
) -> None:
    """A line for each configuration that is ok, and with `verbose` for each that failed too."""
    for result in results:
        if verbose or "__error__" not in result:
            print(_line(result, [*keys, "error_message"]))
    failures = Counter(result["error_message"].partition(":")[0] for result in results if "__error__" in result)
    if failures:
        counts = ", ".join(f"{count} {status}" for status, count in failures.items())
        print(
            f"\n{failures.total()} of {len(results)} configurations failed: {counts}"
            + "; verbose=True says why" * (not verbose)
        )
    if winners:
        print(f"\nbest by {' and '.join(objectives)}:", *(_line(winner, keys) for winner in winners), sep="\n")


def _line(result: Result, keys: Sequence[str]) -> str:
    def text(key: str) -> str:
        value = result[key]
        return f"{value:.4g}{' ms' * (key == 'time')}" if isinstance(value, float) else str(value)

    return ", ".join(f"{key}={text(key)}" for key in dict.fromkeys(keys) if key in result)
