"""Figures of a training run, from the plan to the weights."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prsight.endophenotype.settings import score_name
from prsight.figures.style import BLUE, DIVERGING, NEUTRAL, new_figure, plain, score_colour, translucent
from prsight.labels import domain_label, format_threshold, measure_name, score_label

HEIGHT = 350
MOST_BARS = 30


def domain_colour(domain: str) -> str:
    return score_colour(score_name(domain))


def outlook(plan: pd.DataFrame) -> go.Figure:
    figure = new_figure(x="p-threshold, with the hits expected by chance", y="Detectable share", height=260)
    labels = [
        f"{format_threshold(p)}<br>{hits:,.0f}" if hits >= 0.5 else f"{format_threshold(p)}<br>under 1"
        for p, hits in zip(plan["threshold"], plan["false_hits"], strict=True)
    ]
    shares = plan["detectable_r2"]
    figure.add_bar(x=labels, y=shares, marker_color=BLUE, texttemplate="%{y:.1%}", textposition="outside")
    figure.update_yaxes(tickformat=".1~%", range=[0, 1.2 * shares.max()])
    return figure.update_layout(margin={"t": 8}, xaxis_type="category", hovermode=False)


def gains(chosen: pd.DataFrame, has_apoe: bool) -> go.Figure:
    """`chosen` has a row a component: component, apoe_gain and score_gain."""
    figure = new_figure(y="R² beyond the covariates", height=HEIGHT)
    names = [plain(domain_label(domain)) for domain in chosen["component"]]
    labelled = {"texttemplate": "%{y:.1%}", "textposition": "outside", "cliponaxis": False}
    if has_apoe:
        look = {"name": "APOE alone", "marker_color": NEUTRAL}
        figure.add_bar(x=names, y=chosen["apoe_gain"], offsetgroup="apoe", **look, **labelled)
    for name, domain, gain in zip(names, chosen["component"], chosen["score_gain"], strict=True):
        look = {"name": plain(score_label(score_name(domain))), "marker_color": domain_colour(domain)}
        figure.add_bar(x=[name], y=[gain], offsetgroup="score", **look, **labelled)
    return figure.update_layout(yaxis_tickformat=".1~%", xaxis_type="category", bargap=0.35, hovermode=False)


def loadings(wide: pd.DataFrame) -> go.Figure:
    """Markers as rows, components as columns."""
    figure = new_figure(height=max(180, 50 + 28 * len(wide)))
    figure.add_heatmap(
        z=wide.to_numpy(),
        x=[plain(domain_label(domain)) for domain in wide.columns],
        y=[plain(measure_name(measure)) for measure in wide.index],
        colorscale=DIVERGING,
        zmin=-1.5,  # Paler than full scale, so that the numbers stay legible.
        zmax=1.5,
        xgap=3,
        ygap=3,
        showscale=False,
        hovertemplate="%{y} on %{x}: %{z:.2f}<extra></extra>",
    )
    rows, columns = np.indices(wide.shape).reshape(2, -1)
    heatmap = figure.data[0]
    figure.add_scatter(
        x=np.take(heatmap.x, columns),
        y=np.take(heatmap.y, rows),
        text=[f"{value:z.2f}".replace("-", "−") for value in wide.to_numpy().ravel()],
        mode="text",
        hoverinfo="skip",
    )
    figure.update_xaxes(side="top", showgrid=False, type="category", range=[-0.5, wide.shape[1] - 0.5])
    return figure.update_yaxes(showgrid=False, type="category", range=[len(wide) - 0.5, -0.5])


def funnel(counts: Mapping[str, int], colour: str) -> go.Figure:
    figure = new_figure(x="Variants (log scale)", height=HEIGHT)
    values = list(counts.values())
    figure.add_bar(
        x=[max(value, 0.6) for value in values],
        y=list(counts),
        orientation="h",
        marker_color=[translucent(NEUTRAL, 0.6)] * (len(values) - 1) + [colour],
        text=[f"{value:,}" for value in values],
        textposition="outside",
    )
    figure.update_xaxes(type="log", range=[np.log10(0.6), 1.17 * np.log10(max(values)) + 0.2], dtick=1)
    return figure.update_layout(
        yaxis={"autorange": "reversed", "ticklabelstandoff": 8}, margin={"t": 8}, hovermode=False
    )


def frequencies(descending: Sequence[float], cut: float, colour: str) -> go.Figure:
    """Each SNP's selection frequency by its rank."""
    figure = new_figure(
        x="SNPs, from the most often selected", y="Bootstraps that selected it", height=HEIGHT
    )
    values = np.asarray(descending)
    # The top ranks one by one, and then ever sparser, however many SNPs there are.
    ranks = np.unique(np.rint(np.geomspace(1, len(values), 1000)).astype(int))
    is_kept = values[ranks - 1] >= cut - 1e-9
    for name, shade, shown in (("Kept", colour, ranks[is_kept]), ("Dropped", NEUTRAL, ranks[~is_kept])):
        dots = {"mode": "markers", "marker": {"color": shade, "size": 8}, "showlegend": True}
        hover = "rank %{x}: %{y:.0%}<extra></extra>"
        figure.add_scatter(x=shown, y=values[shown - 1], name=name, hovertemplate=hover, **dots)
    if len(values) > 500:
        figure.update_xaxes(type="log", dtick=1)
    figure.add_hline(y=cut, line={"color": NEUTRAL, "dash": "dot", "width": 1.5})
    return figure.update_yaxes(tickformat=".0%", range=[-0.03, 1.05])


