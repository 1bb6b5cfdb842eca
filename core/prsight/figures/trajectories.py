"""Fitted courses by score group, and the grid of every score against every measure."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prsight.analyses.trajectory_groups import GroupTrajectories
from prsight.figures.style import DIVERGING, GROUP_COLOURS, GROUP_NAMES, new_figure, plain, translucent
from prsight.labels import format_p, measure_label, measure_name, score_label, short_score_label
from prsight.outcomes.effects import Z_95
from prsight.outcomes.mixed_courses import Values

SIGNIFICANT = 0.05
SLOPE_YEARS = 10
_STRONGEST_Z = 10


def band(x: Values, low: Values, high: Values, colour: str, **trace: object) -> go.Scatter:
    return go.Scatter(
        x=np.concatenate([x, x[::-1]]),
        y=np.concatenate([low, high[::-1]]),
        mode="none",
        fill="toself",
        fillcolor=translucent(colour),
        hoverinfo="skip",
        **trace,
    )


def trajectory_figure(result: GroupTrajectories) -> go.Figure:
    natural = result.scale.natural
    figure = new_figure(x="Years since the first measurement", y=measure_label(result.scale.measure))
    years = np.linspace(0, result.years, 25)
    for group, people, mean_score in result.groups.itertuples():
        colour, name = GROUP_COLOURS[group], GROUP_NAMES[group]
        mean, error = result.fit.mean_course(years, mean_score)
        observed = result.observed[result.observed["group"] == group]
        together = {"legendgroup": name, "showlegend": False}
        figure.add_trace(
            band(years, natural(mean - Z_95 * error), natural(mean + Z_95 * error), colour, **together)
        )
        figure.add_scatter(
            x=years,
            y=natural(mean),
            mode="lines",
            line={"color": colour, "width": 3},
            name=f"{name} (n = {people:,})",
            legendgroup=name,
            hovertemplate=f"{name}, fitted: %{{y:,.4r}}<extra></extra>",
        )
        figure.add_scatter(
            x=observed["year"],
            y=natural(observed["mean"].to_numpy()),
            customdata=observed["people"],
            mode="markers",
            marker={"color": colour, "size": 7, "symbol": "circle-open", "line": {"width": 1.5}},
            hovertemplate=f"{name}, observed: %{{y:,.4r}} in %{{customdata:,}} people<extra></extra>",
            **together,
        )
    return figure


def grid_figure(table: pd.DataFrame) -> go.Figure:
    """Levels on the left and slopes on the right. Each cell's marker carries its score and measure."""
    scores, measures = table["score"].unique().tolist(), table["measure"].unique().tolist()
    figure = new_figure(height=max(200, 85 + 22 * len(measures)))
    columns = {
        "tickvals": list(range(len(scores))),
        "ticktext": [plain(short_score_label(score)) for score in scores],
        "range": [-0.5, len(scores) - 0.5],
        "side": "top",
        "showgrid": False,
        "showline": False,
        "fixedrange": True,
        "tickfont": {"size": 12},
    }
    figure.update_layout(
        showlegend=False,
        margin={"t": 10, "r": 10, "b": 4},
        xaxis={**columns, "domain": [0, 0.49], "title": {"text": "Level at the first measurement"}},
        xaxis2={**columns, "domain": [0.51, 1], "title": {"text": f"Change over {SLOPE_YEARS} years"}},
        yaxis={
            "tickvals": list(range(len(measures))),
            "ticktext": [plain(measure_name(measure)) for measure in measures],
            "range": [len(measures) - 0.5, -0.5],
            "showgrid": False,
            "showline": False,
            "fixedrange": True,
            "tickfont": {"size": 13},
        },
    )
    for term, axis, factor in (("level", "x", 1), ("slope", "x2", SLOPE_YEARS)):
        cells = table[table["term"] == term]
        x, y = cells["score"].map(scores.index), cells["measure"].map(measures.index)
        figure.add_traces([_colours(cells, x, y, axis), _numbers(cells, x, y, axis, factor)])
    return figure


def _colours(cells: pd.DataFrame, x: pd.Series, y: pd.Series, axis: str) -> go.Heatmap:
    return go.Heatmap(
        x=x.tolist(),
        y=y.tolist(),
        z=(cells["estimate"] / cells["se"]).clip(-_STRONGEST_Z, _STRONGEST_Z).tolist(),
        xaxis=axis,
        # Short of the scale's ends, so that the numbers stay legible in light and in dark.
        zmin=-1.4 * _STRONGEST_Z,
        zmax=1.4 * _STRONGEST_Z,
        colorscale=DIVERGING,
        showscale=False,
        xgap=2,
        ygap=2,
        hoverinfo="skip",
    )


def _numbers(cells: pd.DataFrame, x: pd.Series, y: pd.Series, axis: str, factor: int) -> go.Scatter:
    """A heatmap cannot be clicked, so each cell also has an unseen marker."""
    texts, hovers = [], []
    for cell in cells.itertuples():
        title = plain(f"{score_label(cell.score)} and {measure_name(cell.measure)}")
        if cell.problem:
            texts.append("·")
            hovers.append(f"{title}<br>{plain(cell.problem)}")
            continue
        number = f"{round(factor * cell.standardised, 2) + 0:.2f}".replace("-", "−")
        texts.append(f"<b>{number}</b>" if cell.p_fdr < SIGNIFICANT else number)
        texts[-1] += "*" if cell.p_bonferroni < SIGNIFICANT else ""
        explained = f"marginal R² {cell.r2_base:.1%} without the score, {cell.r2_full:.1%} with it"
        hovers.append(f"{title}<br>{plain(format_p(cell.p))}, n = {cell.n:,}<br>{explained}")
    return go.Scatter(
        x=x.tolist(),
        y=y.tolist(),
        xaxis=axis,
        mode="markers+text",
        marker={"symbol": "square", "size": 22, "color": "rgba(0, 0, 0, 0)"},
        text=texts,
        textfont={"size": 11},
        customdata=cells[["score", "measure"]].to_numpy().tolist(),
        hovertext=hovers,
        hoverinfo="text",
    )
