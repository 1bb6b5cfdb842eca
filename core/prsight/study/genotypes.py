"""Reading a study's genotypes by variant. Whatever is read is verified first."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import ArrayLike, NDArray

from prsight.errors import NotApplicable
from prsight.genetics.calls import GenotypeBlock, block_rows, row_bytes, spans
from prsight.study.store import Study

# Decoding this many calls at a time keeps the intermediate arrays in the processor's cache.
_DECODED_CALLS = 1 << 19


def block_ranges(study: Study) -> list[range]:
    """Ranges of variant_index that cover the study, about 4 MB of calls each."""
    facts = _facts(study)
    return spans(facts["n_variants"], block_rows(row_bytes(facts["n_samples"], facts["packed"])))


def read_block(study: Study, variants: range | ArrayLike) -> GenotypeBlock:
    """The stored rows of these variants, for every sample, including those that failed QC."""
    if isinstance(variants, range):
        variants = np.arange(variants.start, variants.stop, variants.step)
    indices = np.asarray(variants, dtype=np.int64)
    facts = _facts(study)
    return GenotypeBlock(indices, study.calls(indices), facts["packed"], facts["n_samples"])


def read_dosages(
    study: Study, variant_indices: ArrayLike, samples: ArrayLike | None = None, *, impute: bool = True
) -> NDArray[np.float32]:
    """ALT dosages, [samples x variants] in the order asked. Missing calls take the stored mean, or NaN."""
    n_samples = _facts(study)["n_samples"]
    indices = np.asarray(variant_indices, dtype=np.int64)
    columns = None if samples is None else np.asarray(samples, dtype=np.intp)
    dosages = np.empty((len(indices), n_samples if columns is None else len(columns)), np.float32)
    for span in spans(len(indices), max(_DECODED_CALLS // n_samples, 1)):
        chosen = indices[span.start : span.stop]
        decoded = dosages[span.start : span.stop]
        decoded[:] = read_block(study, chosen).dosages(columns)
        if impute and (missing := np.flatnonzero(np.isnan(decoded))).size:
            means = _mean_dosages(study.file("variants"))[chosen]
            decoded.put(missing, means[missing // decoded.shape[1]])
    return dosages.T


@lru_cache(maxsize=4)
def _mean_dosages(variants_file: Path) -> NDArray[np.float32]:
    frequency = pq.ParquetFile(variants_file).read(["alt_frequency"]).column(0).to_numpy()
    means: NDArray[np.float32] = np.nan_to_num(2 * frequency).astype(np.float32)
    return means


def _facts(study: Study) -> dict[str, Any]:
    if not study.has("genotypes"):
        raise NotApplicable("This study has no genotypes.")
    return dict(study.facts["genotypes"])
