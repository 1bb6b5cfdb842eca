"""Errors in which a family, not a person, is the independent unit.

A method supplies each person's influence: how far they move its estimate. Influences are summed within
families and then squared, which is the sandwich estimator.
"""

from dataclasses import dataclass, replace
from math import inf, isinf, nan, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, fdtrc, ndtr, ndtri, stdtr, stdtrit

from prsight.estimates import Z_95

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# From this effective number of families on, errors are the plain sandwich with normal quantiles.
MANY_FAMILIES = 150
# Unless, as with a handful of events, the influence is spread over fewer families than this.
_WELL_SPREAD = 20


def quantile_95(freedom: float, together: int = 1) -> float:
    """By Bonferroni, for so many intervals `together`."""
    level = 1 - 0.025 / together
    return float(ndtri(level) if isinf(freedom) else stdtrit(freedom, level))


def two_sided_p(statistic: float, freedom: float) -> float:
    return float(2 * (ndtr(-abs(statistic)) if isinf(freedom) else stdtr(freedom, -abs(statistic))))


def effective_count(shares: Floats) -> float:
    """Kish's: how many equal shares would be as concentrated as these."""
    return float(shares.sum() ** 2 / (shares @ shares)) if shares.any() else 0.0


@dataclass(frozen=True)
class Allowance:
    """What a sandwich needs when families are few, since it is then noisy and too small on average.

    It is inflated, raised by the share `floor` of any shortfall from the model's own variance,
    and read against t on `freedom` degrees of freedom. The defaults change nothing.
    """

    inflation: float = 1.0
    floor: float = 0.0
    freedom: float = inf

    def variance(self, by_family: Floats | float, of_model: Floats | float) -> Floats:
        inflated = self.inflation * by_family
        return np.asarray(inflated + self.floor * np.maximum(of_model - inflated, 0))

    @property
    def widening(self) -> float:
        """For errors that will be read against the normal quantile."""
        return quantile_95(self.freedom) / Z_95


@dataclass(frozen=True)
class Families:
    """`index` numbers each person's family from 0. `effective` counts families as if all were of one size."""

    index: Indices
    effective: float

    @classmethod
    def of(cls, codes: Indices | None) -> "Families | None":
        """None where no two people share a code, so that the ordinary errors apply."""
        if codes is None or np.diff(np.sort(codes)).all():
            return None
        _, index, sizes = np.unique(codes, return_inverse=True, return_counts=True)
        return cls(index, effective_count(sizes.astype(float)))

    def take(self, rows: Indices) -> "Families":
        """For an influence that is zero in everyone else."""
        return replace(self, index=self.index[rows])

    def totals(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.index, values), dtype=float)

    def sandwich(self, influence: Floats) -> Floats:
        """The plain covariance of several estimates, from their influences as rows."""
        totals = np.array([self.totals(row) for row in influence])
        return np.asarray(totals @ totals.T)

    def allowance(self, influence: Floats | None = None) -> Allowance:
        """It fades as families become many, so that no one family more makes a jump."""
        scarcity = max(1 - self.effective / MANY_FAMILIES, 0.0)
        carrying, thinness = self.effective, 0.0
        if influence is not None and influence.any():
            shares = _shares(influence)
            concentration = float((self.totals(shares) ** 2).sum())
            thinness = 1 - 1 / (concentration * _WELL_SPREAD)
            # Some families may hold most of the leverage. A person's own square is only noise in that count.
            carrying = min(carrying, 1 / (concentration - float(shares @ shares) + 1 / len(shares)))
        spare = max(carrying - 1, 1.0)
        floor = min(2 * max(scarcity, thinness), 1.0)
        return Allowance(1 + scarcity / spare, floor, spare / scarcity if scarcity else inf)

    def error(self, influence: Floats, model_variance: float) -> tuple[float, float]:
        """The sandwich standard error of one estimate, and its degrees of freedom."""
        by_family, separate = float((self.totals(influence) ** 2).sum()), float(influence @ influence)
        # The model's variance takes relatives for independent, so as a floor it is raised by their excess.
        least = model_variance * (by_family / separate if by_family > separate else 1)
        allowance = self.allowance(influence)
        return sqrt(allowance.variance(by_family, least)), allowance.freedom

    def design_effect(self, influence: Floats) -> tuple[float, float]:
        """The factor, at least 1, by which relatives raise a variance, and its degrees of freedom.

        For where residuals can be far smaller than chance would make them, as in a group without events.
        """
        separate = float(influence @ influence)
        se, freedom = self.error(influence, separate)
        return max(se**2 / separate, 1.0) if separate > 0 else 1.0, freedom

    def wald_p(self, estimates: Floats, influence: Floats, model_covariance: Floats) -> float:
        """The sandwich test that several estimates are all zero."""
        ratio, freedom = self._variance_ratio(estimates, influence, model_covariance)
        return _hotelling_p(_squared_length(estimates, model_covariance) / ratio, len(estimates), freedom)

    def score_p(self, scores: Floats, influence: Floats, model_covariance: Floats) -> float:
        """The ordinary score test, its statistic divided by the design effect in the scores' direction."""
        centred = influence - influence.mean(axis=1, keepdims=True)
        ratio, freedom = self._variance_ratio(scores, centred, centred @ centred.T)
        return _hotelling_p(_squared_length(scores, model_covariance) / max(ratio, 1), len(scores), freedom)

    def _variance_ratio(self, values: Floats, influence: Floats, covariance: Floats) -> tuple[float, float]:
        if self.index.max() < len(values):
            return nan, nan  # no more families than things to test
        allowance, by_family = self.allowance(influence), _squared_length(values, self.sandwich(influence))
        ratio = _squared_length(values, covariance) / by_family if by_family > 0 else 1.0
        return float(allowance.variance(ratio, 1.0)), allowance.freedom


def _shares(influence: Floats) -> Floats:
    """Each person's share of the squared influence on one estimate, or on several as rows."""
    if influence.ndim == 1:
        squares = influence**2
    else:
        squares = (influence * (np.linalg.pinv(influence @ influence.T, hermitian=True) @ influence)).sum(
            axis=0
        )
    return np.asarray(squares / squares.sum())


def _squared_length(values: Floats, covariance: Floats) -> float:
    return float(values @ np.linalg.pinv(covariance, hermitian=True) @ values)


def _hotelling_p(statistic: float, tested: int, freedom: float) -> float:
    """NaN where the families are too few for so many questions at once."""
    if isinf(freedom):
        return float(chdtrc(tested, statistic))
    left = freedom - tested + 1
    return float(fdtrc(tested, left, statistic * left / (tested * freedom))) if left > 0 else nan


def jackknife_error(influence: Floats, families: Indices | None) -> tuple[float, float]:
    """The standard error of an estimate that has no model-based one, and its degrees of freedom."""
    related, separate = Families.of(families), float(influence @ influence)
    return related.error(influence, separate) if related else (sqrt(separate), inf)


def effective_size(values: Floats | NDArray[np.bool_], families: Indices | None) -> float:
    """How many unrelated people would give the mean of `values` as narrow a normal interval; at most all."""
    related = Families.of(families)
    if related is None:
        return float(len(values))
    numbers = np.asarray(values, dtype=float)
    if np.ptp(numbers) == 0:
        return related.effective  # nothing shows that relatives ever differ
    design_effect, freedom = related.design_effect(numbers - numbers.mean())
    return max(1.0, len(values) / design_effect * (Z_95 / quantile_95(freedom)) ** 2)
