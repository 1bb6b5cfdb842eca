"""Passes over the calls of an import, once they are written and before they are committed."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from prsight.genetics.calls import Bytes, GenotypeBlock, Indices, block_rows, pack, spans, swap_alleles
from prsight.genetics.qc import Mask
from prsight.genetics.rows import RowFile
from prsight.genetics.tallies import Tally, missing_by_sample, tally
from prsight.parallel import map_tasks


@dataclass(frozen=True)
class StagedCalls:
    rows: RowFile
    packed: bool
    n_samples: int

    def block(self, variants: Indices) -> GenotypeBlock:
        return GenotypeBlock(variants, self.rows.read(variants), self.packed, self.n_samples)

    def tally(self, included: Mask) -> Tally:
        """Every variant's counts among the included samples."""
        runs = spans(self.rows.n_rows, self.rows.run_rows)
        return Tally.join(list(map_tasks(partial(self._tally_of, included), runs)))

    def missing_by_sample(self, variants: Indices) -> NDArray[np.int64]:
        pieces = [variants[span.start : span.stop] for span in spans(len(variants), self.rows.run_rows)]
        return sum(map_tasks(self._missing_in, pieces), np.zeros(self.n_samples, np.int64))

    def rearranged(self, variants: Indices, swapped: Mask, samples: Indices) -> Bytes:
        """The nearest whole calls, packed, of these samples in this order; `swapped` rows count REF."""
        step = block_rows(4 * self.n_samples)
        pieces = [(variants[s.start : s.stop], swapped[s.start : s.stop]) for s in spans(len(variants), step)]
        return np.concatenate(list(map_tasks(partial(self._rearrange, samples), pieces)))

    def _tally_of(self, included: Mask, span: range) -> Tally:
        return tally(self.block(np.arange(span.start, span.stop)), included)

    def _missing_in(self, variants: Indices) -> NDArray[np.int64]:
        return missing_by_sample(self.block(variants))

    def _rearrange(self, samples: Indices, piece: tuple[Indices, Mask]) -> Bytes:
        variants, swapped = piece
        levels = self.block(variants).levels().take(samples, axis=1)
        levels[swapped] = swap_alleles(levels[swapped])
        return pack(levels)
