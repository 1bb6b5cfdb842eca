"""What every view takes and returns. One view serves its page, a pin, the presentation and the report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from prsight.analyses.selection import Selection
from prsight.errors import InputError
from prsight.exports import marked, to_csv
from prsight.study.store import Study

_LEFT_OUT = "Left out: "


@dataclass(frozen=True)
class Scope:
    """`min_cell` above 0 asks for a view that is safe to share: no count below it, no per-person point."""

    study: Study
    selection: Selection
    min_cell: int = 0

    def as_csv(self, table: pd.DataFrame) -> str:
        return to_csv(marked(table, simulated=bool(self.study.simulated), protocol=self.selection.protocol))

    def is_small(self, count: float) -> bool:
        return 0 < count < self.min_cell

    def count(self, count: float) -> str:
        return f"<{self.min_cell}" if self.is_small(count) else f"{int(count):,}"

    def suppress(
        self, table: pd.DataFrame, columns: Sequence[str], derived: Sequence[str] = ()
    ) -> pd.DataFrame:
        """Mask small counts in `columns` and, on their rows, the `derived` figures that give them away."""
        counts = table[list(columns)].apply(pd.to_numeric, errors="coerce")
        small = (counts > 0) & (counts < self.min_cell)
        if not small.to_numpy().any():
            return table
        safe = table.copy()
        for column in columns:
            safe[column] = safe[column].astype(object).mask(small[column], f"<{self.min_cell}")
        for column in derived:
            safe[column] = safe[column].mask(small.any(axis=1))
        return safe


@dataclass(frozen=True)
class Panel:
    """All text is plain text."""

    answer: str
    figure: go.Figure | None = None
    table: pd.DataFrame | None = None
    caption: str = ""
    notes: Sequence[str] = ()
    curves: pd.DataFrame | None = None  # the figure's numbers, where `table` only sums them up

    @property
    def footnote(self) -> str:
        """The notes as one paragraph, with all who were left out in one sentence."""
        left_out = [
            note.removeprefix(_LEFT_OUT).rstrip(".") for note in self.notes if note.startswith(_LEFT_OUT)
        ]
        others = [note for note in self.notes if not note.startswith(_LEFT_OUT)]
        return " ".join([*others, *([f"{_LEFT_OUT}{'; '.join(left_out)}."] if left_out else [])])


@dataclass(frozen=True)
class View:
    """`individual` marks a view that shows single people; it can be neither pinned nor put in a report."""

    name: str
    title: str
    individual: bool
    build: Callable[..., Panel]

    def __call__(self, scope: Scope, **options: Any) -> Panel:
        return self.build(scope, **options)


def view(title: str, *, individual: bool = False) -> Callable[[Callable[..., Panel]], View]:
    def register(build: Callable[..., Panel]) -> View:
        name = f"{build.__module__.removeprefix('prsight.views.')}.{build.__name__}"
        return View(name, title, individual, build)

    return register


def view_named(name: str) -> View:
    module, _, function = name.rpartition(".")
    try:
        found = getattr(import_module(f"prsight.views.{module}"), function)
    except (ImportError, AttributeError):
        found = None
    if not isinstance(found, View):
        raise InputError(f"There is no view named '{name}'.")
    return found
