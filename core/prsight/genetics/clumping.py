"""Greedy LD clumping by squared dosage correlation, the rule of PLINK 2's --clump-unphased."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from prsight.kernels import kernel

Indices = NDArray[np.int64]


def clump(
    chrom: ArrayLike,
    pos: ArrayLike,
    neg_log10_p: ArrayLike,
    dosages_of: Callable[[Indices], NDArray[np.float32]],
    *,
    r2: float = 0.1,
    window_kb: float = 1000,
) -> Indices:
    """Row numbers of the lead variants, most significant first; ties keep the order given.

    A lead claims each weaker variant under `window_kb` away whose r² with it is above `r2`.
    `dosages_of(rows)` gives [people x rows] without missing values, and is asked for one
    chromosome at a time. The leads at a stricter p-threshold are a prefix of the result.
    """
    positions = np.asarray(pos, dtype=np.int64)
    weakness = -np.asarray(neg_log10_p, dtype=np.float64)
    chromosomes, names = pd.factorize(np.asarray(chrom))
    is_lead = np.zeros(len(positions), dtype=bool)
    for code in range(len(names)):
        rows = np.flatnonzero(chromosomes == code)
        rows = rows[np.argsort(positions[rows], kind="stable")]
        dosages = np.ascontiguousarray(dosages_of(rows).T, dtype=np.float32)
        order = np.lexsort((rows, weakness[rows]))
        starts = np.searchsorted(positions[rows], positions[rows] - 1000 * window_kb, side="right")
        stops = np.searchsorted(positions[rows], positions[rows] + 1000 * window_kb, side="left")
        is_lead[rows] = _find_leads(dosages, starts, stops, order, float(r2))
    leads = np.flatnonzero(is_lead)
    return leads[np.argsort(weakness[leads], kind="stable")]


@kernel(fastmath=True)
def _covariance(first: NDArray[np.float32], second: NDArray[np.float32]) -> float:
    """Scaled by n², which keeps it a whole number, and so exact, for hard calls."""
    sum_first = sum_second = sum_products = 0.0
    for person in range(len(first)):
        a, b = np.float64(first[person]), np.float64(second[person])
        sum_first += a
        sum_second += b
        sum_products += a * b
    return len(first) * sum_products - sum_first * sum_second


@kernel()
def _find_leads(
    dosages: NDArray[np.float32], starts: Indices, stops: Indices, order: Indices, r2: float
) -> NDArray[np.bool_]:
    variances = np.empty(len(order))
    for row in order:
        variances[row] = _covariance(dosages[row], dosages[row])
    is_lead = np.zeros(len(order), dtype=np.bool_)
    is_free = np.ones(len(order), dtype=np.bool_)
    for lead in order:
        if not is_free[lead]:
            continue
        is_lead[lead] = True
        is_free[lead] = False
        for other in range(starts[lead], stops[lead]):
            if is_free[other]:
                covariance = _covariance(dosages[lead], dosages[other])
                is_free[other] = covariance**2 <= r2 * variances[lead] * variances[other]
    return is_lead
