"""Figures of a study's quality: the flow of participants, counts, frequencies and ancestry."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prsight.figures.style import BLUE, NEUTRAL, ORANGE, new_figure, plain, translucent

_MAIN_X, _BOX_HALF_WIDTH, _SIDE_X = 0.22, 0.21, 0.47
_BOX_PIXELS, _LINE_PIXELS = 42, 21


def flow_diagram(steps: Sequence[tuple[str, str, Sequence[str]]]) -> go.Figure:
    """Each step is its count, its label and the exclusions that lead to it."""
    figure = new_figure()
    top = 2.0
    for position, (count, label, exclusions) in enumerate(steps):
        if position:
            gap = max(62, _LINE_PIXELS * len(exclusions) + 18)
            _arrow(figure, (_MAIN_X, top), (_MAIN_X, top + gap))
            _exclusions(figure, top + gap / 2, exclusions)
            top += gap
        figure.add_shape(
            type="rect",
            x0=_MAIN_X - _BOX_HALF_WIDTH,
            x1=_MAIN_X + _BOX_HALF_WIDTH,
            y0=top,
            y1=top + _BOX_PIXELS,
            fillcolor=translucent(BLUE, 0.3 if position == len(steps) - 1 else 0.12),
            line={"color": BLUE, "width": 1.5},
        )
        text = f"<b>{plain(count)}</b> {plain(_shortened(label, 36))}"
        figure.add_annotation(x=_MAIN_X, y=top + _BOX_PIXELS / 2, text=text, showarrow=False, font_size=17)
        top += _BOX_PIXELS
    figure.update_xaxes(visible=False, range=[0, 1], fixedrange=True)
    figure.update_yaxes(visible=False, range=[top + 2, 0], fixedrange=True)
    return figure.update_layout(height=int(top) + 22, margin={"t": 10, "b": 10})


def _arrow(figure: go.Figure, start: tuple[float, float], end: tuple[float, float]) -> None:
    figure.add_annotation(
        ax=start[0],
        ay=start[1],
        x=end[0],
        y=end[1],
        axref="x",
        ayref="y",
        arrowhead=2,
        arrowcolor=NEUTRAL,
        text="",
    )


def _exclusions(figure: go.Figure, y: float, exclusions: Sequence[str]) -> None:
    if not exclusions:
        figure.add_annotation(
            x=_MAIN_X, y=y, xshift=12, xanchor="left", text="nobody left out", showarrow=False, opacity=0.65
        )
        return
    _arrow(figure, (_MAIN_X, y), (_SIDE_X, y))
    figure.add_annotation(
        x=_SIDE_X,
        y=y,
        text="<br>".join(plain(_shortened(line, 60)) for line in exclusions),
        xanchor="left",
        align="left",
        showarrow=False,
        bgcolor=translucent(ORANGE, 0.14),
        bordercolor=ORANGE,
        borderpad=7,
    )


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def bars(
    labels: Sequence[str],
    lengths: Sequence[float],
    texts: Sequence[str],
    *,
    axis: str,
    colours: Sequence[str] | str = BLUE,
) -> go.Figure:
    """Horizontal bars, the first on top."""
    figure = new_figure(x=axis, height=min(420, 110 + 44 * len(labels)))
    positions = list(range(len(labels)))
    figure.add_bar(
        y=positions,
        x=list(lengths),
        text=[plain(text) for text in texts],
        orientation="h",
        marker_color=colours,
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    ticks = [plain(_shortened(label, 44)) for label in labels]
    figure.update_yaxes(
        tickvals=positions, ticktext=ticks, autorange="reversed", showgrid=False, ticklabelstandoff=8
    )
    figure.update_xaxes(range=[0, 1.12 * max(*lengths, 1)])
    return figure.update_layout(margin={"t": 8})


def frequency_histogram(spectrum: pd.DataFrame) -> go.Figure:
    figure = new_figure(x="Minor allele frequency", y="Variants", height=340)
    for column, colour in (("passed", BLUE), ("failed", ORANGE)):
        figure.add_bar(
            x=spectrum["frequency"] + 0.005,
            y=spectrum[column],
            width=0.009,
            name=column.title(),
            marker_color=colour,
        )
    return figure.update_layout(barmode="stack", legend_traceorder="normal")


def ancestry_scatter(points: pd.DataFrame, x: int, y: int) -> go.Figure:
    figure = new_figure(x=f"Genetic PC {x}", y=f"Genetic PC {y}", height=400)
    for is_main, name, colour in ((True, "Main cluster", BLUE), (False, "Outside it", ORANGE)):
        group = points[points["main"] == is_main]
        figure.add_scatter(
            x=group["x"],
            y=group["y"],
            customdata=group["people"],
            name=name,
            mode="markers",
            marker={"color": colour, "size": 5 + np.log2(group["people"]), "opacity": 0.6, "line_width": 0},
            hovertemplate="People here: %{customdata:,}<extra></extra>",
        )
    return figure.update_layout(legend_itemsizing="constant")
