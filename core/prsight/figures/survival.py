"""Kaplan-Meier curves with numbers at risk, median ages, and the residual plot of a hazard ratio."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prsight.analyses.dementia.survival import HazardCheck
from prsight.analyses.dementia.survival_curves import GroupCurve, SurvivalCurves
from prsight.analyses.outcome import Wording
from prsight.figures.calibration import error_bars, reference_line, stripes
from prsight.figures.style import GROUP_COLOURS, GROUP_NAMES, new_figure, plain, score_colour, translucent
from prsight.labels import opening, score_label

TIME_LABELS = {"age": "Age (years)", "years": "Years since baseline"}


def curves_figure(
    result: SurvivalCurves, time_scale: str, words: Wording, count: Callable[[float], str]
) -> go.Figure:
    figure = new_figure(x=TIME_LABELS[time_scale], y=opening(words.free), height=420)
    for group in result.groups:
        figure.add_traces([*_curve_traces(group), _at_risk_trace(group, result, count)])
    first = min(result.ticks[0], result.start) if result.start else result.ticks[0]
    last = max(result.ticks[-1], *(group.curve.times[-1] for group in result.groups))
    margin = 0.04 * (last - first)
    rows = [f"{GROUP_NAMES[group.group]}, at risk" for group in result.groups]
    figure.update_layout(
        xaxis={
            "tickvals": result.ticks,
            "range": [first - margin, last + margin],
            "anchor": "y2",
            "showgrid": False,
        },
        yaxis={"domain": [0.24, 1], "range": [0, 1.02], "tickformat": ".0%", "dtick": 0.25},
        yaxis2={
            "domain": [0, 0.2],
            "tickvals": [group.group for group in result.groups],
            "ticktext": rows,
            "range": [2.5, -0.5],
            "showgrid": False,
        },
        shapes=[reference_line(0.5)],
    )
    return figure


def _curve_traces(group: GroupCurve) -> list[go.Scatter]:
    curve, colour = group.curve, GROUP_COLOURS[group.group]
    shared = {"x": curve.times, "mode": "lines", "legendgroup": GROUP_NAMES[group.group]}
    edge = {**shared, "line": {"width": 0, "shape": "hv"}, "showlegend": False, "hoverinfo": "skip"}
    return [
        go.Scatter(y=np.nan_to_num(curve.low), **edge),
        go.Scatter(y=np.nan_to_num(curve.high), fill="tonexty", fillcolor=translucent(colour), **edge),
        go.Scatter(
            y=curve.survival,
            name=GROUP_NAMES[group.group],
            line={"color": colour, "width": 2.5, "shape": "hv"},
            hovertemplate="%{y:.0%} at %{x:.1f}",
            **shared,
        ),
    ]


def _at_risk_trace(group: GroupCurve, result: SurvivalCurves, count: Callable[[float], str]) -> go.Scatter:
    return go.Scatter(
        x=result.ticks,
        y=[group.group] * len(result.ticks),
        yaxis="y2",
        mode="text",
        text=[plain(count(people)) for people in group.at_risk],
        textfont={"color": GROUP_COLOURS[group.group]},
        showlegend=False,
        hoverinfo="skip",
    )


def medians_figure(table: pd.DataFrame, words: Wording) -> go.Figure:
    """A row a score, and on it a point for each third whose curve reaches one half."""
    scores = list(dict.fromkeys(table["score"]))
    figure = new_figure(x=f"Median age at {words.noun}", height=max(240, 100 + 40 * len(scores)))
    for group, rows in table.groupby("group"):
        colour = GROUP_COLOURS[group]
        figure.add_scatter(
            x=rows["median"],
            y=rows["score"].map(scores.index) + 0.22 * (group - 1),
            name=GROUP_NAMES[group],
            mode="markers",
            marker={
                "color": colour,
                "size": 10,
                "symbol": np.where(rows["high"].isna(), "triangle-right", "circle"),
            },
            error_x=error_bars(rows["median"], rows["low"], rows["high"], colour),
            hovertemplate="%{x:.1f} years",
        )
    labels = [plain(score_label(score)) for score in scores]
    places = list(range(len(scores)))
    figure.update_yaxes(
        tickvals=places, ticktext=labels, range=[len(scores) - 0.5, -0.5], ticklabelstandoff=8
    )
    figure.update_layout(yaxis={"showgrid": False}, shapes=stripes(len(scores), "y"))
    return figure


def residuals_figure(check: HazardCheck, time_scale: str, words: Wording, *, with_points: bool) -> go.Figure:
    figure = new_figure(x=TIME_LABELS[time_scale], y=f"Log hazard ratio for {words.noun}")
    colour, bins = score_colour(check.score), check.bins
    if with_points:
        figure.add_scatter(
            x=check.residuals["time"],
            y=check.residuals["log_ratio"],
            name=f"One {words.event}",
            mode="markers",
            marker={"color": translucent(colour, 0.25), "size": 5},
            hoverinfo="skip",
        )
    figure.add_scatter(
        x=bins["time"],
        y=bins["log_ratio"],
        name="Mean, with 95% interval",
        mode="lines+markers",
        line={"color": colour, "width": 3},
        marker={"size": 9},
        error_y=error_bars(bins["log_ratio"], bins["low"], bins["high"], colour),
        hovertemplate="%{y:.2f} at %{x:.1f}<extra></extra>",
    )
    figure.update_layout(
        shapes=[{**reference_line(check.effect.beta), "name": "One ratio for all times", "showlegend": True}],
        showlegend=True,
    )
    return figure
