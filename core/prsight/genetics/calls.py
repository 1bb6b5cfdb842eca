"""Genotypes in memory, one row of bytes a variant, in one of two encodings.

Packed rows are PLINK bed's, with A1 as ALT: four people a byte, low bits first, 00 two ALT copies,
01 missing, 10 one, 11 none, and the last byte padded with zeros. Unpacked rows have a byte a person:
round(ALT dosage x 127), or 255 when missing. That keeps a dosage to within 0.004.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Bytes = NDArray[np.uint8]
Indices = NDArray[np.integer[Any]]

ONE_COPY = 127
TWO_COPIES = 254
MISSING = 255
# A dosage within 0.1 of a whole number is a certain call, as in PLINK.
CERTAIN_WITHIN = round(0.1 * ONE_COPY)

_BLOCK_BYTES = 4 << 20
_MAX_BLOCK_ROWS = 16_384

_LEVELS = np.arange(256)
_DOSAGE_OF_LEVEL = np.where(_LEVELS == MISSING, np.nan, _LEVELS / ONE_COPY).astype(np.float32)
CODES_OF_BYTE = (_LEVELS[:, None] >> np.array([0, 2, 4, 6])) & 3
_LEVELS_OF_BYTE = np.array([TWO_COPIES, MISSING, ONE_COPY, 0], np.uint8)[CODES_OF_BYTE]
_DOSAGES_OF_BYTE = _DOSAGE_OF_LEVEL[_LEVELS_OF_BYTE]


@dataclass(frozen=True)
class GenotypeBlock:
    """Some variants of every sample; `data` is [variants x row bytes]."""

    variant_index: Indices
    data: Bytes
    packed: bool
    n_samples: int

    def levels(self) -> Bytes:
        """The unpacked encoding, [variants x samples]."""
        return unpack(self.data, self.n_samples) if self.packed else self.data

    def dosages(self, samples: ArrayLike | None = None) -> NDArray[np.float32]:
        """ALT dosages, [variants x samples], NaN where missing."""
        if samples is not None:
            chosen = self.levels().take(np.asarray(samples, dtype=np.intp), axis=1)
            return _DOSAGE_OF_LEVEL.take(chosen)
        if self.packed:
            return _expand(self.data, _DOSAGES_OF_BYTE, self.n_samples)
        return _DOSAGE_OF_LEVEL.take(self.data)


def row_bytes(n_samples: int, packed: bool) -> int:
    return (n_samples + 3) // 4 if packed else n_samples


def block_rows(width: int) -> int:
    """How many rows of `width` bytes are handled, and stored, together."""
    return min(max(_BLOCK_BYTES // width, 1), _MAX_BLOCK_ROWS)


def spans(count: int, step: int) -> list[range]:
    return [range(start, min(start + step, count)) for start in range(0, count, step)]


def to_levels(dosages: NDArray[np.float32]) -> Bytes:
    """Encode dosages from 0 to 2, with NaN for missing."""
    scaled = dosages * np.float32(ONE_COPY)
    scaled[np.isnan(scaled)] = MISSING
    levels: Bytes = np.rint(scaled, out=scaled).astype(np.uint8)
    return levels


def is_hard_called(levels: Bytes) -> bool:
    return not np.any((levels != 0) & (levels != ONE_COPY) & (levels < TWO_COPIES))


def swap_alleles(levels: Bytes) -> Bytes:
    """Count the other allele. Bytes wrap around, so missing stays missing."""
    return np.uint8(TWO_COPIES) - levels


def unpack(data: Bytes, n_samples: int) -> Bytes:
    return _expand(data, _LEVELS_OF_BYTE, n_samples)


def pack(levels: Bytes) -> Bytes:
    """Pack the nearest whole calls."""
    n_rows, n_samples = levels.shape
    high = levels <= TWO_COPIES - ONE_COPY // 2 - 1
    low = (levels <= ONE_COPY // 2) | (levels == MISSING)
    codes = np.zeros((n_rows, 4 * row_bytes(n_samples, True)), np.uint8)
    codes[:, :n_samples] = high.view(np.uint8) * np.uint8(2) + low.view(np.uint8)
    # One multiplication gathers the four 2-bit codes of a word in its top byte.
    words: NDArray[np.uint32] = codes.view("<u4") * np.uint32(0x01041040)
    return (words >> 24).astype(np.uint8)


def _expand(data: Bytes, table: NDArray[Any], n_samples: int) -> NDArray[Any]:
    return table.take(data, axis=0).reshape(len(data), 4 * data.shape[1])[:, :n_samples]
