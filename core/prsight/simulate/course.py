"""Onset, death, dropout and the visits that observe them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.simulate.presets import LOG_HAZARD_RATIO

MOST_VISITS = 14
# Gompertz hazards: the yearly rate at 75, and the yearly growth of its logarithm.
_DEMENTIA_HAZARD = (0.024, 0.15)
_DEATH_HAZARD = (0.014, 0.1)
_EARLIEST_ONSET = 50.0


def draw_visits(people: pd.DataFrame, pathology: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """One row a visit. `person` (a row of `people`), `years` and the true `onset_age` are not observed."""
    count = len(people)
    baseline = people["baseline_age"].to_numpy()
    log_hazard = pathology.to_numpy() @ [LOG_HAZARD_RATIO[domain] for domain in pathology.columns]
    log_hazard -= 0.04 * (people["education"].to_numpy() - 16)
    onset = _event_age(np.full(count, _EARLIEST_ONSET), _DEMENTIA_HAZARD, log_hazard, rng)
    death = _event_age(baseline, _DEATH_HAZARD, 0.35 * people["male"].to_numpy(), rng)
    leaves = baseline + np.minimum(rng.exponential(13, count), rng.uniform(3, 14, count))
    last_contact = np.minimum(death, leaves)

    gaps = 0.3 + rng.gamma(6, 0.16, (count, MOST_VISITS))
    gaps[:, 0] = 0
    schedule = gaps.cumsum(axis=1)
    person, visit = np.nonzero(baseline[:, None] + schedule <= last_contact[:, None])
    years = schedule[person, visit]
    age = baseline[person] + years
    diagnosis = _diagnoses(person, age, onset, rng)

    # A memory clinic recruits more of the impaired than a community sample does.
    impaired = np.isin(diagnosis[visit == 0], ["MCI", "dementia"])
    from_clinic = rng.random(count) < np.where(impaired, 0.65, 0.35)
    return pd.DataFrame(
        {
            "person": person,
            "years": years,
            "onset_age": onset[person],
            "participant_id": people["participant_id"].to_numpy()[person],
            "age": age,
            "sex": np.where(people["male"], "male", "female")[person],
            "education": people["education"].to_numpy()[person],
            "cohort": np.where(from_clinic, "Clinic", "Community")[person],
            "diagnosis": diagnosis,
            "dementia_age": np.where(onset <= last_contact, onset, np.nan)[person],
            "last_contact_age": last_contact[person],
            "death_age": np.where(death <= leaves, death, np.nan)[person],
        }
    )


def _event_age(
    start: NDArray[np.float64],
    hazard: tuple[float, float],
    log_ratio: NDArray[np.float64],
    rng: np.random.Generator,
) -> NDArray[np.float64]:
    rate_at_75, growth = hazard
    rate_at_start = rate_at_75 * np.exp(growth * (start - 75) + log_ratio)
    age: NDArray[np.float64] = (
        start + np.log1p(growth * rng.exponential(size=len(start)) / rate_at_start) / growth
    )
    return age


def _diagnoses(
    person: NDArray[np.intp], age: NDArray[np.float64], onset: NDArray[np.float64], rng: np.random.Generator
) -> NDArray[np.str_]:
    """MCI comes some years before dementia; in some people it has another cause and stays as it is."""
    count = len(onset)
    mci_age = onset - rng.gamma(2.5, 1.7, count)
    mci_age[rng.random(count) < 0.1] = 0
    complains = rng.random(count) < 0.2
    stages = [age >= onset[person], age >= mci_age[person], complains[person]]
    return np.select(stages, ["dementia", "MCI", "SMC"], "CN")
