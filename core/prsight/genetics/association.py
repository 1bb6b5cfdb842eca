"""How much of an outcome a score explains, once covariates have had their share."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from prsight.clustering import Families, Indices, quantile_95

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Association:
    """A partial correlation with its 95% interval; `p` is one-sided, for a positive one."""

    r: float
    low: float
    high: float
    p: float


def covariate_basis(covariates: Doubles) -> Doubles:
    """Orthonormal columns that span an intercept, which comes first, and the covariates."""
    n_people = len(covariates)
    varying = covariates[:, np.ptp(covariates, axis=0) > 0]
    scaled = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    directions, strengths, _ = np.linalg.svd(scaled, full_matrices=False)
    intercept = np.full((n_people, 1), n_people**-0.5)
    return np.hstack([intercept, directions[:, strengths > 1e-7 * np.sqrt(n_people)]])


def partial_correlation(
    outcome: Doubles, score: Doubles, covariates: Doubles, families: Indices | None = None
) -> Association:
    """A score that is constant, or a copy of the covariates, explains exactly nothing."""
    basis = covariate_basis(covariates)
    pair = np.column_stack([outcome - outcome.mean(), score - score[0]])
    left = pair - basis @ (basis.T @ pair)
    squares = np.sum(left**2, axis=0)
    freedom = len(outcome) - basis.shape[1] - 1
    if freedom < 2 or np.any(squares <= 1e-10 * np.sum(pair**2, axis=0)):
        return Association(0.0, 0.0, 0.0, 1.0)
    r = float(np.clip(left[:, 0] @ left[:, 1] / np.sqrt(squares.prod()), -1 + 1e-12, 1 - 1e-12))
    design_effect, among_families = 1.0, math.inf
    if related := Families.of(families):
        first, second = (left / np.sqrt(squares)).T
        design_effect, among_families = related.design_effect(first * second - r * (first**2 + second**2) / 2)
    margin = quantile_95(among_families) / math.sqrt((freedom - 1) / design_effect)
    t = r * math.sqrt(freedom / design_effect / (1 - r**2))
    p = float(special.stdtr(min(freedom, among_families), -t))
    return Association(r, math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin), p)
