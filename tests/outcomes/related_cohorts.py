"""Simulated families, alike in their scores and in their outcomes."""

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.mixed_courses import summarise_courses
from prsight.outcomes.trajectories import TrajectoryModel

TERMS = ["male", "score"]
HAZARD = 0.08


def relatives(seed, families, size, effect=0.0, alike=(0.5, 0.3), decimals=2):
    """Families of about `size`, in no order. `alike` is their correlation in the score and in the outcomes.

    With no effect everyone's hazard is `HAZARD`, so the true curve is known.
    """
    rng = np.random.default_rng(seed)
    sizes = np.maximum((size * rng.uniform(0.3, 1.7, families)).round(), 1).astype(int)
    family = rng.permutation(np.repeat(np.arange(families), sizes))
    n = len(family)

    def shared(share):
        return share**0.5 * rng.normal(size=families)[family] + (1 - share) ** 0.5 * rng.normal(size=n)

    score, entry = shared(alike[0]), rng.uniform(0, 4, n).round(decimals) * (rng.random(n) < 0.5)
    onset = -log_ndtr(shared(alike[1])) / HAZARD * np.exp(-effect * score)
    death = rng.exponential(40, n)
    years = np.minimum.reduce([onset, death, rng.uniform(2, 14, n)])
    return pd.DataFrame(
        {
            "family": 7 * family + 3,
            "male": rng.integers(0, 2, n).astype(float),
            "score": score,
            "group": np.digitize(score, np.quantile(score, [1 / 3, 2 / 3])),
            "entry": entry,
            "exit": (entry + years + 10.0**-decimals).round(decimals),
            "event": years == onset,
            "died": years == death,
            "level": effect * score + shared(alike[1]),
            "slope": 0.3 * (effect * score + shared(alike[1])),
            "weight": rng.uniform(0.2, 3, n),
        }
    )


def followed(people, families=True, weights=False):
    return FollowUp(
        *(people[name].to_numpy() for name in ("entry", "exit", "event", "died")),
        families=people["family"].to_numpy() if families else None,
        weights=people["weight"].to_numpy() if weights else None,
    )


def visits_of(people, seed=1000):
    """One to five visits a person, along their own level and slope."""
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 6, len(people))
    person = np.repeat(np.arange(len(people)), counts)
    number = np.arange(len(person)) - (np.cumsum(counts) - counts)[person]
    years = number * rng.uniform(0.7, 1.5, len(people))[person]
    visits = people.iloc[person].reset_index(drop=True)
    return visits.assign(
        person=person,
        years=years,
        age=rng.uniform(60, 80, len(people))[person] + years,
        value=visits["level"] + visits["slope"] * years + rng.normal(0, 0.5, len(person)),
    )


def trajectory(visits, families=True, on_slope=(), random_slopes=True):
    courses = summarise_courses(*(visits[name].to_numpy() for name in ("person", "age", "value")))
    people = visits[visits["years"] == 0]
    model = TrajectoryModel(
        courses,
        people[["male", *on_slope]].to_numpy(float),
        random_slopes,
        people["family"].to_numpy() if families else None,
        people[list(on_slope)].to_numpy(float),
    )
    return model.fit(people["score"].to_numpy())
