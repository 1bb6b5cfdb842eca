"""Five-fold grid search inside the training rows, and the stack built from its out-of-fold predictions."""

from collections.abc import Sequence

import numpy as np

from prsight.ml.catalogue import STACK, STACK_SIZE, models_for
from prsight.ml.cohort import Cohort, Floats, Mask, Rows
from prsight.ml.datasets import features
from prsight.ml.fits import Fit
from prsight.ml.learners.problem import Problem, standardised
from prsight.ml.learners.registry import predict
from prsight.ml.metrics import auc, explained
from prsight.ml.splits import Split

_LIGHT_RIDGE = {"C": 1.0, "solver": "newton-cholesky"}


def problem_for(cohort: Cohort, dataset: str, train: Rows, new: Floats, seed: int) -> Problem:
    """All preprocessing happens here, from the `train` rows only."""
    training = cohort.inputs[train]
    x = features(cohort.layout, dataset, training, training)
    x_new = features(cohort.layout, dataset, new, training)
    return standardised(x, cohort.outcome[train], x_new, cohort.binary, seed)


def tune(cohort: Cohort, dataset: str, models: Sequence[str], split: Split, new: Floats) -> list[Fit]:
    """Search each model's grid, refit its best point on all training rows, and predict for `new`."""
    grids = {model: models_for(cohort.binary)[model].settings for model in models}
    out_of_fold = {model: np.empty((len(grid), len(split.train))) for model, grid in grids.items()}
    for held in _held_rows(split):
        inner_new = cohort.inputs[split.train[held]]
        problem = problem_for(cohort, dataset, split.train[~held], inner_new, split.seed)
        for model, grid in grids.items():
            out_of_fold[model][:, held] = predict(model, problem, grid)

    problem = problem_for(cohort, dataset, split.train, new, split.seed)
    fits = []
    for model, grid in grids.items():
        scores = [_inner_score(cohort, split, predictions) for predictions in out_of_fold[model]]
        best = int(np.argmax(scores))
        kept, predicted = out_of_fold[model][best], predict(model, problem, [grid[best]])[0]
        if model == "svm":  # Platt's scaling turns its margins into probabilities
            both = plain_linear(cohort, kept[:, None], problem.y, np.r_[kept, predicted][:, None])
            kept, predicted = both[: len(kept)], both[len(kept) :]
        fits.append(Fit(dataset, model, grid[best], scores[best], kept.astype(np.float32), predicted))
    return fits


def stack(cohort: Cohort, split: Split, fits: Sequence[Fit]) -> Fit:
    """A linear blend of the best four. Nothing is refitted: the search already made what it learns from."""
    members = sorted(fits, key=lambda fit: -fit.inner)[:STACK_SIZE]
    x = np.column_stack([fit.out_of_fold for fit in members]).astype(float)
    y = cohort.outcome[split.train]
    out_of_fold = np.empty(len(y))
    for held in _held_rows(split):
        out_of_fold[held] = plain_linear(cohort, x[~held], y[~held], x[held])
    predicted = plain_linear(cohort, x, y, np.column_stack([fit.predicted for fit in members]))
    setting = {"members": ", ".join(fit.model for fit in members)}
    inner = _inner_score(cohort, split, out_of_fold)
    return Fit(members[0].dataset, STACK, setting, inner, out_of_fold, predicted)


def plain_linear(cohort: Cohort, x: Floats, y: Floats, new: Floats) -> Floats:
    """Least squares, or logistic regression with just enough ridge to survive separation."""
    problem = standardised(x, y, new, cohort.binary, seed=0)
    return np.asarray(predict("logistic" if cohort.binary else "ols", problem, [_LIGHT_RIDGE])[0])


def _held_rows(split: Split) -> list[Mask]:
    return [split.folds == fold for fold in np.unique(split.folds)]


def _inner_score(cohort: Cohort, split: Split, predictions: Floats) -> float:
    metric = auc if cohort.binary else explained
    y = cohort.outcome[split.train]
    scores = [metric(y[held], predictions[held]) for held in _held_rows(split)]
    usable = [score for score in scores if not np.isnan(score)]
    return float(np.mean(usable)) if usable else 0.0
