"""How long work reports: the share done, from 0 to 1, and what is happening now."""

from collections.abc import Callable

Progress = Callable[[float, str], None]


def silent(fraction: float, message: str) -> None:
    """Report to nobody."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Let one stage report 0 to 1 within its own stretch of the whole."""
    return lambda fraction, message: progress(start + (end - start) * fraction, message)
