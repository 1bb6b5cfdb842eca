"""The risk of an outcome within some years by score group, and what the score adds to age, sex and APOE."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prsight.analyses.dementia.clinic import Patients, basic_columns, basics_named, select_patients
from prsight.analyses.dementia.thirds import balanced_thirds
from prsight.analyses.observed import death_window
from prsight.analyses.outcome import timed_outcome
from prsight.analyses.sample import Sample
from prsight.analyses.selection import Selection, people_by_id, selected_score
from prsight.covariates import DEFAULT_COVARIATES
from prsight.errors import InputError, NotEstimable
from prsight.estimates import Estimate
from prsight.exclusions import Note
from prsight.folds import Folds
from prsight.labels import about
from prsight.outcomes import usefulness
from prsight.outcomes.concordance import Ranking
from prsight.outcomes.cox import fit_cox
from prsight.outcomes.effects import Effect, Floats, make_design, require_variation
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.incidence import Incidence
from prsight.outcomes.risk_models import MIN_EVENTS_TO_MODEL, Verdict, judge, out_of_fold_risks
from prsight.study.results import cached
from prsight.study.store import Study

HORIZONS = (3, 5, 10)
MIN_GROUP = 20
MIN_FOLLOWED = 10
_OF_DEATH = replace(DEFAULT_COVARIATES.without("education"), pcs=0)


@dataclass(frozen=True)
class GroupRisk:
    """`group` is a third of the score, or None for everyone. `problem` says why there are no risks."""

    group: int | None
    n: int
    events: int
    deaths: int
    dementia: Estimate  # or whichever outcome was asked for
    death: Estimate
    problem: str = ""


@dataclass(frozen=True)
class RiskGroups:
    score: str
    everyone: GroupRisk
    thirds: tuple[GroupRisk, ...]
    has_deaths: bool
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class AddedValue:
    """C-indices without and with the score. `calibration` has a `with_score` column; `decisions` has
    threshold, everyone, without, with_score, and the people flagged_without and flagged_with_score."""

    score: str
    basics: tuple[str, ...]
    n: int
    events: int
    without: Estimate
    with_score: Estimate
    gain: Estimate
    verdict: Verdict
    hazard: Effect  # per SD of the score's part beyond the basics, fitted on everyone
    calibration: pd.DataFrame
    decisions: pd.DataFrame
    notes: tuple[Note, ...]


@cached()
def risk_groups(study: Study, selection: Selection, patients: Patients, years: float = 5) -> RiskGroups:
    name = selected_score(study, selection)
    sample, weighted = balanced_thirds(_followed_patients(study, selection, patients, years), name)
    everyone = _group_risk(None, sample.follow_up.until(years), years)
    if everyone.problem:
        raise NotEstimable(f"{everyone.problem} in this selection to give a {years:g}-year risk.")
    groups = sample.thirds(name)
    present = np.unique(groups)
    thirds = [
        _group_risk(int(index), weighted.take(groups == index).until(years), years) for index in present
    ]
    has_deaths = (
        bool(people_by_id(study)["death_age"].count()) and not timed_outcome(study, selection).is_death
    )
    return RiskGroups(name, everyone, (*thirds,) if len(present) > 1 else (), has_deaths, sample.notes)


@cached()
def added_value(study: Study, selection: Selection, patients: Patients, years: float = 5) -> AddedValue:
    sample = _followed_patients(study, selection, patients, years)
    follow_up = sample.follow_up.until(years)
    name = selected_score(study, selection)
    without = basic_columns(sample, follow_up.events)
    with_score = np.column_stack([without, sample.score(name)])
    _require_a_comparison(with_score, follow_up, years, timed_outcome(study, selection).words.reached)

    folds = Folds.of(sample.families)
    of_death = _OF_DEATH.matrix(sample.people).to_numpy()
    plain, scored = out_of_fold_risks([without, with_score], of_death, follow_up, folds, years)
    ranking = Ranking(follow_up, folds.fold)
    before, after = ranking.concordance(plain.log_hazard), ranking.concordance(scored.log_hazard)
    gain = after.minus(before).estimate(folds.families)
    calibrations = [
        usefulness.calibration(risks.risk, follow_up, years).assign(with_score=risks is scored)
        for risks in (plain, scored)
    ]
    return AddedValue(
        score=name,
        basics=basics_named(sample),
        n=len(follow_up),
        events=follow_up.events,
        without=before.estimate(folds.families),
        with_score=after.estimate(folds.families),
        gain=gain,
        verdict=judge(gain, follow_up.events),
        hazard=_hazard_ratio(with_score, follow_up),
        calibration=pd.concat(calibrations, ignore_index=True),
        decisions=_decisions(plain.risk, scored.risk, Incidence(follow_up, years)),
        notes=sample.notes,
    )


def _followed_patients(study: Study, selection: Selection, patients: Patients, years: float) -> Sample:
    """The same people for every figure of risk."""
    if not 0 < years <= 50:
        raise InputError("The number of years must be above 0 and at most 50.")
    sample = select_patients(
        study, selection, patients, timed_outcome(study, selection, "years", deaths_compete=True)
    )
    people = sample.people
    if late_deaths := int((people["death_age"].notna() & ~people["died"] & ~sample.cases).sum()):
        late = f"died over {death_window(study):.1f} years after their last contact"
        sample = sample.remarking(f"Followed only to their last contact: {about(late_deaths)} who {late}.")
    return sample


def _shortfall(follow_up: FollowUp, years: float) -> str:
    if len(follow_up) < MIN_GROUP:
        return "Too few people"
    # Hardly anyone reaching the horizon is no gap in follow-up if hardly anyone was lost before it.
    lost = int((~follow_up.event & ~follow_up.died & (follow_up.exit < years)).sum())
    if follow_up.reaching(years) < min(MIN_FOLLOWED, lost):
        return "Too few were followed that long"
    return ""


def _group_risk(group: int | None, follow_up: FollowUp, years: float) -> GroupRisk:
    counts = (group, len(follow_up), follow_up.events, int(follow_up.died.sum()))
    if problem := _shortfall(follow_up, years):
        return GroupRisk(*counts, Estimate(), Estimate(), problem)
    dementia, death = (Incidence(cause, years).estimate() for cause in (follow_up, follow_up.of_death()))
    return GroupRisk(*counts, dementia, death)


def _require_a_comparison(columns: Floats, follow_up: FollowUp, years: float, reached: str) -> None:
    require_variation(columns[:, -1])
    if follow_up.events < MIN_EVENTS_TO_MODEL:
        raise NotEstimable(
            f"There are too few events to tell what the score adds: fewer than {MIN_EVENTS_TO_MODEL} of "
            f"these people {reached} within {years:g} years."
        )
    if problem := _shortfall(follow_up, years):
        raise NotEstimable(f"{problem} in this selection to judge a {years:g}-year risk.")
    if columns.shape[1] - 1 not in make_design(columns).kept:
        raise NotEstimable("The score adds nothing here: it follows entirely from age, sex and APOE.")


def _hazard_ratio(columns: Floats, follow_up: FollowUp) -> Effect:
    # The whole score's SD is largely APOE's, and would inflate the effect of what is left beside APOE.
    basics = np.column_stack([np.ones(len(columns)), columns[:, :-1]])
    beyond = columns[:, -1] - basics @ np.linalg.lstsq(basics, columns[:, -1])[0]
    columns = np.column_stack([columns[:, :-1], beyond / beyond.std(ddof=1)])
    try:
        return fit_cox(columns, follow_up).effect(columns.shape[1] - 1)
    except NotEstimable:
        return Effect()


def _decisions(without: Floats, with_score: Floats, incidence: Incidence) -> pd.DataFrame:
    thresholds = usefulness.decision_thresholds(with_score)
    overall = incidence.risk(np.ones(len(without), dtype=bool))
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "everyone": [usefulness.benefit_per_flag(overall, threshold) for threshold in thresholds],
            "without": usefulness.net_benefit(without, incidence, thresholds),
            "with_score": usefulness.net_benefit(with_score, incidence, thresholds),
            "flagged_without": [(without >= threshold).sum() for threshold in thresholds],
            "flagged_with_score": [(with_score >= threshold).sum() for threshold in thresholds],
        }
    )
