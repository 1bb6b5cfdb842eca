"""Observed less expected events by group: what one stratum gives the log-rank test."""

import numpy as np

from prsight.outcomes.effects import Flags, Floats
from prsight.outcomes.follow_up import FollowUp, RiskSets


class GroupComparison:
    """`members` is groups by people."""

    def __init__(self, follow_up: FollowUp, members: Flags) -> None:
        self._members, self._event = members, follow_up.event
        self._risk_sets = risk_sets = RiskSets.at(follow_up, follow_up.event)
        self._at_risk, self._events = risk_sets.total(), risk_sets.exits(follow_up.event)
        self._shares = np.array([risk_sets.take(rows).total() for rows in members]) / self._at_risk

    def excess(self) -> Floats:
        return np.asarray(self._members[:, self._event].sum(axis=1) - self._shares @ self._events)

    def variance(self) -> Floats:
        weights = self._events * (self._at_risk - self._events) / np.maximum(self._at_risk - 1, 1)
        return np.asarray(np.diag(self._shares @ weights) - (self._shares * weights) @ self._shares.T)

    def influence(self) -> Floats:
        """Groups by people: each person's part in the excess, as a case and as one at risk."""
        risk_sets, event, hazard = self._risk_sets, self._event, self._events / self._at_risk
        parts = np.array([risk_sets.while_at_risk(hazard * share) for share in self._shares])
        parts += self._members * (event - risk_sets.while_at_risk(hazard))
        parts[:, event] -= self._shares[:, risk_sets.stop[event] - 1]
        return parts
