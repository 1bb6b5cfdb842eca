"""A linear mixed model of change over time, by maximum likelihood, as lme4 fits it with REML = FALSE.

Written here because statsmodels' MixedLM took 16 times as long as lme4 on 7,000 people.
Every predictor belongs to a person and acts on their level or their slope. So a person enters only through
their own least-squares line b, with weight W = (S⁻¹ + D)⁻¹, where S is the cross-product of (1, time) and D
the covariance of the random effects over the residual variance.
"""

from dataclasses import dataclass

import numpy as np

from prsight.errors import NotEstimable
from prsight.outcomes.mixed_courses import Courses, Values
from prsight.outcomes.mixed_steps import ENTRY_COUNTS, newton_step, trace_products

_Pair = tuple[Values, Values]

_MOST_STEPS = 300
_MOST_HALVINGS = 30
# Deviance still to gain, for each observation. It leaves variances right to about five digits.
_TOLERANCE = 1e-10
# Nearer than this, in deviance a person, exact curvature beats the expected kind.
_NEAR = 0.02
_NO_MAXIMUM = (
    "The mixed model does not converge. The usual causes are a wildly wrong value, "
    "or a measure that hardly changes."
)


@dataclass(frozen=True)
class MixedFit:
    """Coefficients are in the order of the level predictors, then the slope predictors."""

    coefficients: Values
    covariance: Values
    random_covariance: Values  # level variance, covariance, slope variance
    residual_variance: float
    deviance: float
    marginal_r2: float


@dataclass(frozen=True)
class _Point:
    """The model at one value of D, with the coefficients and the residual variance profiled out."""

    ratio: Values
    deviance: float
    coefficients: Values
    information: Values
    residual_variance: float
    gradient: Values
    expected_curvature: Values
    exact_curvature: Values


