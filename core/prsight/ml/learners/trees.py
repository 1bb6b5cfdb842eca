"""A regression tree on binned columns: scikit-learn's sorts at every node, and its forests are too slow here.

For a 0/1 outcome, squared error picks the same splits as Gini impurity, so this is a classifier too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prsight.kernels import kernel
from prsight.ml.cohort import Floats, Rows

BINS = 64
Codes = NDArray[np.uint8]
Tree = tuple[Rows, Rows, Floats]  # see `grow`


@dataclass(frozen=True)
class Binned:
    """Bin numbers, one row a column of the data."""

    x: Codes
    bins: Rows
    edges: tuple[Floats, ...]


def bin_columns(x: Floats) -> Binned:
    """A column with few values keeps them all; any other is cut at its quantiles."""
    edges = []
    for column in np.sort(x.T, axis=1):
        values = np.unique(column)
        if len(values) > BINS:
            values = np.unique(column[np.linspace(0, len(column) - 1, BINS).astype(int)])
        edges.append((values[1:] + values[:-1]) / 2)
    return Binned(bin_codes(edges, x), np.array([len(cuts) + 1 for cuts in edges]), tuple(edges))


def bin_codes(edges: Sequence[Floats], x: Floats) -> Codes:
    return np.array([np.searchsorted(*pair) for pair in zip(edges, x.T, strict=True)], np.uint8)


@kernel(inline="always")
def _best_cut(histogram: Floats, bins: int, total: tuple[float, float, int], leaf: int) -> tuple[float, int]:
    """The cut that leaves least squared error; it lies midway across any empty bins."""
    best, cut, previous = -1.0, -1, -1
    summed = weight = people = 0.0
    for code in range(bins):
        if histogram[code, 2] == 0:
            continue
        if people >= leaf and total[2] - people >= leaf:
            gain = summed**2 / weight + (total[0] - summed) ** 2 / (total[1] - weight)
            if gain > best:
                best, cut = gain, (previous + code - 1) // 2
        summed += histogram[code, 0]
        weight += histogram[code, 1]
        people += histogram[code, 2]
        previous = code
    return best, cut


@kernel(inline="always")
def _fill(histogram: Floats, bins: int, column: Codes, rows: Rows, sums: Floats, weights: Floats) -> None:
    histogram[:bins] = 0.0
    for row in rows:
        code = column[row]
        histogram[code, 0] += sums[row]
        histogram[code, 1] += weights[row]
        histogram[code, 2] += 1.0


@kernel(inline="always")
def _partition(rows: Rows, column: Codes, cut: int) -> int:
    """Move the rows at or below the cut to the front, and count them."""
    left = 0
    for position in range(len(rows)):
        row = rows[position]
        rows[position] = rows[left]
        rows[left] = row
        left += column[row] <= cut
    return left


@kernel()
def grow(
    x: Codes, bins: Rows, y: Floats, weights: Floats, depth: int, leaf: int, tries: int, draws: Floats
) -> Tree:
    """Each node's column (-1 at a leaf), cut and mean; node k's children are 2k and 2k + 1.

    `tries` columns are tried at a node, picked by the uniform numbers in `draws`, which are used in a ring.
    """
    nodes = 2 ** (depth + 1)
    columns, cuts, means = np.full(nodes, -1), np.zeros(nodes, np.intp), np.zeros(nodes)
    starts, stops = np.zeros(nodes, np.intp), np.zeros(nodes, np.intp)
    everyone, order = np.flatnonzero(weights), np.arange(len(x))
    sums, histogram = y * weights, np.empty((BINS, 3))
    stops[1], drawn = len(everyone), 0
    for node in range(1, nodes):
        rows = everyone[starts[node] : stops[node]]
        if len(rows) == 0:
            continue
        summed = weight = 0.0
        for row in rows:
            summed += sums[row]
            weight += weights[row]
        means[node] = summed / weight
        if 2 * node >= nodes or len(rows) < 2 * leaf:
            continue
        best = -1.0
        for tried in range(tries):
            pick = tried + int(draws[drawn % len(draws)] * (len(x) - tried))
            drawn += 1
            column = order[pick]
            order[pick], order[tried] = order[tried], column
            _fill(histogram, bins[column], x[column], rows, sums, weights)
            gain, cut = _best_cut(histogram, bins[column], (summed, weight, len(rows)), leaf)
            if gain > best:
                best, columns[node], cuts[node] = gain, column, cut
        if columns[node] >= 0:
            middle = starts[node] + _partition(rows, x[columns[node]], cuts[node])
            starts[2 * node], stops[2 * node] = starts[node], middle
            starts[2 * node + 1], stops[2 * node + 1] = middle, stops[node]
    return columns, cuts, means


@kernel(boundscheck=True)  # the tree may come from a file
def descend(x: Codes, columns: Rows, cuts: Rows, means: Floats, depth: int) -> Floats:
    """Everyone's prediction at each depth from 0, so that one deep tree scores the shallower ones."""
    predictions = np.empty((depth + 1, x.shape[1]))
    nodes = np.ones(x.shape[1], np.intp)
    for level in range(depth + 1):
        for person in range(x.shape[1]):
            node = nodes[person]
            predictions[level, person] = means[node]
            if columns[node] >= 0:
                nodes[person] = 2 * node + (x[columns[node], person] > cuts[node])
    return predictions
