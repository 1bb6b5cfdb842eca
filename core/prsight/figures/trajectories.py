"""Fitted courses by score group, and the grid of every score against every measure."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prsight.analyses.trajectories.groups import GroupTrajectories
from prsight.estimates import Z_95
from prsight.figures.cells import cell_axis, cells
from prsight.figures.style import GROUP_COLOURS, GROUP_NAMES, new_figure, plain, translucent
from prsight.labels import format_p, measure_label, measure_name, score_label, short_score_label
from prsight.outcomes.mixed_courses import Values

SIGNIFICANT = 0.05
SLOPE_YEARS = 10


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


def trajectory_figure(result: GroupTrajectories, seen: pd.DataFrame) -> go.Figure:
    """`seen` is the result's `observed`, in the measure's own unit."""
    natural = result.scale.natural
    figure = new_figure(x="Years since the first measurement", y=measure_label(result.scale.measure))
    years = np.linspace(0, result.years, 25)
    for group, people, mean_score in result.groups.itertuples():
        colour, name = GROUP_COLOURS[group], GROUP_NAMES[group]
        mean, error = result.fit.mean_course(years, mean_score)
        observed = seen[seen["group"] == group]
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
            y=observed["mean"],
            customdata=observed["people"],
            mode="markers",
            marker={"color": colour, "size": 7, "symbol": "circle-open", "line": {"width": 1.5}},
            hovertemplate=f"{name}, observed: %{{y:,.4r}} in %{{customdata:,}} people<extra></extra>",
            **together,
        )
    return figure


def grid_figure(table: pd.DataFrame) -> go.Figure:
    """Levels on the left and slopes on the right. Each cell carries its score and measure, for a click."""
    scores, measures = table["score"].unique().tolist(), table["measure"].unique().tolist()
    figure = new_figure(height=max(200, 85 + 22 * len(measures)))
    columns = cell_axis([plain(short_score_label(score)) for score in scores], size=12)
    figure.update_layout(
        margin={"t": 10, "r": 10, "b": 4},
        hoverdistance=-1,  # a click anywhere picks the nearest cell
        xaxis={**columns, "domain": [0, 0.49], "title": {"text": "Level at the first measurement"}},
        xaxis2={**columns, "domain": [0.51, 1], "title": {"text": f"Change over {SLOPE_YEARS} years"}},
        yaxis=cell_axis([plain(measure_name(measure)) for measure in measures], rows=True, size=13),
    )
    for term, axis, factor in (("level", "x", 1), ("slope", "x2", SLOPE_YEARS)):
        rows = table[table["term"] == term]
        traces = cells(
            rows["score"].map(scores.index).tolist(),
            rows["measure"].map(measures.index).tolist(),
            _tints(rows).tolist(),
            xaxis=axis,
            size=11 if len(scores) > 5 else 14,
            text=[_number(row, factor) for row in rows.itertuples()],
            hovertext=[_details(row) for row in rows.itertuples()],
            customdata=rows[["score", "measure"]].to_numpy().tolist(),
        )
        figure.add_traces(traces)
    return figure


def _tints(rows: pd.DataFrame) -> pd.Series:
    """By size among the effects that pass the false discovery rate; the others stay clear."""
    found = rows["standardised"].where(rows["p_fdr"] < SIGNIFICANT)
    return (found / found.abs().max()).fillna(0)


def _number(row: Any, factor: int) -> str:
    if row.problem:
        return "·"
    number = f"{factor * row.standardised:z.2f}".replace("-", "−")
    return number + ("*" if row.p_bonferroni < SIGNIFICANT else "")


def _details(row: Any) -> str:
    lines = [f"{score_label(row.score)} and {measure_name(row.measure)}"]
    if row.problem:
        lines.append(row.problem)
    else:
        lines.append(f"{format_p(row.p)}, n = {row.n:,}")
        lines.append(f"Marginal R² {row.r2_base:.1%} without the score, {row.r2_full:.1%} with it")
    return "<br>".join(map(plain, lines))
