"""Errors whose message is written for the user and is shown without a traceback."""

from typing import Any


class PRSightError(Exception):
    """Something the user can act on."""


class InputError(PRSightError):
    """A file or an option is wrong."""


class OutputError(PRSightError):
    """What a command prints could not be written."""


class StudyError(PRSightError):
    """A study cannot be opened or changed."""


class Damaged(StudyError):
    """A stored file is missing, or is not as it was written."""


class StudyChanged(StudyError):
    """Another command has changed what this one read."""


class Superseded(StudyError):
    """Another command has stored a run of the same name since this one began."""


class WouldLoseData(StudyError):
    """Going on would replace `parts` of the study, which `loss` describes."""

    def __init__(self, loss: str, parts: list[str]) -> None:
        super().__init__(f"{loss} To go ahead, add --replace.")
        self.loss = loss
        self.parts = parts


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
