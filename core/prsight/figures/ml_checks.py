"""Predicted against observed, and movement between risk groups."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prsight.figures.ml_performance import GUIDE, ML_COLOUR, PRS_COLOUR
from prsight.figures.style import GROUP_NAMES, NEUTRAL, new_figure, translucent


def calibration_figure(by_prs: pd.DataFrame, by_ml: pd.DataFrame, label: str) -> go.Figure:
    figure = new_figure(x=f"Predicted: {label}", y="Observed", height=370)
    for name, table, colour in (("Standard PRS", by_prs, PRS_COLOUR), ("ML-PRS", by_ml, ML_COLOUR)):
        above, below = table["high"] - table["observed"], table["observed"] - table["low"]
        figure.add_scatter(
            x=table["predicted"],
            y=table["observed"],
            name=name,
            mode="lines+markers",
            line={"color": colour, "width": 1.5},
            marker={"size": 9},
            error_y={"array": above, "arrayminus": below, "color": colour, "width": 0},
        )
    predicted = pd.concat([by_prs["predicted"], by_ml["predicted"]])
    low, high = predicted.min(), predicted.max()
    return figure.add_shape(type="line", x0=low, y0=low, x1=high, y1=high, line=GUIDE)


def movement_figure(texts: list[str]) -> go.Figure:
    """Nine cells, row by row of the PRS's thirds. Those who moved are tinted."""
    figure = new_figure(x="By ML-PRS", y="By the standard PRS", height=360)
    down, stay, up = translucent(PRS_COLOUR, 0.25), translucent(NEUTRAL, 0.12), translucent(ML_COLOUR, 0.25)
    figure.add_heatmap(
        x=GROUP_NAMES,
        y=GROUP_NAMES,
        z=np.sign(np.arange(3) - np.arange(3)[:, None]),
        colorscale=[(0, down), (0.5, stay), (1, up)],
        showscale=False,
        xgap=4,
        ygap=4,
        hoverinfo="skip",
    )
    for cell, text in enumerate(texts):
        figure.add_annotation(x=cell % 3, y=cell // 3, text=text, showarrow=False)
    figure.update_xaxes(showgrid=False, showline=False)
    return figure.update_yaxes(showgrid=False, showline=False).update_layout(margin={"t": 8})
