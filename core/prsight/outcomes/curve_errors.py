"""The infinitesimal-jackknife error of a Kaplan-Meier curve, as in R's `survfit(robust = TRUE)`.

lifelines has only Greenwood's, which takes a weight for so many independent people.
"""

import numpy as np

from prsight.clustering import Families
from prsight.outcomes.effects import Floats, Indices
from prsight.outcomes.follow_up import FollowUp, RiskSets


def log_survival_errors(follow_up: FollowUp, weights: Floats, times: Floats) -> Floats:
    """At `times`, and widened where families are few, so that the normal quantile gives the band."""
    risk_sets = RiskSets.at(follow_up, follow_up.event)
    variance = _variance(risk_sets, follow_up, weights, np.arange(len(follow_up)))
    if families := Families.of(follow_up.families):
        allowance, by_family = families.allowance(), _variance(risk_sets, follow_up, weights, families.index)
        variance = allowance.variance(by_family, variance) * allowance.widening**2
    passed = np.searchsorted(risk_sets.times, times, side="right")
    return np.asarray(np.sqrt(np.append(0.0, variance))[passed])


def _variance(risk_sets: RiskSets, follow_up: FollowUp, weights: Floats, family: Indices) -> Floats:
    """At each event time, the sum over families of their squared influence on log survival.

    A family's influence is offset + rate x exposure(t), and its offset and rate change only when a member
    enters or leaves. Following those changes avoids a table of families by times.
    """
    at_risk, events = risk_sets.total(weights), risk_sets.exits(follow_up.event, weights)
    per_survivor = np.divide(1, at_risk - events, out=np.zeros(len(events)), where=at_risk > events)
    exposure = np.append(0.0, np.cumsum(per_survivor * events / at_risk))
    own_event = np.append(0.0, per_survivor)[risk_sets.stop] * follow_up.event

    # Positions are in `exposure`, which has a leading zero.
    position = np.concatenate([risk_sets.first, risk_sets.stop])
    rate_change = np.concatenate([weights, -weights])
    offset_change = -rate_change * exposure[position] - np.append(np.zeros(len(weights)), weights * own_event)
    owner = np.tile(family, 2)
    order = np.argsort(owner * len(exposure) + position)
    owner, position = owner[order], position[order]
    rate_change, offset_change = rate_change[order], offset_change[order]
    rate, offset = _running_totals(owner, rate_change), _running_totals(owner, offset_change)
    old_rate, old_offset = rate - rate_change, offset - offset_change

    def summed(change: Floats) -> Floats:
        return np.cumsum(np.bincount(position, change, len(exposure)))

    variance = (
        summed(offset**2 - old_offset**2)
        + 2 * exposure * summed(offset * rate - old_offset * old_rate)
        + exposure**2 * summed(rate**2 - old_rate**2)
    )
    return np.asarray(np.maximum(variance[1:], 0))


def _running_totals(owner: Indices, changes: Floats) -> Floats:
    """Cumulative sums that start afresh with each owner; owners are sorted and numbered from 0."""
    totals = np.bincount(owner, changes)
    return np.asarray(np.cumsum(changes) - (np.cumsum(totals) - totals)[owner])
