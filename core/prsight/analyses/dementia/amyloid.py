"""How well a high score picks out people with a positive amyloid scan."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from prsight.analyses.dementia.clinic import Patients, basic_columns, basics_named, select_patients
from prsight.analyses.outcome import (
    amyloid_positive,
)
from prsight.analyses.selection import Selection, selected_score
from prsight.errors import InputError
from prsight.exclusions import Note
from prsight.folds import Folds
from prsight.outcomes.accuracy import Accuracy, flag_out_of_fold
from prsight.outcomes.effects import require_events, require_variation
from prsight.study.results import cached
from prsight.study.store import Study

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
    notes: tuple[Note, ...]


@cached()
def amyloid_tests(
    study: Study, selection: Selection, patients: Patients, percentile: float, centiloids: float
) -> AmyloidTests:
    """A score at or above `percentile` is a flag; a first scan at or above `centiloids` is positive."""
    if not 0 < percentile < 100:
        raise InputError("The score's cut-off is a percentile above 0 and below 100.")
    sample = select_patients(study, selection, patients, amyloid_positive(centiloids))
    name, positive = selected_score(study, selection), sample.cases
    require_events(int(positive.sum()), "scans are positive")
    require_events(int((~positive).sum()), "scans are negative")
    require_variation(sample.score(name))
    accuracy = partial(Accuracy.of, positive=positive, families=sample.families)

    flagged = sample.score(name, "percentile") >= percentile
    if sample.cohorts.any():
        # Otherwise the flag would only tell which cohort someone is from.
        ranks = pd.Series(sample.score(name)).groupby(sample.cohorts).rank(pct=True).to_numpy()
        flagged = ranks > 1 - flagged.mean()
        sample = sample.remarking("The same share of each cohort is flagged.")
    carriers = sample.people["apoe"].str.contains("4", na=False).to_numpy(bool)
    by_e4 = accuracy(carriers) if 0 < carriers.mean() < 1 else None
    by_basics = by_both = None
    rarer = int(min(positive.sum(), (~positive).sum()))
    if rarer >= _MIN_OF_EACH_TO_MODEL and 0 < flagged.mean() < 1 and basics_named(sample):
        folds, basics = Folds.of(sample.families), basic_columns(sample, rarer)
        by_basics, by_both = (
            accuracy(flag_out_of_fold(columns, positive, folds, flagged.mean()))
            for columns in (basics, np.column_stack([basics, sample.score(name)]))
        )
    return AmyloidTests(
        name, basics_named(sample), accuracy(flagged), by_e4, by_basics, by_both, sample.notes
    )
