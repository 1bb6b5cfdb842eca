"""The best model as a genetic score: fitted once, and applied with covariates held still."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prsight.ml.cohort import Cohort, Floats
from prsight.ml.comparison import with_stacks
from prsight.ml.datasets import ML_DATASETS
from prsight.ml.fits import Fit, best_of
from prsight.ml.plan import plan_arms, without_stack
from prsight.ml.search import tune
from prsight.ml.splits import split_between


def reference_covariates(cohort: Cohort) -> Floats:
    return np.asarray(np.median(cohort.layout.take(cohort.inputs, cohort.layout.covariates), axis=0))


def fit_score(models: Sequence[str], seed: int, task: tuple[Cohort, Floats]) -> Fit:
    """Choose and fit a model on the whole cohort, and predict for people with these dosages."""
    cohort, dosages = task
    # Equal genotypes must get exactly equal scores, whatever rounding their row's place brings.
    distinct, person_to_row = np.unique(dosages, axis=0, return_inverse=True)
    new = np.column_stack([np.tile(reference_covariates(cohort), (len(distinct), 1)), distinct])
    everyone = np.arange(len(cohort.outcome))
    split = split_between(cohort, everyone, everyone[:0], np.random.default_rng(seed))
    arms = {name: chosen for name, chosen in plan_arms(cohort, models).items() if name in ML_DATASETS}
    fits = [fit for name in arms for fit in tune(cohort, name, without_stack(arms[name]), split, new)]
    best = best_of(with_stacks(cohort, split, arms, fits))
    return replace(best, predicted=best.predicted[person_to_row])
