"""KING's robust kinship (Manichaikul et al. 2010), as `plink2 --make-king-table` has it."""

from functools import partial
from typing import Any

import numba
import numpy as np
import pandas as pd
from numba.extending import intrinsic
from numpy.typing import NDArray

from prsight.genetics.calls import ONE_COPY, TWO_COPIES, Bytes, spans, unpack
from prsight.genetics.families import RELATED
from prsight.kernels import kernel
from prsight.parallel import map_tasks
from prsight.progress import Progress, silent

MIN_VARIANTS = 900
MAX_PEOPLE = 30_000

_TASK_PEOPLE = 64
_TRANSPOSED_VARIANTS = 512

Bits = NDArray[np.uint64]


def king_pairs(
    calls: Bytes, n_samples: int, at_least: float = RELATED, progress: Progress = silent
) -> pd.DataFrame:
    """Pairs of columns of packed `calls`: `first` < `second`, and their `kinship`."""
    tasks = spans(n_samples, _TASK_PEOPLE)
    compare = partial(_pairs_of, _bit_planes(calls, n_samples), at_least)
    found = []
    for people, pairs in zip(tasks, map_tasks(compare, tasks), strict=True):
        progress((people.stop / n_samples) ** 2, "Finding relatives")
        found.append(pairs)
    return pd.concat(found, ignore_index=True)


def _bit_planes(calls: Bytes, n_samples: int) -> Bits:
    """[samples x 3 x words]: a bit a variant for heterozygous, for homozygous, and for two ALT copies."""
    planes = np.zeros((n_samples, 3, 8 * -(-len(calls) // 64)), np.uint8)
    for span in spans(len(calls), _TRANSPOSED_VARIANTS):
        levels = np.ascontiguousarray(unpack(calls[span.start : span.stop], n_samples).T)
        hom_alt = levels == TWO_COPIES
        for plane, bits in enumerate((levels == ONE_COPY, hom_alt | (levels == 0), hom_alt)):
            planes[:, plane, span.start // 8 : -(-span.stop // 8)] = np.packbits(bits, axis=1)
    return planes.view(np.uint64)


def _pairs_of(planes: Bits, at_least: float, people: range) -> pd.DataFrame:
    kinship = np.full((people.stop, len(people)), np.nan)
    _king(planes, people.start, kinship)
    first, second = np.nonzero(kinship >= at_least)
    return pd.DataFrame({"first": first, "second": second + people.start, "kinship": kinship[first, second]})


def _population_count(typing_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


# Numba has no name for the processor's bit count.
_count_bits: Any = intrinsic(_population_count)


@kernel(error_model="numpy")
def _king(planes: Bits, start: int, kinship: NDArray[np.float64]) -> None:
    for first in range(kinship.shape[0]):
        for second in range(max(first + 1, start), kinship.shape[0]):
            both_het = only_first_het = only_second_het = opposite = 0
            for word in range(planes.shape[2]):
                het_1, hom_1 = planes[first, 0, word], planes[first, 1, word]
                het_2, hom_2 = planes[second, 0, word], planes[second, 1, word]
                both_het += _count_bits(het_1 & het_2)
                only_first_het += _count_bits(het_1 & hom_2)
                only_second_het += _count_bits(hom_1 & het_2)
                opposite += _count_bits(hom_1 & hom_2 & (planes[first, 2, word] ^ planes[second, 2, word]))
            distance = 4 * opposite + only_first_het + only_second_het
            fewer_hets = both_het + min(only_first_het, only_second_het)
            kinship[first, second - start] = 0.5 - distance / (4 * fewer_hets)
