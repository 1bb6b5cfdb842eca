"""What every view takes and returns. One view serves its page, a pin, the presentation and the report."""

import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from prsight.analyses.groups import filter_words
from prsight.analyses.outcome import Outcome, asked_outcome, outcome_noun
from prsight.analyses.selection import Selection
from prsight.analyses.tables import with_question
from prsight.counts import Counts
from prsight.errors import InputError
from prsight.exclusions import Exclusion, Note, sentences
from prsight.exports import marked, to_csv
from prsight.labels import format_threshold, listed, subset_label, subset_people
from prsight.study.records import COMPARE, TRAIN
from prsight.study.store import Study, as_study


@dataclass(frozen=True)
class Scope:
    """`min_cell` above 0 asks for a view that is safe to share: no count below it, no per-person point.

    Its other counts of people are then rounded to a multiple of `min_cell`, unless `exact_counts`.
    """

    study: Study
    selection: Selection
    min_cell: int = 0
    exact_counts: bool = False

    def __post_init__(self) -> None:
        # A handle kept in a notebook must see the runs that were made since.
        if (now := as_study(self.study)).manifest != self.study.manifest:
            object.__setattr__(self, "study", now)

    @property
    def counts(self) -> Counts:
        """Every count of people or visits in a view goes through this, as does all that follows from one."""
        return Counts(self.min_cell, self.exact_counts)

    @property
    def outcome(self) -> Outcome:
        return asked_outcome(self.study, self.selection.outcome)

    @property
    def filters(self) -> str:
        return filter_words(self.study, self.selection)

    @property
    def people(self) -> str:
        """Such as "ε3/ε3 people with age ≥ 70"."""
        who = subset_people(self.selection.subset)
        return f"{who} with {self.filters}" if self.selection.where else who

    def choosing(self, **choices: Any) -> "Scope":
        return replace(self, selection=replace(self.selection, **choices))

    @property
    def context(self) -> str:
        """The words that say what a figure shows once it has left its page."""
        selection = self.selection
        parts = {
            "Simulated data": self.study.simulated,
            self.study.name: True,
            subset_label(selection.subset): selection.subset != "all" or not selection.where,
            f"only {' and '.join(selection.where)}": selection.where,
            f"split by {selection.by}": selection.by,
            f"also adjusted for {listed(selection.covariates)}": selection.covariates,
            f"{selection.pcs} genetic PCs": selection.pcs is not None,
            f"run {selection.run}": selection.run not in (None, TRAIN, COMPARE),
            "scores without the APOE region": not selection.uses_apoe,
            f"p ≤ {format_threshold(selection.threshold or 0)}": selection.threshold,
            "main ancestry group": selection.ancestry == "main",
            f"{selection.protocol} protocol": True,
            "discovery sample": selection.in_discovery,
            f"counts rounded to {self.min_cell}": self.counts.are_rounded,
        }
        return " · ".join(words for words, applies in parts.items() if applies)

    def marked(self, table: pd.DataFrame) -> pd.DataFrame:
        """With columns that say what it is about, for when it has left its page."""
        table = with_question(self.study, self.selection, table)
        if self.counts.are_rounded:
            table = table.assign(counts=f"rounded to {self.min_cell}")
        return marked(table, simulated=bool(self.study.simulated), protocol=self.selection.protocol)

    def as_csv(self, table: pd.DataFrame) -> str:
        return to_csv(self.marked(table))


@dataclass(frozen=True)
class Panel:
    """All text is plain text."""

    answer: str
    figure: go.Figure | None = None
    table: pd.DataFrame | None = None
    caption: str = ""
    notes: Sequence[Note] = ()
    curves: pd.DataFrame | None = None  # the figure's numbers, where `table` only sums them up
    exclusions: tuple[Exclusion, ...] = ()  # exact, and so absent from a view for sharing

    def worded(self, counts: Counts) -> "Panel":
        """Exclusions among the notes move to their own field, and leave one sentence behind."""
        if not counts.min_cell:
            left_out = tuple(note for note in self.notes if isinstance(note, Exclusion))
            return replace(self, notes=sentences(self.notes), exclusions=left_out)
        notes = [counts.words(note) if isinstance(note, str) else note for note in self.notes]
        return replace(self, notes=sentences(notes, counts.phrase))

    @property
    def footnote(self) -> str:
        return " ".join(sentences(self.notes))


@dataclass(frozen=True)
class View:
    """`individual` marks a view that shows single people; it can be neither pinned nor put in a report.

    `asks` are the parts of a question that it takes. `title` may hold {outcome}.
    """

    name: str
    title: str
    individual: bool
    asks: tuple[str, ...]
    build: Callable[..., Panel]

    def __call__(self, scope: Scope, **options: Any) -> Panel:
        return self.build(self.narrowed(scope), **options).worded(scope.counts)

    def narrowed(self, scope: Scope) -> Scope:
        return replace(scope, selection=scope.selection.asking(self.asks))

    def title_in(self, scope: Scope) -> str:
        if "outcome" not in self.asks:
            return self.title
        return self.title.format(outcome=outcome_noun(scope.study, scope.selection.outcome))


_VIEWS: dict[str, View] = {}


def view(
    name: str, title: str, *, individual: bool = False, asks: Iterable[str] = ()
) -> Callable[[Callable[..., Panel]], View]:
    """Pins hold the `name`, so it stays wherever the function moves."""

    def register(build: Callable[..., Panel]) -> View:
        _VIEWS[name] = View(name, title, individual, tuple(asks), build)
        return _VIEWS[name]

    return register


def all_views() -> dict[str, View]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    return _VIEWS


def view_named(name: str) -> View:
    if name not in _VIEWS and name not in all_views():
        raise InputError(f"There is no view named '{name}'. Choose one of {', '.join(sorted(_VIEWS))}.")
    return _VIEWS[name]
