"""Seeded 80/20 splits with inner folds; relatives always stay on one side."""

from dataclasses import dataclass

import numpy as np

from prsight.folds import deal_folds
from prsight.ml.cohort import Cohort, Rows


@dataclass(frozen=True)
class Split:
    train: Rows
    test: Rows
    folds: Rows  # the inner fold of each training row
    seed: int  # for the models that draw random numbers


def folds_of(cohort: Cohort, rows: Rows, rng: np.random.Generator) -> Rows:
    return deal_folds(cohort.families[rows], rng, cases=cohort.outcome[rows] if cohort.binary else None)


def split_between(cohort: Cohort, train: Rows, test: Rows, rng: np.random.Generator) -> Split:
    return Split(train, test, folds_of(cohort, train, rng), seed=int(rng.integers(2**31 - 1)))


def make_split(cohort: Cohort, seed: int, index: int) -> Split:
    """Split number `index` is the same however many are asked for, so a run can be extended."""
    rng = np.random.default_rng([seed, index])
    held_out = folds_of(cohort, np.arange(len(cohort.outcome)), rng) == 0
    return split_between(cohort, np.flatnonzero(~held_out), np.flatnonzero(held_out), rng)
