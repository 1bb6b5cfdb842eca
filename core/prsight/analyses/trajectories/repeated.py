"""A study's repeated measures, as each person's course over time."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from prsight.analyses.measures import Scale, modelled_values
from prsight.analyses.variables import at_visits, people_of_visits
from prsight.errors import InputError, NotApplicable
from prsight.outcomes.mixed_courses import Courses, Values, summarise_courses
from prsight.study.store import Study

COGNITIVE_MEASURES = ("adni_mem", "adni_ef", "faq")
GRID_MEASURES = 14


@dataclass(frozen=True)
class Observations:
    """One entry a visit that has the measure, in time order. `person` is a row of `study.participants`."""

    person: NDArray[np.intp]
    age: Values
    value: Values
    scale: Scale


def followed_measures(study: Study) -> list[str]:
    """Every measure: the markers and cognitive tests first, and those that only adjust others last."""
    if not study.measures:
        raise NotApplicable("This study has no measures to follow over time.")
    person, age = _visits(study)
    if not (np.diff(person) == 0).any():
        raise NotApplicable("This study has one visit a person, and trajectories need repeated visits.")
    if np.isnan(age).all():
        raise NotApplicable("This study has no ages, so its visits cannot be placed in time.")
    usual = [*(marker.measure for marker in study.markers), *COGNITIVE_MEASURES]
    adjusters = [marker.adjust_for for marker in study.markers]
    others = sorted(study.measures, key=lambda measure: measure in adjusters)
    return [measure for measure in dict.fromkeys([*usual, *others]) if measure in study.measures]


def default_measure(study: Study) -> str:
    measures = followed_measures(study)
    return next(measure for measure in ("adni_mem", "mmse", *measures) if measure in measures)


def require_measure(study: Study, measure: str) -> str:
    if measure not in followed_measures(study):
        raise InputError(f"The study has no measure '{measure}'. Its measures: {', '.join(study.measures)}.")
    return measure


def observations(study: Study, measure: str, keep_units: bool) -> Observations:
    values, scale = modelled_values(study, measure, keep_units)
    value, (person, age) = values.to_numpy(), _visits(study)
    usable = np.flatnonzero(np.isfinite(value) & np.isfinite(age))
    return Observations(person[usable], age[usable], value[usable], scale)


@lru_cache(maxsize=2 * GRID_MEASURES)
def measure_courses(study: Study, measure: str, keep_units: bool) -> tuple[Courses, Scale]:
    """Everyone's course, from which any selection takes its people."""
    seen = observations(study, measure, keep_units)
    return summarise_courses(seen.person, seen.age, seen.value), seen.scale


def _visits(study: Study) -> tuple[NDArray[np.intp], Values]:
    return people_of_visits(study), at_visits(study, "age").to_numpy(float)
