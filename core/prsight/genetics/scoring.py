"""Weighted sums of genotypes, straight from their stored bytes.

Plain NumPy: a compiled kernel saved less over a million variants than loading the compiler cost.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from prsight.genetics.calls import MISSING, ONE_COPY, GenotypeBlock, spans

Floats = NDArray[np.float64]

# Work on this many bytes of calls at a time, so that the intermediate arrays stay in the processor's cache.
_STEP_BYTES = 1 << 19


def block_sums(block: GenotypeBlock, weights: Floats, means: Floats, bends: Floats | None = None) -> Floats:
    """Σ weight × d + bend × max(d − 1, 0) for each sample; d is the ALT dosage, or `means` where missing."""
    if bends is None:
        bends = np.zeros(len(weights))
    if_missing = weights * means + bends * np.maximum(means - 1, 0)
    if block.packed:
        by_code = np.column_stack([2 * weights + bends, if_missing, weights, np.zeros(len(weights))])
        return _packed_sums(block.data, by_code)[: block.n_samples]
    return _dosage_sums(block.data, weights, bends, if_missing)


def _packed_sums(data: NDArray[np.uint8], by_code: Floats) -> Floats:
    """Regroup a person's calls at four variants into one byte, and look their sum up in a table of 256."""
    width = data.shape[1]
    step = max(min(_STEP_BYTES // (4 * max(width, 256)), len(data) // 4), 1)
    # A place in the tables is 256 × table + code, so only its lowest byte is ever rewritten.
    places = np.repeat(256 * np.arange(step, dtype="<i8")[:, None], width, axis=1)
    lowest_bytes, found, sums = places.view(np.uint8)[:, ::8], np.empty((step, width)), np.zeros((4, width))
    for span in spans(len(data), 4 * step):
        calls = _quarters(data[span.start : span.stop])
        tables = _sums_of_four(_quarters(by_code[span.start : span.stop]))
        count = len(tables)
        for person, codes in enumerate(_by_person(*calls)):
            lowest_bytes[:count] = codes
            sums[person] += np.ones(count) @ tables.take(places[:count], out=found[:count], mode="clip")
    return sums.T.ravel()


def _quarters(rows: NDArray[Any]) -> NDArray[Any]:
    if spare := -len(rows) % 4:
        rows = np.pad(rows, ((0, spare), (0, 0)))
    return rows.reshape(4, -1, rows.shape[1])


def _sums_of_four(by_code: Floats) -> Floats:
    first, second, third, fourth = by_code
    low = (second[:, :, None] + first[:, None, :]).reshape(-1, 1, 16)
    high = (fourth[:, :, None] + third[:, None, :]).reshape(-1, 16, 1)
    return np.reshape(high + low, (-1, 256))


def _by_person(*variants: NDArray[np.uint8]) -> list[NDArray[np.uint8]]:
    """Transpose 4 x 4 two-bit codes: a byte a variant becomes a byte a person."""
    a, b, c, d = variants
    a, b = _exchange(a, b, 2, 0x33)
    c, d = _exchange(c, d, 2, 0x33)
    a, c = _exchange(a, c, 4, 0x0F)
    b, d = _exchange(b, d, 4, 0x0F)
    return [a, b, c, d]


def _exchange(
    upper: NDArray[Any], lower: NDArray[Any], shift: int, mask: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Swap the masked bits of `lower` with those `shift` higher in `upper`."""
    difference = ((upper >> shift) ^ lower) & mask
    return upper ^ (difference * (1 << shift)), lower ^ difference


def _dosage_sums(data: NDArray[np.uint8], weights: Floats, bends: Floats, if_missing: Floats) -> Floats:
    sums = np.zeros(data.shape[1])
    for span in spans(len(data), max(_STEP_BYTES // (4 * data.shape[1]), 1)):
        rows = slice(span.start, span.stop)
        levels = data[rows]
        if levels.max() == MISSING:
            missing = levels == MISSING
            sums += if_missing[rows] @ missing
            levels = levels * ~missing
        sums += weights[rows] @ levels / ONE_COPY
        if bends[rows].any():
            sums += bends[rows] @ (np.maximum(levels, ONE_COPY) - ONE_COPY) / ONE_COPY
    return sums
