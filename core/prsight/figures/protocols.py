"""The two protocols side by side: one score in each set of people, with APOE alone as a line."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from prsight.endophenotype.split import SPLITS
from prsight.figures.style import NEUTRAL, new_figure, plain, score_colour
from prsight.labels import score_label
from prsight.study.scores import APOE_ALONE

_GAP = 0.6
_RATIO_TICKS = (0.1, 0.25, 0.5, 0.7, 1, 1.4, 2, 3, 5, 10, 20, 50)


def side_by_side(tables: Mapping[str, pd.DataFrame], score: str, y: str, *, ratio: bool) -> go.Figure:
    """`tables` are by protocol, with split, score, estimate, ci_low and ci_high."""
    figure = new_figure(y=y, height=350)
    ticks: list[float] = []
    labels: list[str] = []
    for panel, (protocol, table) in enumerate(tables.items()):
        start = panel * (len(SPLITS) + _GAP)
        places = {split: start + step for step, split in enumerate(SPLITS)}
        ticks += places.values()
        labels += [
            f"<b>{split.capitalize()}</b>" if split == "test" else split.capitalize() for split in SPLITS
        ]
        for name in (APOE_ALONE, score):
            rows = table[table["score"] == name]
            trace = _trace(rows, rows["split"].map(places), name, ".2f" if ratio else ".1%")
            figure.add_trace(trace.update(showlegend=panel == 0))
        title = f"<b>{protocol.capitalize().replace('s-p', 's p')}</b>"
        figure.add_annotation(x=start + 1, y=1, yref="paper", yanchor="bottom", text=title, showarrow=False)
    figure.add_vline(x=len(SPLITS) - 0.5 + _GAP / 2, line={"color": NEUTRAL, "width": 1})
    figure.add_hline(y=1 if ratio else 0, line={"color": NEUTRAL, "width": 1})
    figure.update_xaxes(tickvals=ticks, ticktext=labels, showgrid=False, range=[-0.5, ticks[-1] + 0.6])
    figure.update_yaxes({"type": "log", "tickvals": _RATIO_TICKS} if ratio else {"tickformat": ".0%"})
    return figure.update_layout(legend={"y": -0.12, "yanchor": "top", "x": 0.5, "xanchor": "center"})


def _trace(rows: pd.DataFrame, x: pd.Series, name: str, style: str) -> go.Scatter:
    colour, label = score_colour(name), plain(score_label(name))
    trace = go.Scatter(
        x=x, y=rows["estimate"], name=label, hovertemplate=f"{label}: %{{y:{style}}}<extra></extra>"
    )
    if name == APOE_ALONE:
        return trace.update(mode="lines+markers", line={"color": colour, "dash": "dash"})
    above, below = rows["ci_high"] - rows["estimate"], rows["estimate"] - rows["ci_low"]
    return trace.update(
        mode="markers+text",
        marker={"color": colour, "size": 14},
        error_y={"array": above, "arrayminus": below, "color": colour, "thickness": 2.5, "width": 0},
        texttemplate=f"  %{{y:{style}}}",
        textposition="middle right",
    )
