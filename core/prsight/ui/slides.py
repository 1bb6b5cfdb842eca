"""A pinned view as a slide."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from prsight.study.store import Study
from prsight.ui import words
from prsight.ui.choices import set_choice
from prsight.ui.guard import static
from prsight.ui.panels import CHART, explained, table
from prsight.views.panel import Scope, view_named
from prsight.views.pins import Pin

_MAGNIFICATION = 1.3


def present(study: Study, pins: Sequence[Pin], number: int) -> None:
    """Fill the screen with the pin of that number, counted from 1."""
    st.html(f"<style>{static('slides.css')}</style>")
    pin = pins[number - 1]
    scope = Scope(study, pin.selection)
    with explained(scope):
        view = view_named(pin.view)
        st.title(words.escape(view.title_in(scope)), anchor=False)
        panel = view(scope, **pin.options)
        words.answer(panel.answer)
        if panel.figure is not None:
            figure = go.Figure(_in_large_type(panel.figure.to_dict()))
            st.plotly_chart(figure, theme=None, config=CHART, height="stretch", alt=panel.answer)
        elif panel.table is not None:
            table(panel.table)
    with st.container(key="slide-controls", horizontal=True, vertical_alignment="center"):
        words.caption(f"{number} of {len(pins)} · {scope.context}")
        for label, target, shortcut in (("Back", number - 1, "Left"), ("Next", number + 1, "Right")):
            is_there = 1 <= target <= len(pins)
            st.button(
                label, shortcut=shortcut, disabled=not is_there, on_click=set_choice, args=("slide", target)
            )
        st.button("End", on_click=set_choice, args=("slide", 0))


def _in_large_type(part: Any, name: str = "") -> Any:
    """A figure's specification, with every font size in it magnified."""
    if isinstance(part, list):
        return [_in_large_type(item) for item in part]
    if not isinstance(part, dict):
        return part
    if name.endswith("font") and isinstance(part.get("size"), int | float):
        return {**part, "size": part["size"] * _MAGNIFICATION}
    return {key: _in_large_type(value, key) for key, value in part.items()}
