"""Figures of one kind in two columns, with one legend and one vertical scale."""

from collections.abc import Mapping
from typing import Any

import plotly.graph_objects as go

from prsight.figures.style import new_figure, plain

_ROW_PIXELS, _GAP_PIXELS, _COLUMN_GAP = 310, 90, 0.03


def side_by_side(figures: Mapping[str, go.Figure]) -> go.Figure:
    """Each has one x axis and one or two y axes. The legend names the traces' legend groups."""
    columns = min(len(figures), 2)
    rows = -(-len(figures) // columns)
    pixels = rows * (_ROW_PIXELS + _GAP_PIXELS) - _GAP_PIXELS
    width, height = (1 + _COLUMN_GAP) / columns - _COLUMN_GAP, _ROW_PIXELS / pixels
    traces, shapes, titles, axes, in_legend = [], [], [], dict[str, Any](), set()
    for place, (title, figure) in enumerate(figures.items()):
        row, column = divmod(place, columns)
        left, top = column * (width + _COLUMN_GAP), 1 - row * (_ROW_PIXELS + _GAP_PIXELS) / pixels
        ids = {"x": _axis_id("x", place), "y": _axis_id("y", 2 * place), "y2": _axis_id("y", 2 * place + 1)}
        layout = figure.layout.to_plotly_json()
        axes |= _axes(layout, ids, (left, min(left + width, 1)), (max(top - height, 0), top))
        for trace in (each.to_plotly_json() for each in figure.data):
            if trace.get("showlegend", True):
                trace |= {"name": trace["legendgroup"], "showlegend": trace["legendgroup"] not in in_legend}
                in_legend.add(trace["legendgroup"])
            traces.append(trace | {"xaxis": ids["x"], "yaxis": ids[trace.get("yaxis", "y")]})
        shapes += [
            shape | {"xref": f"{ids['x']} domain", "yref": ids["y"]} for shape in layout.get("shapes", ())
        ]
        at = {"x": left + width / 2, "y": top, "xref": "paper", "yref": "paper", "xanchor": "center"}
        titles.append({**at, "yanchor": "bottom", "text": f"<b>{plain(title)}</b>", "showarrow": False})
    together = new_figure(height=pixels + 130).add_traces(traces)
    legend = {"y": 1 + 26 / pixels}
    return together.update_layout(axes, shapes=shapes, annotations=titles, legend=legend, font={"size": 13})


def _axis_id(letter: str, place: int) -> str:
    return f"{letter}{place + 1 if place else ''}"


def _axes(
    layout: dict[str, Any], ids: dict[str, str], across: tuple[float, float], up: tuple[float, float]
) -> dict[str, Any]:
    x = layout["xaxis"]
    axes = {f"xaxis{ids['x'][1:]}": x | {"domain": across, "anchor": ids[x.get("anchor", "y")]}}
    for own in ("y", "y2"):
        if y := layout.get(f"yaxis{own[1:]}"):
            domain = [min(up[0] + end * (up[1] - up[0]), 1) for end in y.get("domain", (0, 1))]
            y = y | {"domain": domain, "anchor": ids["x"]}
            if own == "y" and ids[own] != "y":
                y["matches"] = "y"
            if across[0]:
                y |= {"showticklabels": False, "title": {"text": ""}}
            axes[f"yaxis{ids[own][1:]}"] = y
    return axes
