"""Hazard ratios for each score, and the check that they hold over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from prsight.analyses.outcome import (
    timed_outcome,
)
from prsight.analyses.ratios import Ratio, Ratios, estimate_each, scores_on_offer, table_for, usable_scores
from prsight.analyses.sample import Sample, select_sample
from prsight.analyses.selection import Selection, selected_score
from prsight.covariates import DEFAULT_COVARIATES
from prsight.exclusions import Note
from prsight.outcomes.concordance import Ranking
from prsight.outcomes.cox import EventOrder, fit_cox
from prsight.outcomes.effects import Effect, Floats, require_events, require_variation
from prsight.outcomes.proportional_hazards import bin_residuals, check_drift
from prsight.study.results import cached
from prsight.study.store import Study

_MAX_RESIDUALS = 1500


@dataclass(frozen=True)
class HazardCheck:
    """`residuals` (time, log_ratio) are of single events, evenly thinned; `bins` average all of them."""

    score: str
    effect: Effect
    p: float
    global_p: float
    rises: bool
    n: int
    events: int
    bins: pd.DataFrame
    residuals: pd.DataFrame
    unit: str
    notes: tuple[Note, ...]


def hazard_table(study: Study, selection: Selection, time_scale: str = "age") -> pd.DataFrame:
    """Hazard ratios of the selected score or, with none selected, of all and of APOE alone."""
    return table_for(study, selection, partial(hazard_ratios, time_scale=time_scale))


def cox_sample(study: Study, selection: Selection, names: Sequence[str], time_scale: str = "age") -> Sample:
    """Age is a covariate only where it is not the time scale."""
    covariates = DEFAULT_COVARIATES.without("age") if time_scale == "age" else DEFAULT_COVARIATES
    outcome = timed_outcome(study, selection, time_scale)
    sample = select_sample(study, selection, names, outcome, covariates)
    require_events(sample.follow_up.events, f"people {outcome.words.reached}")
    return sample


@cached()
def hazard_ratios(
    study: Study, selection: Selection, names: tuple[str, ...], time_scale: str = "age"
) -> Ratios:
    timed_outcome(study, selection)
    usable, problems = usable_scores(study, selection, names)
    sample = cox_sample(study, selection, usable, time_scale)
    follow_up = sample.follow_up
    order, ranking = EventOrder(follow_up), Ranking(follow_up)

    def fit(columns: Floats) -> Ratio:
        model, score = fit_cox(columns, follow_up, order), columns.shape[1] - 1
        effect = model.effect(score)
        c_index = ranking.concordance(model.predict(columns)).value
        return Ratio(effect, {"ph_test_p": check_drift(model, score).p, "c_index": c_index})

    return estimate_each(sample, names, problems, fit, scores_on_offer(study, selection))


@cached()
def hazard_check(study: Study, selection: Selection, time_scale: str = "age") -> HazardCheck:
    timed_outcome(study, selection)
    name = selected_score(study, selection)
    sample = cox_sample(study, selection, [name], time_scale)
    follow_up = sample.follow_up
    require_variation(sample.score(name))
    model, score = fit_cox(sample.columns(sample.score(name)), follow_up), sample.covariates.shape[1]
    effect = model.effect(score)
    drift = check_drift(model, score)
    residuals = pd.DataFrame({"time": drift.times, "log_ratio": drift.log_ratios})
    return HazardCheck(
        score=name,
        effect=effect,
        p=drift.p,
        global_p=drift.global_p,
        rises=drift.rises,
        n=len(follow_up),
        events=follow_up.events,
        bins=bin_residuals(drift),
        residuals=residuals.iloc[:: 1 + len(residuals) // _MAX_RESIDUALS],
        unit=sample.unit,
        notes=sample.notes,
    )
