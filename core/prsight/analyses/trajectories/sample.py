"""The people and covariates of a selection, ready to be modelled on any measure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prsight.analyses.dementia.cohort import adjusted, describe_covariates
from prsight.analyses.evaluation import evaluate
from prsight.analyses.selection import Selection
from prsight.analyses.trajectories.repeated import Scale, measure_courses, participant_ids
from prsight.labels import about, measure_name
from prsight.outcomes.mixed_courses import Courses, Values
from prsight.outcomes.trajectories import TrajectoryModel
from prsight.protocols import Protocol, protocol_named
from prsight.study.store import Study


@dataclass(frozen=True)
class Measured:
    """The people of a sample who have one measure. `rows` are their rows in the sample."""

    rows: NDArray[np.intp]
    courses: Courses
    scale: Scale
    model: TrajectoryModel

    @property
    def notes(self) -> tuple[str, ...]:
        scale = self.scale
        if not scale.unusable:
            return scale.notes
        needed = f"an age or {measure_name(scale.adjusted_for)}" if scale.adjusted_for else "an age"
        lost = f"{about(scale.unusable)} values in the study lack {needed}"
        return (*scale.notes, f"{measure_name(scale.measure)}: {lost}, and are left out.")


@dataclass(frozen=True)
class TrajectorySample:
    """`row_of` gives each of the study's participants their row here, or -1."""

    study: Study
    protocol: Protocol
    row_of: NDArray[np.intp]
    covariates: Values
    scores: dict[str, Values]
    groups: dict[str, NDArray[np.intp]]
    score_unit: str
    adjusted_for: str
    notes: tuple[str, ...]

    def measured(self, measure: str) -> Measured:
        everyone, scale = measure_courses(self.study, measure, self.protocol.measures_keep_units)
        courses = everyone.take(self.row_of[everyone.person] >= 0)
        rows = self.row_of[courses.person]
        model = TrajectoryModel(courses, self.covariates[rows], self.protocol.random_slopes)
        return Measured(rows, courses, scale, model)


def trajectory_sample(study: Study, selection: Selection, names: Sequence[str]) -> TrajectorySample:
    cohort = adjusted(study, evaluate(study, selection, names), ["sex", "education"])
    everyone = participant_ids(study)
    row_of = np.full(len(everyone), -1)
    row_of[everyone.get_indexer(cohort.people.index)] = np.arange(len(cohort.people))
    return TrajectorySample(
        study=study,
        protocol=protocol_named(selection.protocol),
        row_of=row_of,
        covariates=cohort.covariates.to_numpy(float),
        scores={name: cohort.score(name) for name in names},
        groups={name: cohort.evaluation.groups[name].to_numpy() for name in names},
        score_unit=cohort.evaluation.unit,
        adjusted_for=describe_covariates(["age", *cohort.covariates.columns]),
        notes=cohort.evaluation.notes,
    )
