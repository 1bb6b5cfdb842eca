"""A hundred dots for each group of people, coloured by what became of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from prsight.figures.style import INDIGO, NEUTRAL, VERMILION, new_figure, plain, translucent

_PITCH = 13.5
_MARKERS = (
    {"color": VERMILION, "size": 14},
    {"color": INDIGO, "size": 12, "symbol": "square"},
    {"color": translucent(NEUTRAL, 0.3), "size": 14},
)


@dataclass(frozen=True)
class IconArray:
    """`cases` None draws no dots; the lines then say why."""

    title: str
    headline: str
    lines: tuple[str, ...]
    cases: int | None = None
    deaths: int = 0


def icon_figure(arrays: Sequence[IconArray], fates: tuple[str, str, str]) -> go.Figure:
    """The first array is the yardstick, and is set apart from the rest.

    `fates` name the cases, those who died first, and the others.
    """
    figure = new_figure(height=350)
    dots = np.concatenate([_dots(array, place) for place, array in enumerate(arrays)])
    for fate, (name, marker) in enumerate(zip(fates, _MARKERS, strict=True)):
        x, y, _ = dots[dots[:, 2] == fate].T
        if len(x):
            figure.add_scatter(x=x, y=y, name=plain(name), mode="markers", marker=marker, hoverinfo="skip")
    divider = {"type": "line", "x0": _PITCH / 2, "x1": _PITCH / 2, "y0": -4, "y1": 13}
    figure.update_layout(
        annotations=[label for place, array in enumerate(arrays) for label in _labels(array, place)],
        shapes=[{**divider, "line": {"color": translucent(NEUTRAL, 0.5), "width": 1}}] * (len(arrays) > 1),
        xaxis={"visible": False, "range": [-_PITCH / 2, _PITCH * (len(arrays) - 0.5)], "fixedrange": True},
        yaxis={"visible": False, "range": [-4.3, 13.4], "scaleanchor": "x", "fixedrange": True},
        legend={"x": 0.5, "xanchor": "center", "y": 0, "yanchor": "top", "itemclick": False},
        margin={"l": 0, "r": 0, "t": 0, "b": 30},
        showlegend=True,
    )
    return figure


def _dots(array: IconArray, place: int) -> np.ndarray:
    """Rows of x, y and fate, filled from the bottom."""
    if array.cases is None:
        return np.empty((0, 3))
    person = np.arange(100)
    fate = np.searchsorted([array.cases, array.cases + array.deaths], person, side="right")
    return np.column_stack([place * _PITCH + person % 10 - 4.5, person // 10, fate])


def _labels(array: IconArray, place: int) -> list[dict[str, object]]:
    shared = {"x": place * _PITCH, "showarrow": False}
    return [
        {**shared, "y": 12.6, "text": plain(array.title)},
        {**shared, "y": 10.8, "text": f"<b>{plain(array.headline)}</b>", "font": {"size": 21}},
        {
            **shared,
            "y": -0.8,
            "yanchor": "top",
            "text": "<br>".join(map(plain, array.lines)),
            "font": {"size": 13},
        },
    ]
