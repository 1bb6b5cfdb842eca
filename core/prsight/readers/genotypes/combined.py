"""Files split by chromosome or by batch, read as one: people joined by ID, variants by place and alleles."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.errors import InputError
from prsight.genetics.calls import (
    MISSING,
    ONE_COPY,
    Bytes,
    GenotypeBlock,
    Indices,
    block_rows,
    pack,
    row_bytes,
    spans,
    swap_alleles,
)
from prsight.readers.genotypes.alignment import Placement, align_variants
from prsight.readers.genotypes.source import GenotypeFile, check_size

# One person typed twice disagrees in under 1% of calls, and two people in 30% or more.
_MAX_DISAGREEMENT = 0.1
_ENOUGH_TO_COMPARE = 50


class CombinedFiles:
    def __init__(self, files: Sequence[GenotypeFile]) -> None:
        self.files = files
        self.packed = all(file.packed for file in files)
        if len(files) == 1:
            self.samples, self.variants = files[0].samples, files[0].variants
            in_order = np.arange(len(self.variants), dtype=np.int32)
            self._placements = [Placement(in_order, in_order, np.zeros(len(in_order), bool))]
        else:
            everyone = pd.concat([file.samples for file in files])
            self.samples = everyone.groupby("sample_id", sort=False, as_index=False).first()
            self.variants, self._placements = align_variants(files)
        check_size(files[-1].path, people=len(self.samples), variants=len(self.variants))
        self.width = row_bytes(len(self.samples), self.packed)
        ids = pd.Index(self.samples["sample_id"])
        self._columns = [ids.get_indexer(file.samples["sample_id"]) for file in files]
        self._compared = np.zeros(len(ids), np.int64)
        self._disagreeing = np.zeros(len(ids), np.int64)
        self._check_overlap()

    def blocks(self) -> Iterator[GenotypeBlock]:
        for span in spans(len(self.variants), block_rows(self.width)):
            yield GenotypeBlock(
                np.arange(span.start, span.stop), self._read(span), self.packed, len(self.samples)
            )
        self._check_same_people()

    def notes(self) -> list[str]:
        """What joining the files did; complete once `blocks` has been read."""
        if len(self.files) == 1:
            return []
        notes = [f"{len(self.files)} genotype files were joined by sample ID and by position and alleles."]
        possible = len(self.samples) * len(self.variants)
        present = sum(len(file.samples) * len(file.variants) for file in self.files)
        if present < possible:
            notes.append(
                f"The files do not all hold the same people or variants: at least {possible - present:,} "
                f"calls ({1 - present / possible:.1%}) are in none of them, and count as missing."
            )
        if self._compared.any():
            notes.append(
                f"{np.count_nonzero(self._compared):,} people have the same variants in more than one file; "
                f"{self._disagreeing.sum():,} calls disagreed and were set to missing."
            )
        return notes

    def _read(self, span: range) -> Bytes:
        pieces = []
        for file, columns, placed in zip(self.files, self._columns, self._placements, strict=True):
            start, stop = placed.targets.searchsorted(np.array([span.start, span.stop], placed.targets.dtype))
            if stop > start:
                own = Placement(
                    placed.rows[start:stop], placed.targets[start:stop], placed.swapped[start:stop]
                )
                pieces.append((file, columns, own))
        file, columns, own = pieces[0]
        same_people = np.array_equal(columns, np.arange(len(self.samples)))
        if len(pieces) == 1 and same_people and file.packed == self.packed and not own.swapped.any():
            return self._without_padding(file.rows.read(own.rows))
        levels = np.full((len(span), len(self.samples)), MISSING, np.uint8)
        disputed = np.zeros(levels.shape, bool)
        for file, columns, own in pieces:
            self._lay_over(levels, disputed, own.targets - span.start, self._spread(file, columns, own))
        levels[disputed] = MISSING
        return pack(levels) if self.packed else levels

    def _without_padding(self, data: Bytes) -> Bytes:
        if self.packed and (in_last_byte := len(self.samples) % 4):
            data[:, -1] &= 4**in_last_byte - 1
        return data

    def _spread(self, file: GenotypeFile, columns: Indices, own: Placement) -> Bytes:
        """The file's calls with a column for everyone, counting the same allele as the whole."""
        levels = np.full((len(own.rows), len(columns) + 1), MISSING, np.uint8)
        levels[:, :-1] = GenotypeBlock(own.rows, file.rows.read(own.rows), file.packed, len(columns)).levels()
        levels[own.swapped] = swap_alleles(levels[own.swapped])
        source = np.full(len(self.samples), len(columns))
        source[columns] = np.arange(len(columns))
        return levels.take(source, axis=1)

    def _lay_over(self, levels: Bytes, disputed: NDArray[np.bool_], rows: Indices, new: Bytes) -> None:
        old = levels[rows]
        twice = (old != MISSING) & (new != MISSING)
        if twice.any():
            differs = twice & (np.maximum(old, new) - np.minimum(old, new) > ONE_COPY // 2)
            self._compared += twice.sum(axis=0)
            self._disagreeing += differs.sum(axis=0)
            disputed[rows] |= differs
            new = np.where(twice, old, new)
        levels[rows] = np.minimum(old, new)

    def _check_overlap(self) -> None:
        if len(self.files) == 1:
            return
        files_of_person = np.bincount(np.concatenate(self._columns))
        files_of_variant = np.bincount(np.concatenate([placed.targets for placed in self._placements]))
        for file, columns, placed in zip(self.files, self._columns, self._placements, strict=True):
            if files_of_person[columns].max() == 1 and files_of_variant[placed.targets].max() == 1:
                example = file.samples["sample_id"].iloc[0]
                raise InputError(
                    f"{file.path.name} shares no person and no variant with the other genotype files. Files "
                    f'split by chromosome need the same sample IDs (this one has "{example}"); '
                    "batches need the same genome build."
                )

    def _check_same_people(self) -> None:
        enough = self._compared >= _ENOUGH_TO_COMPARE
        strangers = np.flatnonzero(enough & (self._disagreeing > _MAX_DISAGREEMENT * self._compared))
        if strangers.size:
            person = strangers[0]
            names = [
                file.path.name for file, own in zip(self.files, self._columns, strict=True) if person in own
            ]
            raise InputError(
                f'"{self.samples["sample_id"].iloc[person]}" is in {" and ".join(names[:3])}, but '
                f"{self._disagreeing[person] / self._compared[person]:.0%} of the calls differ, so these are "
                f"different people ({strangers.size:,} such IDs). Give each person their own ID."
            )
