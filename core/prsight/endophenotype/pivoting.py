"""An active-set method that takes a rough lasso solution to the exact one.

With nearly as many SNPs selected as people, coordinate descent at glmnet's default tolerance
keeps a sixth too many, and takes several times as long as this to shed them.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from prsight.endophenotype.descent import Doubles, Indices, Singles
from prsight.kernels import kernel

# Keeps the factor defined when a column depends on the others; too small to move a solution.
_JITTER = 1e-9
_SLACK = 1e-6
_ENTER_AT_ONCE = 8
_MOST_STEPS = 100_000


class ActiveSet(NamedTuple):
    """The selected columns. Only the first `size[0]` entries of each array are in use."""

    size: Indices
    members: Indices
    signs: Doubles  # 0 for an unpenalised column
    values: Doubles
    half_solved: Doubles  # the right-hand side after forward substitution
    factor: Doubles  # upper Cholesky factor of the members' weighted cross-products


class WeightedLasso(NamedTuple):
    columns: Singles
    outcome: Singles
    weights: Singles
    penalties: Doubles


def warm_start(problem: WeightedLasso, rough: Singles, n_free: int) -> ActiveSet:
    """Start from the unpenalised columns and the largest of the `rough` coefficients."""
    rank = min(int(np.count_nonzero(problem.weights)), len(rough))
    # Those most likely to leave come last, where leaving costs least.
    selected = n_free + np.flatnonzero(rough[n_free:])
    selected = selected[np.argsort(-np.abs(rough[selected]), kind="stable")]
    members = np.concatenate([np.arange(n_free), selected])[: max(int(0.97 * rank), n_free)]
    signs = np.where(members < n_free, 0.0, np.sign(rough[members]))

    drawn = np.flatnonzero(problem.weights)
    roots = np.sqrt(problem.weights[drawn], dtype=np.float64)
    columns = problem.columns[members].take(drawn, axis=1) * roots
    products = columns @ columns.T
    products.flat[:: len(members) + 1] += _JITTER
    factor = np.linalg.cholesky(products, upper=True)
    right_side = columns @ (problem.outcome[drawn] * roots) - signs * problem.penalties[members]
    half_solved = solve_triangular(factor, right_side, trans="T", check_finite=False)

    room = rank + n_free + 4 * _ENTER_AT_ONCE
    size, places = np.array([len(members)]), np.zeros(room, dtype=np.int64)
    active = ActiveSet(size, places, np.zeros(room), np.zeros(room), np.zeros(room), np.empty((room, room)))
    used = slice(len(members))
    active.members[used], active.signs[used], active.values[used] = members, signs, rough[members]
    active.half_solved[used], active.factor[used, used] = half_solved, factor
    return active


@kernel()
def pivot(problem: WeightedLasso, active: ActiveSet, candidates: Indices) -> Doubles:
    """Let `candidates` enter and leave until the fit is optimal among them. Returns the residual."""
    is_member = np.zeros(len(problem.columns), dtype=np.bool_)
    for position in range(active.size[0]):
        is_member[active.members[position]] = True
    for _ in range(_MOST_STEPS):
        blocking = _advance(active)
        if blocking >= 0:
            is_member[active.members[blocking]] = False
            _leave(active, blocking)
            continue
        residual = _residual(problem, active)
        outside = candidates[~is_member[candidates]]
        pulls = _products(problem.columns, outside, residual * problem.weights) / problem.penalties[outside]
        strengths = np.abs(pulls)
        if len(outside) == 0 or strengths[strengths.argmax()] <= 1 + _SLACK:
            return residual
        for _ in range(min(_ENTER_AT_ONCE, len(active.members) - active.size[0])):
            strongest = strengths.argmax()
            if strengths[strongest] > 1 + _SLACK:
                _enter(problem, active, outside[strongest], np.sign(pulls[strongest]), 0.0)
                is_member[outside[strongest]], strengths[strongest] = True, 0.0
    raise ArithmeticError("The lasso did not converge.")


@kernel(fastmath=True)
def _products(columns: Singles, chosen: Indices, vector: Doubles) -> Doubles:
    products = np.empty(len(chosen))
    for position, column in enumerate(chosen):
        total = 0.0
        for person in range(len(vector)):
            total += columns[column, person] * vector[person]
        products[position] = total
    return products


@kernel(fastmath=True)
def _residual(problem: WeightedLasso, active: ActiveSet) -> Doubles:
    columns = problem.columns
    residual = problem.outcome.astype(np.float64)
    for position in range(active.size[0]):
        column, value = active.members[position], active.values[position]
        for person in range(len(residual)):
            residual[person] -= value * columns[column, person]
    return residual


@kernel(fastmath=True, error_model="numpy")
def _enter(problem: WeightedLasso, active: ActiveSet, column: int, sign: float, value: float) -> None:
    size, factor = active.size[0], active.factor
    active.members[size], active.signs[size], active.values[size] = column, sign, value
    weighted = problem.columns[column].astype(np.float64) * problem.weights
    products = _products(problem.columns, active.members[: size + 1], weighted)
    right_side = np.sum(weighted * problem.outcome) - sign * problem.penalties[column]
    square = products[size]
    for row in range(size):
        entry = products[row] / factor[row, row]
        factor[row, size] = entry
        square -= entry * entry
        right_side -= entry * active.half_solved[row]
        for later in range(np.uint64(row + 1), np.uint64(size)):
            products[later] -= entry * factor[row, later]
    factor[size, size] = np.sqrt(max(square, 0.0) + _JITTER)
    active.half_solved[size] = right_side / factor[size, size]
    active.size[0] = size + 1


@kernel(fastmath=True, error_model="numpy")
def _advance(active: ActiveSet) -> int:
    """Move toward the best fit with these signs. Returns the member that reached zero first, or -1."""
    size, factor, values = active.size[0], active.factor, active.values
    target = np.empty(size)
    blocking, reach = -1, 1.0
    for row in range(size - 1, -1, -1):
        total = 0.0
        for later in range(np.uint64(row + 1), np.uint64(size)):
            total += factor[row, later] * target[later]
        target[row] = (active.half_solved[row] - total) / factor[row, row]
        if active.signs[row] * target[row] < 0:
            crossing = values[row] / (values[row] - target[row])
            if crossing < reach:
                blocking, reach = row, crossing
    for row in range(size):
        values[row] += reach * (target[row] - values[row])
    return blocking


@kernel(fastmath=True, error_model="numpy")
def _leave(active: ActiveSet, position: int) -> None:
    """Drop one member, and make the factor triangular again with Givens rotations."""
    size, factor, solved = active.size[0] - 1, active.factor, active.half_solved
    for later in range(position, size):
        active.members[later] = active.members[later + 1]
        active.signs[later] = active.signs[later + 1]
        active.values[later] = active.values[later + 1]
    for row in range(size + 1):
        for later in range(np.uint64(max(position, row - 1)), np.uint64(size)):
            factor[row, later] = factor[row, later + np.uint64(1)]
    for row in range(position, size):
        upper, lower = factor[row], factor[row + 1]
        length = np.sqrt(upper[row] ** 2 + lower[row] ** 2)
        cosine, sine = upper[row] / length, lower[row] / length
        for later in range(np.uint64(row), np.uint64(size)):
            a, b = upper[later], lower[later]
            upper[later], lower[later] = cosine * a + sine * b, cosine * b - sine * a
        a, b = solved[row], solved[row + 1]
        solved[row], solved[row + 1] = cosine * a + sine * b, cosine * b - sine * a
    active.size[0] = size
