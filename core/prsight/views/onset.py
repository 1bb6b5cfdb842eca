"""Can a score predict when the outcome will come?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from prsight.analyses.dementia.onset import NO_GENETICS, OnsetResult, onset_prediction
from prsight.analyses.observed import observe
from prsight.analyses.selection import MODELLED
from prsight.figures.calibration import agreement_figure
from prsight.figures.style import score_colour
from prsight.labels import format_interval, score_label
from prsight.protocols import protocol_named
from prsight.views.panel import Panel, Scope, view


@view("onset", "Predicted against observed age at {outcome}", asks=MODELLED)
def predicted_onset(scope: Scope) -> Panel:
    result = onset_prediction(scope.study, scope.selection)
    counts, words = scope.counts, scope.outcome.words
    protocol = protocol_named(scope.selection.protocol)
    ages = observe(scope.study, scope.outcome.over_time("age"), protocol).columns.query("value == 1")["exit"]
    models = tuple(
        replace(model, error_years=counts.mean(model.error_years, result.predicted_cases, of=ages))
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
        figure = agreement_figure(
            [drawn], x=f"Predicted age at {words.noun}", y=f"Observed age at {words.noun}"
        )
    inputs = f"the score with {result.adjusted_for}" if result.adjusted_for else "the score"
    unreached = " Where a curve never falls to one half, there is no predicted age."
    return Panel(
        answer=_answer(result, words.noun),
        figure=figure,
        table=_table(result),
        caption=(
            f"The median age of a Cox model of {inputs}, {method}. The C-index is how often the model "
            f"picks who of two people {words.comes} first; 0.5 is chance. {counts.text(result.n)} people, "
            f"{counts.text(result.events)} {words.having}."
            f"{unreached * (result.predicted_cases < result.events)}"
        ),
        notes=result.notes,
    )


def _answer(result: OnsetResult, noun: str) -> str:
    model, *others = result.models
    label, c_index = score_label(model.name), model.c_index
    against = " and ".join(f"{other.c_index.value:.2f} with {_name(other.name)}" for other in others)
    ranking = f"C-index of {format_interval(c_index.value, c_index.low, c_index.high)}, against {against}"
    if np.isnan(model.error_years):
        unchecked = "too few cases get a predicted age to check it"
        return f"With {label}, the age at {noun} is ranked with a {ranking}; {unchecked}."
    if result.cross_fitted or np.isnan(model.r_deciles):
        miss = f"the predicted age at {noun} misses a case's by {model.error_years:.1f} years on average"
        return f"With {label}, {miss}, and has a {ranking}."
    return (
        f"With {label}, predicted and observed ages at {noun} correlate at r = {model.r_deciles:.2f} "
        f"over tenths of the cases, but at r = {model.r_people:.2f} over people, and differ by "
        f"{model.error_years:.1f} years on average."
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