def thresholds(performance: pd.DataFrame, chosen: float, has_apoe: bool) -> go.Figure:
    figure = new_figure(x="p-threshold", y="Adjusted R² in validation", height=HEIGHT)
    order = sorted(performance["threshold"].unique())
    places = list(range(len(order)))
    for domain, rows in performance.sort_values("threshold").groupby("component", sort=False):
        name, line = plain(domain_label(str(domain))), {"color": domain_colour(str(domain))}
        hover = f"{name}: %{{y:.1%}}<extra></extra>"
        figure.add_scatter(
            x=places, y=rows["adjusted_r2"], mode="lines+markers", line=line, name=name, hovertemplate=hover
        )
        base = {"color": line["color"], "dash": "dot", "width": 1.5}
        figure.add_scatter(
            x=places, y=rows["apoe_r2"], mode="lines", line=base, showlegend=False, hoverinfo="skip"
        )
    means = performance.groupby("threshold")["adjusted_r2"].mean()
    if len(means) < len(performance):
        mean_line = {"color": NEUTRAL, "width": 5}
        figure.add_scatter(x=places, y=means, mode="lines", line=mean_line, name="Mean", hoverinfo="skip")
    key = "APOE alone" if has_apoe else "Covariates alone"
    figure.add_scatter(x=[None], y=[None], mode="lines", line={"color": NEUTRAL, "dash": "dot"}, name=key)
    place = order.index(chosen)
    figure.add_vrect(
        place - 0.25, place + 0.25, fillcolor=translucent(NEUTRAL, 0.18), line_width=0, layer="below"
    )
    labels = [
        f"<b>{format_threshold(p)}</b><br>chosen" if p == chosen else format_threshold(p) for p in order
    ]
    figure.update_xaxes(tickvals=places, ticktext=labels, showgrid=False)
    return figure.update_yaxes(tickformat=".1~%")


def weights(table: pd.DataFrame, colour: str) -> go.Figure:
    """The largest of a table sorted by absolute weight."""
    figure = new_figure(y="Weight per effect allele", height=HEIGHT)
    top = table.head(MOST_BARS).reset_index(drop=True)
    labels = [plain(name) for name in top["variant_id"]]
    for name, shade, is_apoe in (("APOE", NEUTRAL, True), ("Other SNPs", colour, False)):
        rows = top[top["is_apoe"] == is_apoe]
        hover = [
            plain(f"{row.variant_id} {row.effect_allele}: {row.weight:.3f}") for row in rows.itertuples()
        ]
        figure.add_bar(
            x=rows.index, y=rows["weight"], marker_color=shade, name=name, hovertext=hover, hoverinfo="text"
        )
    width = max(len(top), 6)
    figure.update_xaxes(tickvals=top.index, ticktext=labels, tickfont={"size": 12}, range=[-0.6, width - 0.4])
    return figure.update_layout(barmode="overlay", showlegend=True)
