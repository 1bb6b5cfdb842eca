"""What a score adds to age, sex and APOE, whether its risks can be believed, and whether they would help."""

import math

import pandas as pd

from prsight.analyses.dementia.clinic import Patients
from prsight.analyses.dementia.risk import AddedValue, added_value
from prsight.analyses.selection import MODELLED
from prsight.counts import Counts
from prsight.errors import NotEstimable
from prsight.figures.calibration import agreement_figure
from prsight.figures.forest import ForestRow, forest
from prsight.figures.risk_value import decision_figure
from prsight.figures.style import NEUTRAL, score_colour
from prsight.labels import format_interval, opening, score_label
from prsight.outcomes.risk_models import MIN_EVENTS_TO_RULE_OUT, WORTHWHILE_GAIN
from prsight.views.clinic import describe_basics, describe_patients
from prsight.views.from_counts import proportions
from prsight.views.panel import Panel, Scope, view

_OUT_OF_FOLD = "Each person is judged by models fitted on other families."


def verdict_sentence(result: AddedValue) -> str:
    basics, gain = describe_basics(result.basics), result.gain
    verdicts = {
        "gain": f"The score adds {'a little ' * (gain.value < WORTHWHILE_GAIN)}to {basics}",
        "no detectable gain": f"The score gives no detectable gain over {basics}",
        "too few events": f"There are too few events to tell whether the score adds to {basics}",
    }
    change = f"{gain.value:+.3f}, 95% CI {gain.low:+.3f} to {gain.high:+.3f}".replace("-", "−")
    sentence = verdicts[result.verdict]
    if result.verdict == "no detectable gain" and result.hazard.low > 1:
        # Without this, thirds that plainly differ would seem to contradict the verdict.
        sentence = f"The score carries some risk beyond {basics}, but no detectable gain in prediction"
    return f"{sentence} (C-index {change})."


@view("risk-gain", "What the score adds for {outcome}", asks=MODELLED)
def gain(
    scope: Scope, *, stage: str = "all", age_band: str = "all", sex: str = "all", years: int = 5
) -> Panel:
    patients = Patients(stage, age_band, sex)
    result = added_value(scope.study, scope.selection, patients, years)
    without, with_score = _model_names(result)
    estimates = {without: result.without, with_score: result.with_score, "Gain": result.gain}
    table = pd.DataFrame(
        [(name, each.value, each.low, each.high) for name, each in estimates.items()],
        columns=["Model", "C-index", "95% CI from", "95% CI to"],
    )
    drawn = ((without, result.without, NEUTRAL), (with_score, result.with_score, score_colour(result.score)))
    rows = [ForestRow(name, each.value, each.low, each.high, colour) for name, each, colour in drawn]
    figure = forest(
        rows, x=f"C-index for {scope.outcome.words.noun}: 0.5 is a coin toss, 1 is perfect", digits=3
    )
    figure.layout.shapes[0].update(x0=0.5, x1=0.5)
    figure.update_xaxes(range=[min(0.48, *(row.low - 0.02 for row in rows)), 1])
    return Panel(
        answer=(
            f"{verdict_sentence(result)} In 100 pairs of {describe_patients(scope, patients)}, who "
            f"{scope.outcome.words.reached} first is picked {100 * result.with_score.value:.0f} times with "
            f"{score_label(result.score)} and {100 * result.without.value:.0f} times without it."
        ),
        figure=figure,
        table=table,
        caption=(
            f"{_counts(scope, result, years)} {_OUT_OF_FOLD} “No detectable gain” needs "
            f"{MIN_EVENTS_TO_RULE_OUT} {scope.outcome.words.events} and an interval that rules out a gain of "
            f"{WORTHWHILE_GAIN}.{_link(result)}"
        ),
        notes=result.notes,
    )


