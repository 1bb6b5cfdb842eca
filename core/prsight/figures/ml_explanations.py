"""Importances and SHAP values."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prsight.figures.ml_performance import GUIDE, ML_COLOUR, PRS_COLOUR, side_by_side
from prsight.figures.style import BLUE, NEUTRAL, ORANGE, VERMILION, new_figure, plain, translucent
from prsight.labels import significant_figures
from prsight.ml.cohort import Floats, Layout

HEIGHT = 390
E4_COLOURS = {"No ε4": BLUE, "One ε4": ORANGE, "Two ε4": VERMILION}
_LOW_TO_HIGH = ((0, BLUE), (0.5, NEUTRAL), (1, VERMILION))


def _colour(layout: Layout, feature: str) -> str:
    if feature in layout.covariates:
        return NEUTRAL
    return PRS_COLOUR if feature in layout.variants else ML_COLOUR


def importance_figure(panels: Mapping[str, pd.DataFrame], layout: Layout, x: str) -> go.Figure:
    """Each panel has the columns feature, mean, ci_low and ci_high."""
    figure = side_by_side(list(panels), HEIGHT, shared_rows=False, gap=0.18)
    for column, table in enumerate(panels.values(), start=1):
        bars = go.Bar(
            x=table["mean"],
            y=table["feature"].map(plain),
            orientation="h",
            marker_color=[_colour(layout, feature) for feature in table["feature"]],
            error_x={"array": table["ci_high"] - table["mean"], "color": NEUTRAL, "width": 0},
            hovertemplate="%{y}: %{x:.4f}<extra></extra>",
        )
        figure.add_trace(bars, 1, column)
    figure.update_xaxes(title_text=plain(x), matches="x")
    return figure.update_yaxes(autorange="reversed", type="category", dtick=1, ticklabelstandoff=6)


def mean_size_figure(sizes: pd.Series, layout: Layout, x: str) -> go.Figure:
    figure = new_figure(x=x, height=HEIGHT)
    colours = [_colour(layout, feature) for feature in sizes.index]
    figure.add_bar(x=sizes, y=sizes.index.map(plain), orientation="h", marker_color=colours)
    return figure.update_yaxes(autorange="reversed", type="category", dtick=1).update_layout(margin={"t": 8})


def swarm_figure(values: pd.DataFrame, inputs: pd.DataFrame, x: str) -> go.Figure:
    """A point for each person and feature, coloured by the feature's value."""
    figure = new_figure(x=x, height=HEIGHT)
    low, high = inputs.min(), inputs.max()
    levels = ((inputs - low) / (high - low)).fillna(0.5)
    heights = [place + _spread(values[name].to_numpy()) for place, name in enumerate(values)]
    bar = {
        "tickvals": [0, 1],
        "ticktext": ["Low", "High"],
        "title": "Value",
        "thickness": 12,
        "outlinewidth": 0,
    }
    marker = {"size": 5, "opacity": 0.75, "colorscale": _LOW_TO_HIGH, "cmin": 0, "cmax": 1, "colorbar": bar}
    figure.add_scatter(
        x=values.to_numpy().ravel("F"),
        y=np.concatenate(heights),
        mode="markers",
        marker=marker | {"color": levels.to_numpy().ravel("F")},
        hoverinfo="skip",
    )
    figure.add_vline(0, line=GUIDE)
    ticks = {"tickvals": list(range(values.shape[1])), "ticktext": list(map(plain, values))}
    return figure.update_yaxes(**ticks, range=[values.shape[1] - 0.5, -0.5]).update_layout(margin={"t": 8})


def _spread(values: Floats) -> Floats:
    """Points fan out where they crowd."""
    counts, edges = np.histogram(values.astype(float), 30)
    crowding = counts[np.digitize(values, edges[1:-1])] / counts.max()
    return np.asarray(0.38 * np.sqrt(crowding) * np.random.default_rng(0).uniform(-1, 1, len(values)))


def dependence_figure(table: pd.DataFrame, x: str, y: str, whole_numbers: bool) -> go.Figure:
    """`table` has the columns group, value, mean, low and high."""
    figure = new_figure(x=x, y=y, height=370)
    for group, rows in table.groupby("group"):
        colour = E4_COLOURS.get(group, BLUE)
        edge = pd.concat([rows["value"], rows["value"][::-1]]), pd.concat([rows["high"], rows["low"][::-1]])
        band = {"fill": "toself", "fillcolor": translucent(colour), "mode": "none", "hoverinfo": "skip"}
        figure.add_scatter(x=edge[0], y=edge[1], showlegend=False, **band)
        line = {"line": {"color": colour, "width": 2.5}, "marker": {"size": 9}, "mode": "lines+markers"}
        figure.add_scatter(x=rows["value"], y=rows["mean"], name=group, **line)
    figure.add_hline(0, line=GUIDE)
    return figure.update_xaxes(dtick=1 if whole_numbers else None)


def pairs_figure(pairs: pd.DataFrame, unit: str) -> go.Figure:
    figure = new_figure(height=HEIGHT + 10)
    names = list(map(plain, pairs))
    below_diagonal = pairs.where(np.tri(len(pairs), k=-1, dtype=bool))
    figure.add_heatmap(
        x=names[:-1],
        y=names[1:],
        z=below_diagonal.iloc[1:, :-1],
        colorscale=[(0, translucent(NEUTRAL, 0.1)), (1, ML_COLOUR)],
        colorbar={"title": plain(unit), "thickness": 12, "outlinewidth": 0},
        xgap=2,
        ygap=2,
        hoverongaps=False,
        hovertemplate="%{x} × %{y}: %{z:.3g}<extra></extra>",
    )
    axis = {"type": "category", "dtick": 1, "showgrid": False, "showline": False}
    return figure.update_xaxes(axis).update_yaxes(axis, autorange="reversed").update_layout(margin={"t": 8})


def waterfall_figure(steps: pd.Series, base: float, x: str) -> go.Figure:
    """From the average prediction at the top, a feature at a time, to this person's."""
    figure = new_figure(x=x, height=HEIGHT)
    figure.add_waterfall(
        orientation="h",
        base=base,
        x=steps,
        y=steps.index.map(plain),
        text=[("+" if step > 0 else "") + significant_figures(step) for step in steps],
        textposition="outside",
        cliponaxis=False,
        increasing={"marker": {"color": VERMILION}},
        decreasing={"marker": {"color": BLUE}},
        connector={"line": {"color": NEUTRAL, "width": 1}},
        hoverinfo="skip",
    )
    figure.add_vline(base, line=GUIDE, annotation_text="Average", annotation_position="top")
    path = base + np.r_[0, steps.cumsum()]
    room = 0.12 * np.ptp(path) or 1.0
    figure.update_xaxes(range=[path.min() - room, path.max() + room])
    return figure.update_yaxes(autorange="reversed", type="category", dtick=1)
