"""What a score adds: the C-index with and without it, the decision curve, and flags for amyloid."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from prsight.figures.calibration import error_bars, stripes
from prsight.figures.style import NEUTRAL, ORANGE, new_figure, plain

MEASURES = ("Sensitivity", "Specificity", "Positive predictive value", "Negative predictive value")


def decision_figure(
    decisions: pd.DataFrame, without: str, with_score: str, colour: str, outcome: str
) -> go.Figure:
    figure = new_figure(
        x=f"Risk of {outcome} at which one would act (in 100)", y="Net benefit per 100 people", height=340
    )
    benefits = 100 * decisions.assign(nobody=0.0)
    lines = {
        "with_score": (with_score, {"color": colour, "width": 3}),
        "without": (without, {"color": NEUTRAL, "width": 3}),
        "everyone": ("Act on everyone", {"color": ORANGE, "dash": "dash", "width": 1.5}),
        "nobody": ("Act on nobody", {"color": NEUTRAL, "dash": "dot", "width": 1.5}),
    }
    for column, (name, line) in lines.items():
        figure.add_scatter(
            x=benefits["threshold"],
            y=benefits[column],
            name=plain(name),
            mode="lines",
            line=line,
            hovertemplate="%{y:.1f}",
        )
    top = max(1.0, benefits[list(lines)].to_numpy().max())
    figure.update_layout(yaxis={"range": [-0.15 * top, 1.08 * top]}, hovermode="x unified")
    return figure


def accuracy_figure(flags: Sequence[tuple[str, str, bool, pd.DataFrame]]) -> go.Figure:
    """Each flag is a name, a colour, whether it is hollow, and value, low and high for each measure."""
    figure = new_figure(y="In 100", height=300)
    for place, (name, colour, hollow, measures) in enumerate(flags):
        offset = 0.2 * (place - (len(flags) - 1) / 2)
        figure.add_scatter(
            x=[column + offset for column in range(len(MEASURES))],
            y=measures["value"],
            name=plain(name),
            mode="markers+text",
            texttemplate="%{y:.0f}",
            textposition="middle right",
            marker={"color": colour, "size": 12, "symbol": "circle-open" if hollow else "circle"},
            error_y=error_bars(measures["value"], measures["low"], measures["high"], colour),
            hovertemplate="%{y:.1f} in 100",
        )
    columns = {"tickvals": list(range(len(MEASURES))), "ticktext": MEASURES, "showgrid": False}
    figure.update_layout(
        xaxis={**columns, "range": [-0.5, len(MEASURES) - 0.5]},
        yaxis={"range": [0, 104]},
        shapes=stripes(len(MEASURES), "x"),
        showlegend=True,
    )
    return figure
