"""An import loses nothing without the user's word."""

from collections.abc import Sequence

from prsight.errors import WouldLoseData

# True for whatever the import meets, or the names of the parts that the user has agreed to lose.
Consent = bool | Sequence[str]


def require_consent(replace: Consent, part: str, what_would_go: str) -> None:
    if not (replace is True or (replace and part in replace)):
        raise WouldLoseData(what_would_go, part)
