"""Which views a report holds, drawn so that they are safe to share."""

from collections.abc import Sequence
from dataclasses import dataclass

from prsight.analyses.adjustment import as_selected
from prsight.analyses.groups import choice_rules
from prsight.analyses.outcome import DEMENTIA, asked_outcome
from prsight.analyses.selection import Selection
from prsight.covariates import DEFAULT_COVARIATES
from prsight.errors import NotEstimable, PRSightError
from prsight.progress import Progress
from prsight.study.store import Study
from prsight.views.panel import Panel, Scope, view_named
from prsight.views.pins import Pin

MIN_CELL = 5

_FIRST = ("overview", "flow", "cohort")
_LAST = ("league", "trajectory-grid", "thresholds", "ladder", "importance")


@dataclass(frozen=True)
class Section:
    title: str
    pin: Pin
    scope: Scope
    panel: Panel


def check_question(study: Study, selection: Selection) -> None:
    """A misspelt column is an error, not a report with its figures missing."""
    if selection.outcome:
        asked_outcome(study, selection.outcome)
    as_selected(study, selection, DEFAULT_COVARIATES)
    choice_rules(study, selection)


def main_pins(study: Study, selection: Selection) -> list[Pin]:
    outcome = asked_outcome(study, selection.outcome) if selection.outcome else DEMENTIA
    of_outcome = {
        "risk-groups": outcome.has_time,
        "odds": outcome.kind == "binary",
        "linear": outcome.kind == "continuous",
        "linear-by-quantile": outcome.kind == "continuous",
        "kaplan-meier": outcome.has_time,
        "hazard": outcome.has_time,
    }
    names = (*_FIRST, *(name for name, applies in of_outcome.items() if applies), *_LAST)
    return [Pin(name, selection.asking(view_named(name).asks), {}) for name in names]


def draw_sections(
    study: Study, pins: Sequence[Pin], progress: Progress, exact_counts: bool
) -> tuple[list[Section], list[str]]:
    """The views that could be drawn, and a sentence on each that could not."""
    sections, omitted = [], []
    for place, pin in enumerate(pins):
        view, scope = view_named(pin.view), Scope(study, pin.selection, MIN_CELL, exact_counts)
        title = view.title_in(scope)
        progress(place / len(pins), title)
        if view.individual:
            omitted.append(f"{title}: it shows single people.")
            continue
        try:
            sections.append(Section(title, pin, scope, view(scope, **pin.options)))
        except NotEstimable:  # Its own words may hold the very count that is too small.
            omitted.append(f"{title}: the chosen people cannot answer this, or are too few to show.")
        except PRSightError as error:
            omitted.append(f"{title}: {scope.counts.words(str(error))}")
    return sections, omitted
