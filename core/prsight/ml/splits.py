"""Seeded 80/20 splits with inner folds; relatives always stay on one side."""

from dataclasses import dataclass

import numpy as np

from prsight.ml.cohort import Cohort, Rows

FOLDS = 5


@dataclass(frozen=True)
class Split:
    train: Rows
    test: Rows
    folds: Rows  # the inner fold of each training row
    seed: int  # for the models that draw random numbers


def deal_folds(cohort: Cohort, rows: Rows, rng: np.random.Generator) -> Rows:
    """Deal whole families into five folds like cards, so that sizes and case shares come out even."""
    _, family, sizes = np.unique(cohort.families[rows], return_inverse=True, return_counts=True)
    cases = np.bincount(family, cohort.outcome[rows]) if cohort.binary else np.zeros(len(sizes))
    order = np.lexsort((rng.random(len(sizes)), sizes, cases))
    fold_of_family = np.empty(len(sizes), dtype=np.intp)
    fold_of_family[order] = (np.arange(len(sizes)) + rng.integers(FOLDS)) % FOLDS
    return fold_of_family[family]


def split_between(cohort: Cohort, train: Rows, test: Rows, rng: np.random.Generator) -> Split:
    return Split(train, test, deal_folds(cohort, train, rng), seed=int(rng.integers(2**31 - 1)))


def make_split(cohort: Cohort, seed: int, index: int) -> Split:
    """Split number `index` is the same however many are asked for, so a run can be extended."""
    rng = np.random.default_rng([seed, index])
    held_out = deal_folds(cohort, np.arange(len(cohort.outcome)), rng) == 0
    return split_between(cohort, np.flatnonzero(~held_out), np.flatnonzero(held_out), rng)
