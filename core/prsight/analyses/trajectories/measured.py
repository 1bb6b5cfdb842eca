"""A sample's courses of one measure, with their model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prsight.analyses.measures import Scale
from prsight.analyses.outcome import ANY_COURSE
from prsight.analyses.sample import Sample, select_sample
from prsight.analyses.selection import Selection, people_by_id
from prsight.analyses.trajectories.repeated import measure_courses
from prsight.covariates import DEFAULT_COVARIATES, describe_terms, is_cohort
from prsight.labels import about, measure_name
from prsight.outcomes.mixed_courses import Courses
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
class Followed:
    """A sample to be modelled on any measure. `row_of` gives each participant their row in it, or -1."""

    study: Study
    protocol: Protocol
    sample: Sample
    row_of: NDArray[np.intp]

    @classmethod
    def of(cls, study: Study, selection: Selection, names: Sequence[str]) -> "Followed":
        # The model has the age at each measure's own first value.
        sample = select_sample(study, selection, names, ANY_COURSE, DEFAULT_COVARIATES.without("age"))
        row_of = sample.people.index.get_indexer(people_by_id(study).index)
        return cls(study, protocol_named(selection.protocol), sample, row_of)

    @property
    def adjusted_for(self) -> str:
        return describe_terms(["age", *self.sample.covariates.columns])

    def measured(self, measure: str) -> Measured:
        everyone, scale = measure_courses(self.study, measure, self.protocol.measures_keep_units)
        courses = everyone.take(self.row_of[everyone.person] >= 0)
        rows, terms = self.row_of[courses.person], self.sample.covariates
        covariates = terms.to_numpy(float)[rows]
        # Cohorts also change at their own rates, which a score that differs between them would stand in for.
        cohorts = covariates[:, np.array([is_cohort(term) for term in terms], dtype=bool)]
        # Errors by family would also mend the published model's lack of slopes, and hide what that does.
        families = self.sample.families[rows] if self.protocol.random_slopes else None
        model = TrajectoryModel(courses, covariates, self.protocol.random_slopes, families, cohorts)
        return Measured(rows, courses, scale, model)
