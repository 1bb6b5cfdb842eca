"""PLINK 2 pgen, hard calls or dosages, through pgenlib."""

import os
from pathlib import Path

import numpy as np
import pgenlib
import pyarrow as pa
import pyarrow.compute as pc

from prsight.errors import InputError
from prsight.genetics.calls import Indices, spans
from prsight.progress import Progress
from prsight.readers.genotypes.sample_files import read_plink_samples
from prsight.readers.genotypes.source import GenotypeFile, damaged
from prsight.readers.genotypes.spool import Spool
from prsight.readers.genotypes.variant_files import read_plink_variants

_PGENLIB_MISSING = -9


def read_pgen(path: Path, pvar: Path, psam: Path, scratch: Path, progress: Progress) -> GenotypeFile:
    samples, records = read_plink_samples(psam), read_plink_variants(pvar)
    variants, record_of_row, allele_of_row = _one_row_an_allele(records)
    allele_offsets = None
    if len(variants) > len(records):
        allele_offsets = np.concatenate([[0], np.cumsum(np.bincount(record_of_row) + 1)]).astype(np.uintp)
    try:
        reader = pgenlib.PgenReader(
            os.fsencode(path), len(samples), len(records), allele_idx_offsets=allele_offsets
        )
    except RuntimeError as error:
        raise InputError(
            f"{path.name} is damaged, or does not fit the {len(samples):,} people of {psam.name} and the "
            f"{len(records):,} variants of {pvar.name}. The three files must come from the same PLINK run."
        ) from error
    spool = Spool(path, scratch, len(samples))
    with reader:
        for span in spans(len(variants), spool.batch_rows):
            progress(span.start / len(variants), f"Reading {path.name}")
            dosages = np.empty((len(span), len(samples)), np.float32)
            try:
                for row, out in zip(span, dosages, strict=True):
                    reader.read_dosages(record_of_row[row], out, allele_of_row[row])
            except RuntimeError as error:
                raise damaged(path, f"variant {record_of_row[row] + 1:,} cannot be read") from error
            dosages[dosages == _PGENLIB_MISSING] = np.nan
            spool.add(dosages)
    return GenotypeFile(path, samples, variants, spool.rows, spool.packed)


def _one_row_an_allele(records: pa.Table) -> tuple[pa.Table, Indices, Indices]:
    """The variants, the record that each comes from, and its allele's number there (REF is 0)."""
    alleles = pc.split_pattern(records["alt"].combine_chunks(), ",")
    record = alleles.value_parent_indices().to_numpy()
    allele = np.arange(len(record)) - alleles.offsets.to_numpy()[record] + 1
    variants = records.take(record).set_column(records.column_names.index("alt"), "alt", alleles.flatten())
    return variants, record, allele
