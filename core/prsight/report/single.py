"""Any view in one call, for a notebook or a file. Its counts are exact, as on a page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from prsight.analyses.selection import CHOICES, Selection
from prsight.analyses.tables import check_scores
from prsight.errors import InputError, NotApplicable
from prsight.exclusions import Exclusion
from prsight.exports import to_csv, write_out
from prsight.report.markup import TEMPLATES, figure_html, table_cells
from prsight.study.redoing import redone_after_a_change
from prsight.study.store import StudyLike, as_study
from prsight.views.command import check_options, own_options
from prsight.views.panel import Scope, view_named

_ROWS_SHOWN = 200


@dataclass(frozen=True, repr=False)
class Shown:
    """A view's sentence, Plotly figure and table. In a notebook it displays itself.

    `curves` are the figure's own numbers, where `table` only sums them up.
    """

    title: str
    context: str
    answer: str
    figure: go.Figure | None
    table: pd.DataFrame | None
    curves: pd.DataFrame | None
    caption: str
    notes: tuple[str, ...]
    exclusions: tuple[Exclusion, ...]

    def save(self, file: str | Path) -> None:
        """The table as .csv, or everything as .html that needs no network."""
        suffix = Path(file).suffix.lower()
        if suffix not in (".csv", ".html"):
            raise InputError("A view is saved as .csv, for its table, or as .html, for its figure.")
        write_out(Path(file), self.as_csv() if suffix == ".csv" else self._html("page"))

    def as_csv(self) -> str:
        if self.table is None:
            raise NotApplicable(f"This view has no table here. {self.answer}")
        return to_csv(self.table)

    def __repr__(self) -> str:
        return f"{self.title}: {self.answer}"

    def _repr_html_(self) -> str:
        return self._html("whole")

    def _ipython_display_(self) -> None:
        """In parts, so that the notebook's own Plotly draws the figure."""
        from IPython.display import HTML, display

        figures = [] if self.figure is None else [self.figure]
        display(HTML(self._html("opening")), *figures, HTML(self._html("closing")))

    def _html(self, part: str) -> str:
        has_figure = self.figure is not None and part in ("page", "whole")
        table = None if self.table is None else self.table.drop(columns=_marks(self.table))
        return TEMPLATES.get_template("view.html").render(
            part=part,
            shown=self,
            figure=figure_html(self.figure, with_plotly=True) if has_figure else "",
            table=None if table is None else table_cells(table.head(_ROWS_SHOWN)),
            is_cut=table is not None and len(table) > _ROWS_SHOWN,
        )


def _marks(table: pd.DataFrame) -> list[str]:
    """The title and the context say what these columns do."""
    return [name for name in ("outcome", "where", "data", "protocol") if name in table]


@redone_after_a_change
def view(study: StudyLike, name: str, /, **choices: Any) -> Shown:
    """`choices` are the fields of a `Selection`, and the view's own options. `score` can be a list."""
    wanted, study = view_named(name), as_study(study)
    choices = {key: value for key, value in choices.items() if value is not None}
    # A view's own `outcome` or `score` is one name, and comes before the selection's.
    own = [key for key, value in choices.items() if key in own_options(wanted) and isinstance(value, str)]
    options = {key: choices.pop(key) for key in list(choices) if key in own or key not in CHOICES}
    check_options(wanted, options)
    selection = Selection.of(**choices)
    selection.require_only(wanted.asks, f"The view '{name}'")
    check_scores(study, selection)
    scope = Scope(study, selection)
    panel = wanted(scope, **options)
    table, curves = (None if each is None else scope.marked(each) for each in (panel.table, panel.curves))
    return Shown(
        title=wanted.title_in(scope),
        context=scope.context,
        answer=panel.answer,
        figure=panel.figure,
        table=table,
        curves=curves,
        caption=panel.caption,
        notes=tuple(map(str, panel.notes)),
        exclusions=panel.exclusions,
    )
