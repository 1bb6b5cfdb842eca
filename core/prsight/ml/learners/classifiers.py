"""scikit-learn's classifiers. The two whose cost is quadratic in people learn from a capped sample."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC

from prsight.ml.catalogue import KNN_PEOPLE, SVM_PEOPLE, Setting
from prsight.ml.cohort import Floats
from prsight.ml.learners.problem import Learner, Problem

CHUNK = 4_000


def probabilities_of(estimator: Any) -> Learner:
    """A learner that fits the estimator anew at each grid point."""

    def predict(problem: Problem, settings: Sequence[Setting]) -> Floats:
        predictions = []
        for setting in settings:
            model = estimator(**setting)
            if hasattr(model, "random_state"):
                model.random_state = problem.seed
            predictions.append(model.fit(problem.x, problem.y.astype(int)).predict_proba(problem.new)[:, 1])
        return np.array(predictions)

    return predict


def at_most(problem: Problem, people: int) -> Problem:
    """A seeded sample that keeps the share of cases, and at least one of each class."""
    if len(problem.y) <= people:
        return problem
    order = np.lexsort((np.random.default_rng(problem.seed).random(len(problem.y)), problem.y))
    rows = np.sort(order[np.linspace(0, len(order) - 1, people).astype(int)])
    return replace(problem, x=problem.x[rows], y=problem.y[rows])


def chunks(matrix: Floats) -> list[Floats]:
    return [matrix[start : start + CHUNK] for start in range(0, len(matrix), CHUNK)]


def nearest_neighbours(problem: Problem, settings: Sequence[Setting]) -> Floats:
    """One search for the most neighbours scores every smaller number."""
    problem = at_most(problem, KNN_PEOPLE)
    counts = np.minimum([setting["n_neighbors"] for setting in settings], len(problem.y))
    index = NearestNeighbors(n_neighbors=int(counts.max()), algorithm="brute").fit(problem.x)
    shares = []
    for new in chunks(problem.new):
        cases = np.cumsum(problem.y[index.kneighbors(new, return_distance=False)], axis=1)
        shares.append(cases[:, counts - 1] / counts)
    return np.vstack(shares).T


def support_vectors(problem: Problem, settings: Sequence[Setting]) -> Floats:
    """Margins, not probabilities. The radial kernel is one matrix product, shared by every C."""
    problem = at_most(problem, SVM_PEOPLE)
    gamma = settings[0]["gamma"]
    kernel = rbf_kernel(problem.x, gamma=gamma)
    weights, intercepts = np.zeros((len(settings), len(problem.y))), np.zeros((len(settings), 1))
    for position, setting in enumerate(settings):
        fit = SVC(C=setting["C"], kernel="precomputed").fit(kernel, problem.y)
        weights[position, fit.support_], intercepts[position] = fit.dual_coef_[0], fit.intercept_
    margins = [weights @ rbf_kernel(problem.x, new, gamma=gamma) for new in chunks(problem.new)]
    return np.asarray(np.hstack(margins) + intercepts)
