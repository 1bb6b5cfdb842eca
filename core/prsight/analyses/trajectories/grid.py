"""Each score against the level and the yearly change of each measure."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from prsight.analyses.pooled import in_groups
from prsight.analyses.ratios import compared_scores, scores_on_offer, usable_scores
from prsight.analyses.selection import Selection
from prsight.analyses.trajectories.measured import Followed, Measured
from prsight.analyses.trajectories.repeated import GRID_MEASURES, followed_measures, require_measure
from prsight.errors import InputError, NotEstimable
from prsight.exclusions import Note, with_notes
from prsight.outcomes.trajectories import false_discovery_rates
from prsight.parallel import map_tasks
from prsight.study.results import cached
from prsight.study.store import Study

TERMS = ("level", "slope")
_COLUMNS = [
    *("score", "measure", "term", "estimate", "se", "p", "n", "visits", "ci_low", "ci_high", "standardised"),
    *("p_bonferroni", "p_fdr", "r2_base", "r2_full", "p_likelihood_ratio", "deviance", "unit", "problem"),
]
Row = dict[str, Any]


@dataclass(frozen=True)
class TrajectoryGrid:
    """`table` has a level row and a slope row for each score and measure; `problem` explains a blank one.

    `standardised` is the estimate in SDs of the measure's first level. Bonferroni's correction is for
    `scores_tested`, and the false discovery rate is over all the rows of one term.
    """

    table: pd.DataFrame
    scores_tested: int
    score_unit: str
    adjusted_for: str
    notes: tuple[Note, ...]


def trajectory_table(study: Study, selection: Selection, measure: str | None = None) -> pd.DataFrame:
    """Level and slope effects: of the selected score or, with none selected, of all and of APOE alone."""
    names = selection.named_scores or None
    grid = trajectory_grid(study, selection, names, measure)
    # A false discovery rate belongs to the whole grid; over a few picked rows it would flatter them.
    table = grid.table.assign(p_fdr=float("nan")) if names or measure else grid.table
    if selection.by:
        table = _in_groups(study, selection, names, measure, grid).drop(columns=["pooled", "p_fdr"])
    return with_notes(table, grid.notes)


def grouped_terms(
    study: Study, selection: Selection, name: str, measure: str
) -> tuple[TrajectoryGrid, pd.DataFrame]:
    """One score and measure in everyone who has a group, and the table of `in_groups`."""
    grid = trajectory_grid(study, selection, (name,), measure)
    return grid, _in_groups(study, selection, (name,), measure, grid)


def _in_groups(
    study: Study,
    selection: Selection,
    names: tuple[str, ...] | None,
    measure: str | None,
    whole: TrajectoryGrid,
) -> pd.DataFrame:
    def analysis(members: Selection) -> pd.DataFrame:
        return trajectory_grid(study, members, names, measure).table

    return in_groups(study, selection, analysis, whole.table[["score", "measure", "term"]], is_ratio=False)


def trajectory_grid(
    study: Study, selection: Selection, names: tuple[str, ...] | None = None, measure: str | None = None
) -> TrajectoryGrid:
    """By default every score and APOE alone, against the first fourteen measures."""
    measures = (
        followed_measures(study)[:GRID_MEASURES] if measure is None else [require_measure(study, measure)]
    )
    return _grid(study, replace(selection, score=None), names or compared_scores(study, selection), measures)


@cached()
def _grid(study: Study, selection: Selection, names: tuple[str, ...], measures: list[str]) -> TrajectoryGrid:
    usable, problems = usable_scores(study, selection, names)
    followed = Followed.of(study, selection, usable)
    by_measure = list(map_tasks(partial(_measure_rows, followed, names, problems), measures))
    table = pd.DataFrame([row for rows, _ in by_measure for row in rows], columns=_COLUMNS)
    if table["problem"].all():
        raise NotEstimable(table["problem"].iloc[0])
    scores_tested = scores_on_offer(study, selection)
    table["p_bonferroni"] = (scores_tested * table["p"]).clip(upper=1)
    table["p_fdr"] = table.groupby("term")["p"].transform(lambda p: false_discovery_rates(p.to_numpy()))
    table[["n", "visits"]] = table[["n", "visits"]].astype("Int64")
    notes = (*followed.sample.notes, *(note for _, notes in by_measure for note in notes))
    return TrajectoryGrid(table, scores_tested, followed.sample.unit, followed.adjusted_for, notes)


def _measure_rows(
    followed: Followed, names: tuple[str, ...], problems: dict[str, str], measure: str
) -> tuple[list[Row], tuple[str, ...]]:
    """The failure of one measure or one score costs only its own rows."""
    try:
        measured = followed.measured(measure)
    except (NotEstimable, InputError) as error:
        return [row for name in names for row in _blank_rows(name, measure, str(error))], ()
    rows = []
    for name in names:
        if name in problems:
            rows += _blank_rows(name, measure, problems[name])
        else:
            rows += _score_rows(followed, measured, name)
    return rows, measured.notes


def _blank_rows(name: str, measure: str, problem: str) -> list[Row]:
    return [
        {"score": name, "measure": measure, "term": term, "unit": "", "problem": problem} for term in TERMS
    ]


def _score_rows(followed: Followed, measured: Measured, name: str) -> list[Row]:
    scale, courses = measured.scale, measured.courses
    try:
        fit = measured.model.fit(followed.sample.score(name)[measured.rows])
    except NotEstimable as error:
        return _blank_rows(name, scale.measure, str(error))
    both = {
        "score": name,
        "measure": scale.measure,
        "n": len(measured.rows),
        "visits": courses.visits.sum(),
        "r2_base": fit.base.marginal_r2,
        "r2_full": fit.full.marginal_r2,
        "p_likelihood_ratio": fit.likelihood_ratio_p,
        "deviance": fit.full.deviance,
        "unit": scale.unit,
        "problem": "",
    }
    return [
        {
            **both,
            "term": term,
            "estimate": effect.estimate,
            "se": effect.se,
            "p": effect.p,
            "ci_low": effect.low,
            "ci_high": effect.high,
            "standardised": effect.estimate / courses.level.std(),
        }
        for term, effect in zip(TERMS, (fit.level, fit.slope), strict=True)
    ]
