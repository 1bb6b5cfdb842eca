"""One person's percentiles, largest variants, and measures over their group's course."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prsight.analyses.participant import OwnCourse
from prsight.figures.cells import cell_axis
from prsight.figures.style import (
    BLUE,
    GROUP_COLOURS,
    GROUP_NAMES,
    INDIGO,
    NEUTRAL,
    VERMILION,
    new_figure,
    plain,
    score_colour,
    translucent,
)
from prsight.figures.trajectories import band
from prsight.labels import measure_label, ordinal_percentile, score_label

_Z_80 = 1.2815515655446004


def profile_figure(scores: pd.DataFrame) -> go.Figure:
    """A hollow marker is a score that the person helped to build."""
    figure = new_figure(x="Percentile in this cohort", height=max(190, 100 + 36 * len(scores)))
    colours = scores["score"].map(score_colour).tolist()
    places = list(range(len(scores)))
    figure.add_bar(
        x=scores["percentile"] - 50, y=places, base=50, orientation="h", width=0.1, marker_color=colours
    )
    figure.add_scatter(
        x=scores["percentile"].fillna(50),
        y=places,
        mode="markers+text",
        marker={
            "color": colours,
            "size": np.where(scores["percentile"].isna(), 0, 18),
            "symbol": np.where(scores["role"] == "", "circle", "circle-open"),
            "line": {"width": 3, "color": colours},
            "opacity": 1,
        },
        text=[plain(row.problem) or ordinal_percentile(row.percentile) for row in scores.itertuples()],
        textposition=np.where(scores["percentile"] < 50, "middle left", "middle right"),
        cliponaxis=False,
    )
    thirds = list(zip(np.arange(3) * 100 / 3, GROUP_NAMES, GROUP_COLOURS, strict=True))
    backdrop = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line": {"width": 0}}
    heading = {"yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    figure.update_layout(
        showlegend=False,
        hovermode=False,
        xaxis={"range": [-6, 106], "tickvals": [0, 25, 50, 75, 100], "showgrid": False},
        yaxis=cell_axis([plain(score_label(score)) for score in scores["score"]], rows=True),
        shapes=[
            {**backdrop, "x0": start, "x1": start + 100 / 3, "fillcolor": translucent(colour, 0.09)}
            for start, _, colour in thirds
        ],
        annotations=[{**heading, "x": start + 50 / 3, "text": name} for start, name, _ in thirds],
    )
    return figure


def contribution_figure(labels: list[str], contributions: list[float], rest: float | None) -> go.Figure:
    colours = [VERMILION if contribution > 0 else BLUE for contribution in contributions]
    if rest is not None:
        labels, contributions = [*labels, "The rest of the score"], [*contributions, rest]
        colours.append(NEUTRAL)
    figure = new_figure(x="Change to the score (SDs)", height=max(190, 70 + 28 * len(labels)))
    figure.add_bar(
        x=contributions,
        y=list(range(len(labels))),
        orientation="h",
        marker_color=colours,
        text=[f"{contribution:+.2f}".replace("-", "−") for contribution in contributions],
        textposition="outside",
        cliponaxis=False,
    )
    low, high = min(0, *contributions), max(0, *contributions)
    room = 0.08 * (high - low)  # for the numbers beside the bars
    zero = {"zeroline": True, "zerolinecolor": NEUTRAL, "range": [low - room, high + room]}
    figure.update_layout(
        hovermode=False, margin={"t": 8}, xaxis=zero, yaxis=cell_axis(list(map(plain, labels)), rows=True)
    )
    return figure


def own_course_figure(course: OwnCourse) -> go.Figure:
    """The group is drawn only as far as the person's last visit, or for a year: it is no forecast."""
    cohort, natural = course.cohort, course.cohort.scale.natural
    first_age = float(course.age[0])
    years = np.linspace(0, max(course.age[-1] - first_age, 1), 25)
    if course.group is None:
        colour, name = NEUTRAL, "The whole cohort"
    else:
        colour, name = (
            GROUP_COLOURS[course.group],
            f"{GROUP_NAMES[course.group]} on {score_label(cohort.score)}",
        )
    mean = course.expected(years)
    reach = _Z_80 * cohort.fit.spread(years)
    ages = first_age + years

    figure = new_figure(x="Age", y=measure_label(cohort.scale.measure), height=360)
    figure.add_trace(band(ages, natural(mean - reach), natural(mean + reach), colour, name="Its middle 80%"))
    figure.add_scatter(
        x=ages,
        y=natural(mean),
        mode="lines",
        line={"color": colour, "width": 3},
        name=plain(name),
        hoverinfo="y",
    )
    figure.add_scatter(
        x=course.age,
        y=natural(course.value),
        mode="lines+markers",
        line={"color": INDIGO, "width": 2},
        marker={"size": 11},
        name="This person",
        hovertemplate="Age %{x:.1f}: %{y:,.4r}<extra></extra>",
    )
    figure.update_layout(legend={"traceorder": "reversed"})
    return figure
