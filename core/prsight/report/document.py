"""The report as one HTML file, with its scripts, tables and scoring files inside it."""

import base64
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs

from prsight.analyses.selection import Selection
from prsight.analyses.tables import check_scores
from prsight.counts import Counts
from prsight.exports import file_stem, write_out
from prsight.progress import Progress, silent
from prsight.report import provenance
from prsight.report.contents import MIN_CELL, Section, check_question, draw_sections, main_pins
from prsight.report.markup import TEMPLATES, figure_html, table_cells
from prsight.report.methods import departures, methods
from prsight.report.question import question_methods
from prsight.report.workbook import workbook
from prsight.study.store import Study, StudyLike, as_study
from prsight.versions import versions
from prsight.views.pins import Pin, read_pins

WORKBOOK = "tables.xlsx"
_ROWS_BESIDE_A_FIGURE, _ROWS_ALONE = 15, 100


def write_report(
    study: StudyLike,
    *,
    out: str | Path,
    pinned: bool = True,
    exact_counts: bool = False,
    progress: Progress = silent,
    **choices: Any,
) -> Path:
    """Write `report.html` and `tables.xlsx` in `out`: the pinned views or, with none, the main ones.

    `choices`, the fields of a `Selection`, are for the main ones. Any but `protocol` sets the pins aside.
    Counts of people are rounded, unless `exact_counts`; a reader can then subtract one from another.
    """
    study, selection = as_study(study), Selection.of(**choices)
    check_scores(study, selection)
    check_question(study, selection)
    pinned = pinned and selection == Selection(protocol=selection.protocol)
    pins = (pinned and read_pins(study)) or main_pins(study, selection)
    page, tables = _render(study, pins, progress, exact_counts)
    write_out(Path(out) / WORKBOOK, tables)
    write_out(file := Path(out) / "report.html", page)
    return file


def render_report(study: Study, pins: Sequence[Pin], *, exact_counts: bool = False) -> str:
    """The workbook is inside it too."""
    return _render(study, pins, silent, exact_counts)[0]


def _render(study: Study, pins: Sequence[Pin], progress: Progress, exact_counts: bool) -> tuple[str, bytes]:
    sections, omitted = draw_sections(study, pins, progress, exact_counts)
    counts, tables = Counts(MIN_CELL, exact_counts), workbook(sections)
    selections = [pin.selection for pin in pins]
    files = provenance.scoring_files(study, selections)
    page = TEMPLATES.get_template("report.html").render(
        study=study,
        today=date.today().isoformat(),
        counts=counts,
        plotly=get_plotlyjs(),
        sections=[_section(section) for section in sections],
        workbook={"file": WORKBOOK, "link": _embedded(tables, "application/octet-stream")},
        omitted=omitted,
        methods=methods(study, sections, counts) | question_methods(sections),
        departures=departures(study, selections),
        scoring_files={name: _embedded(content.encode()) for name, content in files.items()},
        most_weights=provenance.MOST_WEIGHTS,
        seeds=provenance.seeds(study),
        versions=versions(),
        digests=provenance.input_digests(study),
    )
    return page, tables


def _embedded(content: bytes, kind: str = "text/plain;charset=utf-8") -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _section(section: Section) -> dict[str, Any]:
    panel, scope = section.panel, section.scope
    figure = None if panel.figure is None else figure_html(panel.figure)
    parts = {
        "title": section.title,
        "context": scope.context,
        "panel": panel,
        "figure": figure,
        "table": None,
    }
    if (table := panel.table) is not None:
        is_printed = len(table) <= (_ROWS_BESIDE_A_FIGURE if figure else _ROWS_ALONE)
        parts["table"] = {
            **table_cells(table if is_printed else table.head(0)),
            "file": f"{file_stem(section.title)}.csv",
            "link": _embedded(scope.as_csv(table).encode()),
        }
    return parts
