"""Which learner stands behind each model's name."""

import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from sklearn import config_context
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from prsight.ml.catalogue import Setting
from prsight.ml.cohort import Floats
from prsight.ml.learners.boosting import boosted_trees
from prsight.ml.learners.classifiers import nearest_neighbours, probabilities_of, support_vectors
from prsight.ml.learners.forests import adaboost, random_forest
from prsight.ml.learners.linear import elastic_net, least_squares, partial_least_squares
from prsight.ml.learners.problem import Learner, Problem, sharing_fits

LEARNERS: dict[str, Learner] = {
    "ols": least_squares,
    "lasso": sharing_fits(elastic_net, "alpha"),
    "elastic_net": sharing_fits(elastic_net, "alpha"),
    "pls": partial_least_squares,
    "random_forest": sharing_fits(random_forest, "max_depth", "n_estimators"),
    "adaboost": sharing_fits(adaboost, "n_estimators"),
    "xgboost": sharing_fits(boosted_trees, "n_estimators"),
    "logistic": probabilities_of(LogisticRegression),
    "lda": probabilities_of(LinearDiscriminantAnalysis),
    "sgd": probabilities_of(SGDClassifier),
    "tree": probabilities_of(DecisionTreeClassifier),
    "knn": nearest_neighbours,
    "qda": probabilities_of(QuadraticDiscriminantAnalysis),
    "naive_bayes": probabilities_of(GaussianNB),
    "svm": sharing_fits(support_vectors, "C"),
    "mlp": probabilities_of(MLPClassifier),
}

# The grids cap iterations on purpose. A filter, because catch_warnings is not safe among threads.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn")


def predict(model: str, problem: Problem, settings: Sequence[Setting]) -> Floats:
    """One row of predictions a setting. With nothing to learn from, that is the training mean."""
    cases = problem.y.sum()
    lacks_a_class = problem.binary and min(cases, len(problem.y) - cases) < 2
    if problem.x.size and np.ptp(problem.y) and not lacks_a_class:
        # The quadratic discriminant has no fit where all cases have the very same inputs.
        with (
            config_context(assume_finite=True, skip_parameter_validation=True),
            suppress(np.linalg.LinAlgError),
        ):
            return LEARNERS[model](problem, settings)
    return np.full((len(settings), len(problem.new)), problem.y.mean())
