"""Can a score predict when dementia will begin?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from prsight.analyses.dementia.onset import NO_GENETICS, OnsetResult, onset_prediction
from prsight.figures.calibration import agreement_figure
from prsight.figures.style import score_colour
from prsight.labels import format_interval, score_label
from prsight.views.panel import Panel, Scope, view


@view("onset", "Predicted against observed onset")
def predicted_onset(scope: Scope) -> Panel:
    result = onset_prediction(scope.study, scope.selection)
    counts, onsets = scope.counts, scope.study.participants["dementia_age"]
    models = tuple(
        replace(model, error_years=counts.mean(model.error_years, result.predicted_cases, of=onsets))
        for model in result.models
    )
    result, score = replace(result, models=models), models[0].name
    if result.cross_fitted:
        points, series = result.calibration.dropna(subset=["predicted", "observed"]), "Fifths of all people"
        method = "predicted by models of other families. Points are Kaplan-Meier medians with 95% intervals"
    else:
        points, series = result.deciles, "Tenths of the cases"
        method = "among cases only. Points are means, and bars span the middle 80% of observed ages"
    points = points[points["events"] >= scope.min_cell].round(0 if scope.min_cell else 2)
    figure = None
    if len(points):
        drawn = (f"{series}, by {score_label(score)}", score_colour(score), points)
        figure = agreement_figure([drawn], x="Predicted age at onset", y="Observed age at onset")
    inputs = f"the score with {result.adjusted_for}" if result.adjusted_for else "the score"
    unreached = " Where a curve never falls to one half, there is no predicted age."
    return Panel(
        answer=_answer(result),
        figure=figure,
        table=_table(result),
        caption=(
            f"The median age of a Cox model of {inputs}, {method}. The C-index is how often the model "
            f"picks who of two people is diagnosed first; 0.5 is chance. {counts.text(result.n)} people, "
            f"{counts.text(result.events)} with dementia."
            f"{unreached * (result.predicted_cases < result.events)}"
        ),
        notes=result.notes,
    )


def _answer(result: OnsetResult) -> str:
    model, *others = result.models
    label, c_index = score_label(model.name), model.c_index
    against = " and ".join(f"{other.c_index.value:.2f} with {_name(other.name)}" for other in others)
    ranking = f"C-index of {format_interval(c_index.value, c_index.low, c_index.high)}, against {against}"
    if np.isnan(model.error_years):
        return (
            f"With {label}, onset is ranked with a {ranking}; too few cases get a predicted age to check it."
        )
    if result.cross_fitted or np.isnan(model.r_deciles):
        miss = f"predicted onset misses a case's age by {model.error_years:.1f} years on average"
        return f"With {label}, {miss}, and has a {ranking}."
    return (
        f"With {label}, predicted and observed onset correlate at r = {model.r_deciles:.2f} over tenths of "
        f"the cases, but at r = {model.r_people:.2f} over people, and differ by {model.error_years:.1f} "
        "years on average."
    )


def _name(model: str) -> str:
    return "no genetics" if model == NO_GENETICS else score_label(model)


def _table(result: OnsetResult) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Model": f"With {_name(model.name)}",
            "C-index": model.c_index.value,
            "95% CI from": model.c_index.low,
            "95% CI to": model.c_index.high,
            "Mean error in cases (years)": model.error_years,
            "r over people": model.r_people,
            "r over tenths": model.r_deciles,
        }
        for model in result.models
    )
