"""The comparison as plain scikit-learn would do it: GridSearchCV for each model, then its stacking."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import (
    AdaBoostRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    StackingClassifier,
    StackingRegressor,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, SGDClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

from prsight.ml.catalogue import STACK, STACK_SIZE, models_for
from prsight.ml.cohort import Cohort, Floats, Layout
from prsight.ml.datasets import features
from prsight.ml.plan import Arms, without_stack
from prsight.ml.splits import Split, make_split

REGRESSORS = {
    "ols": LinearRegression,
    "lasso": Lasso,
    "elastic_net": ElasticNet,
    "pls": PLSRegression,
    "random_forest": RandomForestRegressor,
    "adaboost": AdaBoostRegressor,
    "xgboost": XGBRegressor,
}
CLASSIFIERS = {
    "logistic": LogisticRegression,
    "lda": LinearDiscriminantAnalysis,
    "sgd": SGDClassifier,
    "tree": DecisionTreeClassifier,
    "knn": KNeighborsClassifier,
    "qda": QuadraticDiscriminantAnalysis,
    "naive_bayes": GaussianNB,
    "svm": SVC,
    "random_forest": RandomForestClassifier,
    "xgboost": XGBClassifier,
    "mlp": MLPClassifier,
}


class DataSet(TransformerMixin, BaseEstimator):
    def __init__(self, layout: Layout, name: str) -> None:
        self.layout, self.name = layout, name

    def fit(self, inputs: Floats, y: object = None) -> "DataSet":
        self.training_ = inputs
        return self

    def transform(self, inputs: Floats) -> Floats:
        return features(self.layout, self.name, inputs, self.training_)


def grid_search(cohort: Cohort, dataset: str, model: str, split: Split) -> GridSearchCV:
    spec = models_for(cohort.binary)[model]
    estimator, prefix = (CLASSIFIERS if cohort.binary else REGRESSORS)[model](**spec.fixed), "model__"
    for name, value in (("random_state", split.seed), ("n_jobs", 1)):
        if name in estimator.get_params() and model != "logistic":
            estimator.set_params(**{name: value})
    if model in ("lasso", "elastic_net"):
        estimator = TransformedTargetRegressor(estimator, transformer=StandardScaler(), check_inverse=False)
        prefix += "regressor__"
    steps = [("columns", DataSet(cohort.layout, dataset)), ("scale", StandardScaler()), ("model", estimator)]
    grid = {prefix + name: list(values) for name, values in spec.grid.items()}
    scoring = "roc_auc" if cohort.binary else "r2"
    search = GridSearchCV(Pipeline(steps), grid, scoring=scoring, cv=PredefinedSplit(split.folds))
    return search.fit(cohort.inputs[split.train], cohort.outcome[split.train])


def stacking(cohort: Cohort, searches: dict[str, GridSearchCV], split: Split) -> BaseEstimator:
    best = sorted(searches, key=lambda model: -searches[model].best_score_)[:STACK_SIZE]
    members, folds = (
        [(model, searches[model].best_estimator_) for model in best],
        PredefinedSplit(split.folds),
    )
    if cohort.binary:
        stack = StackingClassifier(members, make_pipeline(StandardScaler(), LogisticRegression()), cv=folds)
    else:
        stack = StackingRegressor(members, LinearRegression(), cv=folds)
    return stack.fit(cohort.inputs[split.train], cohort.outcome[split.train])


def predictions(fitted: BaseEstimator, inputs: Floats, binary: bool) -> Floats:
    if not binary:
        return fitted.predict(inputs)
    if hasattr(fitted, "predict_proba"):
        return fitted.predict_proba(inputs)[:, 1]
    return fitted.decision_function(inputs)


def plain_split(cohort: Cohort, arms: Arms, seed: int, index: int) -> list[dict[str, object]]:
    """Each arm's held-out r² or AUC."""
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    split = make_split(cohort, seed, index)
    observed, rows = cohort.outcome[split.test], []
    for dataset, models in arms.items():
        fitted = {model: grid_search(cohort, dataset, model, split) for model in without_stack(models)}
        if STACK in models:
            fitted[STACK] = stacking(cohort, fitted, split)
        for model, estimator in fitted.items():
            predicted = predictions(estimator, cohort.inputs[split.test], cohort.binary)
            if cohort.binary:
                value = roc_auc_score(observed, predicted)
            else:
                value = np.corrcoef(observed, predicted)[0, 1] ** 2
            rows.append({"split": index, "dataset": dataset, "model": model, "plain": value})
    return rows
