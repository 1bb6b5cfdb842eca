"""Repeated measures boiled down to one straight line a person, which is all that the mixed model needs."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

# In years². Visits closer together than this, about an hour, say nothing about change.
_LEAST_TIME_SPREAD = 1e-8


@dataclass(frozen=True)
class Courses:
    """One entry a person. Time is in years since that person's first value."""

    person: NDArray[np.intp]
    first_age: Values
    visits: Values
    mean_time: Values
    time_spread: Values  # sum of squares about the mean time; 0 with a single visit
    level: Values  # of the person's own least-squares line, at time 0
    slope: Values
    scatter: Values  # sum of squares about that line

    @property
    def is_followed(self) -> NDArray[np.bool_]:
        return self.time_spread > 0

    def take(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Courses":
        return Courses(*(getattr(self, field.name)[rows] for field in fields(self)))


def summarise_courses(person: NDArray[np.intp], age: Values, value: Values) -> Courses:
    """Each person's rows must be together and in order of age, with nothing missing."""
    is_first = np.diff(person, prepend=-1) != 0
    own = np.cumsum(is_first) - 1

    def total(values: Values) -> Values:
        return np.bincount(own, values).astype(float)

    time = age - age[is_first][own]
    visits = np.bincount(own).astype(float)
    mean_time, mean_value = total(time) / visits, total(value) / visits
    time, value = time - mean_time[own], value - mean_value[own]
    spread = total(time * time)
    spread[spread < _LEAST_TIME_SPREAD] = 0
    slope = np.divide(total(time * value), spread, out=np.zeros(len(spread)), where=spread > 0)
    return Courses(
        person=person[is_first],
        first_age=age[is_first],
        visits=visits,
        mean_time=mean_time,
        time_spread=spread,
        level=mean_value - slope * mean_time,
        slope=slope,
        scatter=total((value - slope[own] * time) ** 2),
    )
