"""Who was at risk when. A person is at risk at time t when entry < t <= exit."""

from dataclasses import dataclass, replace

import numpy as np

from prsight.outcomes.effects import Flags, Floats, Indices

_TIE_TOLERANCE = float(np.sqrt(np.finfo(float).eps))


@dataclass(frozen=True)
class FollowUp:
    """One interval a person. It ends in dementia (`event`), in death without it (`died`), or neither.

    People with the same code in `families` are relatives. Only curves and risks use `weights`.
    """

    entry: Floats
    exit: Floats
    event: Flags
    died: Flags
    families: Indices | None = None
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.exit)

    @property
    def events(self) -> int:
        return int(self.event.sum())

    def take(self, rows: Flags | Indices) -> "FollowUp":
        families = None if self.families is None else self.families[rows]
        weights = None if self.weights is None else self.weights[rows]
        return FollowUp(
            self.entry[rows], self.exit[rows], self.event[rows], self.died[rows], families, weights
        )

    def counted(self) -> "FollowUp":
        """Without the people whose weight is zero."""
        return self if self.weights is None else self.take(self.weights > 0)

    def since(self, start: float) -> "FollowUp":
        """The people still followed after `start`, from then on."""
        later = self.take(self.exit > start)
        return replace(later, entry=np.maximum(later.entry, start))

    def until(self, end: float) -> "FollowUp":
        """The people who entered before `end`, censored then."""
        early = self.take(self.entry < end)
        ended = early.exit <= end
        return replace(
            early, exit=np.minimum(early.exit, end), event=early.event & ended, died=early.died & ended
        )

    def of_death(self) -> "FollowUp":
        """The same intervals with the two outcomes swapped."""
        return replace(self, event=self.died, died=self.event)

    def present_after(self, times: Floats) -> Indices:
        """How many are at risk just after each time."""
        entered = np.searchsorted(np.sort(self.entry), times, side="right")
        left = np.searchsorted(np.sort(self.exit), times, side="right")
        return np.asarray(entered - left)

    def reaching(self, time: float) -> int:
        return int(((self.entry < time) & (time <= self.exit)).sum())


def merge_near_ties(entry: Floats, exit: Floats) -> tuple[Floats, Floats]:
    """Make times that differ only by rounding error equal, by the rule of R's `aeqSurv`."""
    times, position = np.unique(np.concatenate([entry, exit]), return_inverse=True)
    if len(times) == 0:
        return entry, exit
    tolerance = _TIE_TOLERANCE * max(1.0, float(np.abs(times).mean()))
    distinct = np.concatenate([[True], np.diff(times) > tolerance])
    merged = times[distinct][np.cumsum(distinct) - 1][position]
    return merged[: len(entry)], merged[len(entry) :]


@dataclass(frozen=True)
class RiskSets:
    """Each person is at risk at `times[first:stop]`, which makes every sum over risk sets linear."""

    times: Floats
    first: Indices
    stop: Indices

    @classmethod
    def at(cls, follow_up: FollowUp, ending: Flags) -> "RiskSets":
        """Risk sets at the exit times of the people in `ending`."""
        times = np.unique(follow_up.exit[ending])
        first = np.searchsorted(times, follow_up.entry, side="right")
        return cls(times, first, np.searchsorted(times, follow_up.exit, side="right"))

    def take(self, rows: Flags | Indices) -> "RiskSets":
        return RiskSets(self.times, self.first[rows], self.stop[rows])

    def total(self, weights: Floats | None = None) -> Floats:
        """For each time, the sum of weights (or the count) of those at risk."""
        size = len(self.times) + 1
        change = np.bincount(self.stop, weights, size) - np.bincount(self.first, weights, size)
        # Summed from the end, so that small late risk sets are not differences of large sums.
        return np.cumsum(change[:0:-1], dtype=float)[::-1]

    def exits(self, ending: Flags, weights: Floats | None = None) -> Floats:
        """For each time, the sum of weights (or the count) of those of `ending` who leave then."""
        leaving = None if weights is None else weights[ending]
        return np.bincount(self.stop[ending] - 1, leaving, len(self.times)).astype(float)

    def while_at_risk(self, by_time: Floats) -> Floats:
        """For each person, the sum of `by_time` over the times at which they are at risk."""
        running = np.concatenate([[0.0], np.cumsum(by_time)])
        return np.asarray(running[self.stop] - running[self.first])
