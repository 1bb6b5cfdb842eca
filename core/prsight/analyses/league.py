"""Every score's gain over the covariates and APOE for one outcome, whatever method made it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prsight.analyses.outcome import Outcome, asked_outcome
from prsight.analyses.ratios import scores_on_offer, usable_scores
from prsight.analyses.sample import Sample, select_sample
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection, default_score, models_named
from prsight.covariates import DEFAULT_COVARIATES
from prsight.errors import InputError, NotApplicable, NotEstimable
from prsight.estimates import Estimate
from prsight.exclusions import Note, with_notes
from prsight.folds import Folds
from prsight.outcomes import league
from prsight.outcomes.additions import cox_additions, linear_additions, logistic_additions
from prsight.outcomes.concordance import Ranking
from prsight.outcomes.effects import Floats, Indices
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.risk_models import MIN_EVENTS_TO_MODEL
from prsight.study.records import CLUMP
from prsight.study.results import cached
from prsight.study.scores import APOE_ALONE, score_names
from prsight.study.store import Study

R2, AUC, C_INDEX = "r2", "auc", "c-index"
MIN_PEOPLE = 50
_NOTHING_OF_ITS_OWN = "Nothing is left of the score beyond the covariates and APOE."


@dataclass(frozen=True)
class League:
    """`table` is best first. `picked` is the gain of choosing inside the folds."""

    table: pd.DataFrame
    metric: str
    base: float
    picked: Estimate
    events: int | None
    adjusted_for: str
    notes: tuple[Note, ...]


def metrics_for(outcome: Outcome) -> tuple[str, ...]:
    """The default first."""
    if outcome.kind == "continuous":
        return (R2,)
    return (AUC,) * (not outcome.is_death) + (C_INDEX,) * outcome.has_time


def league_table(
    study: Study, selection: Selection, metric: str | None = None, prevalence: float | None = None
) -> pd.DataFrame:
    result = league_of(study, selection, selection.named_scores, metric, prevalence)
    return with_notes(result.table, result.notes)


def league_of(
    study: Study, selection: Selection, names: tuple[str, ...], metric: str | None, prevalence: float | None
) -> League:
    """Of the scores named, or of all. APOE alone is in every model, and so is no row."""
    allowed = metrics_for(asked_outcome(study, selection.outcome))
    if (metric := metric or allowed[0]) not in allowed:
        raise InputError(f"For this outcome the metric is {' or '.join(allowed)}.")
    if prevalence is not None and not (0 < prevalence < 1 and metric == AUC):
        raise InputError("A prevalence is a share between 0 and 1, and goes with the AUC of a yes or no.")
    every = tuple(score_names(study, selection.protocol)) or (default_score(study, selection.protocol),)
    if not (names := tuple(name for name in names or every if name != APOE_ALONE)):
        raise NotApplicable("A league needs a score besides APOE alone, which every model already has.")
    return _league(study, replace(selection, score=None, beside=()), names, metric, prevalence)


@cached()
def _league(
    study: Study, selection: Selection, names: tuple[str, ...], metric: str, prevalence: float | None
) -> League:
    usable, problems = usable_scores(study, selection, names)
    sample = _sample(study, selection, usable, metric)
    columns, folds = sample.columns(), Folds.of(sample.families)
    forms, owners = _forms(study, selection, sample, usable)
    fit, judge = _model(sample, columns, forms, metric, folds)

    whole = fit(np.ones(len(sample), dtype=bool))
    tried = max(len(forms), scores_on_offer(study, selection))
    p_values = pd.Series(whole.p_values(sample.families)).groupby(owners).min().mul(tried).clip(upper=1)
    ranked = np.unique(owners[whole.are_distinct])
    problems |= {name: _NOTHING_OF_ITS_OWN for place, name in enumerate(usable) if place not in ranked}
    if not len(ranked):
        raise NotEstimable("No score can be told apart from the covariates and APOE in this selection.")
    predicted = league.out_of_fold(fit, columns, forms, owners, folds)
    base, judged = judge(predicted.without), [judge(row) for row in predicted.with_each[ranked]]
    standings = league.standings(base, judged, p_values[ranked].to_numpy(), sample.families)

    rows = pd.DataFrame(map(_row, standings))
    rows.insert(0, "score", [usable[place] for place in ranked])
    if prevalence is not None:
        rows["r2_liability"] = _liability_gains(sample, columns, forms, owners, folds, prevalence)[ranked]
    rows = rows.sort_values("gain", ascending=False, kind="stable").assign(problem="")
    failed = pd.DataFrame(problems.items(), columns=["score", "problem"])
    table = pd.concat([rows, failed] if problems else [rows], ignore_index=True)
    table.insert(1, "metric", metric)
    table.insert(len(table.columns) - 1, "n", len(sample))
    if len(forms) > len(usable):
        sample = sample.remarking("The p-threshold of a clumped GWAS is chosen inside each fold.")
    picked = judge(predicted.with_picked).minus(base).estimate(sample.families)
    events = None if metric == R2 else int(sample.cases.sum())
    return League(table, metric, base.value, picked, events, sample.adjusted_for, sample.notes)


def _sample(study: Study, selection: Selection, names: list[str], metric: str) -> Sample:
    outcome, covariates = asked_outcome(study, selection.outcome), DEFAULT_COVARIATES.plus("apoe")
    if outcome.column in ("apoe", "e4"):
        raise NotApplicable("A league ranks what scores add to APOE, so APOE cannot be its outcome.")
    if metric == C_INDEX:
        outcome, covariates = outcome.over_time("age"), covariates.without("age")
    sample = select_sample(study, selection, names, outcome, covariates)
    if len(sample) < MIN_PEOPLE:
        raise NotEstimable(f"A league needs {MIN_PEOPLE} people, and this selection has fewer.")
    sides = {R2: [], AUC: [sample.cases, ~sample.cases], C_INDEX: [sample.cases]}[metric]
    if any(side.sum() < MIN_EVENTS_TO_MODEL for side in sides):
        others = ", and as many others" * (metric == AUC)
        raise NotEstimable(f"A league needs {MIN_EVENTS_TO_MODEL} people {outcome.words.having}{others}.")
    return sample


def _forms(study: Study, selection: Selection, sample: Sample, names: list[str]) -> tuple[Floats, Indices]:
    """Rows of values, and whose each is. Training chose its threshold in other people; a GWAS's is open."""
    rows, owners = [], []
    for owner, model in enumerate(models_named(study, selection, names)):
        forms = [sample.score(model.name, "z")]
        if model.run.method == CLUMP and selection.threshold is None:
            made = sorted(
                {form.threshold or 0 for form in model.run.forms if form.with_apoe == selection.uses_apoe}
            )
            at_each = (score_values(study, replace(selection, threshold=p), model.name) for p in made)
            forms = [values["z"][sample.people.index].to_numpy() for values in at_each] or forms
        rows += forms
        owners += [owner] * len(forms)
    return np.array(rows), np.array(owners)


