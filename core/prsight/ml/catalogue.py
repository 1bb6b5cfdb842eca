"""The 8 regressors and 12 classifiers with their grids. Settings carry their library's names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from prsight.errors import InputError

Setting = dict[str, Any]

STACK = "stack"
STACK_SIZE = 4
SVM_PEOPLE = 3_000
KNN_PEOPLE = 10_000


@dataclass(frozen=True)
class Algorithm:
    label: str
    linear: bool
    grid: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    fixed: Setting = field(default_factory=dict)

    @property
    def settings(self) -> list[Setting]:
        """Every grid point, in GridSearchCV's order, so that ties fall the same way."""
        keys = sorted(self.grid)
        points = product(*(self.grid[key] for key in keys))
        return [self.fixed | dict(zip(keys, point, strict=True)) for point in points]


_PENALTIES = (0.1, 0.03, 0.01, 0.003, 0.001)
_FOREST_GRID = {"max_depth": (4, 6, 8), "n_estimators": (50, 100)}
_FOREST = {"max_features": 0.5, "min_samples_leaf": 10}
_BOOSTING_GRID = {"max_depth": (2, 3), "n_estimators": (10, 20, 40, 80)}
_BOOSTING = {"learning_rate": 0.15, "min_child_weight": 5, "reg_lambda": 30, "max_bin": 32}

REGRESSORS = {
    "ols": Algorithm("Least squares", True),
    "lasso": Algorithm("Lasso", True, {"alpha": _PENALTIES}),
    "elastic_net": Algorithm("Elastic net", True, {"alpha": _PENALTIES, "l1_ratio": (0.2, 0.5, 0.8)}),
    "pls": Algorithm("Partial least squares", True, {"n_components": (1, 2, 3, 5, 8)}),
    "random_forest": Algorithm("Random forest", False, _FOREST_GRID, _FOREST),
    "adaboost": Algorithm("AdaBoost", False, {"learning_rate": (0.03, 0.3), "n_estimators": (10, 25, 50)}),
    "xgboost": Algorithm("XGBoost", False, _BOOSTING_GRID, _BOOSTING),
    STACK: Algorithm("Stack", False),
}
CLASSIFIERS = {
    "logistic": Algorithm(
        "Logistic regression", True, {"C": (0.01, 0.1, 1.0)}, {"solver": "newton-cholesky"}
    ),
    "lda": Algorithm("Linear discriminant", True, {"shrinkage": (0.01, 0.1, 0.5)}, {"solver": "lsqr"}),
    "sgd": Algorithm(
        "Stochastic gradient descent", True, {"alpha": (0.003, 0.03, 0.3)}, {"loss": "log_loss"}
    ),
    "tree": Algorithm("Decision tree", False, {"max_depth": (3, 4, 6)}, {"min_samples_leaf": 20}),
    "knn": Algorithm("Nearest neighbours", False, {"n_neighbors": (15, 31, 61, 121)}),
    "qda": Algorithm("Quadratic discriminant", False, {"shrinkage": (0.1, 0.5, 0.9)}, {"solver": "eigen"}),
    "naive_bayes": Algorithm("Gaussian naive Bayes", False, {"var_smoothing": (1e-9, 0.1, 1.0)}),
    "svm": Algorithm("Support vector machine", False, {"C": (0.5, 2.0), "gamma": (0.01, 0.04)}),
    "random_forest": Algorithm("Random forest", False, _FOREST_GRID, _FOREST),
    "xgboost": Algorithm("Gradient-boosted trees", False, _BOOSTING_GRID, _BOOSTING),
    "mlp": Algorithm(
        "Neural network",
        False,
        {"alpha": (3.0, 10.0, 30.0)},
        {"hidden_layer_sizes": (8,), "solver": "lbfgs", "max_iter": 40},
    ),
    STACK: Algorithm("Stack", False),
}
FIRST_MODELS = ("ols", "logistic", "xgboost")
_COUNTERPARTS = {"ols": "logistic", "logistic": "ols"}


def models_for(binary: bool) -> dict[str, Algorithm]:
    return CLASSIFIERS if binary else REGRESSORS


def choose_models(asked: str | Sequence[str] | None, binary: bool) -> tuple[str, ...]:
    """The models asked for that suit this kind of outcome; `ols` and `logistic` stand in for each other."""
    catalogue = models_for(binary)
    typed = asked.split(",") if isinstance(asked, str) else asked or ["all"]
    names = {name.strip().lower().replace("-", "_") for name in typed} - {""}
    if "all" in names:
        return tuple(catalogue)
    unknown = sorted(names - set(REGRESSORS) - set(CLASSIFIERS))
    if unknown:
        raise InputError(f"There is no model '{unknown[0]}'. Choose from {', '.join(catalogue)}, or all.")
    names |= {_COUNTERPARTS[name] for name in names & set(_COUNTERPARTS)}
    chosen = tuple(name for name in catalogue if name in names)
    if STACK in chosen and len(chosen) < 3:
        raise InputError("The stack combines other models: name at least two more.")
    if not chosen:
        kind = "a yes-or-no" if binary else "a continuous"
        raise InputError(f"None of those models suits {kind} outcome. Choose from {', '.join(catalogue)}.")
    return chosen


def grids_of(models: Sequence[str], binary: bool) -> dict[str, Setting]:
    """What a run's record keeps of each model: its fixed settings and its grid."""
    catalogue = models_for(binary)
    return {name: catalogue[name].fixed | catalogue[name].grid for name in models}
