"""Least squares, lasso, elastic net and partial least squares, on centred columns."""

from collections.abc import Sequence

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import enet_path

from prsight.ml.catalogue import Setting
from prsight.ml.learners.problem import Problem
from prsight.ml.predictors import Linear


def least_squares(problem: Problem, settings: Sequence[Setting]) -> Linear:
    mean = problem.y.mean()
    return Linear(np.linalg.lstsq(problem.x, problem.y - mean, rcond=1e-8)[0][:, None], mean)


def elastic_net(problem: Problem, settings: Sequence[Setting]) -> Linear:
    """One path serves every alpha. The outcome is standardised, so one grid suits any unit."""
    mean, sd = problem.y.mean(), problem.y.std()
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
    return Linear(sd * slopes[:, in_order], mean)


def partial_least_squares(problem: Problem, settings: Sequence[Setting]) -> Linear:
    """Components are nested, so the largest fit holds the smaller ones."""
    rank = np.linalg.matrix_rank(problem.x.T @ problem.x, hermitian=True)
    counts = np.minimum([setting["n_components"] for setting in settings], rank)
    fit = PLSRegression(int(counts.max()), scale=False).fit(problem.x, problem.y)
    running = np.cumsum(fit.x_rotations_ * fit.y_loadings_, axis=1)
    return Linear(running[:, counts - 1], problem.y.mean())