def _model(
    sample: Sample, columns: Floats, forms: Floats, metric: str, folds: Folds
) -> tuple[league.Fit, league.Judge]:
    cases, values = sample.cases, sample.values
    if metric == R2:
        values = (values - values.mean()) / (values.std() or 1)
        return (
            lambda rows: linear_additions(columns[rows], forms[:, rows], values[rows]),
            lambda predicted: league.explained_share(values, predicted),
        )
    if metric == C_INDEX:
        follow_up = sample.follow_up
        return (
            lambda rows: cox_additions(columns[rows], forms[:, rows], follow_up.take(rows)),
            Ranking(follow_up, folds.fold).concordance,
        )
    # The AUC is the C-index where all cases come at once, and everyone else outlasts them.
    at_once = FollowUp(
        np.zeros(len(cases)), np.where(cases, 1.0, 2.0), cases, np.zeros(len(cases), dtype=bool)
    )
    return (
        lambda rows: logistic_additions(columns[rows], forms[:, rows], cases[rows]),
        Ranking(at_once, folds.fold).concordance,
    )


def _liability_gains(
    sample: Sample, columns: Floats, forms: Floats, owners: Indices, folds: Folds, prevalence: float
) -> Floats:
    fit, judge = _model(sample, columns, forms, R2, folds)
    predicted = league.out_of_fold(fit, columns, forms, owners, folds)
    without, *with_each = (
        league.on_liability_scale(judge(row).value, prevalence, sample.cases.mean())
        for row in (predicted.without, *predicted.with_each)
    )
    return np.array([each - without for each in with_each])


def _row(standing: league.Standing) -> dict[str, float]:
    row = {"value": standing.value}
    for name, each in (("gain", standing.gain), ("behind_best", standing.behind_best)):
        row |= {name: each.value, f"{name}_ci_low": each.low, f"{name}_ci_high": each.high}
    return row | {"p_bonferroni": standing.gain.p}
