"""Least squares, lasso, elastic net and partial least squares, on centred columns."""

from collections.abc import Sequence

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import enet_path

from prsight.ml.catalogue import Setting
from prsight.ml.cohort import Floats
from prsight.ml.learners.problem import Problem


def least_squares(problem: Problem, settings: Sequence[Setting]) -> Floats:
    mean = problem.y.mean()
    slopes = np.linalg.lstsq(problem.x, problem.y - mean, rcond=1e-8)[0]
    return np.atleast_2d(mean + problem.new @ slopes)


def elastic_net(problem: Problem, settings: Sequence[Setting]) -> Floats:
    """One path serves every alpha. The outcome is standardised, so one grid suits any unit."""
    mean, sd = problem.y.mean(), problem.y.std() or 1.0
    alphas = [setting["alpha"] for setting in settings]
    path, slopes, _ = enet_path(
        np.asfortranarray(problem.x),
        (problem.y - mean) / sd,
        l1_ratio=settings[0].get("l1_ratio", 1.0),
        alphas=alphas,
        precompute=True,
        check_input=False,
    )
    in_order = [list(path).index(alpha) for alpha in alphas]
    return np.asarray(mean + sd * (problem.new @ slopes[:, in_order]).T)


def partial_least_squares(problem: Problem, settings: Sequence[Setting]) -> Floats:
    """Components are nested, so the largest fit holds the smaller ones."""
    rank = np.linalg.matrix_rank(problem.x.T @ problem.x, hermitian=True)
    counts = np.minimum([setting["n_components"] for setting in settings], rank)
    fit = PLSRegression(int(counts.max()), scale=False).fit(problem.x, problem.y)
    running = np.cumsum(problem.new @ fit.x_rotations_ * fit.y_loadings_, axis=1)
    return np.asarray(problem.y.mean() + running[:, counts - 1].T)
