"""A scratch file of rows, for formats that can only be decoded a variant at a time."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from prsight.errors import InputError
from prsight.genetics.calls import is_hard_called, pack, row_bytes, spans, to_levels, unpack
from prsight.genetics.rows import RowFile
from prsight.readers.genotypes.source import VARIANT_SCHEMA, GenotypeFile, check_size, tidy_variants

# Imputation programs round each probability, so a dosage can stray just past 0 or 2.
_ROUNDING = 0.02
# Few enough for the intermediate arrays to stay in the processor's cache.
_BATCH_CALLS = 1 << 17
_ROWS_A_TABLE = 16_384


class Record(NamedTuple):
    """One ALT allele of one variant. The fields before `dosages` are VARIANT_SCHEMA's."""

    chrom: str
    pos: int
    variant_id: str
    ref: str
    alt: str
    imputation_r2: float | None
    dosages: NDArray[np.float32]


class Spool:
    """Rows stay packed until the first dosage that is not a whole number."""

    def __init__(self, source: Path, scratch: Path, n_samples: int) -> None:
        self.source, self.path, self.n_samples = source, scratch, n_samples
        self.packed = True
        self.n_rows = 0
        self.batch_rows = max(_BATCH_CALLS // n_samples, 1)

    @property
    def rows(self) -> RowFile:
        return RowFile.unbroken(self.path, row_bytes(self.n_samples, self.packed), self.n_rows)

    def add(self, dosages: NDArray[np.float32]) -> None:
        """Append [variants x samples] dosages, with NaN for missing."""
        check_size(self.source, variants=self.n_rows + len(dosages))
        if (outside := (dosages < -_ROUNDING) | (dosages > 2 + _ROUNDING)).any():
            row, column = np.argwhere(outside)[0]
            raise InputError(
                f"{self.source.name}, variant {self.n_rows + row + 1:,}: a dosage is "
                f"{dosages[row, column]:g}, but dosages must lie between 0 and 2."
            )
        levels = to_levels(dosages.clip(0, 2))
        if self.packed and not is_hard_called(levels):
            self._unpack_rows()
        with self.path.open("ab") as file:
            file.write(pack(levels).data if self.packed else levels.data)
        self.n_rows += len(dosages)

    def _unpack_rows(self) -> None:
        rows = self.rows
        self.path, self.packed = self.path.with_suffix(".dosages"), False
        with self.path.open("wb") as file:
            for span in spans(rows.n_rows, rows.run_rows):
                file.write(unpack(rows.read(np.arange(span.start, span.stop)), self.n_samples).tobytes())
        rows.path.unlink(missing_ok=True)


def spool_records(
    path: Path, scratch: Path, samples: pd.DataFrame, records: Iterable[Record]
) -> GenotypeFile:
    spool = Spool(path, scratch, len(samples))
    tables: list[pa.Table] = []
    pending: list[tuple[object, ...]] = []
    remaining = iter(records)
    while batch := list(islice(remaining, spool.batch_rows)):
        spool.add(np.stack([record.dosages for record in batch]))
        pending += [record[:-1] for record in batch]
        if len(pending) >= _ROWS_A_TABLE:
            tables.append(_as_table(pending))
            pending = []
    check_size(path, variants=spool.n_rows)
    variants = tidy_variants(pa.concat_tables([*tables, _as_table(pending)]))
    return GenotypeFile(path, samples, variants, spool.rows, spool.packed)


def _as_table(rows: list[tuple[object, ...]]) -> pa.Table:
    columns = [[row[position] for row in rows] for position in range(len(VARIANT_SCHEMA))]
    return pa.table(columns, schema=VARIANT_SCHEMA)
