"""A log ratio with its Wald interval, and the checks that odds and hazard models share."""

from dataclasses import dataclass
from math import exp, inf, log, nan, sqrt

import numpy as np
from numpy.typing import NDArray

from prsight.clustering import quantile_95, two_sided_p
from prsight.errors import NotEstimable
from prsight.estimates import Z_95

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

MIN_EVENTS = 5
# A ratio whose interval leaves 1/1000 ... 1000 comes from separation, not from evidence.
_CREDIBLE_LOG_RATIO = log(1000)
_COLLINEAR = 1e-9
_LARGEST_LOG = 700


@dataclass(frozen=True)
class Effect:
    """A coefficient, such as a log odds ratio. `freedom` is finite where it rests on few families."""

    beta: float = nan
    se: float = nan
    freedom: float = inf

    @property
    def margin(self) -> float:
        return quantile_95(self.freedom) * self.se

    @property
    def ratio(self) -> float:
        return exp(self.beta)

    @property
    def low(self) -> float:
        return exp(self.beta - self.margin)

    @property
    def high(self) -> float:
        return exp(self.beta + self.margin)

    @property
    def p(self) -> float:
        return two_sided_p(self.beta / self.se, self.freedom) if self.se else nan

    def row(self, is_ratio: bool) -> dict[str, float]:
        ends = (self.beta, self.beta - self.margin, self.beta + self.margin)
        shown = (exp(min(end, _LARGEST_LOG)) for end in ends) if is_ratio else ends
        return {**dict(zip(("estimate", "ci_low", "ci_high"), shown, strict=True)), "p": self.p}


@dataclass(frozen=True)
class Design:
    """The columns that carry information of their own, standardised, one row a term."""

    terms: Floats
    kept: Indices
    means: Floats
    spreads: Floats

    def apply(self, columns: Floats) -> Floats:
        """Other people's columns, as terms on the same scale."""
        return ((columns[:, self.kept] - self.means) / self.spreads).T

    def term_of(self, column: int) -> int:
        if column not in self.kept:
            raise NotEstimable("The score cannot be told apart from the covariates in this selection.")
        return int(np.searchsorted(self.kept, column))


def make_design(columns: Floats) -> Design:
    """Leave out each column that is constant or follows from those before it, as R does."""
    terms = np.array(columns.T, dtype=float, order="C")
    means = terms.mean(axis=1)
    terms -= means[:, None]
    covariance = terms @ terms.T / len(columns)
    spreads = np.sqrt(covariance.diagonal())

    independent = []
    unexplained = covariance.copy()
    for index, spread in enumerate(spreads):
        varies = spread > _COLLINEAR * abs(means[index])
        if varies and unexplained[index, index] > _COLLINEAR * spread**2:
            independent.append(index)
            pivot = unexplained[index]
            unexplained = unexplained - np.outer(pivot, pivot) / pivot[index]

    kept = np.array(independent, dtype=np.intp)
    return Design(terms[kept] / spreads[kept, None], kept, means[kept], spreads[kept])


def require_events(count: int, what: str = "people had the outcome") -> None:
    if count < MIN_EVENTS:
        raise NotEstimable(f"Fewer than {MIN_EVENTS} {what} in this selection, too few for an estimate.")


def require_variation(score: Floats) -> None:
    if np.ptp(score) <= _COLLINEAR * np.abs(score).max():
        raise NotEstimable("The score is the same for everyone in this selection.")


def column_effect(design: Design, beta: Floats, covariance: Floats, column: int) -> Effect:
    """The effect per unit of one original column, from a fit on the standardised terms."""
    term = design.term_of(column)
    variance = covariance[term, term]
    if not variance > 0 or abs(beta[term]) + Z_95 * sqrt(variance) > _CREDIBLE_LOG_RATIO:
        raise NotEstimable(
            "People with and without the outcome barely overlap in this selection, so the ratio has no "
            "useful bound."
        )
    spread = float(design.spreads[term])
    effect = Effect(float(beta[term]) / spread, sqrt(variance) / spread)
    if abs(effect.beta) + effect.margin > _CREDIBLE_LOG_RATIO:
        raise NotEstimable("The score varies too little in this selection for a ratio per unit.")
    return effect


def with_family_error(effect: Effect, se: float, freedom: float) -> Effect:
    """Start from the model's own effect: under separation a sandwich is small, and would hide it."""
    by_family = Effect(effect.beta, se, freedom)
    if abs(by_family.beta) + by_family.margin > _CREDIBLE_LOG_RATIO:
        raise NotEstimable("This selection has too few families for the ratio to have a useful bound.")
    return by_family
