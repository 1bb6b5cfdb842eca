"""Choosing the variants that PCs and kinship are computed from."""

import numpy as np
from numpy.typing import NDArray

from prsight.genetics.apoe import APOE_CHROM, APOE_REGION
from prsight.genetics.calls import Bytes, Indices, spans
from prsight.genetics.pcs import standardised

MAX_VARIANTS = 20_000
COMMON = 0.05
PRUNING_CANDIDATES = 40_000
PRUNING_PEOPLE = 1_000
PRUNING_WINDOW = 50
PRUNING_R2 = 0.2

# Long-range LD would take a PC for itself: the MHC and the 8p23 inversion, wide enough for both builds.
_LONG_RANGE_LD = ((6, 25_000_000, 35_000_000), (8, 7_000_000, 13_000_000))
_CHUNK = 256


def evenly_spaced(items: Indices, limit: int) -> Indices:
    if len(items) <= limit:
        return items
    return items[np.arange(limit) * len(items) // limit]


def kinship_variants(minor_frequency: NDArray[np.float64]) -> Indices:
    """All of them where they are few; otherwise common ones if there are enough, spread evenly."""
    chosen = np.flatnonzero(minor_frequency >= COMMON)
    if len(minor_frequency) <= MAX_VARIANTS or len(chosen) < MAX_VARIANTS // 4:
        chosen = np.sort(np.argsort(-minor_frequency, kind="stable")[:MAX_VARIANTS])
    return evenly_spaced(chosen, MAX_VARIANTS)


def pc_candidates(chrom: Indices, pos: Indices, minor_frequency: NDArray[np.float64], build: str) -> Indices:
    """Common variants, spread evenly. APOE is left out, so that the PCs cannot absorb its effect."""
    wanted = minor_frequency >= COMMON
    if build in APOE_REGION:
        for number, start, end in (*_LONG_RANGE_LD, (int(APOE_CHROM), *APOE_REGION[build])):
            wanted &= ~((chrom == number) & (pos >= start) & (pos <= end))
    return evenly_spaced(np.flatnonzero(wanted), PRUNING_CANDIDATES)


def prune(calls: Bytes, n_samples: int, chrom: Indices) -> Indices:
    """Rows of packed `calls` to keep: each is uncorrelated with the kept ones in the window before it."""
    kept = np.ones(len(calls), bool)
    for span in spans(len(calls), _CHUNK):
        start = max(span.start - PRUNING_WINDOW, 0)
        values = standardised(calls[start : span.stop], n_samples)
        values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-12)
        later, earlier = np.nonzero((values[span.start - start :] @ values.T) ** 2 > PRUNING_R2)
        later, earlier = later + span.start, earlier + start
        near = (earlier < later) & (later - earlier <= PRUNING_WINDOW) & (chrom[later] == chrom[earlier])
        for row, neighbour in zip(later[near].tolist(), earlier[near].tolist(), strict=True):
            if kept[neighbour]:
                kept[row] = False
    return evenly_spaced(np.flatnonzero(kept), MAX_VARIANTS)
