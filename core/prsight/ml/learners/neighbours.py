"""kNN and the SVM, which predict from nearness to training people, and so keep those people's rows.

Their cost is quadratic in people, so they learn from a capped sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC
from threadpoolctl import ThreadpoolController

from prsight.ml.catalogue import KNN_PEOPLE, SVM_PEOPLE, Setting
from prsight.ml.cohort import Floats, Rows
from prsight.ml.learners.problem import Problem
from prsight.ml.predictors import Predictor

CHUNK = 4_000
_OPENMP = ThreadpoolController().select(user_api="openmp")


@dataclass(frozen=True)
class Neighbours(Predictor):
    """One search for the most neighbours scores every smaller number."""

    people: Floats
    outcomes: Floats
    counts: Rows
    holds_people = True

    def predict(self, x: Floats) -> Floats:
        index = NearestNeighbors(n_neighbors=int(self.counts.max()), algorithm="brute").fit(self.people)
        shares = []
        with _OPENMP.limit(limits=1):  # Which of two equally near people counts depends on the threads.
            for chunk in _chunks(x):
                cases = np.cumsum(self.outcomes[index.kneighbors(chunk, return_distance=False)], axis=1)
                shares.append(cases[:, self.counts - 1] / self.counts)
        return np.vstack(shares).T


@dataclass(frozen=True)
class SupportVectors(Predictor):
    """Margins, not probabilities."""

    people: Floats
    gamma: float
    weights: Floats  # grid points x people
    intercepts: Floats
    holds_people = True

    def predict(self, x: Floats) -> Floats:
        margins = [self.weights @ rbf_kernel(self.people, chunk, gamma=self.gamma) for chunk in _chunks(x)]
        return np.asarray(np.hstack(margins) + self.intercepts)


def nearest_neighbours(problem: Problem, settings: Sequence[Setting]) -> Neighbours:
    problem = at_most(problem, KNN_PEOPLE)
    counts = np.minimum([setting["n_neighbors"] for setting in settings], len(problem.y))
    return Neighbours(problem.x, problem.y, counts)


def support_vectors(problem: Problem, settings: Sequence[Setting]) -> SupportVectors:
    """The radial kernel is one matrix product, shared by every C."""
    problem = at_most(problem, SVM_PEOPLE)
    gamma = settings[0]["gamma"]
    kernel = rbf_kernel(problem.x, gamma=gamma)
    weights, intercepts = np.zeros((len(settings), len(problem.y))), np.zeros((len(settings), 1))
    for position, setting in enumerate(settings):
        fit = SVC(C=setting["C"], kernel="precomputed").fit(kernel, problem.y)
        weights[position, fit.support_], intercepts[position] = fit.dual_coef_[0], fit.intercept_
    return SupportVectors(problem.x, gamma, weights, intercepts)


def at_most(problem: Problem, people: int) -> Problem:
    """A seeded sample that keeps the share of cases, and at least one of each class."""
    if len(problem.y) <= people:
        return problem
    order = np.lexsort((np.random.default_rng(problem.seed).random(len(problem.y)), problem.y))
    rows = np.sort(order[np.linspace(0, len(order) - 1, people).astype(int)])
    return replace(problem, x=problem.x[rows], y=problem.y[rows])


def _chunks(matrix: Floats) -> list[Floats]:
    return [matrix[start : start + CHUNK] for start in range(0, len(matrix), CHUNK)]
