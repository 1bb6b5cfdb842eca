"""Which views a report holds, drawn so that they are safe to share."""

from collections.abc import Sequence
from dataclasses import dataclass

from prsight.analyses.selection import Selection
from prsight.errors import NotEstimable, PRSightError
from prsight.progress import Progress
from prsight.study.store import Study
from prsight.views.panel import Panel, Scope, view_named
from prsight.views.pins import Pin

MIN_CELL = 5

_MAIN_VIEWS = (
    "overview",
    "flow",
    "risk-groups",
    "odds",
    "kaplan-meier",
    "hazard",
    "trajectory-grid",
    "thresholds",
    "ladder",
    "importance",
)


@dataclass(frozen=True)
class Section:
    title: str
    pin: Pin
    scope: Scope
    panel: Panel


def main_pins(selection: Selection) -> list[Pin]:
    return [Pin(name, selection, {}) for name in _MAIN_VIEWS]


def draw_sections(
    study: Study, pins: Sequence[Pin], progress: Progress, exact_counts: bool
) -> tuple[list[Section], list[str]]:
    """The views that could be drawn, and a sentence on each that could not."""
    sections, omitted = [], []
    for place, pin in enumerate(pins):
        view, scope = view_named(pin.view), Scope(study, pin.selection, MIN_CELL, exact_counts)
        progress(place / len(pins), view.title)
        if view.individual:
            omitted.append(f"{view.title}: it shows single people.")
            continue
        try:
            sections.append(Section(view.title, pin, scope, view(scope, **pin.options)))
        except NotEstimable:  # Its own words may hold the very count that is too small.
            omitted.append(f"{view.title}: the chosen people cannot answer this, or are too few to show.")
        except PRSightError as error:
            omitted.append(f"{view.title}: {scope.counts.words(str(error))}")
    return sections, omitted
