"""What a score adds: the C-index with and without it, the decision curve, and flags for amyloid."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from prsight.figures.calibration import error_bars
from prsight.figures.style import NEUTRAL, ORANGE, new_figure, plain

MEASURES = ("Sensitivity", "Specificity", "Positive predictive value", "Negative predictive value")


def decision_figure(decisions: pd.DataFrame, without: str, with_score: str, colour: str) -> go.Figure:
    figure = new_figure(x="Risk at which one would act (in 100)", y="Net benefit per 100 people", height=340)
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
    """Each flag is a name, a colour, whether it is hatched, and value, low and high for each measure."""
    figure = new_figure(y="In 100", height=300)
    for name, colour, hatched, measures in flags:
        figure.add_bar(
            x=MEASURES,
            y=measures["value"],
            name=plain(name),
            marker={"color": colour, "opacity": 0.55 if hatched else 1, "pattern": {"shape": "/" * hatched}},
            error_y=error_bars(measures["value"], measures["low"], measures["high"], NEUTRAL),
            hovertemplate="%{y:.0f} in 100",
        )
    figure.update_layout(yaxis={"range": [0, 100]}, bargroupgap=0.08, showlegend=True)
    return figure
