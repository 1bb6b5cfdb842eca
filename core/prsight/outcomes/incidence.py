"""Aalen-Johansen risk of dementia, with death as a competing event. lifelines' jitters ties at random."""

import numpy as np
from scipy.special import expit, logit

from prsight.estimates import Z_95, Estimate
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
        risk, se = self.risk_and_error()
        if 1e-12 < risk < 1 - 1e-12:
            margin = Z_95 * se / (risk * (1 - risk))
            return Estimate(risk, float(expit(logit(risk) - margin)), float(expit(logit(risk) + margin)))
        # Nobody or everybody: the exact binomial limit, among those whose outcome is known.
        people = self.follow_up
        known = int((people.event | people.died | (people.exit == self.horizon)).sum())
        limit = 0.025 ** (1 / known) if known else 0.0
        return Estimate(1.0, limit, 1.0) if risk > 0.5 else Estimate(0.0, 0.0, 1 - limit)

    def risk_and_error(self) -> tuple[float, float]:
        """The standard error is the infinitesimal jackknife's, as in R's `survfit`."""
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
        return risk, float(np.linalg.norm(influence))


def _hazards(risk_sets: RiskSets, people: FollowUp) -> tuple[Floats, Floats, Floats]:
    at_risk = np.maximum(risk_sets.total(), 1)
    return at_risk, risk_sets.exits(people.event) / at_risk, risk_sets.exits(people.died) / at_risk


def _free_before(hazard: Floats) -> Floats:
    return np.concatenate([[1.0], np.cumprod(1 - hazard)])[:-1]
