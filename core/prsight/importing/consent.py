"""An import loses nothing without the user's word, and names all that it would lose at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from prsight.errors import WouldLoseData

# True for whatever the import meets, or the names of the parts that the user has agreed to lose.
Consent = bool | Sequence[str]


@dataclass
class Losses:
    agreed: Consent
    found: dict[str, str] = field(default_factory=dict)  # by part, in a sentence

    def add(self, part: str, what_would_go: str) -> None:
        self.found[part] = what_would_go

    def require_consent(self, *consequences: str) -> None:
        if self.agreed is not True and self.found.keys() - set(self.agreed or ()):
            raise WouldLoseData(" ".join([*self.found.values(), *consequences]), list(self.found))
