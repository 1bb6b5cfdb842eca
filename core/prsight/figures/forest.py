"""A forest plot: one estimate with its interval on each row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from prsight.figures.style import BLUE, NEUTRAL, new_figure, plain


@dataclass(frozen=True)
class ForestRow:
    """A NaN estimate draws no point, and `text` says why. `text` defaults to the numbers."""

    label: str
    estimate: float
    low: float
    high: float
    colour: str = BLUE
    text: str | None = None
    highlighted: bool = False
    hollow: bool = False
    pooled: bool = False


def forest(rows: Sequence[ForestRow], *, x: str, ratio: bool = False, digits: int = 2) -> go.Figure:
    """`ratio` puts the axis on a log scale, with no effect at 1 instead of 0."""
    figure = new_figure(x=x, height=max(220, 90 + 32 * len(rows)))
    texts = [plain(row.text or _numbers(row, digits)) for row in rows]
    figure.add_traces([_point(row, place, texts[place]) for place, row in enumerate(rows)])
    # An invisible trace makes Plotly draw the second axis, which carries the numbers.
    figure.add_scatter(x=[None], y=[0], yaxis="y2", hoverinfo="skip")
    places = {"tickvals": list(range(len(rows))), "range": [len(rows) - 0.5, -0.5], "showgrid": False}
    labels = [
        f"<b>{plain(row.label)}</b>" if row.highlighted or row.pooled else plain(row.label) for row in rows
    ]
    null = 1 if ratio else 0
    line = {"color": NEUTRAL, "dash": "dot", "width": 1.5}
    figure.update_layout(
        showlegend=False,
        margin={"t": 8},
        xaxis=_ratio_axis(rows) if ratio else _plain_axis(rows),
        yaxis={**places, "ticktext": labels, "ticklabelstandoff": 8},
        yaxis2={**places, "ticktext": texts, "overlaying": "y", "side": "right", "ticklabelstandoff": 8},
        shapes=[{"type": "line", "x0": null, "x1": null, "y0": 0, "y1": 1, "yref": "paper", "line": line}],
    )
    return figure


def _numbers(row: ForestRow, digits: int) -> str:
    if math.isnan(row.estimate):
        return "not estimable"
    return f"{row.estimate:z.{digits}f} ({row.low:.{digits}f} to {row.high:.{digits}f})".replace("-", "−")


def _point(row: ForestRow, place: int, text: str) -> go.Scatter:
    return go.Scatter(
        x=[row.estimate],
        y=[place],
        mode="markers",
        marker={
            "color": row.colour,
            "size": 15 if row.highlighted or row.pooled else 11,
            "symbol": "diamond" if row.pooled else "circle-open" if row.hollow else "circle",
        },
        error_x={
            "array": [row.high - row.estimate],
            "arrayminus": [row.estimate - row.low],
            "color": row.colour,
            "thickness": 2.5,
            "width": 0,
        },
        hovertext=f"{plain(row.label)}: {text}",
        hoverinfo="text",
    )


def _ends(rows: Sequence[ForestRow]) -> list[float]:
    """Pooled over two groups, an interval can be so wide as to squeeze the rest into a point."""
    return [end for row in rows if not row.pooled for end in (row.low, row.high) if math.isfinite(end)]


def _plain_axis(rows: Sequence[ForestRow]) -> dict[str, object]:
    if not any(row.pooled for row in rows):
        return {}
    low, high = min(0, *_ends(rows)), max(0, *_ends(rows))
    return {"range": [low - 0.06 * (high - low), high + 0.06 * (high - low)]}


def _ratio_axis(rows: Sequence[ForestRow]) -> dict[str, object]:
    ends = [1.0, *(end for end in _ends(rows) if end > 0)]
    low, high = math.log10(min(ends)), math.log10(max(ends))
    margin = max(0.03, 0.06 * (high - low))
    ticks: tuple[float, ...] = (0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30, 100)
    if high - low < 0.8:
        ticks = (0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6)
    return {"type": "log", "range": [low - margin, high + margin], "tickvals": ticks}
