"""Scores side by side: their spread by diagnosis, and a square of one figure for each pair."""

import pandas as pd
import plotly.graph_objects as go

from prsight.figures.cells import cell_axis, cells
from prsight.figures.style import DIAGNOSIS_COLOURS, new_figure, plain, translucent
from prsight.labels import score_label, short_score_label

STAGE_NAMES = {"CN": "Unimpaired", "MCI": "MCI", "dementia": "Dementia"}


def boxes_by_diagnosis(table: pd.DataFrame) -> go.Figure:
    scores = table["score"].unique().tolist()
    figure = new_figure(y="Score (SDs from the mean)")
    for stage, rows in table.round(2).groupby("stage", sort=False):
        colour = DIAGNOSIS_COLOURS[stage]
        figure.add_box(
            x=rows["score"].map(scores.index),
            lowerfence=rows["p10"],
            q1=rows["p25"],
            median=rows["median"],
            q3=rows["p75"],
            upperfence=rows["p90"],
            mean=rows["mean"],
            name=f"{STAGE_NAMES[stage]} (n = {rows['n'].iloc[0]:,})",
            line={"color": colour, "width": 2},
            fillcolor=translucent(colour, 0.3),
            hoverinfo="y",
        )
    labels = [
        plain(score_label(score)).replace("Neurodegen", "Neuro-<br>degen").replace(" PRS", "<br>PRS")
        for score in scores
    ]
    # One or two scores would otherwise get boxes as wide as the page.
    room = max(0.5, (4 - len(scores)) / 2)
    axis = {
        "tickvals": list(range(len(scores))),
        "ticktext": labels,
        "range": [-room, len(scores) - 1 + room],
    }
    figure.update_layout(boxmode="group", boxgap=0.3, boxgroupgap=0.2, showlegend=True, xaxis=axis)
    return figure


def pair_square(table: pd.DataFrame, values: pd.Series, number_format: str, hover: str) -> go.Figure:
    """Rows are the table's `first` scores and columns its `second`. `values` lie between -1 and 1."""
    scores = table["first"].unique().tolist()
    labels = [plain(score_label(score)) for score in scores]
    x, y = table["second"].map(scores.index).tolist(), table["first"].map(scores.index).tolist()
    texts = [format(value, number_format).replace("-", "−") if pd.notna(value) else "·" for value in values]
    hovers = [hover.format(row=labels[row], column=labels[column]) for row, column in zip(y, x, strict=True)]
    figure = new_figure(height=min(700, max(160, 50 + 38 * len(scores))))
    figure.add_traces(cells(x, y, values.tolist(), text=texts, hovertext=hovers))
    figure.update_layout(
        margin={"t": 10},
        xaxis=cell_axis([plain(short_score_label(score)) for score in scores]),
        yaxis=cell_axis(labels, rows=True),
    )
    return figure
