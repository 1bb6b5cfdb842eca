"""A measure on the scale that it is modelled on."""

from dataclasses import dataclass, replace
from functools import lru_cache

import pandas as pd

from prsight.analyses.variables import at_visits
from prsight.endophenotype.markers import needed_columns, prepare_measure
from prsight.labels import measure_unit
from prsight.outcomes.mixed_courses import Values
from prsight.schema import Marker
from prsight.study.store import Study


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


@lru_cache(maxsize=2)
def modelled_values(study: Study, measure: str, keep_units: bool) -> tuple[pd.Series, Scale]:
    """At each visit. The scale comes from the whole study, so no choice of people or score changes it."""
    marker = next((marker for marker in study.markers if marker.measure == measure), Marker(measure, ""))
    visits = pd.DataFrame({name: at_visits(study, name) for name in needed_columns([marker], study.measures)})
    prepared = prepare_measure(visits, marker)
    values = prepared.values
    unusable = int(visits[measure].count() - values[at_visits(study, "age").notna()].count())
    scale = Scale(
        measure, marker.log10, prepared.log10_offset, prepared.adjusted_for, unusable, prepared.notes
    )
    if not keep_units and marker in study.markers and values.max() > values.min():
        scale = replace(
            scale, zero_to_one=True, low=float(values.min()), span=float(values.max() - values.min())
        )
    return (values - scale.low) / scale.span, scale
