"""The report as one HTML file, with its scripts, tables and scoring files inside it."""

import base64
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from prsight.analyses.selection import Selection
from prsight.counts import Counts
from prsight.exports import file_stem, write_out
from prsight.progress import Progress, silent
from prsight.report import provenance
from prsight.report.contents import MIN_CELL, Section, draw_sections, main_pins
from prsight.report.methods import departures, methods
from prsight.study.store import Study, StudyLike, as_study
from prsight.versions import versions
from prsight.views.pins import Pin, read_pins

_ROWS_PRINTED = 15


def write_report(
    study: StudyLike,
    *,
    out: str | Path,
    pinned: bool = True,
    protocol: str = "held-out",
    exact_counts: bool = False,
    progress: Progress = silent,
) -> Path:
    """Write `report.html` in the folder `out`: the pinned views or, with none, the main ones.

    Counts of people are rounded, unless `exact_counts`; a reader can then subtract one from another.
    """
    study = as_study(study)
    pins = (pinned and read_pins(study)) or main_pins(Selection(protocol=protocol))
    file = Path(out) / "report.html"
    write_out(file, render_report(study, pins, progress, exact_counts=exact_counts))
    return file


def render_report(
    study: Study, pins: Sequence[Pin], progress: Progress = silent, *, exact_counts: bool = False
) -> str:
    sections, omitted = draw_sections(study, pins, progress, exact_counts)
    counts = Counts(MIN_CELL, exact_counts)
    selections = [pin.selection for pin in pins]
    files = provenance.scoring_files(study, selections)
    templates = Environment(
        loader=PackageLoader("prsight.report", "."), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template("report.html").render(
        study=study,
        today=date.today().isoformat(),
        counts=counts,
        plotly=get_plotlyjs(),
        sections=[_section(section) for section in sections],
        omitted=omitted,
        methods=methods(study, sections, counts),
        departures=departures(study, selections),
        scoring_files={name: _embedded(content) for name, content in files.items()},
        most_weights=provenance.MOST_WEIGHTS,
        seeds=provenance.seeds(study),
        versions=versions(),
        digests=provenance.input_digests(study),
    )


def _embedded(content: str) -> str:
    return f"data:text/plain;charset=utf-8;base64,{base64.b64encode(content.encode()).decode()}"


def _section(section: Section) -> dict[str, Any]:
    panel, scope = section.panel, section.scope
    parts = {
        "title": section.title,
        "context": scope.context,
        "panel": panel,
        "figure": None,
        "table": None,
    }
    if panel.figure is not None:
        config = {"displayModeBar": False, "responsive": True}
        parts["figure"] = panel.figure.to_html(full_html=False, include_plotlyjs=False, config=config)
    if (table := panel.table) is not None:
        parts["table"] = {
            "columns": list(table),
            "rows": table.map(_cell).to_numpy().tolist() if len(table) <= _ROWS_PRINTED else [],
            "file": f"{file_stem(section.title)}.csv",
            "link": _embedded(scope.as_csv(table)),
        }
    return parts


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}".replace("-", "−")
    return str(value)
