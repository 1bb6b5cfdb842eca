"""Which learner stands behind each model's name. Whatever goes wrong in one comes out as a FitFailure."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from sklearn import config_context
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, SGDClassifier

from prsight.ml.catalogue import Setting
from prsight.ml.cohort import Floats
from prsight.ml.learners import boosting, classifiers, forests, linear, neighbours
from prsight.ml.learners.problem import FitFailure, Problem, finite, library_errors_as_failures, standardised
from prsight.ml.predictors import Linear, Predictor, Standardised

LEARNERS: dict[str, Callable[[Problem, Sequence[Setting]], Predictor]] = {
    "ols": linear.least_squares,
    "lasso": linear.elastic_net,
    "elastic_net": linear.elastic_net,
    "pls": linear.partial_least_squares,
    "random_forest": forests.random_forest,
    "adaboost": forests.adaboost,
    "xgboost": boosting.boosted_trees,
    "logistic": partial(classifiers.linear_classifier, LogisticRegression),
    "lda": partial(classifiers.linear_classifier, LinearDiscriminantAnalysis),
    "sgd": partial(classifiers.linear_classifier, SGDClassifier),
    "tree": classifiers.decision_tree,
    "qda": classifiers.quadratic_discriminant,
    "naive_bayes": classifiers.naive_bayes,
    "mlp": classifiers.neural_network,
    "knn": neighbours.nearest_neighbours,
    "svm": neighbours.support_vectors,
}
# Grid points that differ only in these settings share one fit.
STAGED = {
    "lasso": ("alpha",),
    "elastic_net": ("alpha",),
    "pls": ("n_components",),
    "random_forest": ("max_depth", "n_estimators"),
    "adaboost": ("n_estimators",),
    "xgboost": ("n_estimators",),
    "knn": ("n_neighbors",),
    "svm": ("C",),
}
_LIGHT_RIDGE = {"C": 1.0, "solver": "newton-cholesky"}
_unchecked = partial(config_context, assume_finite=True, skip_parameter_validation=True)

# The grids cap iterations on purpose. A filter, because catch_warnings is not safe among threads.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn")


def learn(model: str, problem: Problem, settings: Sequence[Setting]) -> Predictor:
    """One fit, which predicts from unscaled columns. With no columns, every model is the training mean."""
    if not problem.x.size:
        return Standardised(problem.scaling, Linear(np.empty((0, len(settings))), problem.y.mean()))
    learner = LEARNERS[model]
    with _unchecked(), library_errors_as_failures():
        return Standardised(problem.scaling, learner(problem, settings))


def predict(predictor: Predictor, new: Floats) -> Floats:
    with _unchecked(), library_errors_as_failures():
        predictions = predictor.predict(new)
    return finite(predictions)


def plain_linear(x: Floats, y: Floats, binary: bool) -> Predictor:
    """Least squares, or logistic regression with just enough ridge to survive separation."""
    return learn("logistic" if binary else "ols", standardised(x, y, binary, seed=0), [_LIGHT_RIDGE])


def predict_grid(model: str, problem: Problem, grid: Sequence[Setting], new: Floats) -> tuple[Floats, str]:
    """One row a grid point, NaN where it fails; and the reason for a failure, if there was one."""
    groups: dict[str, list[int]] = {}
    for position, setting in enumerate(grid):
        rest = {key: value for key, value in setting.items() if key not in STAGED.get(model, ())}
        groups.setdefault(repr(rest), []).append(position)
    predictions, reason = np.full((len(grid), len(new)), np.nan), ""
    pending = list(groups.values())
    while pending:
        positions = pending.pop()
        try:
            predictions[positions] = predict(learn(model, problem, [grid[at] for at in positions]), new)
        except FitFailure as failure:
            reason = str(failure)
            if len(positions) > 1:  # One point must not take with it those that shared its fit.
                pending += [[position] for position in positions]
    return predictions, reason
