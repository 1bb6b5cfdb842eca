"""Predicted against observed, of risks or of onset ages, with the line on which they would agree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prsight.figures.style import NEUTRAL, new_figure, plain, translucent

_DOTTED = {"color": NEUTRAL, "dash": "dot", "width": 1.5}


def error_bars(value: pd.Series, low: pd.Series, high: pd.Series, colour: str) -> dict[str, Any]:
    """A side whose limit is unknown gets no bar."""
    above, below = (high - value).fillna(0), (value - low).fillna(0)
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 2, "width": 0}


def reference_line(y: float) -> dict[str, Any]:
    return {"type": "line", "x0": 0, "x1": 1, "xref": "paper", "y0": y, "y1": y, "line": _DOTTED}


def stripes(count: int, axis: str) -> list[dict[str, Any]]:
    """A tint behind every other place on the axis, to show which points belong together."""
    across = "y" if axis == "x" else "x"
    tint = {"type": "rect", "fillcolor": translucent(NEUTRAL, 0.1), "line": {"width": 0}, "layer": "below"}
    span = {f"{across}ref": "paper", f"{across}0": 0, f"{across}1": 1}
    return [
        {**tint, **span, f"{axis}0": place - 0.5, f"{axis}1": place + 0.5} for place in range(0, count, 2)
    ]


def agreement_figure(series: Sequence[tuple[str, str, pd.DataFrame]], *, x: str, y: str) -> go.Figure:
    """Each series is a name, a colour and a frame with predicted, observed, low and high."""
    figure = new_figure(x=x, y=y, height=360)
    predicted = np.concatenate([points["predicted"] for _, _, points in series])
    margin = 0.08 * (np.nanmax(predicted) - np.nanmin(predicted)) or 1
    ends = [max(0, np.nanmin(predicted) - margin), np.nanmax(predicted) + margin]
    figure.add_scatter(x=ends, y=ends, mode="lines", line=_DOTTED, name="Perfect agreement", hoverinfo="skip")
    for name, colour, points in series:
        figure.add_scatter(
            x=points["predicted"],
            y=points["observed"],
            name=plain(name),
            mode="markers",
            marker={"color": colour, "size": 11},
            error_y=error_bars(points["observed"], points["low"], points["high"], colour),
            hovertemplate="Predicted %{x:.1f}, observed %{y:.1f}<extra></extra>",
        )
    return figure
