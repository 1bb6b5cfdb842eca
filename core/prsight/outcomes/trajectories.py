"""What a score says about a measure's first level and its yearly change."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from prsight.errors import NotEstimable
from prsight.estimates import Z_95
from prsight.outcomes.effects import make_design, require_variation
from prsight.outcomes.mixed import MixedFit, MixedModel
from prsight.outcomes.mixed_courses import Courses, Values

MIN_PEOPLE = 20
MIN_FOLLOWED = 10
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Term:
    estimate: float
    se: float

    @property
    def low(self) -> float:
        return self.estimate - Z_95 * self.se

    @property
    def high(self) -> float:
        return self.estimate + Z_95 * self.se

    @property
    def p(self) -> float:
        return float(2 * ndtr(-abs(self.estimate / self.se)))


@dataclass(frozen=True)
class TrajectoryFit:
    """`level` and `slope` are for one unit of the score; `base` is the same model without the score."""

    level: Term
    slope: Term
    full: MixedFit
    base: MixedFit
    # Where the coefficients of (1, first age, score) are, for the level and then the slope; -1 if absent.
    places: tuple[int, ...]
    mean_age: float
    mean_score: float

    @property
    def likelihood_ratio_p(self) -> float:
        """The tail of chi-squared on two degrees of freedom."""
        return float(np.exp(-max(self.base.deviance - self.full.deviance, 0) / 2))

    def mean_course(
        self, years: Values, score: float, first_age: float | None = None
    ) -> tuple[Values, Values]:
        """The fitted mean and its standard error, with all that is not given at its average."""
        age = 0.0 if first_age is None else first_age - self.mean_age
        person = np.array([1.0, age, score - self.mean_score])
        rows = np.hstack([np.outer(np.ones(len(years)), person), np.outer(years, person)])
        places = np.array(self.places)
        rows, places = rows[:, places >= 0], places[places >= 0]
        covariance = self.full.covariance[np.ix_(places, places)]
        return rows @ self.full.coefficients[places], np.sqrt(((rows @ covariance) * rows).sum(axis=1))

    def spread(self, years: Values) -> Values:
        """The SD of single people's values about the mean course."""
        level, both, slope = self.full.random_covariance
        variance: Values = level + 2 * both * years + slope * years**2 + self.full.residual_variance
        return np.sqrt(variance)


class TrajectoryModel:
    """One measure in one set of people, fitted once without a score and then with each.

    `covariates` is people x columns and acts on the level, as age at the first value does. With
    `random_slopes`, each person has a slope of their own, and age acts on the slope too.
    """

    def __init__(self, courses: Courses, covariates: Values, random_slopes: bool) -> None:
        _require_change(courses, random_slopes)
        self._followed = courses.is_followed
        self._mean_age = float(courses.first_age.mean())
        design = make_design(np.column_stack([courses.first_age, covariates]))
        self._age_in_level = 0 in design.kept
        self._age_in_slope = random_slopes and bool(np.ptp(courses.first_age[self._followed]) > 1e-3)
        self._level = np.vstack([np.ones(len(covariates)), design.terms])
        if self._age_in_level:
            self._level[1] *= design.spreads[0]
        self._slope = self._level[: 1 + self._age_in_slope]
        self._inverse_products = np.linalg.inv(self._level @ self._level.T)
        self._model = MixedModel(courses, random_slopes)
        self._base = self._model.fit(self._level, self._slope)

    def fit(self, score: Values) -> TrajectoryFit:
        require_variation(score)
        centred = score - score.mean()
        level, slope = np.vstack([self._level, centred]), np.vstack([self._slope, centred])
        self._require_distinct(centred, slope)
        full = self._model.fit(level, slope, start=self._base)
        on_level, on_slope = len(level) - 1, len(level) + len(slope) - 1
        errors = np.sqrt(full.covariance.diagonal())
        level_places = (0, 1 if self._age_in_level else -1, on_level)
        slope_places = (len(level), len(level) + 1 if self._age_in_slope else -1, on_slope)
        return TrajectoryFit(
            level=Term(float(full.coefficients[on_level]), float(errors[on_level])),
            slope=Term(float(full.coefficients[on_slope]), float(errors[on_slope])),
            full=full,
            base=self._base,
            places=level_places + slope_places,
            mean_age=self._mean_age,
            mean_score=float(score.mean()),
        )

    def _require_distinct(self, centred: Values, slope: Values) -> None:
        shared, total = self._level @ centred, centred @ centred
        if total - shared @ self._inverse_products @ shared <= _NEGLIGIBLE * total:
            raise NotEstimable("The score cannot be told apart from the covariates in this selection.")
        among_followed = (slope * self._followed) @ slope.T
        if np.linalg.det(among_followed) <= _NEGLIGIBLE * among_followed.diagonal().prod():
            raise NotEstimable("The score varies too little among the people who were measured twice.")


def _require_change(courses: Courses, random_slopes: bool) -> None:
    followed = courses.is_followed
    if len(followed) < MIN_PEOPLE:
        raise NotEstimable(f"Fewer than {MIN_PEOPLE} people in this selection have this measure.")
    if followed.sum() < MIN_FOLLOWED:
        raise NotEstimable(f"Fewer than {MIN_FOLLOWED} people in this selection have this measure twice.")
    # Without noise about the fitted lines the likelihood has no maximum.
    slope, spread, scatter = courses.slope, courses.time_spread, courses.scatter.sum()
    about_common_slope = scatter + spread @ (slope - spread @ slope / spread.sum()) ** 2
    own_lines_have_slack = random_slopes and (courses.visits > 1 + followed).any()
    noise = scatter if own_lines_have_slack else about_common_slope
    rounding = _NEGLIGIBLE * courses.level.var() + (_NEGLIGIBLE * courses.level.mean()) ** 2
    if noise <= rounding * len(followed):
        raise NotEstimable("This measure is constant, or an exact function of time, within each person.")


def false_discovery_rates(p: Values) -> Values:
    """Benjamini and Hochberg's adjusted p-values; NaN is no test."""
    tested = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    raised = p[tested] * len(tested) / np.arange(1, len(tested) + 1)
    rates = np.full(len(p), np.nan)
    rates[tested] = np.minimum.accumulate(raised[::-1])[::-1]
    return rates
