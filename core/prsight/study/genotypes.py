"""The `genotypes` table: how it is written, and reading it by variant.

It is ordinary Parquet that DuckDB serves like any other table, written uncompressed with one page a
row group. Each row's place in the file is then known, and is read directly: DuckDB decodes a whole
row group to return one row of it, and makes a Python object of every BLOB.
"""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike, NDArray

from prsight.errors import NotApplicable, StudyError
from prsight.genetics.calls import GenotypeBlock, block_rows, spans
from prsight.genetics.rows import RowFile
from prsight.study.store import Study

# Decoding this many calls at a time keeps the intermediate arrays in the processor's cache.
_DECODED_CALLS = 1 << 19


def write_genotypes(path: Path, blocks: Iterable[GenotypeBlock], width: int) -> None:
    """Write blocks of `block_rows(width)` variants; only the last may be shorter."""
    calls_type = pa.binary(width)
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
            buffer = pa.py_buffer(np.ascontiguousarray(block.data))
            calls = pa.Array.from_buffers(calls_type, len(block.data), [None, buffer])
            writer.write_table(pa.table([block.variant_index.astype(np.int32), calls], schema=schema))


def genotype_rows(path: Path) -> RowFile:
    """Locate the rows of a file made by `write_genotypes`: they end each row group's only page."""
    metadata = pq.read_metadata(path)
    width = metadata.schema.column(1).length
    offsets = []
    for index in range(metadata.num_row_groups):
        page = metadata.row_group(index).column(1)
        offsets.append(page.data_page_offset + page.total_compressed_size - page.num_values * width)
    return RowFile(path, width, metadata.num_rows, metadata.row_group(0).num_rows, tuple(offsets))


def block_ranges(study: Study) -> list[range]:
    """Ranges of variant_index that cover the study, about 4 MB of calls each."""
    rows = _rows_of(study)
    return spans(rows.n_rows, rows.run_rows)


def read_block(study: Study, variants: range | ArrayLike) -> GenotypeBlock:
    """The stored rows of these variants, for every sample, including those that failed QC."""
    if isinstance(variants, range):
        variants = np.arange(variants.start, variants.stop, variants.step)
    indices = np.asarray(variants, dtype=np.int64)
    data = _rows_of(study).read(indices)
    facts = study.facts["genotypes"]
    return GenotypeBlock(indices, data, facts["packed"], facts["n_samples"])


def read_dosages(
    study: Study, variant_indices: ArrayLike, samples: ArrayLike | None = None, *, impute: bool = True
) -> NDArray[np.float32]:
    """ALT dosages, [samples x variants] in the order asked. Missing calls take the stored mean, or NaN."""
    rows = _rows_of(study)
    packed, n_samples = study.facts["genotypes"]["packed"], study.facts["genotypes"]["n_samples"]
    indices = np.asarray(variant_indices, dtype=np.int64)
    columns = None if samples is None else np.asarray(samples, dtype=np.intp)
    dosages = np.empty((len(indices), n_samples if columns is None else len(columns)), np.float32)
    for span in spans(len(indices), max(_DECODED_CALLS // n_samples, 1)):
        chosen = indices[span.start : span.stop]
        decoded = dosages[span.start : span.stop]
        decoded[:] = GenotypeBlock(chosen, rows.read(chosen), packed, n_samples).dosages(columns)
        if impute and (missing := np.flatnonzero(np.isnan(decoded))).size:
            means = _mean_dosages(study.file("variants"))[chosen]
            decoded.put(missing, means[missing // decoded.shape[1]])
    return dosages.T


def _rows_of(study: Study) -> RowFile:
    if not study.has("genotypes"):
        raise NotApplicable("This study has no genotypes.")
    try:
        return _stored_rows(study.file("genotypes"))
    except (OSError, pa.ArrowInvalid) as error:
        raise StudyError(
            f"The genotypes of the study at {study.path} are missing or damaged. "
            "Restore the folder from a backup, or import into a new study."
        ) from error


# A study's files never change under one name, so the path is a safe key.
_stored_rows = lru_cache(maxsize=8)(genotype_rows)


@lru_cache(maxsize=4)
def _mean_dosages(variants_file: Path) -> NDArray[np.float32]:
    frequency = pq.ParquetFile(variants_file).read(["alt_frequency"]).column(0).to_numpy()
    means: NDArray[np.float32] = np.nan_to_num(2 * frequency).astype(np.float32)
    return means
