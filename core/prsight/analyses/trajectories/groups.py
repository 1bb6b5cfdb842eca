"""One measure over time in the thirds of one score: the fitted course beside what was observed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.analyses.selection import Selection, selected_score
from prsight.analyses.trajectories.repeated import Scale, observations, require_measure
from prsight.analyses.trajectories.sample import Measured, TrajectorySample, trajectory_sample
from prsight.outcomes.trajectories import TrajectoryFit
from prsight.study.results import cached
from prsight.study.store import Study

# Nothing is drawn that rests on fewer people, which also keeps the figure safe to share.
MIN_PER_POINT = 10
_SHARE_OF_VISITS_DRAWN = 0.95


@dataclass(frozen=True)
class GroupTrajectories:
    """Values are on the modelled scale; `scale.natural` gives the measure's own."""

    score: str
    scale: Scale
    fit: TrajectoryFit
    groups: pd.DataFrame  # indexed by third: people, mean_score
    observed: pd.DataFrame  # group, year, mean, people
    years: int  # how far follow-up supports a drawing
    people: int
    visits: int
    score_unit: str
    adjusted_for: str
    notes: tuple[str, ...]


@cached(version=1)
def group_trajectories(study: Study, selection: Selection, measure: str) -> GroupTrajectories:
    require_measure(study, measure)
    name = selected_score(study, selection)
    sample = trajectory_sample(study, selection, [name])
    measured = sample.measured(measure)
    people = pd.DataFrame({"score": sample.scores[name], "group": sample.groups[name]}).iloc[measured.rows]
    fit = measured.model.fit(people["score"].to_numpy())
    groups = people.groupby("group")["score"].agg(people="size", mean_score="mean")
    visits = _visits(sample, measured, name)
    years = max(1, int(np.ceil(visits.loc[visits["time"] > 0, "time"].quantile(_SHARE_OF_VISITS_DRAWN))))
    return GroupTrajectories(
        score=name,
        scale=measured.scale,
        fit=fit,
        groups=groups[groups["people"] >= MIN_PER_POINT],
        observed=_yearly_means(visits, years),
        years=years,
        people=len(people),
        visits=len(visits),
        score_unit=sample.score_unit,
        adjusted_for=sample.adjusted_for,
        notes=(*sample.notes, *measured.notes),
    )


def _visits(sample: TrajectorySample, measured: Measured, name: str) -> pd.DataFrame:
    seen = observations(sample.study, measured.scale.measure, sample.protocol.measures_keep_units)
    row = sample.row_of[seen.person]
    included = row >= 0
    first_age = np.repeat(measured.courses.first_age, measured.courses.visits.astype(int))
    return pd.DataFrame(
        {
            "person": row[included],
            "group": sample.groups[name][row[included]],
            "time": seen.age[included] - first_age,
            "value": seen.value[included],
        }
    )


def _yearly_means(visits: pd.DataFrame, years: int) -> pd.DataFrame:
    by_year = visits.assign(year=visits["time"].round()).groupby(["group", "year"], as_index=False)
    means = by_year.agg(mean=("value", "mean"), people=("person", "nunique"))
    return means[(means["people"] >= MIN_PER_POINT) & (means["year"] <= years)].reset_index(drop=True)
