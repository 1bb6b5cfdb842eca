"""The lasso with unpenalised covariates, fitted to many resamples of the same people at once.

A resample is a row of counts, one a person. SNPs are standardised within each resample, as glmnet
does, and one matrix product checks every SNP of every resample against the optimality conditions.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prsight.endophenotype import pivoting
from prsight.endophenotype.descent import Doubles, Fits, Indices, Singles, aligned_zeros, descend
from prsight.genetics.association import covariate_basis
from prsight.genetics.calls import spans

PATH_LENGTH = 100
_PATH_TOLERANCE = 1e-8
_ROUGH_TOLERANCE = 2e-3
_FINAL_TOLERANCE = 1e-12
_BATCH = 20
# Pivoting is cubic in people, and only needed where SNPs can be nearly as many as people.
_MOST_PEOPLE_TO_PIVOT = 1500


@dataclass(frozen=True)
class Lasso:
    """`columns` is [covariate basis, then SNPs x people], padded with people of weight 0 to whole vectors."""

    columns: Singles
    outcome: Singles
    n_free: int
    n_people: int

    @classmethod
    def of(cls, snps: Singles, covariates: Doubles, outcome: Doubles) -> "Lasso":
        """From centred [SNPs x people], [people x covariates] and an outcome with a variance near 1."""
        n_people = len(outcome)
        free = covariate_basis(covariates).T * np.sqrt(n_people)
        columns = aligned_zeros(len(free) + len(snps), n_people)
        columns[: len(free), :n_people] = free
        columns[len(free) :, :n_people] = snps
        padded = np.pad(outcome, (0, columns.shape[1] - n_people)).astype(np.float32)
        return cls(columns, padded, len(free), n_people)


def penalty_path(lasso: Lasso, counts: NDArray[np.generic]) -> Doubles:
    """glmnet's grid, from the penalty that selects nothing downward."""
    largest = _largest_penalties(_covariates_only(lasso, counts[None]), lasso.n_free)[0]
    ratio = 0.01 if lasso.n_people < len(lasso.columns) - 1 else 1e-4
    return np.geomspace(largest, largest * ratio, PATH_LENGTH)


def cross_validate(lasso: Lasso, counts: Indices, folds: Indices, path: Doubles) -> Doubles:
    """Out-of-fold mean squared error along `path`, until the fits stop changing.

    `folds` numbers each person, so all copies of a person share a fold.
    """
    left_out = folds == np.unique(folds[counts > 0])[:, None]
    fits = _covariates_only(lasso, counts * ~left_out)
    judged = counts * left_out / counts.sum()
    screen = 1 - 2 * (1 - path[1] / path[0])
    errors, previous = [], np.inf
    for step, penalty in enumerate(path):
        _solve(fits, np.full(len(left_out), penalty), screen, _PATH_TOLERANCE)
        squares = fits.residuals.astype(np.float64) ** 2
        errors.append(np.sum(judged * squares[:, : lasso.n_people]))
        training_error = np.sum(fits.weights * squares) / len(left_out)
        if step > 5 and previous - training_error < 1e-6:
            break
        previous = training_error
    return np.array(errors)


def choose_penalty(lasso: Lasso, counts: Indices, folds: Indices) -> float:
    path = penalty_path(lasso, counts)
    return float(path[np.argmin(cross_validate(lasso, counts, folds, path))])


def fit_lasso(lasso: Lasso, counts: Indices, penalties: Doubles) -> Singles:
    """The SNPs' coefficients, [resamples x SNPs], for rows of `counts` and one penalty each."""
    batches = [slice(span.start, span.stop) for span in spans(len(counts), _BATCH)]
    return np.vstack([_fit_batch(lasso, counts[batch], penalties[batch]) for batch in batches])


def _fit_batch(lasso: Lasso, counts: Indices, penalties: Doubles) -> Singles:
    fits = _covariates_only(lasso, counts)
    # Walking down to the penalty in rough steps keeps the working sets small.
    n_steps = int(np.clip(np.sqrt(len(lasso.columns) / lasso.n_people) * 2.5, 2, 9))
    start = np.maximum(_largest_penalties(fits, lasso.n_free), penalties)
    for step in np.geomspace(start, penalties, n_steps + 1)[1:]:
        for fit, penalty in enumerate(step):
            descend(fits, fit, penalty, 0.7, _ROUGH_TOLERANCE * penalty**2)
        _measure_pulls(fits)
    if lasso.n_people <= _MOST_PEOPLE_TO_PIVOT:
        _solve_exactly(lasso, fits, penalties)
    else:
        _solve(fits, penalties, 0.8, _FINAL_TOLERANCE)
    return fits.coefficients[:, lasso.n_free :]


