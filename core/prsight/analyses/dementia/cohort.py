"""Who enters a model of dementia under each protocol, and for how long. Every exclusion is counted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prsight.analyses.evaluation import Evaluation, covariates
from prsight.errors import InputError, NotApplicable, NotEstimable
from prsight.labels import about, listed
from prsight.outcomes.effects import Flags, Floats
from prsight.outcomes.follow_up import FollowUp, merge_near_ties
from prsight.protocols import Protocol
from prsight.schema import DEMENTIA, MCI_STAGES, UNIMPAIRED
from prsight.study.results import cached
from prsight.study.store import Study

TIME_SCALES = ("age", "years")
_LONGEST_DEATH_WINDOW = 3.0


@dataclass(frozen=True)
class Cohort:
    """People with every covariate, in the same order throughout."""

    evaluation: Evaluation
    covariates: pd.DataFrame

    @property
    def people(self) -> pd.DataFrame:
        return self.evaluation.people

    def score(self, name: str) -> Floats:
        return np.asarray(self.evaluation.values[name], dtype=float)

    def columns(self, *last: Floats) -> Floats:
        """The covariates, then the columns under test: one that adds nothing is the one to be dropped."""
        return np.vstack([self.covariates.to_numpy(float).T, *last]).T


def noting(evaluation: Evaluation, *notes: str) -> Evaluation:
    return replace(evaluation, notes=(*evaluation.notes, *notes))


def narrow(evaluation: Evaluation, keep: Flags | pd.Series, others: str = "") -> Evaluation:
    """`others` describes those left out, for the note that counts them; a user's own filter needs none."""
    keep = np.asarray(keep, dtype=bool)
    if keep.all():
        return evaluation
    if not keep.any():
        raise NotEstimable(f"Nobody is left in this selection{f' but people {others}' if others else ''}.")
    frames = {name: getattr(evaluation, name)[keep] for name in ("people", "values", "z", "percentiles")}
    narrowed = replace(evaluation, groups=evaluation.groups[keep], **frames)
    return noting(narrowed, f"Left out: {about(int((~keep).sum()))} {others}.") if others else narrowed


def adjusted(study: Study, evaluation: Evaluation, names: Sequence[str], pcs: int = 5) -> Cohort:
    frame, notes = covariates(study, evaluation.people, names, pcs)
    complete = frame.notna().all(axis=1).to_numpy()
    gaps = describe_covariates(frame.columns[frame.isna().any()], "or")
    return Cohort(narrow(noting(evaluation, *notes), complete, f"with no value for {gaps}"), frame[complete])


def describe_covariates(columns: Sequence[str], joint: str = "and") -> str:
    names = ["genetic PCs" if name.startswith("pc") else name.replace("_", " ") for name in columns]
    return listed(list(dict.fromkeys(names)), joint)


def ever_dementia(people: pd.DataFrame) -> Flags:
    diagnosed = people["baseline_diagnosis"].eq(DEMENTIA) | people["last_diagnosis"].eq(DEMENTIA)
    return np.asarray(diagnosed | people["dementia_age"].notna())


def require_diagnoses(study: Study) -> None:
    people = study.participants
    if people["dementia_age"].isna().all() and people["last_diagnosis"].isna().all():
        raise NotApplicable("This study has no diagnoses, so there is no dementia to relate a score to.")


def require_follow_up(study: Study) -> None:
    require_diagnoses(study)
    if study.participants["baseline_age"].isna().all():
        raise NotApplicable("This study has no ages, so the time to dementia is unknown.")


def last_age(people: pd.DataFrame) -> pd.Series:
    """The age at onset or, without dementia, at the last contact."""
    return people["dementia_age"].where(ever_dementia(people), people["last_contact_age"])


def case_control(study: Study, evaluation: Evaluation, protocol: Protocol) -> Cohort:
    """People who ever had dementia, and people last seen unimpaired."""
    people = evaluation.people
    keep = ever_dementia(people) | people["last_diagnosis"].isin(UNIMPAIRED)
    evaluation = narrow(evaluation, keep, "last seen with MCI or with no diagnosis")
    cohort = adjusted(study, evaluation, ["baseline_age", "sex", "education"])
    if protocol.odds_age_at_baseline or "baseline_age" not in cohort.covariates:
        return cohort
    final = last_age(cohort.people).fillna(cohort.people["baseline_age"])
    frame = cohort.covariates.assign(baseline_age=final)
    return replace(cohort, covariates=frame.rename(columns={"baseline_age": "age at onset or last contact"}))


def followed(evaluation: Evaluation, protocol: Protocol, time_scale: str) -> Evaluation:
    """The people who have a time to dementia, or to their last contact, on this scale."""
    if time_scale not in TIME_SCALES:
        raise InputError(f"The time scale must be {' or '.join(TIME_SCALES)}.")
    if not protocol.delayed_entry:
        people = evaluation.people
        keep = ever_dementia(people) | ~people["last_diagnosis"].isin(MCI_STAGES)
        evaluation = narrow(evaluation, keep, "last seen with MCI")
    people = evaluation.people
    entry, exit = _ages(people, from_birth=time_scale == "age" and not protocol.delayed_entry)
    prevalent = ever_dementia(people) & (exit <= entry)
    evaluation = narrow(evaluation, ~prevalent, "who already had dementia at baseline")
    return narrow(evaluation, (exit > entry)[~prevalent], "with no follow-up")


def follow_up_of(people: pd.DataFrame, protocol: Protocol, time_scale: str) -> FollowUp:
    """Of people that `followed` let through. A death counts as censoring at the last contact."""
    entry, exit = _ages(people, from_birth=time_scale == "age" and not protocol.delayed_entry)
    if time_scale == "years":
        entry, exit = merge_near_ties(np.zeros(len(people)), exit - entry)
    return FollowUp(entry, exit, ever_dementia(people), np.zeros(len(people), dtype=bool))


@cached(version=1, scores=False)
def death_window(study: Study) -> float:
    """The usual years between visits. Whoever died later than that after a last contact had dropped out.

    Counting their deaths, while dropouts who live on are censored, would overstate death and hide dementia.
    """
    usual = study.query(
        """SELECT median(gap) FROM (
            SELECT age - lag(age) OVER (PARTITION BY participant_id ORDER BY visit) AS gap FROM visits
        ) WHERE gap > 0"""
    ).iloc[0, 0]
    return _LONGEST_DEATH_WINDOW if pd.isna(usual) else min(round(usual, 1), _LONGEST_DEATH_WINDOW)


def years_with_deaths(people: pd.DataFrame, window: float) -> tuple[FollowUp, int]:
    """Years from baseline to dementia, death or last contact, and how many deaths came too late to count."""
    event = ever_dementia(people)
    unseen = (people["death_age"] - people["last_contact_age"]).to_numpy()
    died = ~event & (unseen <= window)
    end = np.where(died, people["death_age"], last_age(people))
    # Rounded, so that 75.1 - 70.1 is five years and not a hair more or less.
    years = np.round(end - people["baseline_age"].to_numpy(), 6)
    late = int((~event & (unseen > window)).sum())
    return FollowUp(np.zeros(len(people)), years, event, died), late


def _ages(people: pd.DataFrame, *, from_birth: bool) -> tuple[Floats, Floats]:
    """Entry and exit; both are 0 where either is unknown."""
    entry = np.zeros(len(people)) if from_birth else people["baseline_age"].to_numpy(float)
    exit = last_age(people).to_numpy(float)
    known = np.isfinite(entry) & np.isfinite(exit)
    return merge_near_ties(np.where(known, entry, 0), np.where(known, exit, 0))
