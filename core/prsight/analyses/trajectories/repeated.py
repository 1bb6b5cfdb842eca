"""A study's repeated measures, on the scale that they are modelled on."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from prsight.analyses.selection import people_by_id
from prsight.endophenotype.markers import needed_columns, prepare_measure
from prsight.errors import InputError, NotApplicable
from prsight.labels import measure_unit
from prsight.outcomes.mixed_courses import Courses, Values, summarise_courses
from prsight.schema import Marker
from prsight.study.store import Study, quote

COGNITIVE_MEASURES = ("adni_mem", "adni_ef", "faq")
GRID_MEASURES = 14


@dataclass(frozen=True)
class Scale:
    """A modelled value is (measure - low) / span, after log10(measure + offset) where `log10` is set."""

    measure: str
    log10: bool = False
    offset: float = 0.0
    adjusted_for: str | None = None
    unusable: int = 0  # values at visits that lack an age or the adjuster
    notes: tuple[str, ...] = ()
    zero_to_one: bool = False
    low: float = 0.0
    span: float = 1.0

    @property
    def unit(self) -> str:
        if self.zero_to_one:
            return "of the range"
        return f"{'log10 ' if self.log10 else ''}{measure_unit(self.measure) or 'units'}"

    def natural(self, values: Values) -> Values:
        """Modelled values in the measure's own unit."""
        unscaled = self.low + self.span * values
        return 10**unscaled - self.offset if self.log10 else unscaled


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
    """The scale comes from the whole study, so no choice of people or score changes it."""
    marker = next((marker for marker in study.markers if marker.measure == measure), Marker(measure, ""))
    columns = ", ".join(map(quote, needed_columns([marker], study.measures)))
    visits = study.query(f"SELECT {columns} FROM visits")
    prepared = prepare_measure(visits, marker)
    person, age = _visits(study)
    value = prepared.values.to_numpy()
    usable = np.flatnonzero(np.isfinite(value) & np.isfinite(age))
    value = value[usable]
    unusable = int(visits[measure].count()) - len(usable)
    scale = Scale(
        measure, marker.log10, prepared.log10_offset, prepared.adjusted_for, unusable, prepared.notes
    )
    if not keep_units and marker in study.markers and len(value) and np.ptp(value) > 0:
        scale = replace(scale, zero_to_one=True, low=float(value.min()), span=float(np.ptp(value)))
    return Observations(person[usable], age[usable], (value - scale.low) / scale.span, scale)


@lru_cache(maxsize=2 * GRID_MEASURES)
def measure_courses(study: Study, measure: str, keep_units: bool) -> tuple[Courses, Scale]:
    """Everyone's course, from which any selection takes its people."""
    seen = observations(study, measure, keep_units)
    return summarise_courses(seen.person, seen.age, seen.value), seen.scale


@lru_cache(maxsize=2)
def _visits(study: Study) -> tuple[NDArray[np.intp], Values]:
    """Each visit's row of `study.participants`, and its age."""
    visits = study.query("SELECT visit = 0 AS is_first, age FROM visits")
    with_visits = study.query("SELECT participant_id FROM visits WHERE visit = 0")["participant_id"]
    rows = people_by_id(study).index.get_indexer(with_visits)
    return rows[visits["is_first"].to_numpy().cumsum() - 1], visits["age"].to_numpy(float)
