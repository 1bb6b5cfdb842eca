"""What a score says about a measure's first level and its yearly change."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from prsight.clustering import Allowance, Families, quantile_95, two_sided_p
from prsight.errors import NotEstimable
from prsight.outcomes.effects import Flags, Indices, make_design, require_variation
from prsight.outcomes.mixed import MixedFit, MixedModel
from prsight.outcomes.mixed_courses import Courses, Values

MIN_PEOPLE = 20
MIN_FOLLOWED = 10
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Term:
    estimate: float
    se: float
    freedom: float = inf

    @property
    def low(self) -> float:
        return self.estimate - quantile_95(self.freedom) * self.se

    @property
    def high(self) -> float:
        return self.estimate + quantile_95(self.freedom) * self.se

    @property
    def p(self) -> float:
        return two_sided_p(self.estimate / self.se, self.freedom)


@dataclass(frozen=True)
class FamilyErrors:
    """`covariance` is the plain sandwich of the coefficients that a mean course needs."""

    covariance: Values
    allowance: Allowance
    joint_p: float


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
    by_family: FamilyErrors | None = None

    @property
    def joint_test(self) -> str:
        return "Wald, by family" if self.by_family else "likelihood ratio"

    @property
    def likelihood_ratio_p(self) -> float:
        """Of `joint_test`, on two degrees of freedom. A likelihood would count relatives as independent."""
        if self.by_family:
            return self.by_family.joint_p
        return float(np.exp(-max(self.base.deviance - self.full.deviance, 0) / 2))

    def mean_course(
        self, years: Values, score: float, first_age: float | None = None
    ) -> tuple[Values, Values]:
        """The fitted mean and its standard error, with all that is not given at its average.

        Where families are few the error is widened, so that the normal quantile still gives the band.
        """
        age = 0.0 if first_age is None else first_age - self.mean_age
        person = np.array([1.0, age, score - self.mean_score])
        rows = np.hstack([np.outer(np.ones(len(years)), person), np.outer(years, person)])
        places = np.array(self.places)
        rows, places = rows[:, places >= 0], places[places >= 0]
        variance = ((rows @ self.full.covariance[np.ix_(places, places)]) * rows).sum(axis=1)
        if self.by_family:
            sandwich, allowance = self.by_family.covariance, self.by_family.allowance
            variance = allowance.variance(((rows @ sandwich) * rows).sum(axis=1), variance)
            variance *= allowance.widening**2
        return rows @ self.full.coefficients[places], np.sqrt(variance)

    def spread(self, years: Values) -> Values:
        """The SD of single people's values about the mean course."""
        level, both, slope = self.full.random_covariance
        variance: Values = level + 2 * both * years + slope * years**2 + self.full.residual_variance
        return np.sqrt(variance)


class TrajectoryModel:
    """One measure in one set of people, fitted once without a score and then with each.

    `covariates` is people x columns and acts on the level, as age at the first value does. With
    `random_slopes`, each person has a slope of their own, and age acts on the slope too. `slope_covariates`
    act on the slope in either case; their average is that of the people who were measured twice.
    """

    def __init__(
        self,
        courses: Courses,
        covariates: Values,
        random_slopes: bool,
        families: Indices | None = None,
        slope_covariates: Values | None = None,
    ) -> None:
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
        if slope_covariates is not None:
            self._slope = _with_distinct(self._slope, slope_covariates, self._followed)
        self._families = Families.of(families)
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
        fit = TrajectoryFit(
            level=Term(float(full.coefficients[on_level]), float(errors[on_level])),
            slope=Term(float(full.coefficients[on_slope]), float(errors[on_slope])),
            full=full,
            base=self._base,
            places=level_places + slope_places,
            mean_age=self._mean_age,
            mean_score=float(score.mean()),
        )
        return self._by_family(fit, self._families, level, slope) if self._families else fit

    def _by_family(
        self, fit: TrajectoryFit, families: Families, level: Values, slope: Values
    ) -> TrajectoryFit:
        places = [place for place in fit.places if place >= 0]
        influence = self._model.influence(fit.full, level, slope, places)
        tested = [fit.places[2], fit.places[5]]
        of_score = influence[[places.index(place) for place in tested]]
        joint_p = families.wald_p(
            fit.full.coefficients[tested], of_score, fit.full.covariance[np.ix_(tested, tested)]
        )
        return replace(
            fit,
            level=Term(fit.level.estimate, *families.error(of_score[0], fit.level.se**2)),
            slope=Term(fit.slope.estimate, *families.error(of_score[1], fit.slope.se**2)),
            by_family=FamilyErrors(families.sandwich(influence), families.allowance(of_score), joint_p),
        )

    def _require_distinct(self, centred: Values, slope: Values) -> None:
        shared, total = self._level @ centred, centred @ centred
        if total - shared @ self._inverse_products @ shared <= _NEGLIGIBLE * total:
            raise NotEstimable("The score cannot be told apart from the covariates in this selection.")
        among_followed = (slope * self._followed) @ slope.T
        shared, total = among_followed[-1, :-1], among_followed[-1, -1]
        if total - shared @ np.linalg.solve(among_followed[:-1, :-1], shared) <= _NEGLIGIBLE * total:
            raise NotEstimable("The score varies too little among the people who were measured twice.")


def _with_distinct(slope: Values, columns: Values, followed: Flags) -> Values:
    """Add the columns that say something new among the followed, since nobody else has a slope."""
    candidates = np.column_stack([slope.T, columns])
    design = make_design(candidates[followed])
    return np.vstack([slope, design.apply(candidates)[design.kept >= len(slope)]])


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
    """Benjamini and Hochberg's adjusted p-values; NaN is no test.

    Written here because importing scipy.stats for them takes a third of a second, longer than a small grid.
    """
    tested = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    raised = p[tested] * len(tested) / np.arange(1, len(tested) + 1)
    rates = np.full(len(p), np.nan)
    rates[tested] = np.minimum.accumulate(raised[::-1])[::-1]
    return rates
