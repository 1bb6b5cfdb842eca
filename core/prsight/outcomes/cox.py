"""Cox regression with delayed entry and Efron's ties.

Written here because lifelines' baseline hazard ignores entry, and its fit takes a second on 10,000 people.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prsight.clustering import Families
from prsight.errors import NotEstimable
from prsight.outcomes.effects import (
    Design,
    Effect,
    Floats,
    Indices,
    column_effect,
    make_design,
    require_events,
    with_family_error,
)
from prsight.outcomes.follow_up import FollowUp, RiskSets

_NEWTON_STEPS = 40
_HALVINGS = 20
# Twice the log likelihood still to be gained: the estimate is within 1e-4 standard errors.
_TOLERANCE = 1e-8


class EventOrder:
    """The events in time order. The j-th of d tied events has lost the share j/d of their weight."""

    def __init__(self, follow_up: FollowUp) -> None:
        self.risk_sets = RiskSets.at(follow_up, follow_up.event)
        cases = np.flatnonzero(follow_up.event)
        self.cases = cases[np.argsort(self.risk_sets.stop[cases], kind="stable")]
        self.slot = self.risk_sets.stop[self.cases] - 1
        self.tied = np.bincount(self.slot)
        self.starts = np.cumsum(self.tied) - self.tied
        self.share = (np.arange(len(cases)) - self.starts[self.slot]) / self.tied[self.slot]

    def by_time(self, by_event: Floats) -> Floats:
        return np.add.reduceat(by_event, self.starts, axis=-1)

    def total(self, weights: Floats) -> Floats:
        """For each event, the weight of its risk set."""
        tied = self.by_time(weights[self.cases])
        return self.risk_sets.total(weights)[self.slot] - self.share * tied[self.slot]

    def while_at_risk(self, by_event: Floats) -> Floats:
        """For each person, the sum of `by_event` over the events at which they are at risk."""
        sums = self.risk_sets.while_at_risk(self.by_time(by_event))
        sums[self.cases] -= self.by_time(by_event * self.share)[self.slot]
        return sums


class PartialLikelihood:
    """The log partial likelihood and its derivatives at one value of the coefficients."""

    def __init__(self, order: EventOrder, terms: Floats, beta: Floats) -> None:
        self.order, self.terms, self.beta = order, terms, beta
        linear = beta @ terms
        # A step that overflows gives a value of NaN, and the caller halves it.
        with np.errstate(all="ignore"):
            self.risk = np.exp(linear)
            self.denominator = order.total(self.risk)
            self.value = float(linear[order.cases].sum() - np.log(self.denominator).sum())
            sums = [order.total(term * self.risk) for term in terms]
            self.expected = np.reshape(sums, (len(terms), len(order.cases))) / self.denominator

    def gradient(self) -> Floats:
        return np.asarray((self.terms[:, self.order.cases] - self.expected).sum(axis=1))

    def schoenfeld(self) -> Floats:
        """Terms by events: each case's value less the mean of its risk set."""
        order = self.order
        # Tied cases share one mean, or their residuals would depend on the order of the rows.
        means = order.by_time(self.expected) / order.tied
        return np.asarray(self.terms[:, order.cases] - means[:, order.slot])

    def information(self, event_weights: Floats | float = 1.0) -> Floats:
        """The sum over events of the weighted covariance of the terms in the risk set."""
        exposure = self.order.while_at_risk(event_weights / self.denominator)
        squares = (self.terms * (self.risk * exposure)) @ self.terms.T
        return np.asarray(squares - (self.expected * event_weights) @ self.expected.T)

    def score_residuals(self, event_weights: Floats | float = 1.0) -> Floats:
        """Terms by people: each person's part in the gradient, as a case and as one at risk."""
        order, hazard = self.order, event_weights / self.denominator
        residuals = np.array([order.while_at_risk(hazard * mean) for mean in self.expected])
        residuals -= self.terms * order.while_at_risk(hazard)
        residuals *= self.risk
        residuals[:, order.cases] += self.schoenfeld() * event_weights
        return residuals


@dataclass(frozen=True)
class CoxFit:
    """`covariance` is the model's own. Families cost nothing until `effect` allows for them."""

    design: Design
    covariance: Floats
    likelihood: PartialLikelihood
    family_codes: Indices | None = None

    @cached_property
    def families(self) -> Families | None:
        return Families.of(self.family_codes)

    @cached_property
    def influence(self) -> Floats:
        """Terms by people: how far each person moves each coefficient."""
        return self.covariance @ self.likelihood.score_residuals()

    @property
    def times(self) -> Floats:
        return self.likelihood.order.risk_sets.times

    @property
    def baseline_hazard(self) -> Floats:
        """Cumulative hazard at `times` for a person with mean values."""
        return np.cumsum(self.likelihood.order.by_time(1 / self.likelihood.denominator))

    def hazard_by(self, times: Floats) -> Floats:
        steps = np.concatenate([[0.0], self.baseline_hazard])
        return steps[np.searchsorted(self.times, times, side="right")]

    def effect(self, column: int) -> Effect:
        effect = column_effect(self.design, self.likelihood.beta, self.covariance, column)
        if self.families is None:
            return effect
        term = self.design.term_of(column)
        influence = self.influence[term] / self.design.spreads[term]
        return with_family_error(effect, *self.families.error(influence, effect.se**2))

    def predict(self, columns: Floats) -> Floats:
        """Log hazard ratio against a person with mean values."""
        return self.likelihood.beta @ self.design.apply(columns)


def fit_cox(columns: Floats, follow_up: FollowUp, order: EventOrder | None = None) -> CoxFit:
    """Pass `order` to share the sorting between models of the same people."""
    require_events(follow_up.events)
    design = make_design(columns)
    order = order or EventOrder(follow_up)
    current = PartialLikelihood(order, design.terms, np.zeros(len(design.terms)))
    for _ in range(_NEWTON_STEPS):
        gradient = current.gradient()
        covariance = _invert(current.information())
        step = covariance @ gradient
        if gradient @ step < _TOLERANCE:
            return CoxFit(design, covariance, current, follow_up.families)
        current = _step_uphill(current, step)
    raise _no_maximum()


def _invert(information: Floats) -> Floats:
    """A term that never varies within a risk set gets a huge variance, and the others stay right."""
    return np.asarray(np.linalg.inv(information + 1e-10 * np.eye(len(information))), dtype=float)


def _step_uphill(current: PartialLikelihood, step: Floats) -> PartialLikelihood:
    for halving in range(_HALVINGS):
        trial = PartialLikelihood(current.order, current.terms, current.beta + step / 2**halving)
        # The allowance is for rounding error, which near the top can exceed what is left to gain.
        if np.isfinite(trial.value) and trial.value >= current.value - 1e-12 * abs(current.value):
            return trial
    raise _no_maximum()


def _no_maximum() -> NotEstimable:
    return NotEstimable(
        "The few events in this selection are predicted perfectly, so no hazard model can be fitted."
    )
