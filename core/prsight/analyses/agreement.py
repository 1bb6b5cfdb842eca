"""How scores relate to diagnosis and to each other, all in the same people."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import permutations

import numpy as np
import pandas as pd

from prsight.analyses.observed import ever_dementia
from prsight.analyses.outcome import require_diagnoses
from prsight.analyses.ratios import compared_scores, usable_scores
from prsight.analyses.sample import Sample, select_sample
from prsight.analyses.selection import Selection
from prsight.clustering import effective_size
from prsight.errors import InputError, NotApplicable, NotEstimable
from prsight.estimates import Z_95, Estimate
from prsight.exclusions import Note, Rule
from prsight.labels import score_label
from prsight.outcomes.effects import Indices
from prsight.outcomes.linear import fit_linear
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
    notes: tuple[Note, ...]
    gaps: dict[str, Estimate] = field(default_factory=dict)  # between the worst and the mildest stage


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


@cached()
def _by_diagnosis(study: Study, selection: Selection, names: tuple[str, ...]) -> Agreement:
    sample, varying = _varying(study, selection, names)
    stages = pd.Series(_stages(sample.people))
    is_rare = stages.map(stages.value_counts()) < MIN_PEOPLE
    if (is_rare | (stages == "")).all():
        raise NotEstimable(f"No diagnosis has {MIN_PEOPLE} people in this selection.")
    rare = Rule(f"with a diagnosis that fewer than {MIN_PEOPLE} have", is_rare)
    sample = sample.without(Rule("with no diagnosis", stages == ""), rare)
    members = {stage: among for stage in STAGES if (among := _stages(sample.people) == stage).any()}
    cohorts = np.eye(sample.cohorts.max() + 1)[sample.cohorts, 1:]
    if cohorts.size:
        sample = sample.remarking("Differences between cohorts are taken out.")
    columns = np.column_stack([cohorts, *members.values()])
    columns = np.delete(columns, cohorts.shape[1], axis=1)  # the mildest stage is the reference
    rows, gaps = [], {}
    for name in varying:
        z = sample.score(name, "z")
        if len(members) > 1:
            with suppress(NotEstimable):  # Each cohort has one diagnosis only.
                gaps[name] = fit_linear(columns, z, sample.families).effect(columns.shape[1] - 1)
        slopes = np.linalg.lstsq(columns - columns.mean(axis=0), z - z.mean())[0]
        z = z - (cohorts - cohorts.mean(axis=0)) @ slopes[: cohorts.shape[1]]
        for stage, among in members.items():
            rows.append({"score": name, "stage": stage, **_described(z[among], sample.families[among])})
    return Agreement(pd.DataFrame(rows), len(sample), sample.notes, gaps)


@cached()
def _correlations(study: Study, selection: Selection, names: tuple[str, ...]) -> Agreement:
    sample, varying = _pairable(study, selection, names)
    people = len(sample)
    z = {name: sample.score(name, "z") - sample.score(name, "z").mean() for name in varying}
    matrix = pd.DataFrame(np.corrcoef(list(z.values())), varying, varying)
    table = pd.DataFrame(permutations(varying, 2), columns=["first", "second"])
    r = np.array([matrix.at[pair] for pair in permutations(varying, 2)])
    # Fisher's interval, through the addition rule for tanh, which holds at r = 1 too.
    sizes = [effective_size(z[one] * z[other], sample.families) for one, other in permutations(varying, 2)]
    margin = np.tanh(Z_95 / np.sqrt(np.maximum(np.array(sizes) - 3, 1)))
    table = table.assign(r=r, ci_low=(r - margin) / (1 - r * margin), ci_high=(r + margin) / (1 + r * margin))
    return Agreement(table, people, sample.notes)


@cached()
def _top_groups(study: Study, selection: Selection, names: tuple[str, ...], percent: int) -> Agreement:
    sample, varying = _pairable(study, selection, names)
    people = len(sample)
    top = {
        name: sample.thirds(name) == 2 if percent == 33 else sample.score(name, "percentile") >= 100 - percent
        for name in varying
    }
    table = pd.DataFrame(
        [(a, b, top[a].sum(), top[b].sum(), (top[a] & top[b]).sum()) for a, b in permutations(varying, 2)],
        columns=["first", "second", "in_first", "in_second", "in_both"],
    )
    return Agreement(table.assign(kappa=kappas(table, people)), people, sample.notes)


def kappas(pairs: pd.DataFrame, people: float) -> pd.Series:
    """Cohen's, from in_first, in_second and in_both."""
    by_chance = pairs["in_first"] * pairs["in_second"] / people
    at_most = (pairs["in_first"] + pairs["in_second"]) / 2
    return (pairs["in_both"] - by_chance) / (at_most - by_chance)


def _varying(study: Study, selection: Selection, names: tuple[str, ...]) -> tuple[Sample, list[str]]:
    usable, problems = usable_scores(study, selection, names)
    sample = select_sample(study, selection, usable)
    if len(sample) < MIN_PEOPLE:
        raise NotEstimable(f"There are fewer than {MIN_PEOPLE} people in this selection.")
    varying = [name for name in usable if np.ptp(sample.score(name, "z")) > 1e-9]
    if not varying:
        raise NotEstimable("Every score is the same for everyone in this selection.")
    notes = list(problems.values())
    if constant := [score_label(name) for name in usable if name not in varying]:
        notes.append(f"Not shown, being the same for everyone here: {', '.join(constant)}.")
    return sample.remarking(*notes), varying


def _pairable(study: Study, selection: Selection, names: tuple[str, ...]) -> tuple[Sample, list[str]]:
    sample, varying = _varying(study, selection, names)
    if len(varying) < 2:
        raise NotApplicable(f"Only {score_label(varying[0])} varies here, and a comparison needs two scores.")
    return sample, varying


def _stages(people: pd.DataFrame) -> np.ndarray:
    last = people["last_diagnosis"]
    return np.select([ever_dementia(people), last.isin(MCI_STAGES), last.isin(UNIMPAIRED)], STAGES[::-1], "")


def _described(z: np.ndarray, families: Indices) -> dict[str, float]:
    mean, se = z.mean(), z.std(ddof=1) / np.sqrt(effective_size(z, families))
    quantiles = dict(zip(QUANTILES, np.quantile(z, list(QUANTILES.values())), strict=True))
    interval = {"ci_low": mean - Z_95 * se, "ci_high": mean + Z_95 * se}
    return {"n": len(z), "mean": mean, **interval, "se": se, **quantiles}
