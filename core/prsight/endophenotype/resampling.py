"""Seeded bootstraps and folds, and one small regression repeated over bootstraps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prsight.folds import deal_folds
from prsight.genetics.association import Doubles, covariate_basis
from prsight.genetics.gwas import Indices

# Each use draws from its own stream, so that none depends on how much another drew.
_STREAMS = ("selection", "refit", "combining", "validation", "folds")


@dataclass(frozen=True)
class MeanFit:
    slope: float
    adjusted_r2: float


def bootstrap_counts(n_people: int, n_bootstraps: int, seed: int, use: str) -> Indices:
    """How often each person is drawn, [bootstraps x people]."""
    draws = np.random.default_rng([seed, _STREAMS.index(use)]).integers(
        n_people, size=(n_bootstraps, n_people)
    )
    return np.array([np.bincount(row, minlength=n_people) for row in draws])


def folds_among_drawn(families: Indices, counts: Indices, n_folds: int, seed: int) -> Indices:
    """A fold for each person, even in size among those who were drawn."""
    folds, rng = np.zeros(len(counts), dtype=np.int64), np.random.default_rng([seed, _STREAMS.index("folds")])
    folds[counts > 0] = deal_folds(families[counts > 0], rng, n_folds)
    return folds


def mean_fit(outcome: Doubles, score: Doubles, covariates: Doubles, counts: NDArray[np.generic]) -> MeanFit:
    """Regress the outcome on covariates and score in each row of `counts`, and average.

    A score that is constant, or a copy of the covariates, has slope 0 and costs no degree of freedom.
    """
    n_people = len(outcome)
    basis = covariate_basis(covariates)
    varying = score - score.mean() if np.ptp(score) > 0 else np.zeros(n_people)
    columns = np.column_stack([basis, varying, outcome - outcome.mean()])
    pairs = (columns[:, :, None] * columns[:, None, :]).reshape(n_people, -1)
    products = (counts.astype(float) @ pairs).reshape(len(counts), columns.shape[1], -1)
    left = partial_out(products, basis.shape[1])

    total = np.maximum(products[:, -1, -1] - products[:, 0, -1] ** 2 / products[:, 0, 0], 1e-300)
    is_fitted = left[:, 0, 0] > 1e-10 * products[:, -2, -2]
    slopes = np.divide(left[:, 0, 1], left[:, 0, 0], out=np.zeros(len(counts)), where=is_fitted)
    unexplained = (left[:, 1, 1] - slopes * left[:, 0, 1]) / total
    adjusted = 1 - unexplained * (n_people - 1) / (n_people - basis.shape[1] - is_fitted)
    return MeanFit(float(slopes.mean()), float(adjusted.mean()))


def partial_out(products: Doubles, n_first: int) -> Doubles:
    """Cross-products of the later columns once the first `n_first` are regressed out of them."""
    first, mixed = products[..., :n_first, :n_first], products[..., :n_first, n_first:]
    # The jitter copes with a covariate that is constant in a bootstrap.
    jitter = 1e-13 * first[..., :1, :1] * np.eye(n_first)
    explained = np.swapaxes(mixed, -1, -2) @ np.linalg.solve(first + jitter, mixed)
    left: Doubles = products[..., n_first:, n_first:] - explained
    return left
