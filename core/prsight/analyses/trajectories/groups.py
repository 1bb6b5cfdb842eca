"""One measure over time in the thirds of one score: the fitted course beside what was observed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.analyses.measures import Scale
from prsight.analyses.selection import Selection, selected_score
from prsight.analyses.trajectories.measured import Followed, Measured
from prsight.analyses.trajectories.repeated import observations, require_measure
from prsight.exclusions import Exclusion, Note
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
    notes: tuple[Note, ...]


@cached()
def group_trajectories(study: Study, selection: Selection, measure: str) -> GroupTrajectories:
    require_measure(study, measure)
    name = selected_score(study, selection)
    followed = Followed.of(study, selection, [name])
    measured = followed.measured(measure)
    people = pd.DataFrame({"score": followed.sample.score(name), "group": followed.sample.thirds(name)}).iloc[
        measured.rows
    ]
    fit = measured.model.fit(people["score"].to_numpy())
    groups = people.groupby("group")["score"].agg(people="size", mean_score="mean")
    visits = _visits(followed, measured, name)
    years = max(1, int(np.ceil(visits.loc[visits["time"] > 0, "time"].quantile(_SHARE_OF_VISITS_DRAWN))))
    unmeasured = len(followed.sample) - len(people)
    return GroupTrajectories(
        score=name,
        scale=measured.scale,
        fit=fit,
        groups=groups[groups["people"] >= MIN_PER_POINT],
        observed=_yearly_means(visits, years),
        years=years,
        people=len(people),
        visits=len(visits),
        score_unit=followed.sample.unit,
        adjusted_for=followed.adjusted_for,
        notes=(
            *followed.sample.notes,
            *measured.notes,
            *([Exclusion("without this measure", unmeasured)] if unmeasured else []),
        ),
    )


def _visits(followed: Followed, measured: Measured, name: str) -> pd.DataFrame:
    seen = observations(followed.study, measured.scale.measure, followed.protocol.measures_keep_units)
    row = followed.row_of[seen.person]
    included = row >= 0
    first_age = np.repeat(measured.courses.first_age, measured.courses.visits.astype(int))
    return pd.DataFrame(
        {
            "person": row[included],
            "group": followed.sample.thirds(name)[row[included]],
            "time": seen.age[included] - first_age,
            "value": seen.value[included],
        }
    )


def _yearly_means(visits: pd.DataFrame, years: int) -> pd.DataFrame:
    by_year = visits.assign(year=visits["time"].round()).groupby(["group", "year"], as_index=False)
    means = by_year.agg(mean=("value", "mean"), people=("person", "nunique"))
    return means[(means["people"] >= MIN_PER_POINT) & (means["year"] <= years)].reset_index(drop=True)
