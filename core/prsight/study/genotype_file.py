"""The file of a study's genotypes, and the checksums by which its rows are verified as they are read.

It is ordinary Parquet that DuckDB serves like any other table, written uncompressed with one page a
row group. Each row's place in the file is then known, and is read directly: DuckDB decodes a whole
row group to return one row of it, and makes a Python object of every BLOB. The checksums are of the rows
that were meant, so a file with any other layout fails them as a damaged one does.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from xxhash import xxh3_64, xxh3_64_intdigest

from prsight.genetics.calls import Bytes, GenotypeBlock, Indices, block_rows
from prsight.genetics.rows import RowFile

# Small enough that reading a few scattered variants verifies little else.
_PIECE_BYTES = 1 << 16


def write_genotypes(path: Path, blocks: Iterable[GenotypeBlock], width: int) -> pd.DataFrame:
    """Write blocks of `block_rows(width)` variants; only the last may be shorter. Returns the checksums."""
    calls_type, sums = pa.binary(width), []
    schema = pa.schema(
        [pa.field("variant_index", pa.int32(), nullable=False), pa.field("calls", calls_type, nullable=False)]
    )
    with pq.ParquetWriter(
        path,
        schema,
        compression="none",
        use_dictionary=False,
        write_statistics=["variant_index"],
        column_encoding={"variant_index": "DELTA_BINARY_PACKED", "calls": "PLAIN"},
        data_page_size=1 << 30,
        write_batch_size=block_rows(width),
    ) as writer:
        for block in blocks:
            data = np.ascontiguousarray(block.data)
            sums += piece_sums(data)
            calls = pa.Array.from_buffers(calls_type, len(data), [None, pa.py_buffer(data)])
            writer.write_table(pa.table([block.variant_index.astype(np.int32), calls], schema=schema))
    return checksum_table(sums, genotype_rows(path))


def genotype_rows(path: Path) -> RowFile:
    """Locate the rows of a file made by `write_genotypes`: they end each row group's only page."""
    metadata = pq.read_metadata(path)
    width = metadata.schema.column(1).length
    offsets = []
    for index in range(metadata.num_row_groups):
        page = metadata.row_group(index).column(1)
        offsets.append(page.data_page_offset + page.total_compressed_size - page.num_values * width)
    return RowFile(path, width, metadata.num_rows, metadata.row_group(0).num_rows, tuple(offsets))


def piece_sums(run: Bytes) -> list[int]:
    step = _piece_rows(run.shape[1])
    return [xxh3_64_intdigest(run[start : start + step].data) for start in range(0, len(run), step)]


def checksum_table(sums: list[int], rows: RowFile) -> pd.DataFrame:
    """Each piece's, and last that of all the file's other bytes."""
    return pd.DataFrame({"checksum": np.array([*sums, _sum_between_rows(rows)], np.uint64)})


def _piece_rows(width: int) -> int:
    return max(_PIECE_BYTES // width, 1)


def _sum_between_rows(rows: RowFile) -> int:
    digest = xxh3_64()
    with rows.path.open("rb") as file:
        for run, offset in enumerate(rows.offsets):
            if not 0 <= offset - file.tell() < _PIECE_BYTES * 16:
                return 0
            digest.update(file.read(offset - file.tell()))
            file.seek(offset + rows.rows_in(run) * rows.width)
        digest.update(file.read())
    return digest.intdigest()


@dataclass(frozen=True)
class VerifiedRows(RowFile):
    """Raises ValueError where a piece is not as it was written. Each piece is verified once."""

    sums: NDArray[np.uint64] = field(compare=False)
    is_verified: NDArray[np.bool_] = field(compare=False)

    @classmethod
    def of(cls, path: Path, sums: NDArray[np.uint64]) -> "VerifiedRows":
        rows = genotype_rows(path)
        if _sum_between_rows(rows) != sums[-1]:
            raise ValueError("its layout has changed")
        return cls(**vars(rows), sums=sums, is_verified=np.zeros(len(sums), bool))

    def verify(self, run: int, data: Bytes, rows: Indices) -> None:
        step = _piece_rows(self.width)
        first = run * -(-self.run_rows // step)
        pieces = np.unique(rows // step)
        for piece in pieces[~self.is_verified[first + pieces]].tolist():
            if xxh3_64_intdigest(data[piece * step : (piece + 1) * step].data) != self.sums[first + piece]:
                raise ValueError("some rows have changed")
            self.is_verified[first + piece] = True
