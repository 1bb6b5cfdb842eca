"""Who is in the study."""

import pandas as pd
import plotly.graph_objects as go

from prsight.figures.style import DIAGNOSIS_COLOURS, NEUTRAL, new_figure
from prsight.labels import diagnosis_label


def entry_figure(counts: pd.DataFrame) -> go.Figure:
    """`counts` has a row an age band and a column a diagnosis."""
    figure = new_figure(x="Age at the first visit", y="People", height=330)
    for diagnosis, people in counts.items():
        colour = DIAGNOSIS_COLOURS.get(diagnosis, NEUTRAL)
        figure.add_bar(x=counts.index, y=people, name=diagnosis_label(diagnosis), marker_color=colour)
    return figure.update_layout(
        barmode="stack", legend_traceorder="normal", showlegend=counts.shape[1] > 1, xaxis_type="category"
    )
