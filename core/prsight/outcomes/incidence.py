"""Aalen-Johansen risk of dementia, with death as a competing event. lifelines' jitters ties at random."""

import numpy as np
from scipy.special import expit, logit

from prsight.clustering import effective_count, jackknife_error, quantile_95
from prsight.estimates import Estimate
from prsight.outcomes.effects import Flags, Floats
from prsight.outcomes.follow_up import FollowUp, RiskSets


class Incidence:
    """The risk by `horizon` among any part of one set of people, who are sorted only once."""

    def __init__(self, follow_up: FollowUp, horizon: float) -> None:
        self.horizon = horizon
        self.follow_up = follow_up.until(horizon)
        self.risk_sets = RiskSets.at(self.follow_up, self.follow_up.event | self.follow_up.died)

    def risk(self, rows: Flags) -> float:
        """`rows` marks people among those who entered before the horizon."""
        members = np.flatnonzero(rows)
        _, dementia, death = _hazards(self.risk_sets.take(members), self.follow_up.take(members))
        return float(_free_before(dementia + death) @ dementia)

    def estimate(self) -> Estimate:
        """Everyone's risk, with a 95% interval on the logit scale."""
        risk, se, freedom = self._jackknife()
        if 1e-12 < risk < 1 - 1e-12:
            margin = quantile_95(freedom) * se / (risk * (1 - risk))
            return Estimate(risk, float(expit(logit(risk) - margin)), float(expit(logit(risk) + margin)))
        # Nobody or everybody: the exact binomial limit, among those whose outcome is known.
        people = self.follow_up
        known = _independent_count(people.take(people.event | people.died | (people.exit == self.horizon)))
        limit = 0.025 ** (1 / known) if known else 0.0
        return Estimate(1.0, limit, 1.0) if risk > 0.5 else Estimate(0.0, 0.0, 1 - limit)

    def risk_and_error(self) -> tuple[float, float]:
        """The standard error is the infinitesimal jackknife's, as in R's `survfit`."""
        return self._jackknife()[:2]

    def _jackknife(self) -> tuple[float, float, float]:
        """The risk, its standard error, and the degrees of freedom of that."""
        people, risk_sets = self.follow_up, self.risk_sets
        at_risk, dementia, death = _hazards(risk_sets, people)
        either = dementia + death
        free = _free_before(either)
        curve = np.cumsum(free * dementia)
        risk = float(free @ dementia)

        # How the risk changes with each time's hazard of death, and of dementia.
        by_death = -np.divide(risk - curve, 1 - either, out=np.zeros(len(curve)), where=either < 1 - 1e-12)
        by_dementia = free + by_death
        influence = -risk_sets.while_at_risk((by_dementia * dementia + by_death * death) / at_risk)
        for ended, slope in ((people.event, by_dementia), (people.died, by_death)):
            influence[ended] += (slope / at_risk)[risk_sets.stop[ended] - 1]
        families = people.families
        if people.weights is not None:
            influence, families = (influence * people.weights)[people.weights > 0], people.counted().families
        return risk, *jackknife_error(influence, families)


def _independent_count(people: FollowUp) -> float:
    """Where all fare alike, nothing shows that relatives ever differ, so a family counts once."""
    weights = np.ones(len(people)) if people.weights is None else people.weights
    if people.families is None:
        return effective_count(weights)
    return effective_count(
        np.bincount(np.unique(people.families, return_inverse=True)[1], weights).astype(float)
    )


def _hazards(risk_sets: RiskSets, people: FollowUp) -> tuple[Floats, Floats, Floats]:
    dementia, death = (risk_sets.exits(ending, people.weights) for ending in (people.event, people.died))
    leaving = dementia + death
    # Sums of weights carry rounding error, which must not take a hazard above 1.
    at_risk = np.where(leaving > 0, np.maximum(risk_sets.total(people.weights), leaving), 1)
    return at_risk, dementia / at_risk, death / at_risk


def _free_before(hazard: Floats) -> Floats:
    return np.concatenate([[1.0], np.cumprod(1 - hazard)])[:-1]
