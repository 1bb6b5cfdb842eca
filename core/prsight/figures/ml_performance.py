"""How well the models predict: the ladder, performance over splits, and ROC curves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from prsight.estimates import Estimate
from prsight.figures import style
from prsight.figures.style import NEUTRAL, new_figure, plain, score_colour, styled, translucent
from prsight.ml.cohort import Floats
from prsight.ml.metrics import FALSE_POSITIVE_RATES

PRS_COLOUR, ML_COLOUR = score_colour("alzheimer"), score_colour("ML-PRS")
STEP_COLOURS = {
    "covariates": style.OLIVE,
    "apoe": score_colour("APOE"),
    "e4_alone": score_colour("APOE"),
    "prs": PRS_COLOUR,
    "standard": PRS_COLOUR,
    "prs_alone": style.SKY,
    "linear": style.INDIGO,
    "ml": ML_COLOUR,
}
GUIDE = {"color": NEUTRAL, "dash": "dot", "width": 1.5}


@dataclass(frozen=True)
class Rung:
    step: str
    label: str
    mean: float
    gain: Estimate | None
    text: str


@dataclass(frozen=True)
class Spread:
    """One row of a box plot: a figure for each split, and a few words at the right."""

    label: str
    values: Floats
    colour: str
    text: str = ""


def side_by_side(
    titles: Sequence[str], height: int, *, shared_rows: bool = True, gap: float = 0.05
) -> go.Figure:
    figure = make_subplots(
        1,
        len(titles),
        shared_yaxes=shared_rows,
        subplot_titles=list(map(plain, titles)),
        horizontal_spacing=gap,
    )
    return styled(figure.update_annotations(font_size=None), height).update_layout(showlegend=False)


def ladder_figure(rungs: Sequence[Rung], metric: str, floor: float) -> go.Figure:
    figure = side_by_side([f"Held-out {metric}", "Gain over the step above"], 330)
    means, places = np.array([rung.mean for rung in rungs]), list(range(len(rungs)))
    figure.add_bar(
        x=means - floor,
        y=places,
        base=floor,
        orientation="h",
        marker_color=[STEP_COLOURS[rung.step] for rung in rungs],
        text=[f"{mean:.3f}".replace("-", "−") for mean in means],
        textposition="outside",
        cliponaxis=False,
        width=0.6,
        hoverinfo="text",
    )
    low, high = min(floor, means.min()), max(floor, means.max())
    room = 0.22 * (high - low) or 0.01
    figure.update_xaxes(range=[low - room * (low < floor), high + room], col=1)
    for place, rung in enumerate(rungs):
        if gain := rung.gain:
            colour = STEP_COLOURS[rung.step]
            reach = {"array": [gain.high - gain.value], "color": colour, "thickness": 2.5, "width": 0}
            marker = {"color": colour, "size": 12}
            point = go.Scatter(x=[gain.value], y=[place], marker=marker, error_x=reach, hovertext=rung.text)
            figure.add_trace(point.update(hoverinfo="text"), 1, 2)
    figure.add_vline(0, line=GUIDE, row=1, col=2)
    rows = {"tickvals": places, "range": [len(rungs) - 0.5, -0.5], "showgrid": False, "ticklabelstandoff": 8}
    figure.update_yaxes(**rows, ticktext=[rung.label for rung in rungs], col=1)
    figure.update_yaxes(
        **rows, ticktext=[rung.text for rung in rungs], side="right", showticklabels=True, col=2
    )
    return figure


def spread_figure(panels: Mapping[str, Sequence[Spread]], metric: str, divide_after: int = 0) -> go.Figure:
    """Box plots side by side on one scale, with a dashed line under row `divide_after`."""
    labels = list(dict.fromkeys(row.label for rows in panels.values() for row in rows))
    figure = side_by_side(list(panels), min(400, 170 + 32 * len(labels)))
    everything = np.concatenate([row.values for rows in panels.values() for row in rows])
    low, high = np.nanmin(everything), np.nanmax(everything)
    width = (high - low) or 0.01
    for column, rows in enumerate(panels.values(), start=1):
        for row in rows:
            place = labels.index(row.label)
            box = go.Box(x=row.values, y0=place, name=plain(row.label), orientation="h", hoverinfo="x")
            box.update(
                marker={"color": row.colour, "size": 4}, fillcolor=translucent(row.colour, 0.3), width=0.6
            )
            figure.add_trace(box, 1, column)
            where = {"x": high + 0.3 * width, "y": place, "xanchor": "right", "showarrow": False}
            figure.add_annotation(text=row.text or " ", **where, row=1, col=column)
        if 0 < divide_after < len(labels):
            figure.add_hline(divide_after - 0.5, line=GUIDE | {"dash": "dash"}, row=1, col=column)
    figure.update_xaxes(range=[low - 0.04 * width, high + 0.3 * width], title_text=f"Held-out {metric}")
    ticks = {"tickvals": list(range(len(labels))), "ticktext": list(map(plain, labels))}
    return figure.update_yaxes(**ticks, range=[len(labels) - 0.5, -0.5], showgrid=False, ticklabelstandoff=8)


def roc_figure(curves: Mapping[str, tuple[str, Floats]]) -> go.Figure:
    """`curves` maps a step to its legend entry and its mean curve."""
    figure = new_figure(x="False-positive rate (1 − specificity)", y="Sensitivity", height=380)
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=GUIDE)
    for step, (label, curve) in curves.items():
        line = {"color": STEP_COLOURS[step], "width": 3.5 if step == "ml" else 2.2}
        x, y = np.r_[0, FALSE_POSITIVE_RATES], np.r_[0, curve]
        figure.add_scatter(x=x, y=y, name=label, mode="lines", line=line)
    return figure.update_layout(
        xaxis={"range": [0, 1], "domain": [0, 0.55]},
        yaxis={"range": [0, 1.01]},
        legend={"orientation": "v", "x": 0.58, "y": 0.5, "yanchor": "middle"},
        margin={"t": 10},
    )
