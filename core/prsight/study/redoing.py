"""Work on a study that another command changes meanwhile is done again, on the study as it then is."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from prsight.errors import StudyChanged, Superseded
from prsight.study.store import StudyLike, as_study

Verb = TypeVar("Verb", bound=Callable[..., Any])

_MOST_ATTEMPTS = 5


def redone_after_a_change(verb: Verb) -> Verb:
    @wraps(verb)
    def attempt(study: StudyLike, *arguments: Any, **options: Any) -> Any:
        for _ in range(_MOST_ATTEMPTS):
            snapshot = as_study(study)
            try:
                return verb(snapshot, *arguments, **options)
            except Superseded:
                raise
            except Exception as error:
                # Files that go while they are being read fail in each library's own way.
                if not (isinstance(error, StudyChanged) or snapshot.has_lost_files):
                    raise
        raise StudyChanged(
            "Other commands keep changing this study. Run this one again when they have ended."
        )

    return cast(Verb, attempt)
