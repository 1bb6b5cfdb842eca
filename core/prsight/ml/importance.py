"""How much held-out performance falls when a feature is shuffled, with and without retraining."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.ml.cohort import Cohort, Floats, Rows
from prsight.ml.datasets import columns_of, features
from prsight.ml.fits import Fit
from prsight.ml.learners.problem import FitFailure, standardised
from prsight.ml.learners.registry import learn, predict
from prsight.ml.metrics import auc, squared_correlation
from prsight.ml.predictors import Predictor
from prsight.ml.splits import Split, make_split

QUICK_REPEATS = 5
CELLS_AT_ONCE = 10_000_000


@dataclass(frozen=True)
class _Shuffler:
    """Makes a data set's columns for some rows, with one feature taken from other people."""

    cohort: Cohort
    dataset: str
    training: Floats
    grouped: bool

    @property
    def names(self) -> tuple[str, ...]:
        return columns_of(self.cohort.layout, self.dataset).names

    def intact(self, inputs: Floats) -> Floats:
        return features(self.cohort.layout, self.dataset, inputs, self.training)

    def shuffled(self, inputs: Floats, name: str, order: Rows) -> Floats:
        """Grouped, an input is shuffled before its interaction terms are built, so no copy of it survives."""
        layout = self.cohort.layout
        if self.grouped and name in layout.names:
            return self.intact(_with_column_shuffled(inputs, layout.names.index(name), order))
        return _with_column_shuffled(self.intact(inputs), self.names.index(name), order)


def _with_column_shuffled(matrix: Floats, column: int, order: Rows) -> Floats:
    shuffled = matrix.copy()
    shuffled[:, column] = matrix[order, column]
    return shuffled


def split_importance(cohort: Cohort, seed: int, grouped: bool, task: tuple[int, Fit]) -> pd.DataFrame:
    """Each feature's fall in r² or AUC on one split: `retrain` refits the tuned model, `quick` does not.

    A fall that rests on a failed fit is NaN.
    """
    index, fit = task
    split = make_split(cohort, seed, index)
    shuffler = _Shuffler(cohort, fit.dataset, cohort.inputs[split.train], grouped)
    rng = np.random.default_rng([seed, index, 1])
    intact = _refit(cohort, split, fit, shuffler.intact(shuffler.training))
    whole = _performance(cohort, split, intact, shuffler.intact(cohort.inputs[split.test]))[0]
    return pd.DataFrame(
        {
            "split": index,
            "dataset": fit.dataset,
            "model": fit.model,
            "feature": shuffler.names,
            "retrain": whole - _retrained(shuffler, split, fit, rng),
            "quick": whole - _not_retrained(shuffler, split, intact, rng),
        }
    )


def _refit(cohort: Cohort, split: Split, fit: Fit, x: Floats) -> Predictor | None:
    if fit.failure:
        return None
    try:
        problem = standardised(x, cohort.outcome[split.train], cohort.binary, split.seed)
        return learn(fit.model, problem, [fit.setting])
    except FitFailure:
        return None


def _performance(cohort: Cohort, split: Split, predictor: Predictor | None, new: Floats) -> Floats:
    """One figure for each copy of the test rows that `new` holds."""
    metric = auc if cohort.binary else squared_correlation
    if predictor is not None:
        with suppress(FitFailure):
            copies = predict(predictor, new).reshape(-1, len(split.test))
            return np.array([metric(cohort.outcome[split.test], predicted) for predicted in copies])
    return np.full(len(new) // len(split.test), np.nan)


def _retrained(shuffler: _Shuffler, split: Split, fit: Fit, rng: np.random.Generator) -> Floats:
    cohort = shuffler.cohort
    sides = (shuffler.training, cohort.inputs[split.test])
    performances = []
    for name in shuffler.names:
        x, new = (shuffler.shuffled(inputs, name, rng.permutation(len(inputs))) for inputs in sides)
        performances.append(_performance(cohort, split, _refit(cohort, split, fit, x), new)[0])
    return np.array(performances)


def _not_retrained(
    shuffler: _Shuffler, split: Split, intact: Predictor | None, rng: np.random.Generator
) -> Floats:
    """One fit predicts for many shuffled copies of the test rows at once."""
    test = shuffler.cohort.inputs[split.test]
    repeats = int(np.clip(5_000 // len(test), 1, QUICK_REPEATS))
    turns = [name for name in shuffler.names for _ in range(repeats)]
    at_once = max(1, CELLS_AT_ONCE // (len(test) * len(shuffler.names)))
    performances = []
    for start in range(0, len(turns), at_once):
        names = turns[start : start + at_once]
        copies = np.vstack([shuffler.shuffled(test, name, rng.permutation(len(test))) for name in names])
        performances.append(_performance(shuffler.cohort, split, intact, copies))
    return np.asarray(np.concatenate(performances).reshape(-1, repeats).mean(axis=1))
