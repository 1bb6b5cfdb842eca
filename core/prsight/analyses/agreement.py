"""How scores relate to diagnosis and to each other, all in the same people."""

from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pandas as pd

from prsight.analyses.dementia.cohort import ever_dementia, narrow, noting, require_diagnoses
from prsight.analyses.evaluation import Evaluation, evaluate
from prsight.analyses.ratios import compared_scores, usable_scores
from prsight.analyses.selection import Selection
from prsight.errors import InputError, NotApplicable, NotEstimable
from prsight.estimates import Z_95
from prsight.labels import score_label
from prsight.schema import MCI_STAGES, UNIMPAIRED
from prsight.study.results import cached
from prsight.study.store import Study

STAGES = ("CN", "MCI", "dementia")
QUANTILES = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}
TOP_PERCENTS = (33, 20, 10, 5)
# The outer quantiles of a smaller group would be single people's values.
MIN_PEOPLE = 20


@dataclass(frozen=True)
class Agreement:
    table: pd.DataFrame
    people: int
    notes: tuple[str, ...]


def by_diagnosis(study: Study, selection: Selection) -> Agreement:
    """Each score in SDs, by latest diagnosis: score, stage, n, mean, ci_low, ci_high, se and `QUANTILES`."""
    require_diagnoses(study)
    return _by_diagnosis(study, replace(selection, score=None), compared_scores(study, selection))


def correlations(study: Study, selection: Selection) -> Agreement:
    """Pearson's r for each ordered pair of scores: first, second, r, ci_low, ci_high."""
    return _correlations(study, replace(selection, score=None), compared_scores(study, selection))


def top_groups(study: Study, selection: Selection, percent: int = 10) -> Agreement:
    """The top `percent` of each ordered pair: first, second, in_first, in_second, in_both, kappa."""
    if percent not in TOP_PERCENTS:
        raise InputError(f"The top group is one of {', '.join(map(str, TOP_PERCENTS))} percent.")
    return _top_groups(study, replace(selection, score=None), compared_scores(study, selection), percent)


@cached(version=1)
def _by_diagnosis(study: Study, selection: Selection, names: tuple[str, ...]) -> Agreement:
    evaluation, varying = _varying(study, selection, names)
    evaluation = narrow(evaluation, _stages(evaluation.people) != "", "with no diagnosis")
    stages = _stages(evaluation.people)
    members = {stage: stages == stage for stage in STAGES if (stages == stage).sum() >= MIN_PEOPLE}
    if not members:
        raise NotEstimable(f"No diagnosis has {MIN_PEOPLE} people in this selection.")
    if len(members) < len(set(stages)):
        evaluation = noting(evaluation, f"A diagnosis with fewer than {MIN_PEOPLE} people is not shown.")
    rows = [
        {"score": name, "stage": stage, **_described(evaluation.z[name].to_numpy()[among])}
        for name in varying
        for stage, among in members.items()
    ]
    return Agreement(pd.DataFrame(rows), int(np.sum(list(members.values()))), evaluation.notes)


@cached(version=1)
def _correlations(study: Study, selection: Selection, names: tuple[str, ...]) -> Agreement:
    evaluation, varying = _pairable(study, selection, names)
    people = len(evaluation.people)
    matrix = pd.DataFrame(np.corrcoef(evaluation.z[varying].to_numpy().T), varying, varying)
    table = pd.DataFrame(permutations(varying, 2), columns=["first", "second"])
    r = np.array([matrix.at[pair] for pair in permutations(varying, 2)])
    # Fisher's interval, through the addition rule for tanh, which holds at r = 1 too.
    margin = np.tanh(Z_95 / np.sqrt(people - 3))
    table = table.assign(r=r, ci_low=(r - margin) / (1 - r * margin), ci_high=(r + margin) / (1 + r * margin))
    return Agreement(table, people, evaluation.notes)


@cached(version=1)
def _top_groups(study: Study, selection: Selection, names: tuple[str, ...], percent: int) -> Agreement:
    evaluation, varying = _pairable(study, selection, names)
    people = len(evaluation.people)
    in_top = evaluation.groups == 2 if percent == 33 else evaluation.percentiles >= 100 - percent
    top = {name: in_top[name].to_numpy() for name in varying}
    table = pd.DataFrame(
        [(a, b, top[a].sum(), top[b].sum(), (top[a] & top[b]).sum()) for a, b in permutations(varying, 2)],
        columns=["first", "second", "in_first", "in_second", "in_both"],
    )
    by_chance = table["in_first"] * table["in_second"] / people
    at_most = (table["in_first"] + table["in_second"]) / 2
    table["kappa"] = (table["in_both"] - by_chance) / (at_most - by_chance)
    return Agreement(table, people, evaluation.notes)


def _varying(study: Study, selection: Selection, names: tuple[str, ...]) -> tuple[Evaluation, list[str]]:
    usable, problems = usable_scores(study, selection, names)
    evaluation = evaluate(study, selection, usable)
    if len(evaluation.people) < MIN_PEOPLE:
        raise NotEstimable(f"There are fewer than {MIN_PEOPLE} people in this selection.")
    varying = [name for name in usable if np.ptp(evaluation.z[name].to_numpy()) > 1e-9]
    if not varying:
        raise NotEstimable("Every score is the same for everyone in this selection.")
    notes = list(problems.values())
    if constant := [score_label(name) for name in usable if name not in varying]:
        notes.append(f"Not shown, being the same for everyone here: {', '.join(constant)}.")
    return noting(evaluation, *notes), varying


def _pairable(study: Study, selection: Selection, names: tuple[str, ...]) -> tuple[Evaluation, list[str]]:
    evaluation, varying = _varying(study, selection, names)
    if len(varying) < 2:
        raise NotApplicable(f"Only {score_label(varying[0])} varies here, and a comparison needs two scores.")
    return evaluation, varying


def _stages(people: pd.DataFrame) -> np.ndarray:
    last = people["last_diagnosis"]
    return np.select([ever_dementia(people), last.isin(MCI_STAGES), last.isin(UNIMPAIRED)], STAGES[::-1], "")


def _described(z: np.ndarray) -> dict[str, float]:
    mean, se = z.mean(), z.std(ddof=1) / np.sqrt(len(z))
    quantiles = dict(zip(QUANTILES, np.quantile(z, list(QUANTILES.values())), strict=True))
    interval = {"ci_low": mean - Z_95 * se, "ci_high": mean + Z_95 * se}
    return {"n": len(z), "mean": mean, **interval, "se": se, **quantiles}
