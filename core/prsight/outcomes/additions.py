"""Many models that each add one score to the same covariates, fitted together.

All start from the model without a score and keep its curvature, so that a step costs two matrix products.
With statsmodels, one at a time, the 250 logistic fits of a league took several times as long as all the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from prsight.clustering import jackknife_error, two_sided_p
from prsight.outcomes.cox import EventOrder, PartialLikelihood, fit_cox
from prsight.outcomes.effects import Design, Flags, Floats, Indices
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.linear import fit_linear
from prsight.outcomes.logistic import fit_logistic

_STEPS = 100
_TOLERANCE = 1e-10
_COLLINEAR = 1e-9


@dataclass(frozen=True)
class Additions:
    """`terms` are the covariates' and `scores` the candidates', each a row. `beta` is the fit without any."""

    design: Design
    has_intercept: bool
    beta: Floats
    scores: Floats
    information: Floats  # of the terms and then all the scores, at `beta`
    residuals: Callable[[Floats], Floats]  # from rows of linear predictors
    parts: Callable[[Floats], Floats]  # from all the terms and scores, each person's part in their gradient

    @cached_property
    def terms(self) -> Floats:
        return self._with_intercept(self.design.terms)

    @cached_property
    def _inverse(self) -> Floats:
        size = len(self.beta)
        return np.asarray(np.linalg.inv(self.information[:size, :size] + 1e-10 * np.eye(size)), dtype=float)

    @cached_property
    def _explained(self) -> Floats:
        """Scores by terms: the regression of each score on the covariates."""
        return self.information[len(self.beta) :, : len(self.beta)] @ self._inverse

    @cached_property
    def _own(self) -> Floats:
        """Each score's information beyond the covariates; infinite where it has none, so that it gets 0."""
        size = len(self.beta)
        total = self.information.diagonal()[size:]
        own = total - (self._explained * self.information[size:, :size]).sum(axis=1)
        return np.where(own > _COLLINEAR * np.maximum(total, 1), own, np.inf)

    @property
    def are_distinct(self) -> Flags:
        return np.isfinite(self._own)

    def strengths(self) -> Floats:
        """Each score's score statistic, by which to choose among forms of one."""
        return np.asarray((self.scores @ self.residuals((self.beta @ self.terms)[None])[0]) ** 2 / self._own)

    def p_values(self, families: Indices) -> Floats:
        """Robust score tests that each adds nothing."""
        parts = self.parts(np.vstack([self.terms, self.scores]))
        beyond = parts[len(self.beta) :] - self._explained @ parts[: len(self.beta)]
        errors = (jackknife_error(row, families) for row in beyond)
        return np.array(
            [
                two_sided_p(row.sum() / se, freedom) if se else 1.0
                for row, (se, freedom) in zip(beyond, errors, strict=True)
            ]
        )

    def predictions(self, columns: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """For other people: the linear predictor without a score, and a row with each."""
        beta, slopes = self._fitted()
        terms = self._with_intercept(self.design.apply(columns))
        return self.beta @ terms, beta @ terms + slopes[:, None] * scores

    def _with_intercept(self, terms: Floats) -> Floats:
        return np.vstack([np.ones(terms.shape[1]), terms]) if self.has_intercept else terms

    def _fitted(self) -> tuple[Floats, Floats]:
        """A step that overshoots is halved from then on. One that separates the cases stops at `_STEPS`."""
        count = len(self.scores)
        beta, slopes = np.tile(self.beta, (count, 1)), np.zeros(count)
        pace, last = np.ones(count), np.full(count, np.inf)
        rows = np.flatnonzero(self.are_distinct)
        for _ in range(_STEPS):
            scores, explained = self.scores[rows], self._explained[rows]
            residuals = self.residuals(beta[rows] @ self.terms + slopes[rows, None] * scores)
            of_terms, of_score = residuals @ self.terms.T, np.einsum("ij,ij->i", residuals, scores)
            slope_step = (of_score - (explained * of_terms).sum(axis=1)) / self._own[rows]
            step = of_terms @ self._inverse - explained * slope_step[:, None]
            remaining = (of_terms * step).sum(axis=1) + of_score * slope_step
            pace[rows] /= 1 + (remaining > last[rows])
            last[rows] = remaining
            beta[rows] += pace[rows, None] * step
            slopes[rows] += pace[rows] * slope_step
            if not len(rows := rows[remaining > _TOLERANCE]):
                break
        return beta, slopes


def linear_additions(columns: Floats, scores: Floats, values: Floats) -> Additions:
    base = fit_linear(columns, values)
    together = np.vstack([np.ones(len(values)), base.design.terms, scores])
    return Additions(
        base.design,
        True,
        np.concatenate([[values.mean()], base.beta]),
        scores,
        together @ together.T,
        lambda predicted: values - predicted,
        lambda terms: terms * base.residuals,
    )


def logistic_additions(columns: Floats, scores: Floats, cases: Flags) -> Additions:
    """Where the covariates need Firth's penalty, every model has theirs."""
    base = fit_logistic(columns, cases)
    terms, beta = np.vstack([np.ones(len(cases)), base.design.terms]), np.append(base.intercept, base.beta)
    fitted = expit(beta @ terms)
    variances = fitted * (1 - fitted)
    leverage = variances * ((base.covariance @ terms) * terms).sum(axis=0) if base.firth else 0.0
    target, weights, together = cases + leverage / 2, 1 + leverage, np.vstack([terms, scores])
    return Additions(
        base.design,
        True,
        beta,
        scores,
        (together * (variances * weights)) @ together.T,
        lambda predicted: target - weights / (1 + np.exp(-predicted.clip(-50, 50))),
        lambda terms: terms * (target - weights * fitted),
    )


def cox_additions(columns: Floats, scores: Floats, follow_up: FollowUp) -> Additions:
    order = EventOrder(follow_up)
    base = fit_cox(columns, follow_up, order)
    beta = base.likelihood.beta
    together = PartialLikelihood(
        order, np.vstack([base.design.terms, scores]), np.pad(beta, (0, len(scores)))
    )

    def martingale(predicted: Floats) -> Floats:
        risks = np.exp(predicted.clip(-50, 50))
        expected = [risk * order.while_at_risk(1 / order.total(risk)) for risk in risks]
        return np.asarray(follow_up.event - np.reshape(expected, risks.shape))

    return Additions(
        base.design,
        False,
        beta,
        scores,
        together.information(),
        martingale,
        lambda _: together.score_residuals(),
    )
