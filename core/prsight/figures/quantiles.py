"""An effect along a score's quantiles."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prsight.figures.calibration import error_bars, reference_line
from prsight.figures.style import new_figure, plain, score_colour
from prsight.labels import score_label

RATIO_TICKS = (0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 30, 100)


def quantile_figure(
    table: pd.DataFrame, score: str, labels: Sequence[str], *, y: str, ratio: bool
) -> go.Figure:
    figure = new_figure(x=f"Percentile of {score_label(score)}", y=y)
    colour, middles = score_colour(score), (table["from"] + table["to"]) / 2
    figure.add_scatter(
        x=middles,
        y=table["estimate"],
        mode="markers",
        marker={"color": colour, "size": 13, "symbol": np.where(table["reference"], "circle-open", "circle")},
        error_y=error_bars(table["estimate"], table["ci_low"], table["ci_high"], colour),
        hovertemplate="%{y:.3r}<extra></extra>",
    )
    figure.update_layout(
        margin={"t": 8},
        xaxis={
            "tickvals": middles,
            "ticktext": list(map(plain, labels)),
            "range": [0, 100],
            "showgrid": False,
        },
        yaxis={"type": "log", "tickvals": RATIO_TICKS} if ratio else {},
        shapes=[reference_line(1 if ratio else 0)],
    )
    return figure
