"""How the data sets are made from the panel."""

from collections.abc import Mapping

import plotly.graph_objects as go

from prsight.figures.style import BLUE, NEUTRAL, new_figure, translucent
from prsight.ml.cohort import Layout
from prsight.ml.datasets import ENCODINGS, GENOTYPES, GENOTYPES_INTERACTIONS, columns_of

_HALF_WIDTH, _HALF_HEIGHT = 1.25, 0.4
Place = tuple[float, float]


def flow_figure(layout: Layout, datasets: Mapping[str, str], people: int) -> go.Figure:
    """Shaded boxes are data and open ones operations. `datasets` maps names to labels."""
    figure = new_figure(height=370)
    middle = (len(datasets) - 1) / 2
    reach = max(middle - 0.5, 0.5)
    source, score = (0.0, middle), (3.6, middle - reach)
    dosages, terms = (3.6, middle), (3.6, middle + reach)
    steps = {score: "Weighted sum<br>of the dosages"}
    if layout.has_apoe:
        steps[dosages] = "Dosages<br>as they are"
        steps[terms] = f"ε4 × each variant and age<br>{ENCODINGS[layout.encoding]}"
    else:
        dosages = terms
        steps[dosages] = "Dosages<br>as they are"
    _box(figure, source, f"<b>{len(layout.variants)} variants</b><br>in {people:,} people", shaded=True)
    for place, text in steps.items():
        _box(figure, place, text, shaded=False)
        _arrow(figure, source, place)
    for row, (name, label) in enumerate(datasets.items()):
        columns, place = columns_of(layout, name), (7.6, float(row))
        _box(figure, place, f"<b>{label}</b><br>{len(columns.names)} columns", shaded=True)
        uses = {score: columns.prs, terms: bool(columns.partners)}
        uses[dosages] = name in (GENOTYPES, GENOTYPES_INTERACTIONS)
        for origin in (origin for origin, used in uses.items() if used):
            _arrow(figure, origin, place)
    figure.update_xaxes(visible=False, range=[-1.35, 8.95], fixedrange=True)
    figure.update_yaxes(visible=False, range=[middle + 2.5, middle - 2.5], fixedrange=True)
    return figure.update_layout(margin={"t": 5})


def _box(figure: go.Figure, place: Place, text: str, shaded: bool) -> None:
    x, y = place
    corners = {"x0": x - _HALF_WIDTH, "x1": x + _HALF_WIDTH, "y0": y - _HALF_HEIGHT, "y1": y + _HALF_HEIGHT}
    line = {"color": BLUE if shaded else NEUTRAL, "width": 1.5}
    figure.add_shape(type="rect", **corners, line=line, fillcolor=translucent(BLUE, 0.16 * shaded))
    figure.add_annotation(x=x, y=y, text=text, showarrow=False)


def _arrow(figure: go.Figure, start: Place, end: Place) -> None:
    tail = {"ax": start[0] + _HALF_WIDTH, "ay": start[1], "axref": "x", "ayref": "y"}
    figure.add_annotation(x=end[0] - _HALF_WIDTH, y=end[1], **tail, text="", arrowcolor=NEUTRAL, arrowhead=2)
