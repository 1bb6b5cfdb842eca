"""scikit-learn's classifiers, fitted anew at each grid point and kept as arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from prsight.ml.catalogue import Setting
from prsight.ml.learners.problem import Problem
from prsight.ml.predictors import DecisionTree, Gaussians, Linear, Network


def _fitted(estimator: Any, problem: Problem, settings: Sequence[Setting]) -> Any:
    (setting,) = settings
    model = estimator(**setting)
    if hasattr(model, "random_state"):
        model.random_state = problem.seed
    return model.fit(problem.x, problem.y.astype(int))


def linear_classifier(estimator: Any, problem: Problem, settings: Sequence[Setting]) -> Linear:
    fit = _fitted(estimator, problem, settings)
    return Linear(fit.coef_.T, fit.intercept_[0], logistic=True)


def quadratic_discriminant(problem: Problem, settings: Sequence[Setting]) -> Gaussians:
    fit = _fitted(QuadraticDiscriminantAnalysis, problem, settings)
    return Gaussians(fit.priors_, fit.means_, np.array(fit.rotations_), np.array(fit.scalings_))


def naive_bayes(problem: Problem, settings: Sequence[Setting]) -> Gaussians:
    fit = _fitted(GaussianNB, problem, settings)
    return Gaussians(fit.class_prior_, fit.theta_, np.array([np.eye(problem.x.shape[1])] * 2), fit.var_)


def neural_network(problem: Problem, settings: Sequence[Setting]) -> Network:
    fit = _fitted(MLPClassifier, problem, settings)
    (weights, slopes), (biases, intercept) = fit.coefs_, fit.intercepts_
    return Network(weights, biases, Linear(slopes, intercept[0], logistic=True))


def decision_tree(problem: Problem, settings: Sequence[Setting]) -> DecisionTree:
    tree = _fitted(DecisionTreeClassifier, problem, settings).tree_
    shares = tree.value[:, 0, 1]
    return DecisionTree(tree.children_left, tree.children_right, tree.feature, tree.threshold, shares)
