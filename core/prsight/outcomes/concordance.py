"""Harrell's C with delayed entry, and its infinitesimal-jackknife interval, as in R's `concordance`."""

from dataclasses import dataclass

import numpy as np

from prsight.clustering import jackknife_error, quantile_95
from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.outcomes.effects import Floats, Indices
from prsight.outcomes.follow_up import FollowUp, RiskSets


@dataclass(frozen=True)
class Statistic:
    """`influence` is how much each person moves `value`."""

    value: float
    influence: Floats

    def minus(self, other: "Statistic") -> "Statistic":
        return Statistic(self.value - other.value, self.influence - other.influence)

    def estimate(self, families: Indices, together: int = 1) -> Estimate:
        """With a 95% interval in which a family counts as one, and that holds for so many `together`."""
        se, freedom = jackknife_error(self.influence, families)
        margin = quantile_95(freedom, together) * se
        return Estimate(self.value, self.value - margin, self.value + margin)


class Pairs:
    """Each case against everyone then at risk who did not have an event at that same time."""

    def __init__(self, follow_up: FollowUp) -> None:
        risk_sets = RiskSets.at(follow_up, follow_up.event)
        cases = np.flatnonzero(follow_up.event)
        self.cases = cases[np.argsort(risk_sets.stop[cases])]
        self.slot = risk_sets.stop[self.cases] - 1
        # A person serves as the comparison at event times first ... stop - 1.
        self.first, self.stop = risk_sets.first, risk_sets.stop - follow_up.event
        self.by_first, self.by_stop = np.argsort(self.first), np.argsort(self.stop)

        comparisons = RiskSets(risk_sets.times, self.first, self.stop)
        self.as_comparison = comparisons.while_at_risk(risk_sets.exits(follow_up.event))
        self.total = self.as_comparison.copy()
        self.total[self.cases] += comparisons.total()[self.slot]

    def concordant(self, risk: Floats) -> Floats:
        """For each person, the pairs they are in where the case has the higher risk; ties count half."""
        from prsight.outcomes.pair_counts import count_below

        levels, rank = np.unique(risk, return_inverse=True)
        case_rank = rank[self.cases]
        counts = self.as_comparison.copy()
        for bound, people, sign in ((self.first, self.by_first, 1), (self.stop, self.by_stop, -1)):
            times, ranks = bound[people], rank[people]
            counts[self.cases] += sign * count_below(times, ranks, self.slot + 1, case_rank, len(levels))
            counts[people] += sign * count_below(self.slot, case_rank, times, ranks, len(levels))
        return counts


class Ranking:
    """Judges risk predictions on one set of people. With folds, only pairs within a fold count."""

    def __init__(self, follow_up: FollowUp, folds: Indices | None = None) -> None:
        strata = np.zeros(len(follow_up), np.intp) if folds is None else folds
        members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
        self.strata = [(rows, Pairs(follow_up.take(rows))) for rows in members]
        self.total = np.zeros(len(follow_up))
        for rows, pairs in self.strata:
            self.total[rows] = pairs.total

    def concordance(self, risk: Floats) -> Statistic:
        if not self.total.any():
            raise NotEstimable("Nobody else was at risk at the time of any event in this selection.")
        concordant = np.zeros(len(risk))
        for rows, pairs in self.strata:
            concordant[rows] = pairs.concordant(risk[rows])
        value = float(concordant.sum() / self.total.sum())
        # Each pair was counted for both of its people.
        return Statistic(value, (concordant - value * self.total) / (self.total.sum() / 2))
