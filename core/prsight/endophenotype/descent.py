"""Weighted coordinate descent on working sets, for many resamples that share one matrix.

Written here because scikit-learn and celer copy and screen the whole matrix for every resample.
Loops stand where array expressions would double the time that Numba takes to compile it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from prsight.kernels import kernel

Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int64]

_HISTORY = 5
_MOST_ROUNDS = 5000
_MOST_NEWCOMERS = 300


class Fits(NamedTuple):
    """One lasso a row. Each minimises ½ Σ weight × residual² + penalty × Σ scale × |coefficient|."""

    columns: Singles  # [columns x people], shared
    weights: Singles  # [fits x people], each row summing to 1
    residuals: Singles  # [fits x people], also for people of weight 0
    coefficients: Singles  # [fits x columns], like all below
    curvatures: Singles  # weighted sums of squares
    scales: Singles  # 0 for an unpenalised column
    pulls: Singles  # |gradient| when last measured
    considered: NDArray[np.bool_]  # the last working set


def aligned_zeros(n_rows: int, n_people: int) -> Singles:
    """Rows that start on cache lines and are padded to whole vectors, which makes a sweep a third faster."""
    width = n_people + -n_people % 64
    memory = np.zeros(n_rows * width + 16, dtype=np.float32)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + n_rows * width].reshape(n_rows, width)


@kernel()
def descend(fits: Fits, fit: int, penalty: float, screen: float, tolerance: float) -> None:
    """Improve one fit in place, over its selected columns and those pulled harder than `screen` × penalty."""
    working = _working_set(fits, fit, penalty * screen)
    weights, residual = fits.weights[fit], fits.residuals[fit]
    values, curvatures, penalties = np.empty(len(working)), np.empty(len(working)), np.empty(len(working))
    for member, column in enumerate(working):
        values[member], curvatures[member] = fits.coefficients[fit, column], fits.curvatures[fit, column]
        penalties[member] = penalty * fits.scales[fit, column]
    state = (fits.columns, working, weights, residual, values, curvatures, penalties)

    past_values = np.empty((_HISTORY + 1, len(working)))
    past_residuals = np.empty((_HISTORY + 1, len(residual)), dtype=np.float32)
    for _ in range(_MOST_ROUNDS):
        if _sweep(*state, np.arange(len(working))) < tolerance:
            break
        selected = np.flatnonzero(values)
        for step in range(2 * (_HISTORY + 1)):
            if _sweep(*state, selected) < tolerance:
                break
            slot = step % (_HISTORY + 1)
            _copy(values, past_values[slot])
            _copy(residual, past_residuals[slot])
            if slot == _HISTORY:
                _extrapolate(past_values, past_residuals, weights, penalties, values, residual)
    for member, column in enumerate(working):
        fits.coefficients[fit, column] = values[member]


@kernel(error_model="numpy")
def _working_set(fits: Fits, fit: int, least_pull: float) -> Indices:
    pulls, scales = fits.pulls[fit], fits.scales[fit]
    coefficients, considered = fits.coefficients[fit], fits.considered[fit]
    for column in range(len(scales)):
        considered[column] = (coefficients[column] != 0) | (scales[column] == 0)
    newcomers = np.flatnonzero((pulls > np.float32(least_pull) * scales) & ~considered)
    if len(newcomers) > _MOST_NEWCOMERS:
        strengths = pulls[newcomers] / scales[newcomers]
        newcomers = newcomers[strengths >= _nth_largest(strengths, _MOST_NEWCOMERS)]
    considered[newcomers] = True
    return np.flatnonzero(considered)


@kernel()
def _nth_largest(values: Singles, rank: int) -> float:
    """Roughly, by bisection: np.partition takes seconds to compile."""
    low, high = 0.0, float(values.max())
    for _ in range(16):
        middle = (low + high) / 2
        if np.count_nonzero(values >= middle) >= rank:
            low = middle
        else:
            high = middle
    return low


@kernel(fastmath=True, error_model="numpy")
def _sweep(
    columns: Singles,
    working: Indices,
    weights: Singles,
    residual: Singles,
    values: Doubles,
    curvatures: Doubles,
    penalties: Doubles,
    members: Indices,
) -> float:
    """Update each member once, and return the largest change in the fitted sum of squares."""
    largest, step, previous = 0.0, np.float32(0), 0
    for member in members:
        column = working[member]
        gradient = np.float32(0)
        # The last member's step is taken in the same pass over the residual.
        for person in range(len(residual)):
            left = residual[person] - step * columns[previous, person]
            residual[person] = left
            gradient += columns[column, person] * weights[person] * left
        target = gradient + curvatures[member] * values[member]
        updated = np.copysign(max(abs(target) - penalties[member], 0.0), target) / curvatures[member]
        step, previous = np.float32(updated - values[member]), column
        values[member] = updated
        largest = max(largest, curvatures[member] * step * step)
    for person in range(len(residual)):
        residual[person] -= step * columns[previous, person]
    return largest


@kernel(fastmath=True, error_model="numpy")
def _extrapolate(
    past_values: Doubles,
    past_residuals: Singles,
    weights: Singles,
    penalties: Doubles,
    values: Doubles,
    residual: Singles,
) -> None:
    """Anderson's jump to the blend of recent sweeps whose steps best cancel, if that is an improvement."""
    blend = _blend(past_values)
    new_values, new_residual = values.copy(), residual.copy()
    for step in range(_HISTORY - 1):
        for member in range(len(values)):
            new_values[member] += blend[step] * (past_values[step + 1, member] - values[member])
        for person in range(len(residual)):
            new_residual[person] += blend[step] * (past_residuals[step + 1, person] - residual[person])
    if _loss(new_residual, weights, new_values, penalties) < _loss(residual, weights, values, penalties):
        _copy(new_values, values)
        _copy(new_residual, residual)


@kernel(fastmath=True, error_model="numpy")
def _blend(past: Doubles) -> Doubles:
    """Shares, summing to 1, that minimise the length of the blended step; by Gauss-Jordan elimination."""
    system = np.ones((_HISTORY, _HISTORY + 1))
    for first in range(_HISTORY):
        for second in range(first + 1):
            total = 0.0
            for at in range(past.shape[1]):
                total += (past[first + 1, at] - past[first, at]) * (past[second + 1, at] - past[second, at])
            system[first, second] = system[second, first] = total
        system[first, first] *= 1 + 1e-7
    for pivot in range(_HISTORY):
        for row in range(_HISTORY):
            multiple = 0.0 if row == pivot else system[row, pivot] / system[pivot, pivot]
            for column in range(_HISTORY + 1):
                system[row, column] -= multiple * system[pivot, column]
    shares = np.empty(_HISTORY)
    for row in range(_HISTORY):
        shares[row] = system[row, -1] / system[row, row]
    return shares / np.sum(shares)


@kernel(fastmath=True)
def _loss(residual: Singles, weights: Singles, values: Doubles, penalties: Doubles) -> float:
    total = 0.0
    for person in range(len(residual)):
        total += 0.5 * weights[person] * residual[person] * residual[person]
    for member in range(len(values)):
        total += penalties[member] * abs(values[member])
    return total


@kernel()
def _copy(source: Singles | Doubles, target: Singles | Doubles) -> None:
    """Numba's slice assignment is several times slower than this loop."""
    for index in range(len(source)):
        target[index] = source[index]
