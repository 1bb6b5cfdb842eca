"""How much held-out performance falls when a feature is shuffled, with and without retraining."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.ml.cohort import Cohort, Floats, Rows
from prsight.ml.datasets import columns_of, features
from prsight.ml.fits import Fit
from prsight.ml.learners.problem import standardised
from prsight.ml.learners.registry import predict
from prsight.ml.metrics import auc, squared_correlation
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
    """Each feature's fall in r² or AUC on one split: `retrain` refits the tuned model, `quick` does not."""
    index, fit = task
    split = make_split(cohort, seed, index)
    shuffler = _Shuffler(cohort, fit.dataset, cohort.inputs[split.train], grouped)
    rng = np.random.default_rng([seed, index, 1])
    x, new = shuffler.intact(shuffler.training), shuffler.intact(cohort.inputs[split.test])
    whole = _performance(cohort, split, fit, x, new)[0]
    return pd.DataFrame(
        {
            "split": index,
            "dataset": fit.dataset,
            "model": fit.model,
            "feature": shuffler.names,
            "retrain": whole - _retrained(shuffler, split, fit, rng),
            "quick": whole - _not_retrained(shuffler, split, fit, rng),
        }
    )


def _performance(cohort: Cohort, split: Split, fit: Fit, x: Floats, new: Floats) -> Floats:
    """One figure for each copy of the test rows that `new` holds."""
    problem = standardised(x, cohort.outcome[split.train], new, cohort.binary, split.seed)
    copies = predict(fit.model, problem, [fit.setting]).reshape(-1, len(split.test))
    metric = auc if cohort.binary else squared_correlation
    return np.array([metric(cohort.outcome[split.test], predicted) for predicted in copies])


def _retrained(shuffler: _Shuffler, split: Split, fit: Fit, rng: np.random.Generator) -> Floats:
    cohort = shuffler.cohort
    sides = (shuffler.training, cohort.inputs[split.test])
    performances = []
    for name in shuffler.names:
        x, new = (shuffler.shuffled(inputs, name, rng.permutation(len(inputs))) for inputs in sides)
        performances.append(_performance(cohort, split, fit, x, new)[0])
    return np.array(performances)


def _not_retrained(shuffler: _Shuffler, split: Split, fit: Fit, rng: np.random.Generator) -> Floats:
    """One fit predicts for many shuffled copies of the test rows at once."""
    x, test = shuffler.intact(shuffler.training), shuffler.cohort.inputs[split.test]
    repeats = int(np.clip(5_000 // len(test), 1, QUICK_REPEATS))
    turns = [name for name in shuffler.names for _ in range(repeats)]
    at_once = max(1, CELLS_AT_ONCE // (len(test) * x.shape[1]))
    performances = []
    for start in range(0, len(turns), at_once):
        names = turns[start : start + at_once]
        copies = np.vstack([shuffler.shuffled(test, name, rng.permutation(len(test))) for name in names])
        performances.append(_performance(shuffler.cohort, split, fit, x, copies))
    return np.asarray(np.concatenate(performances).reshape(-1, repeats).mean(axis=1))
