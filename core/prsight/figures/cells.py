"""A table of numbers drawn as tinted cells, legible in light and in dark."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from prsight.figures.style import BLUE, VERMILION, translucent

_TINTS = (
    (0.0, translucent(BLUE, 0.7)),
    (0.5, translucent(BLUE, 0.03)),
    (0.5, translucent(VERMILION, 0.03)),
    (1.0, translucent(VERMILION, 0.7)),
)


def cell_axis(labels: Sequence[str], *, rows: bool = False, size: int = 14) -> dict[str, Any]:
    """Rows run downwards, and columns are named along the top. The labels must be escaped already."""
    ends = [-0.5, len(labels) - 0.5]
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": list(labels),
        "tickfont": {"size": size},
        "ticks": "",
        "ticklabelstandoff": 6,
        "range": ends[::-1] if rows else ends,
        "side": "left" if rows else "top",
        "showgrid": False,
        "showline": False,
        "fixedrange": True,
    }


def cells(
    x: list[int], y: list[int], tint: list[float], *, xaxis: str = "x", size: int = 14, **words: Any
) -> list[Any]:
    """`tint` runs from -1 to 1. `words` are the cells' text, hovertext and customdata.

    The numbers are a trace of their own, as a heatmap can neither be clicked nor take the page's text colour.
    """
    tinted = go.Heatmap(
        x=x,
        y=y,
        z=tint,
        xaxis=xaxis,
        zmin=-1,
        zmax=1,
        colorscale=_TINTS,
        showscale=False,
        xgap=2,
        ygap=2,
        hoverinfo="skip",
    )
    numbers = go.Scatter(
        x=x,
        y=y,
        xaxis=xaxis,
        mode="markers+text",
        marker={"symbol": "square", "size": 22, "color": "rgba(0, 0, 0, 0)"},
        textfont={"size": size},
        hoverinfo="text",
        showlegend=False,
        **words,
    )
    return [tinted, numbers]
