"""One varimax-rotated principal component of the markers for each domain."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.errors import NotEstimable
from prsight.schema import Marker

Doubles = NDArray[np.float64]

WEAK_AGREEMENT = 0.7


@dataclass(frozen=True)
class Components:
    """Higher is worse on every component, and each has variance 1 among the people it was fitted on."""

    values: pd.DataFrame  # people x domains
    loadings: pd.DataFrame  # markers x domains: each one's correlation with each component
    agreement: pd.Series  # each component's correlation with the mean of its own domain's markers


def fit_components(
    measures: pd.DataFrame,
    covariates: Doubles,
    fitted: NDArray[np.bool_],
    markers: Sequence[Marker],
    domains: Sequence[str],
) -> Components:
    """Learn everything from the `fitted` rows of `measures`, and apply it to all rows."""
    from scipy.optimize import linear_sum_assignment

    names = [marker.measure for marker in markers]
    direction = np.array([-1.0 if marker.lower_is_worse else 1.0 for marker in markers])
    z = standardised_residuals(measures[names], covariates, fitted) * direction
    correlations = z[fitted].T @ z[fitted] / (fitted.sum() - 1)
    variances, vectors = np.linalg.eigh(correlations)
    variances, vectors = variances[::-1][: len(domains)], vectors[:, ::-1][:, : len(domains)]
    if variances[-1] < 1e-8:
        raise NotEstimable("Some markers are copies of others, so there are fewer components than domains.")
    rotation = varimax(vectors * np.sqrt(variances))
    loadings = vectors * np.sqrt(variances) @ rotation

    membership = np.array([[marker.domain == domain for marker in markers] for domain in domains], float)
    spread_of_sums = np.sqrt(np.maximum(np.diag(membership @ correlations @ membership.T), 1e-12))
    agreement = membership @ loadings / spread_of_sums[:, None]
    rows, order = linear_sum_assignment(agreement**2, maximize=True)
    signs = np.where(agreement[rows, order] < 0, -1.0, 1.0)

    values = z @ (vectors / np.sqrt(variances) @ rotation)[:, order] * signs
    return Components(
        pd.DataFrame(values, measures.index, list(domains)),
        pd.DataFrame(loadings[:, order] * signs * direction[:, None], names, list(domains)),
        pd.Series(np.abs(agreement[rows, order]), list(domains)),
    )


def standardised_residuals(measures: pd.DataFrame, covariates: Doubles, fitted: NDArray[np.bool_]) -> Doubles:
    """What the covariates leave of each measure, in standard deviations among the `fitted` rows."""
    values = measures.to_numpy(float)
    design = np.column_stack([np.ones(len(values)), covariates - covariates[fitted].mean(axis=0)])
    residuals = values - design @ np.linalg.lstsq(design[fitted], values[fitted])[0]
    spread = residuals[fitted].std(axis=0, ddof=1)
    for name in measures.columns[spread <= 1e-10 * np.abs(values[fitted]).max(axis=0)]:
        raise NotEstimable(f"The marker {name} does not vary beyond the covariates. Leave it out.")
    standardised: Doubles = residuals / spread
    return standardised


def varimax(loadings: Doubles) -> Doubles:
    """The rotation matrix, with Kaiser's normalisation and the stopping rule of R's `varimax`."""
    rows = loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-12)
    rotation = np.eye(rows.shape[1])
    criterion = 0.0
    for _ in range(1000):
        rotated = rows @ rotation
        left, strengths, right = np.linalg.svd(rows.T @ (rotated**3 - rotated * np.mean(rotated**2, axis=0)))
        rotation, previous, criterion = left @ right, criterion, strengths.sum()
        if criterion <= previous * (1 + 1e-5):
            break
    return rotation
