"""Logistic regression by maximum likelihood, and by Firth's penalised likelihood under separation."""

from contextlib import suppress
from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import expit, log_expit, logit

from prsight.clustering import Families
from prsight.errors import NotEstimable
from prsight.outcomes.effects import (
    Design,
    Effect,
    Flags,
    Floats,
    Indices,
    column_effect,
    make_design,
    require_events,
    with_family_error,
)

# Newton's method needs under ten steps when the maximum exists, and never ends when it does not.
_NEWTON_STEPS = 15
_FIRTH_STEPS = 500
_TOLERANCE = 1e-7


@dataclass(frozen=True)
class LogisticFit:
    """`covariance` is the model's own, with the intercept first; `effect` allows for families."""

    design: Design
    intercept: float
    beta: Floats
    covariance: Floats
    firth: bool
    outcome: Flags
    families: Families | None

    def effect(self, column: int) -> Effect:
        effect = column_effect(self.design, self.beta, self.covariance[1:, 1:], column)
        if self.families is None:
            return effect
        term, terms = self.design.term_of(column), self.design.terms
        row = self.covariance[1 + term] / self.design.spreads[term]
        influence = (row[0] + row[1:] @ terms) * (self.outcome - expit(self.intercept + self.beta @ terms))
        if self.firth:
            # Separated people have next to no residual, so a plain sandwich would call their ratio certain.
            design_effect, freedom = self.families.design_effect(influence)
            return with_family_error(effect, effect.se * sqrt(design_effect), freedom)
        return with_family_error(effect, *self.families.error(influence, effect.se**2))

    def predict(self, columns: Floats) -> Floats:
        """Log odds."""
        return self.intercept + self.beta @ self.design.apply(columns)


def fit_logistic(columns: Floats, outcome: Flags, families: Indices | None = None) -> LogisticFit:
    require_events(int(outcome.sum()), "people have the outcome")
    require_events(int((~outcome).sum()), "people are free of the outcome")
    design = make_design(columns)
    x = np.vstack([np.ones(len(outcome)), design.terms]).T
    y = outcome.astype(float)
    start = np.zeros(x.shape[1])
    start[0] = logit(y.mean())

    ordinary = _maximum_likelihood(x, y, start)
    beta, covariance = ordinary or _firth(x, y, start)
    firth = ordinary is None
    return LogisticFit(design, float(beta[0]), beta[1:], covariance, firth, outcome, Families.of(families))


def _maximum_likelihood(x: Floats, y: Floats, beta: Floats) -> tuple[Floats, Floats] | None:
    """Coefficients and their covariance, or None where the likelihood has no maximum.

    statsmodels takes a second to load, which is longer than a whole league table.
    """
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        for _ in range(_NEWTON_STEPS):
            step = np.linalg.solve(_information(x, beta), x.T @ (y - expit(x @ beta)))
            beta = beta + step
            if np.abs(step).max() <= _TOLERANCE:
                return beta, np.asarray(np.linalg.inv(_information(x, beta)), dtype=float)
    return None


def _firth(x: Floats, y: Floats, beta: Floats) -> tuple[Floats, Floats]:
    for _ in range(_FIRTH_STEPS):
        fitted = expit(x @ beta)
        covariance = np.linalg.pinv(_information(x, beta), hermitian=True)
        leverage = fitted * (1 - fitted) * ((x @ covariance) * x).sum(axis=1)
        step = covariance @ (x.T @ (y - fitted + leverage * (0.5 - fitted)))
        current = _penalised_likelihood(x, y, beta)
        while np.abs(step).max() > _TOLERANCE and _penalised_likelihood(x, y, beta + step) < current:
            step /= 2
        if np.abs(step).max() <= _TOLERANCE:
            return beta, np.asarray(covariance, dtype=float)
        beta = beta + step
    raise NotEstimable("People with and without the outcome do not overlap, so no model can be fitted.")


def _information(x: Floats, beta: Floats) -> Floats:
    fitted = expit(x @ beta)
    return np.asarray((x.T * (fitted * (1 - fitted))) @ x)


def _penalised_likelihood(x: Floats, y: Floats, beta: Floats) -> float:
    likelihood = log_expit((2 * y - 1) * (x @ beta)).sum()
    return float(likelihood + np.linalg.slogdet(_information(x, beta)).logabsdet / 2)