class MixedModel:
    """One measure in one set of people, to be fitted with any predictors."""

    def __init__(self, courses: Courses, random_slopes: bool) -> None:
        self._courses, self._random_slopes = courses, random_slopes
        visits, mean_time = courses.visits, courses.mean_time
        self._s = np.array([visits, visits * mean_time, courses.time_spread + visits * mean_time**2])
        self._s_determinant = visits * courses.time_spread
        self._observations = float(visits.sum())
        self._scatter = float(courses.scatter.sum())

    def fit(self, level: Values, slope: Values, start: MixedFit | None = None) -> MixedFit:
        """`level` and `slope` are predictors x people, constants included. A similar fit is a quick start."""
        ratio = start.random_covariance / start.residual_variance if start else self._first_guess()
        point = self._at(ratio, level, slope)
        for _ in range(_MOST_STEPS):
            step, gain = self._step(point, point.expected_curvature)
            if gain < _NEAR * level.shape[1] and self._is_convex(point.exact_curvature):
                step, gain = self._step(point, point.exact_curvature)
            if gain < _TOLERANCE * self._observations:
                return self._result(point, level, slope)
            point = self._downhill(point, step, level, slope)
        raise NotEstimable(_NO_MAXIMUM)

    def influence(self, fit: MixedFit, level: Values, slope: Values, places: list[int]) -> Values:
        """Places by people: how far each person moves those coefficients, the variances being held."""
        weights, _ = self._weights(fit.random_covariance / fit.residual_variance)
        _, (u0, u1) = self._residuals(weights, fit.coefficients, level, slope)
        rows = fit.covariance[places] / fit.residual_variance
        return np.asarray(rows[:, : len(level)] @ level * u0 + rows[:, len(level) :] @ slope * u1)

    def _first_guess(self) -> Values:
        courses = self._courses
        spare_visits = self._observations - len(courses.visits) - courses.is_followed.sum()
        level = courses.level.var() * spare_visits / self._scatter if self._scatter > 0 else 0.0
        slope = self._observations / self._s[2].sum() if self._random_slopes else 0.0
        return np.array([max(level, 1.0), 0.0, slope])

    def _is_convex(self, curvature: Values) -> bool:
        return bool((np.linalg.eigvalsh(curvature)[0] if self._random_slopes else curvature[0, 0]) > 0)

    def _step(self, point: _Point, curvature: Values) -> tuple[Values, float]:
        step = newton_step(point.ratio, point.gradient, curvature, self._random_slopes)
        return step, float(-step @ (point.gradient + curvature @ step / 2))

    def _downhill(self, point: _Point, step: Values, level: Values, slope: Values) -> _Point:
        for halvings in range(_MOST_HALVINGS):
            trial = self._at(point.ratio + step / 2**halvings, level, slope)
            if trial.deviance < point.deviance:
                return trial
        raise NotEstimable(_NO_MAXIMUM)

    def _weights(self, ratio: Values) -> tuple[Values, float]:
        """Each person's W as three rows, and the summed log determinants of their covariances."""
        d00, d01, d11 = ratio
        determinant = (ratio * ENTRY_COUNTS) @ self._s + max(d00 * d11 - d01 * d01, 0) * self._s_determinant
        determinant += 1
        weights = np.array([[d11], [-d01], [d00]]) * self._s_determinant
        weights += self._s
        weights /= determinant
        return weights, float(np.log(determinant).sum())

    def _least_squares(self, weights: Values, level: Values, slope: Values) -> tuple[Values, Values]:
        (w00, w01, w11), own = weights, self._courses
        cross = (slope * w01) @ level.T
        information = np.empty((len(level) + len(slope),) * 2)
        split = len(level)
        information[:split, :split] = (level * w00) @ level.T
        information[split:, :split], information[:split, split:] = cross, cross.T
        information[split:, split:] = (slope * w11) @ slope.T
        totals = [level @ (w00 * own.level + w01 * own.slope), slope @ (w01 * own.level + w11 * own.slope)]
        return np.linalg.solve(information, np.concatenate(totals)), information

    def _residuals(
        self, weights: Values, coefficients: Values, level: Values, slope: Values
    ) -> tuple[_Pair, _Pair]:
        """How far each person's own level and slope are from the fitted ones, and W times that."""
        off_level = self._courses.level - coefficients[: len(level)] @ level
        off_slope = self._courses.slope - coefficients[len(level) :] @ slope
        u0 = weights[0] * off_level + weights[1] * off_slope
        u1 = weights[1] * off_level + weights[2] * off_slope
        return (off_level, off_slope), (u0, u1)

    def _at(self, ratio: Values, level: Values, slope: Values) -> _Point:
        count = self._observations
        weights, log_determinant = self._weights(ratio)
        coefficients, information = self._least_squares(weights, level, slope)
        (off_level, off_slope), (u0, u1) = self._residuals(weights, coefficients, level, slope)
        variance = (self._scatter + float(u0 @ off_level + u1 @ off_slope)) / count

        squares = np.array([u0 * u0, u0 * u1, u1 * u1])
        expected = ENTRY_COUNTS * weights.sum(axis=1)
        observed = ENTRY_COUNTS * squares.sum(axis=1) / variance
        fisher = trace_products(weights @ weights.T)
        # With two visits at the same times in everyone, one direction of D changes nothing.
        ridge = 1e-9 * np.diag(np.diag(fisher))
        exact = 2 * trace_products(weights @ squares.T) / variance - fisher
        return _Point(
            ratio=ratio,
            deviance=log_determinant + count * (1 + float(np.log(2 * np.pi * variance))),
            coefficients=coefficients,
            information=information,
            residual_variance=variance,
            gradient=expected - observed,
            expected_curvature=fisher - np.outer(expected, expected) / count + ridge,
            exact_curvature=exact - np.outer(observed, observed) / count + ridge,
        )

    def _result(self, point: _Point, level: Values, slope: Values) -> MixedFit:
        courses, count, variance = self._courses, self._observations, point.residual_variance
        fitted_slope = point.coefficients[len(level) :] @ slope
        fitted_mean = point.coefficients[: len(level)] @ level + fitted_slope * courses.mean_time
        fitted_mean -= courses.visits @ fitted_mean / count
        fixed = (courses.visits @ fitted_mean**2 + courses.time_spread @ fitted_slope**2) / (count - 1)
        # Johnson's extension of Nakagawa's R² to random slopes: their variance averaged over the visits.
        random = variance * (point.ratio * ENTRY_COUNTS) @ self._s.sum(axis=1) / count
        return MixedFit(
            coefficients=point.coefficients,
            covariance=variance * np.linalg.inv(point.information),
            random_covariance=variance * point.ratio,
            residual_variance=variance,
            deviance=point.deviance,
            marginal_r2=float(fixed / (fixed + random + variance)),
        )