def _covariates_only(lasso: Lasso, counts: NDArray[np.generic]) -> Fits:
    columns = lasso.columns
    weights = aligned_zeros(len(counts), lasso.n_people)
    weights[:, : lasso.n_people] = counts / counts.sum(axis=1, keepdims=True)
    step = max(2**18 // columns.shape[1], 64)
    parts = [columns[span.start : span.stop] for span in spans(len(columns), step)]
    curvatures = np.hstack([weights @ np.square(part).T for part in parts]) + np.float32(1e-20)
    variances = curvatures - (weights @ columns.T) ** 2
    # A SNP that does not vary in a resample gets a penalty that nothing can overcome.
    scales = np.sqrt(np.where(variances > 1e-4 * curvatures + 1e-12, variances, np.float32(1e30)))
    scales[:, : lasso.n_free] = 0
    residuals = aligned_zeros(len(counts), lasso.n_people)
    residuals[:] = lasso.outcome
    coefficients, pulls = np.zeros_like(scales), np.zeros_like(scales)
    considered = np.zeros(scales.shape, dtype=bool)
    fits = Fits(columns, weights, residuals, coefficients, curvatures, scales, pulls, considered)
    for fit in range(len(counts)):
        descend(fits, fit, 1.0, 1.0, _FINAL_TOLERANCE)
    _measure_pulls(fits)
    return fits


def _measure_pulls(fits: Fits) -> None:
    np.abs((fits.weights * fits.residuals) @ fits.columns.T, out=fits.pulls)


def _largest_penalties(fits: Fits, n_free: int) -> Doubles:
    largest: Doubles = (fits.pulls[:, n_free:] / fits.scales[:, n_free:]).max(axis=1).astype(np.float64)
    return np.maximum(largest, 1e-9)


def _unfinished(fits: Fits, penalties: Doubles) -> list[int]:
    """The fits that left out a column which ought to enter."""
    violations = fits.pulls > penalties[:, None].astype(np.float32) * fits.scales
    return [int(fit) for fit in np.flatnonzero((violations & ~fits.considered).any(axis=1))]


def _solve(fits: Fits, penalties: Doubles, screen: float, tolerance: float) -> None:
    pending = list(range(len(penalties)))
    while pending:
        for fit in pending:
            descend(fits, fit, penalties[fit], screen, tolerance)
        _measure_pulls(fits)
        pending = _unfinished(fits, penalties)


def _solve_exactly(lasso: Lasso, fits: Fits, penalties: Doubles) -> None:
    problems = [
        pivoting.WeightedLasso(lasso.columns, lasso.outcome, weights, penalty * scales.astype(np.float64))
        for weights, penalty, scales in zip(fits.weights, penalties, fits.scales, strict=True)
    ]
    sets = [
        pivoting.warm_start(*pair, lasso.n_free) for pair in zip(problems, fits.coefficients, strict=True)
    ]
    pending = list(range(len(penalties)))
    while pending:
        for fit in pending:
            fits.considered[fit] |= _strongest(fits, fit, lasso.n_free, 2 * len(sets[fit].members))
            fits.residuals[fit] = pivoting.pivot(
                problems[fit], sets[fit], np.flatnonzero(fits.considered[fit])
            )
        _measure_pulls(fits)
        pending = _unfinished(fits, penalties)
    fits.coefficients[:] = 0
    for coefficients, active in zip(fits.coefficients, sets, strict=True):
        coefficients[active.members[: active.size[0]]] = active.values[: active.size[0]]


def _strongest(fits: Fits, fit: int, n_free: int, count: int) -> NDArray[np.bool_]:
    """The SNPs closest to entering, and always at least one that has not been considered."""
    strengths = np.pad(fits.pulls[fit, n_free:] / fits.scales[fit, n_free:], (n_free, 0))
    rank = max(len(strengths) - count, 0)
    strongest: NDArray[np.bool_] = strengths >= np.partition(strengths, rank)[rank]
    strongest[np.argmax(strengths * ~fits.considered[fit])] = True
    return strongest
