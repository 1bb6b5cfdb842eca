"""Hazard ratios of dementia for each score, and the check that they hold over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from prsight.analyses.dementia.cohort import Cohort, adjusted, follow_up_of, followed, require_follow_up
from prsight.analyses.evaluation import evaluate
from prsight.analyses.ratios import Ratio, Ratios, estimate_each, scores_on_offer, table_for, usable_scores
from prsight.analyses.selection import Selection, selected_score
from prsight.outcomes.concordance import Ranking
from prsight.outcomes.cox import EventOrder, fit_cox
from prsight.outcomes.effects import Effect, Floats, require_events, require_variation
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.proportional_hazards import bin_residuals, check_drift
from prsight.protocols import protocol_named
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
    notes: tuple[str, ...]


def hazard_table(study: Study, selection: Selection, time_scale: str = "age") -> pd.DataFrame:
    """Hazard ratios of dementia: of the selected score or, with none selected, of all and of APOE alone."""
    return table_for(study, selection, partial(hazard_ratios, time_scale=time_scale))


def cox_cohort(
    study: Study, selection: Selection, names: Sequence[str], time_scale: str = "age"
) -> tuple[Cohort, FollowUp]:
    """Age is a covariate only where it is not the time scale."""
    protocol = protocol_named(selection.protocol)
    evaluation = followed(evaluate(study, selection, names), protocol, time_scale)
    age = ["baseline_age"] if time_scale == "years" else []
    cohort = adjusted(study, evaluation, [*age, "sex", "education"])
    follow_up = follow_up_of(cohort.people, protocol, time_scale)
    require_events(follow_up.events)
    return cohort, follow_up


@cached(version=1)
def hazard_ratios(
    study: Study, selection: Selection, names: tuple[str, ...], time_scale: str = "age"
) -> Ratios:
    require_follow_up(study)
    usable, problems = usable_scores(study, selection, names)
    cohort, follow_up = cox_cohort(study, selection, usable, time_scale)
    order, ranking = EventOrder(follow_up), Ranking(follow_up)

    def fit(columns: Floats) -> Ratio:
        model, score = fit_cox(columns, follow_up, order), columns.shape[1] - 1
        effect = model.effect(score)
        c_index = ranking.concordance(model.predict(columns)).value
        return Ratio(effect, {"ph_test_p": check_drift(model, score).p, "c_index": c_index})

    return estimate_each(cohort, follow_up.events, names, problems, fit, scores_on_offer(study, selection))


@cached(version=1)
def hazard_check(study: Study, selection: Selection, time_scale: str = "age") -> HazardCheck:
    require_follow_up(study)
    name = selected_score(study, selection)
    cohort, follow_up = cox_cohort(study, selection, [name], time_scale)
    require_variation(cohort.score(name))
    model, score = fit_cox(cohort.columns(cohort.score(name)), follow_up), cohort.covariates.shape[1]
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
        unit=cohort.evaluation.unit,
        notes=cohort.evaluation.notes,
    )
