"""Weighted sums over a study's stored genotypes, a block at a time."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prsight.genetics.calls import GenotypeBlock, block_rows, row_bytes, spans
from prsight.genetics.scoring import Floats, block_sums
from prsight.parallel import map_tasks
from prsight.progress import Progress, silent
from prsight.study.genotypes import read_block
from prsight.study.store import Study

# variant_index, means, weights and bends; the last two are [variants x sums].
_Task = tuple[NDArray[np.int64], Floats, Floats, Floats | None]


def weighted_sums(study: Study, variant_index: ArrayLike, alt_weights: ArrayLike) -> Floats:
    """[samples x k] sums of ALT dosage × `alt_weights` [variants x k]. Missing calls take the mean."""
    indices = np.asarray(variant_index, dtype=np.int64)
    weights = np.asarray(alt_weights, dtype=float)
    order = np.argsort(indices, kind="stable")
    stored = study.query(
        """SELECT variant_index, coalesce(2 * alt_frequency::DOUBLE, 0) AS mean
        FROM variants SEMI JOIN wanted USING (variant_index) ORDER BY variant_index""",
        wanted={"variant_index": np.unique(indices)},
    )
    means = np.nan_to_num(stored["mean"])[np.searchsorted(stored["variant_index"], indices[order])]
    columns = weights[:, None] if weights.ndim == 1 else weights
    return sum_terms(study, indices[order], means, columns[order])


def sum_terms(
    study: Study,
    variant_index: NDArray[np.int64],
    means: Floats,
    weights: Floats,
    bends: Floats | None = None,
    progress: Progress = silent,
) -> Floats:
    """As `weighted_sums`, for variants in order whose means are known. See `block_sums` for `bends`."""
    facts = study.facts["genotypes"]
    step = block_rows(row_bytes(facts["n_samples"], facts["packed"]))
    pieces = [slice(span.start, span.stop) for span in spans(len(variant_index), step)]
    tasks = (
        (variant_index[piece], means[piece], weights[piece], None if bends is None else bends[piece])
        for piece in pieces
    )
    total = np.zeros((facts["n_samples"], weights.shape[1]))
    for done, sums in enumerate(map_tasks(partial(_sum_block, study), tasks), start=1):
        total += sums
        progress(done / len(pieces), "Summing weights")
    return total


def _sum_block(study: Study, task: _Task) -> Floats:
    variant_index, means, weights, bends = task
    block = read_block(study, variant_index)
    if bends is None:
        bends = np.zeros_like(weights)
    sums = np.zeros((block.n_samples, weights.shape[1]))
    for column, (weight, bend) in enumerate(zip(weights.T, bends.T, strict=True)):
        counts = (weight != 0) | (bend != 0)
        if not counts.any():
            continue
        rows = slice(None) if counts.all() else np.flatnonzero(counts)
        chosen = GenotypeBlock(variant_index[rows], block.data[rows], block.packed, block.n_samples)
        sums[:, column] = block_sums(chosen, weight[rows], means[rows], bend[rows])
    return sums
