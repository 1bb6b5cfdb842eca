"""Manhattan and QQ plots, from a scan already thinned to a few thousand points."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prsight.endophenotype.power import GENOME_WIDE
from prsight.figures.style import NEUTRAL, VERMILION, new_figure, plain, translucent
from prsight.labels import format_threshold

_NAMED_POINTS = 300
_QQ_CEILING = 20.0


def manhattan(points: pd.DataFrame, chromosomes: pd.DataFrame, threshold: float, colour: str) -> go.Figure:
    """`points` has chrom, pos, variant_id, neg_log10_p and kept."""
    figure = new_figure(x="Chromosome", y="−log₁₀ p", height=350)
    places = chromosomes.assign(is_odd=np.arange(len(chromosomes)) % 2 == 1)
    points = points.merge(places, on="chrom").sort_values("neg_log10_p", ascending=False, ignore_index=True)
    points["x"] = (points["pos"] + points["offset"]) / 1e6
    ceiling = _ceiling(points)
    points["y"] = points["neg_log10_p"].clip(upper=ceiling)

    for is_odd, shade in ((False, colour), (True, NEUTRAL)):
        band = points[points["is_odd"] == is_odd]
        named = band.index < _NAMED_POINTS
        figure.add_trace(_dots(band[~named], {"color": shade, "size": 5}, hover=False))
        figure.add_trace(_dots(band[named], {"color": shade, "size": 6}, hover=True))
    ring = {"color": "rgba(0, 0, 0, 0)", "size": 10, "line": {"color": VERMILION, "width": 1.5}}
    figure.add_trace(
        _dots(points[points["kept"]], ring, hover=True).update(name="Kept for the score", showlegend=True)
    )

    ends = [(places[end] + places["offset"]) / 1e6 for end in ("first", "last")]
    span = [ends[0].min(), ends[1].max()]
    for p, name, dash in ((GENOME_WIDE, "Genome-wide significance", "dash"), (threshold, "Threshold", "dot")):
        label, line = f"{name}, {format_threshold(p)}", {"color": NEUTRAL, "dash": dash, "width": 1.5}
        figure.add_scatter(
            x=span, y=[-np.log10(p)] * 2, mode="lines", line=line, name=label, hoverinfo="skip"
        )
    if points["neg_log10_p"].iloc[0] > ceiling:
        top = points.iloc[0]
        text = f"{plain(top['variant_id'])}: {top['neg_log10_p']:.0f}, off the scale"
        is_right = top["x"] > np.mean(span)
        side = {"xanchor": "right" if is_right else "left", "xshift": -8 if is_right else 8}
        figure.add_annotation(x=top["x"], y=ceiling, text=text, showarrow=False, **side)
    margin = 0.01 * (span[1] - span[0])
    figure.update_xaxes(
        tickvals=(ends[0] + ends[1]) / 2,
        ticktext=[plain(name) for name in places["chrom"]],
        range=[span[0] - margin, span[1] + margin],
        tickangle=0,
        tickfont={"size": 12},
        showgrid=False,
    )
    return figure.update_yaxes(range=[0, 1.06 * max(points["y"].max(), 8)])


def _ceiling(points: pd.DataFrame) -> float:
    """Where to cut off one peak, such as APOE's, that would flatten all the others."""
    peaks = points.groupby("chrom")["neg_log10_p"].max().nlargest(2)
    ceiling = max(12.0, 1.3 * float(peaks.iloc[-1]))
    return ceiling if peaks.iloc[0] > 1.5 * ceiling else np.inf


def _dots(points: pd.DataFrame, marker: dict[str, object], *, hover: bool) -> go.Scatter:
    dots = go.Scatter(
        x=points["x"].to_numpy(np.float32),
        y=points["y"].to_numpy(np.float32),
        mode="markers",
        marker=marker,
        showlegend=False,
        hoverinfo="text" if hover else "skip",
    )
    if hover:
        dots.hovertext = [
            plain(f"{row.variant_id} at {row.chrom}:{row.pos:,}, −log₁₀ p = {row.neg_log10_p:.1f}")
            for row in points.itertuples()
        ]
    return dots


def qq(quantiles: pd.DataFrame, colour: str) -> go.Figure:
    figure = new_figure(x="Expected −log₁₀ p", y="Observed −log₁₀ p", height=350)
    expected = quantiles["expected"]
    figure.add_scatter(
        x=[*expected, *expected[::-1]],
        y=[*quantiles["high"], *quantiles["low"][::-1]],
        fill="toself",
        fillcolor=translucent(NEUTRAL, 0.25),
        mode="none",
        name="95% range by chance",
        hoverinfo="skip",
    )
    diagonal, line = [0, expected.max()], {"color": NEUTRAL, "width": 1.5}
    figure.add_scatter(x=diagonal, y=diagonal, mode="lines", line=line, showlegend=False, hoverinfo="skip")
    is_cut = quantiles["observed"] > _QQ_CEILING
    figure.add_scatter(
        x=expected,
        y=quantiles["observed"].clip(upper=_QQ_CEILING),
        customdata=quantiles["observed"],
        mode="markers",
        marker={"color": colour, "size": 7, "symbol": np.where(is_cut, "triangle-up", "circle")},
        name="Observed (a triangle is off the scale)" if is_cut.any() else "Observed",
        hovertemplate="expected %{x:.2f}, observed %{customdata:.2f}<extra></extra>",
    )
    return figure
