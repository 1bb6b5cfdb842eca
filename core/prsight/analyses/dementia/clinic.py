"""The people a clinician asks about, and what is known of them without a score."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prsight.analyses.dementia.cohort import Cohort, adjusted, narrow
from prsight.analyses.evaluation import Evaluation, evaluate
from prsight.analyses.selection import Selection, has_apoe
from prsight.errors import InputError, NotApplicable
from prsight.genetics.apoe import allele_counts
from prsight.outcomes.effects import Floats
from prsight.schema import DEMENTIA, MCI_STAGES, UNIMPAIRED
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


def matching(study: Study, selection: Selection, patients: Patients) -> Evaluation:
    """People without dementia at baseline who pass the filters, never those a score was built on."""
    evaluation = evaluate(study, replace(selection, sample="test"))
    people = evaluation.people
    youngest, oldest = AGE_BANDS[patients.age_band]
    filters = (
        (patients.stage, "baseline_diagnosis", people["baseline_diagnosis"].isin(STAGES[patients.stage])),
        (patients.age_band, "baseline_age", people["baseline_age"].between(youngest, oldest, "left")),
        (patients.sex, "sex", people["sex"].eq(patients.sex)),
    )
    keep = np.ones(len(people), dtype=bool)
    for choice, column, passes in filters:
        if choice != "all" and study.participants[column].isna().all():
            raise NotApplicable(f"This study does not record {column.replace('_', ' ')}.")
        keep &= passes.to_numpy() | (choice == "all")
    evaluation = narrow(evaluation, keep)
    people = evaluation.people
    prevalent = people["baseline_diagnosis"].eq(DEMENTIA) | (people["dementia_age"] <= people["baseline_age"])
    return narrow(evaluation, ~prevalent, "who already had dementia at baseline")


def with_basics(study: Study, evaluation: Evaluation) -> Cohort:
    """Age, sex, ancestry and APOE, as far as the study has them and they vary here."""
    if has_apoe(study):
        evaluation = narrow(evaluation, evaluation.people["apoe"].notna(), "whose APOE genotype is unknown")
    cohort = adjusted(study, evaluation, ["baseline_age", "sex"])
    frame = cohort.covariates.rename(columns={"baseline_age": "age"})
    if cohort.people["apoe"].nunique() > 1:
        frame = pd.concat([frame, allele_counts(cohort.people["apoe"]).astype(float)], axis=1)
    return replace(cohort, covariates=frame)


def basics_named(cohort: Cohort) -> tuple[str, ...]:
    names = {"e2": "APOE", "e4": "APOE", **dict.fromkeys(cohort.covariates.filter(like="pc"), "ancestry")}
    return tuple(dict.fromkeys(names.get(column, column) for column in cohort.covariates))


def basic_columns(cohort: Cohort, events: int) -> Floats:
    """With enough events, age and APOE may bend and interact, so that no score gains by mimicking that."""
    frame, extra = cohort.covariates, []
    if events >= _EVENTS_FOR_CURVATURE:
        decades = (frame["age"] - 75) / 10 if "age" in frame else pd.Series(0.0, frame.index)
        extra = [decades**2, *([frame["e4"] == 2, frame["e4"] * decades] if "e4" in frame else [])]
    return cohort.columns(*(np.asarray(column, dtype=float) for column in extra))
