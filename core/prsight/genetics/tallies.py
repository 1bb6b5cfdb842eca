"""Counting calls by variant and by person, straight from the stored bytes.

A table gives each byte value its counts, several to a 64-bit word, so one addition a byte does them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from prsight.genetics.calls import (
    CERTAIN_WITHIN,
    CODES_OF_BYTE,
    MISSING,
    ONE_COPY,
    TWO_COPIES,
    Bytes,
    GenotypeBlock,
    pack,
)
from prsight.kernels import kernel

Counts = NDArray[np.int32]
Words = NDArray[np.int64]

_LANE = 21  # bits for one count: room for two million people
_LEVELS = np.arange(256)


def _lanes(*counts: NDArray[np.generic]) -> Words:
    shifted = [count.astype(np.int64) << (_LANE * lane) for lane, count in enumerate(counts)]
    return sum(shifted, np.zeros(len(_LEVELS), np.int64))


def _is_certain(copies: int) -> NDArray[np.bool_]:
    near: NDArray[np.bool_] = np.abs(_LEVELS - copies * ONE_COPY) <= CERTAIN_WITHIN
    near[MISSING] = False
    return near


# People who are left out are masked to zero bits, which none of these tables counts.
_PACKED_COUNTS = _lanes(*((code == CODES_OF_BYTE).sum(axis=1) for code in (1, 2, 3)))
_CERTAIN_COUNTS = _lanes(_is_certain(1), _is_certain(2), ~(_is_certain(0) | _is_certain(1) | _is_certain(2)))
_CALLED_LEVELS = np.where(_LEVELS == MISSING, 0, _LEVELS).astype(np.int64)
_MISSING_AND_SUM = _lanes(_LEVELS == MISSING, _CALLED_LEVELS)
_MISSING_BY_PERSON = (CODES_OF_BYTE == 1).astype(np.uint16).view(np.int64).ravel()


@dataclass(frozen=True)
class Tally:
    """Counts for each variant. The three genotypes count only certain calls."""

    called: Counts
    alt_levels: Counts  # the sum of ALT dosages, times ONE_COPY
    hom_ref: Counts
    het: Counts
    hom_alt: Counts
    dosage_r2: NDArray[np.float32]  # variance over that expected of true calls; NaN if all are certain

    @classmethod
    def join(cls, parts: Sequence["Tally"]) -> "Tally":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @property
    def alt_frequency(self) -> NDArray[np.float64]:
        return self._share(self.alt_levels)

    @property
    def minor_frequency(self) -> NDArray[np.float64]:
        # From whole numbers, so that a cut-off falls the same way whichever allele is ALT.
        return self._share(np.minimum(self.alt_levels, TWO_COPIES * self.called - self.alt_levels))

    def _share(self, levels: Counts) -> NDArray[np.float64]:
        with np.errstate(invalid="ignore"):
            return levels / (TWO_COPIES * self.called)


def tally(block: GenotypeBlock, included: NDArray[np.bool_]) -> Tally:
    """Count among the included samples."""
    n_included = int(included.sum())
    if block.packed:
        mask = pack(np.where(included, 0, TWO_COPIES).astype(np.uint8)[None])[0]
        missing, het, hom_ref = _split(_row_totals(block.data, mask, _PACKED_COUNTS))
        called = n_included - missing
        hom_alt = called - het - hom_ref
        no_r2 = np.full(len(called), np.nan, np.float32)
        return Tally(called, ONE_COPY * het + TWO_COPIES * hom_alt, hom_ref, het, hom_alt, no_r2)
    mask = np.where(included, 255, 0).astype(np.uint8)
    het, hom_alt, not_certain = _split(_row_totals(block.data, mask, _CERTAIN_COUNTS))
    totals = _row_totals(block.data, mask, _MISSING_AND_SUM)
    missing, levels = _split(totals)[0], totals >> _LANE
    called = n_included - missing
    squares = _row_totals(block.data, mask, _CALLED_LEVELS**2)
    with np.errstate(invalid="ignore", divide="ignore"):
        r2 = 2 * (squares * called - levels**2) / (levels * (TWO_COPIES * called - levels))
    dosage_r2 = np.where(not_certain > missing, np.minimum(r2, 1), np.nan).astype(np.float32)
    hom_ref = n_included - not_certain - het - hom_alt
    return Tally(called, levels.astype(np.int32), hom_ref, het, hom_alt, dosage_r2)


def missing_by_sample(block: GenotypeBlock) -> NDArray[np.int64]:
    """Each sample's missing calls in a block of under 65,536 variants."""
    if block.packed:
        totals = _column_totals(block.data, _MISSING_BY_PERSON)
        return totals.view(np.uint16)[: block.n_samples].astype(np.int64)
    return _column_totals(block.data, (_LEVELS == MISSING).astype(np.int64))


def _split(words: Words) -> list[Counts]:
    return [((words >> (_LANE * lane)) & ((1 << _LANE) - 1)).astype(np.int32) for lane in range(3)]


def _row_totals(data: Bytes, mask: Bytes, table: Words) -> Words:
    totals = np.empty(len(data), np.int64)
    _add_rows(data, mask, table, totals)
    return totals


def _column_totals(data: Bytes, table: Words) -> Words:
    totals = np.zeros(data.shape[1], np.int64)
    _add_columns(data, table, totals)
    return totals


# The kernels allocate nothing, which halves the time they take to compile.
@kernel()
def _add_rows(data: Bytes, mask: Bytes, table: Words, totals: Words) -> None:
    for row in range(data.shape[0]):
        total = 0
        for column in range(data.shape[1]):
            total += table[data[row, column] & mask[column]]
        totals[row] = total


@kernel()
def _add_columns(data: Bytes, table: Words, totals: Words) -> None:
    for row in range(data.shape[0]):
        for column in range(data.shape[1]):
            totals[column] += table[data[row, column]]
