"""The exceptions of the package."""

from typing import Any


class HoneError(RuntimeError):
    """hone failed. The text is its message."""

    def __init__(self, message: str, report: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.report = report or {}
        """What the command printed with --json before it failed."""


class InputError(HoneError, ValueError):
    """The problem or an option is wrong, or asks for something that hone cannot do."""
