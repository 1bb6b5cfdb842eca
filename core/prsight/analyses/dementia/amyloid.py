"""How well a high score picks out people with a positive amyloid scan."""

from dataclasses import dataclass, replace

import numpy as np

from prsight.analyses.dementia.clinic import Patients, basic_columns, basics_named, matching, with_basics
from prsight.analyses.dementia.cohort import narrow
from prsight.analyses.selection import Selection, selected_score
from prsight.errors import InputError, NotApplicable
from prsight.folds import Folds
from prsight.outcomes.accuracy import Accuracy, flag_out_of_fold
from prsight.outcomes.effects import require_events, require_variation
from prsight.study.results import cached
from prsight.study.store import Study

AMYLOID = "amyloid_centiloid"
_MIN_OF_EACH_TO_MODEL = 30


@dataclass(frozen=True)
class AmyloidTests:
    """Ways to flag people. The two models flag about as many as the score does, and need enough scans."""

    score: str
    basics: tuple[str, ...]
    by_score: Accuracy
    by_e4: Accuracy | None
    by_basics: Accuracy | None
    by_basics_and_score: Accuracy | None
    notes: tuple[str, ...]


@cached(version=1)
def amyloid_tests(
    study: Study, selection: Selection, patients: Patients, percentile: float = 67, centiloids: float = 17
) -> AmyloidTests:
    """A score at or above `percentile` is a flag; a first scan at or above `centiloids` is positive."""
    if not 0 < percentile < 100:
        raise InputError("The score's cut-off is a percentile above 0 and below 100.")
    if AMYLOID not in study.measures:
        raise NotApplicable("This study has no amyloid PET in Centiloids.")
    scans = study.query(
        f"""SELECT participant_id, arg_min({AMYLOID}, visit) AS centiloids, min(age) AS age
            FROM visits WHERE {AMYLOID} IS NOT NULL GROUP BY participant_id"""
    ).set_index("participant_id")
    evaluation = matching(study, selection, patients)
    scans = scans.reindex(evaluation.people.index)
    people = evaluation.people.assign(
        centiloids=scans["centiloids"], baseline_age=scans["age"].fillna(evaluation.people["baseline_age"])
    )
    evaluation = narrow(replace(evaluation, people=people), people["centiloids"].notna(), "with no scan")
    cohort, name = with_basics(study, evaluation), selected_score(study, selection)

    positive = cohort.people["centiloids"].to_numpy() >= centiloids
    require_events(int(positive.sum()), "scans are positive")
    require_events(int((~positive).sum()), "scans are negative")
    require_variation(cohort.score(name))
    flagged = cohort.evaluation.percentiles[name].to_numpy() >= percentile
    carriers = cohort.people["apoe"].str.contains("4", na=False).to_numpy(bool)
    by_e4 = Accuracy.of(carriers, positive) if 0 < carriers.mean() < 1 else None

    by_basics = by_both = None
    rarer = int(min(positive.sum(), (~positive).sum()))
    if rarer >= _MIN_OF_EACH_TO_MODEL and 0 < flagged.mean() < 1 and basics_named(cohort):
        folds, basics = Folds.of(cohort.people["family"].factorize()[0]), basic_columns(cohort, rarer)
        by_basics, by_both = (
            Accuracy.of(flag_out_of_fold(columns, positive, folds, flagged.mean()), positive)
            for columns in (basics, np.column_stack([basics, cohort.score(name)]))
        )
    by_score = Accuracy.of(flagged, positive)
    return AmyloidTests(
        name, basics_named(cohort), by_score, by_e4, by_basics, by_both, cohort.evaluation.notes
    )
