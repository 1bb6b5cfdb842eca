"""Five-fold grid search inside the training rows, and the stack built from its out-of-fold predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prsight.ml.catalogue import STACK, STACK_SIZE, Setting, models_for
from prsight.ml.cohort import Cohort, Floats, Mask, Rows
from prsight.ml.datasets import CONTROL, columns_of, features
from prsight.ml.fits import Fit, ranked
from prsight.ml.learners.problem import FitFailure, Problem, standardised
from prsight.ml.learners.registry import learn, plain_linear, predict, predict_grid
from prsight.ml.metrics import auc, explained
from prsight.ml.plan import Arms
from prsight.ml.predictors import Blend, Predictor
from prsight.ml.splits import Split

_Trial = tuple[Setting, Floats]  # a grid point and its out-of-fold predictions


def problem_for(cohort: Cohort, dataset: str, train: Rows, new: Floats, seed: int) -> tuple[Problem, Floats]:
    """The problem, and the data set's columns for `new`. All preprocessing comes from the `train` rows."""
    training = cohort.inputs[train]
    x, x_new = (features(cohort.layout, dataset, inputs, training) for inputs in (training, new))
    problem = standardised(x, cohort.outcome[train], cohort.binary, seed)
    if not problem.x.size and dataset != CONTROL:
        raise FitFailure("no input varies among the training people")
    return problem, x_new


def tune(cohort: Cohort, dataset: str, models: Sequence[str], split: Split, new: Floats) -> list[Fit]:
    """Search each model's grid, refit its best point on all training rows, and predict for `new`."""
    return tune_and_keep(cohort, dataset, models, split, new)[0]


def tune_and_keep(
    cohort: Cohort, dataset: str, models: Sequence[str], split: Split, new: Floats
) -> tuple[list[Fit], dict[str, Predictor]]:
    """As `tune`, with the predictor of each model that did not fail."""
    try:
        trials, reasons = _cross_validate(cohort, dataset, models, split)
        problem, x_new = problem_for(cohort, dataset, split.train, new, split.seed)
    except FitFailure as failure:
        return [Fit.failed(dataset, model, failure) for model in models], {}
    fits, predictors = [], {}
    for model in models:
        try:
            if not trials[model]:
                raise FitFailure(reasons[model])
            scores = [_inner_score(cohort, split, predictions) for _, predictions in trials[model]]
            setting, out_of_fold = trials[model][int(np.argmax(scores))]
            predictor = learn(model, problem, [setting])
            if model == "svm" and problem.x.size:  # Platt's scaling turns its margins into probabilities
                platt = plain_linear(out_of_fold[:, None], problem.y, binary=True)
                predictor, out_of_fold = Blend((predictor,), platt), predict(platt, out_of_fold[:, None])[0]
            predicted = predict(predictor, x_new)[0]
            fits.append(Fit(dataset, model, setting, max(scores), out_of_fold.astype(np.float32), predicted))
            predictors[model] = predictor
        except FitFailure as failure:
            fits.append(Fit.failed(dataset, model, failure))
    return fits, predictors


def _cross_validate(
    cohort: Cohort, dataset: str, models: Sequence[str], split: Split
) -> tuple[dict[str, list[_Trial]], dict[str, str]]:
    """Each model's grid points that fitted in every fold, and a reason for each model that lost any."""
    grids = {model: models_for(cohort.binary)[model].settings for model in models}
    out_of_fold = {model: np.empty((len(grid), len(split.train))) for model, grid in grids.items()}
    reasons: dict[str, str] = {}
    for held in _held_rows(split):
        inner_new = cohort.inputs[split.train[held]]
        problem, x_new = problem_for(cohort, dataset, split.train[~held], inner_new, split.seed)
        for model, grid in grids.items():
            out_of_fold[model][:, held], reason = predict_grid(model, problem, grid, x_new)
            reasons[model] = reasons.get(model) or reason
    trials: dict[str, list[_Trial]] = {
        model: [trial for trial in zip(grid, out_of_fold[model], strict=True) if not np.isnan(trial[1]).any()]
        for model, grid in grids.items()
    }
    return trials, reasons


def with_stacks(cohort: Cohort, split: Split, arms: Arms, available: list[Fit]) -> list[Fit]:
    """The arms' fits in a fixed order, with a stack for each data set whose other models were all tried."""
    by_arm = {(fit.dataset, fit.model): fit for fit in available}
    fits = []
    for dataset, models in arms.items():
        tried = [by_arm[dataset, model] for model in models if (dataset, model) in by_arm]
        fits += tried
        if STACK in models and len(tried) == len(models) - 1:
            fits.append(stack(cohort, split, tried))
    return fits


def stack(cohort: Cohort, split: Split, fits: Sequence[Fit]) -> Fit:
    """A linear blend of the best four. Nothing is refitted: the search already made what it learns from."""
    dataset, y = fits[0].dataset, cohort.outcome[split.train]
    out_of_fold = np.empty(len(y))
    try:
        members, x, combiner = stack_parts(cohort, split, fits)
        setting = {"members": ", ".join(fit.model for fit in members)}
        if not columns_of(cohort.layout, dataset).names:  # every member is the training mean
            return replace(members[0], model=STACK, setting=setting)
        for held in _held_rows(split):
            out_of_fold[held] = predict(plain_linear(x[~held], y[~held], cohort.binary), x[held])[0]
        predicted = predict(combiner, np.column_stack([fit.predicted for fit in members]))[0]
    except FitFailure as failure:
        return Fit.failed(dataset, STACK, failure)
    return Fit(dataset, STACK, setting, _inner_score(cohort, split, out_of_fold), out_of_fold, predicted)


def stack_parts(cohort: Cohort, split: Split, fits: Sequence[Fit]) -> tuple[list[Fit], Floats, Predictor]:
    """The members, their out-of-fold predictions as columns, and the model that combines those."""
    members = ranked(fits)[:STACK_SIZE]
    if len(members) < 2:
        raise FitFailure("fewer than two other models could be fitted")
    x = np.column_stack([fit.out_of_fold for fit in members]).astype(float)
    return members, x, plain_linear(x, cohort.outcome[split.train], cohort.binary)


def _held_rows(split: Split) -> list[Mask]:
    return [split.folds == fold for fold in np.unique(split.folds)]


def _inner_score(cohort: Cohort, split: Split, predictions: Floats) -> float:
    metric = auc if cohort.binary else explained
    y = cohort.outcome[split.train]
    scores = [metric(y[held], predictions[held]) for held in _held_rows(split)]
    usable = [score for score in scores if not np.isnan(score)]
    return float(np.mean(usable)) if usable else 0.0
