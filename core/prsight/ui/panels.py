"""Draws a view: its answer, its figure, the buttons to pin and save it, and its table."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from prsight.errors import NotComputed, PRSightError
from prsight.exports import file_stem
from prsight.ui import access, words
from prsight.ui.background import start_or_watch
from prsight.views.command import python_call, shell_command
from prsight.views.panel import Panel, Scope, View
from prsight.views.pins import pin_of, read_pins, toggle_pin

ROWS_SHOWN = 1000
_ROWS_WITHOUT_SCROLLING, _ROWS_ALONE = 30, 100
CHART = {"displaylogo": False, "displayModeBar": False}


@contextmanager
def explained(scope: Scope) -> Iterator[None]:
    """What the study cannot answer becomes a sentence; what is not yet computed, a button too."""
    try:
        yield
    except PRSightError as error:
        words.notice(str(error))
        if isinstance(error, NotComputed) and error.job:
            start_or_watch(scope.study.path, "Compute it", error.job, error.params)


def show(scope: Scope, view: View, /, **options: Any) -> Panel | None:
    """Returns the panel, or None where there was only a sentence to show."""
    with explained(scope):
        panel = view(scope, **options)
        _draw(scope, view, options, panel, on_select="ignore")
        return panel
    return None


def pick(scope: Scope, view: View, /, **options: Any) -> list[dict[str, Any]]:
    """Like `show`, for a figure whose markers can be clicked. Returns the points clicked since last time."""
    with explained(scope):
        chart = _draw(scope, view, options, view(scope, **options), on_select="rerun")
        points = [dict(point) for point in chart.selection.points] if chart else []
        before, st.session_state[f"picked-{view.name}"] = st.session_state.get(f"picked-{view.name}"), points
        return points if points != before else []
    return []


def _draw(scope: Scope, view: View, options: dict[str, Any], panel: Panel, on_select: Any) -> Any:
    drawn = st.session_state["drawn"]
    key = f"{file_stem(view.name)}-{drawn.count(view.name)}"
    drawn.append(view.name)
    chart = None
    with st.container(key=f"panel-{key}", gap="xsmall"):
        words.answer(panel.answer)
        if panel.figure is not None:
            chart = st.plotly_chart(
                panel.figure,
                key=f"chart-{key}",
                theme=None,
                config=CHART,
                alt=panel.answer,
                on_select=on_select,
                selection_mode="points",
            )
        if panel.caption:
            words.caption(panel.caption)
        if panel.footnote:
            words.caption(panel.footnote)
        _actions(scope, view, options, panel, key)
        if panel.table is not None:
            table(panel.table, _ROWS_ALONE if panel.figure is None else _ROWS_WITHOUT_SCROLLING)
    return chart


def _actions(scope: Scope, view: View, options: dict[str, Any], panel: Panel, key: str) -> None:
    study, scope = scope.study, view.narrowed(scope)
    name = file_stem(f"{'simulated' if study.simulated else ''} {view.title_in(scope)}")
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        if not view.individual:
            pin = pin_of(view.name, scope.selection, options)
            st.button(
                "Unpin" if pin in read_pins(study) else "Pin",
                key=f"pin-{key}",
                icon=":material/keep:",
                type="tertiary",
                on_click=toggle_pin,
                args=(study, pin),
            )
        for what, data in (("Data", panel.table), ("Curves", panel.curves)):
            if data is not None:
                file = f"{name}-{what.lower()}.csv"
                download(f"{what} as CSV", partial(scope.as_csv, data), file, key=f"{what}-{key}")
        if panel.figure is not None:
            caption = " ".join([f"{scope.context}.", panel.caption, panel.footnote])
            st.html(
                f'<span data-name="{name}" data-answer="{html.escape(panel.answer)}" '
                f'data-caption="{html.escape(caption)}">'
                '<button class="prs-save" value="svg">Figure as SVG</button>'
                '<button class="prs-save" value="png">Figure as PNG</button></span>',
                width="content",
            )
        _command(scope, view, options, ".csv" if panel.figure is None else ".html", key)


def _command(scope: Scope, view: View, options: dict[str, Any], suffix: str, key: str) -> None:
    """Only the owner is told where the study is."""
    study = str(scope.study.path) if access.is_owner() else "STUDY"
    with st.popover("Command", icon=":material/terminal:", type="tertiary", key=f"command-{key}"):
        st.code(shell_command(study, view, scope.selection, options, suffix), None, wrap_lines=True)
        st.code(python_call(study, view, scope.selection, options), None, wrap_lines=True)


def download(label: str, content: Any, file_name: str, *, key: str) -> None:
    """`content` is a function, called only on a click."""
    icon = ":material/download:"
    st.download_button(label, content, file_name, key=key, on_click="ignore", type="tertiary", icon=icon)


def table(frame: pd.DataFrame, without_scrolling: int = _ROWS_WITHOUT_SCROLLING) -> None:
    shown = frame.head(ROWS_SHOWN)
    formats = {
        column: st.column_config.NumberColumn(
            format="%,.0f" if (values.abs() >= 100).mean() > 0.5 else "%.3g"
        )
        for column, values in shown.select_dtypes("float").items()
    }
    formats |= dict.fromkeys(shown.select_dtypes("integer"), st.column_config.NumberColumn(format="%,d"))
    is_short = len(shown) <= without_scrolling
    st.dataframe(
        shown,
        hide_index=True,
        column_config=formats,
        placeholder="",
        height="content" if is_short else "auto",
    )
    if len(frame) > ROWS_SHOWN:
        words.caption(f"The first {ROWS_SHOWN:,} of {len(frame):,} rows.")
