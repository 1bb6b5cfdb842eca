"""The people a clinician asks about, and what is known of them without a score."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prsight.analyses.observed import had_dementia_at_baseline
from prsight.analyses.outcome import Outcome
from prsight.analyses.sample import Sample, select_sample
from prsight.analyses.selection import Selection, people_by_id, selected_score
from prsight.covariates import DEFAULT_COVARIATES, term_names
from prsight.errors import InputError, NotApplicable
from prsight.exclusions import Rule
from prsight.outcomes.effects import Floats
from prsight.schema import MCI_STAGES, UNIMPAIRED
from prsight.study.store import Study

STAGES = {"all": (), "mci": MCI_STAGES, "unimpaired": UNIMPAIRED}
SEXES = ("all", "female", "male")
# From the first age up to, but not including, the second.
AGE_BANDS = {
    "all": (0, 200),
    "under-65": (0, 65),
    "65-74": (65, 75),
    "75-84": (75, 85),
    "85-plus": (85, 200),
}
_BASICS = DEFAULT_COVARIATES.without("education").plus("apoe")
_EVENTS_FOR_CURVATURE = 100


@dataclass(frozen=True)
class Patients:
    """Filters on the baseline visit. APOE is filtered by the selection's subset."""

    stage: str = "all"
    age_band: str = "all"
    sex: str = "all"

    def __post_init__(self) -> None:
        for name, allowed in (("stage", STAGES), ("age_band", AGE_BANDS), ("sex", SEXES)):
            if getattr(self, name) not in allowed:
                raise InputError(f"The {name.replace('_', ' ')} must be one of {', '.join(allowed)}.")


def select_patients(study: Study, selection: Selection, patients: Patients, outcome: Outcome) -> Sample:
    """People without dementia at baseline who pass the filters, never those a score was built on."""
    people = people_by_id(study)
    youngest, oldest = AGE_BANDS[patients.age_band]
    filters = (
        (patients.stage, "baseline_diagnosis", people["baseline_diagnosis"].isin(STAGES[patients.stage])),
        (patients.age_band, "baseline_age", people["baseline_age"].between(youngest, oldest, "left")),
        (patients.sex, "sex", people["sex"].eq(patients.sex)),
    )
    rules = [had_dementia_at_baseline(people)]
    for choice, column, passes in filters:
        if choice != "all":
            if people[column].isna().all():
                raise NotApplicable(f"This study does not record {column.replace('_', ' ')}.")
            rules.append(Rule(f"of another {column.replace('_', ' ')}", ~passes, is_filter=True))
    scores = [selected_score(study, selection)]
    return select_sample(study, replace(selection, sample="test"), scores, outcome, _BASICS, rules=rules)


def basics_named(sample: Sample) -> tuple[str, ...]:
    return tuple(name.replace("genetic PCs", "ancestry") for name in term_names(sample.covariates))


def basic_columns(sample: Sample, events: int) -> Floats:
    """With enough events, age and APOE may bend and interact, so that no score gains by mimicking that."""
    frame, extra = sample.covariates, []
    if events >= _EVENTS_FOR_CURVATURE:
        decades = (frame["age"] - 75) / 10 if "age" in frame else pd.Series(0.0, frame.index)
        extra = [decades**2, *([frame["e4"] == 2, frame["e4"] * decades] if "e4" in frame else [])]
    return sample.columns(*(np.asarray(column, dtype=float) for column in extra))