@view("risk-calibration", "Can the predicted risks of {outcome} be believed?", asks=MODELLED)
def calibration(
    scope: Scope, *, stage: str = "all", age_band: str = "all", sex: str = "all", years: int = 5
) -> Panel:
    patients = Patients(stage, age_band, sex)
    result = added_value(scope.study, scope.selection, patients, years)
    words = scope.outcome.words
    by_model = result.calibration.groupby("with_score")
    points = pd.concat(proportions(scope.counts, groups) for _, groups in by_model)
    points[["predicted", "observed", "low", "high"]] *= 100
    scored, plain = points[points["with_score"]], points[~points["with_score"]]
    if scored.empty:
        raise NotEstimable("Each group of predicted risk has too few events to be shared.")
    without, with_score = _model_names(result)
    series = [(without, NEUTRAL, plain), (with_score, score_colour(result.score), scored)]
    gap = ((scored["predicted"] - scored["observed"]).abs() * scored["n"]).sum() / scored["n"].sum()
    top = scored.iloc[-1]
    columns = [
        "Predicted, in 100",
        "Observed, in 100",
        "95% CI from",
        "95% CI to",
        "People",
        opening(words.marked),
    ]
    table = points.drop(columns="with_score").set_axis(columns, axis=1)
    table.insert(0, "Model", points["with_score"].map({False: without, True: with_score}))
    return Panel(
        answer=(
            f"Among {describe_patients(scope, patients)} in this cohort, risks predicted with "
            f"{score_label(result.score)} are off by {gap:.1f} in 100 on average; where "
            f"{top['predicted']:.0f} in 100 were predicted, {top['observed']:.0f} {words.reached}."
        ),
        figure=agreement_figure(
            series, x=f"Predicted {years}-year risk of {words.noun} (in 100)", y="Observed (in 100)"
        ),
        table=table,
        caption=(
            "People are grouped by predicted risk; bars are 95% intervals. On the dotted line, the "
            f"predictions came true. {_counts(scope, result, years)} {_OUT_OF_FOLD}"
        ),
        notes=result.notes,
    )


@view("decision-curve", "Would acting on the risk of {outcome} help?", asks=MODELLED)
def decision_curve(
    scope: Scope, *, stage: str = "all", age_band: str = "all", sex: str = "all", years: int = 5
) -> Panel:
    patients = Patients(stage, age_band, sex)
    result = added_value(scope.study, scope.selection, patients, years)
    curves = _decision_curves(scope.counts, result)
    if curves.empty:
        raise NotEstimable("Too few people would be flagged for the curves to be shared.")
    without, with_score = _model_names(result)
    # Where a threshold equals the group's own risk, a model has the most to offer.
    typical = curves.loc[curves["everyone"].abs().idxmin()] * 100
    answer = (
        f"Acting on {describe_patients(scope, patients)} whose {years}-year risk of "
        f"{scope.outcome.words.noun} is "
        f"{typical['threshold']:.0f} in 100 or more finds, net of false alarms, {typical['with_score']:.1f} "
        f"future cases per 100 with {score_label(result.score)} and {typical['without']:.1f} without it."
    )
    names = ["Risk threshold, in 100", "Act on everyone", without, with_score]
    return Panel(
        answer=answer,
        figure=decision_figure(
            curves, without, with_score, score_colour(result.score), scope.outcome.words.noun
        ),
        table=(100 * curves).set_axis(names, axis=1),
        caption=(
            "Net benefit counts the cases found, less false alarms weighted by how readily one would act. "
            "The higher line is the better policy in this cohort; small gaps may be chance. "
            f"{_counts(scope, result, years)} {_OUT_OF_FOLD}"
        ),
        notes=result.notes,
    )


def _decision_curves(counts: Counts, result: AddedValue) -> pd.DataFrame:
    """Net benefit is the cases found less the false alarms, so it is summed again from the rounded ones."""
    rows = result.decisions
    flagged = {"everyone": result.n} | {name: rows[f"flagged_{name}"] for name in ("without", "with_score")}
    curves, odds = rows[["threshold", *flagged]].copy(), rows["threshold"] / (1 - rows["threshold"])
    is_shown = (flagged["without"] >= counts.min_cell) & (flagged["with_score"] >= counts.min_cell)
    for name, people in flagged.items() if counts.are_rounded else ():
        found = (rows[name] * result.n + people * odds) / (1 + odds)
        benefit = found.map(counts.rounded) - (people - found).map(counts.rounded) * odds
        curves[name] = benefit / counts.rounded(result.n)
        # Taken as none, a few cases found would make acting look harmful.
        is_shown &= ~counts.is_small(found.round(6))
    return curves[is_shown]


def _link(result: AddedValue) -> str:
    """A score can go with the outcome beyond doubt and still hardly change who is ranked first."""
    hazard = result.hazard
    if math.isnan(hazard.beta):
        return ""
    ratio = format_interval(hazard.ratio, hazard.low, hazard.high)
    return f" The score's part beyond {describe_basics(result.basics)} has a hazard ratio of {ratio} per SD."


def _model_names(result: AddedValue) -> tuple[str, str]:
    return opening(describe_basics(result.basics)), f"Adding {score_label(result.score)}"


def _counts(scope: Scope, result: AddedValue, years: int) -> str:
    people, events = map(scope.counts.text, (result.n, result.events))
    return f"{people} people, {events} {scope.outcome.words.marked} within {years} years."
