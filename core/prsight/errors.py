"""Errors whose message is written for the user and is shown without a traceback."""

from typing import Any


class PRSightError(Exception):
    """Something the user can act on."""


class InputError(PRSightError):
    """A file or an option is wrong."""


class StudyError(PRSightError):
    """A study cannot be opened or changed."""


class NotApplicable(PRSightError):
    """The study lacks what this analysis needs."""


class NotEstimable(PRSightError):
    """These people cannot answer the question: a constant score, an empty group, no events."""


class NotComputed(PRSightError):
    """The result does not exist yet; running `job` with `params` makes it."""

    def __init__(self, message: str, job: str = "", **params: Any) -> None:
        super().__init__(message)
        self.job = job
        self.params = params
