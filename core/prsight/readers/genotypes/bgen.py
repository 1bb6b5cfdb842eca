"""BGEN through the bgen library. The first allele is taken as REF; no result depends on that."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from bgen import BgenReader
from bgen.reader import BgenVar
from numpy.typing import NDArray

from prsight.errors import InputError
from prsight.progress import Progress
from prsight.readers.genotypes.sample_files import named_samples, read_oxford_samples
from prsight.readers.genotypes.source import UNKNOWN, GenotypeFile, check_size, damaged
from prsight.readers.genotypes.spool import Record, spool_records

_LIBRARY_ERRORS = (ValueError, IndexError, RuntimeError, OverflowError, MemoryError)
_REPORT_EVERY = 5_000


def read_bgen(path: Path, sample_file: Path | None, scratch: Path, progress: Progress) -> GenotypeFile:
    try:
        with closing(BgenReader(path, delay_parsing=True)) as reader:
            check_size(path, people=reader.header.nsamples, variants=reader.header.nvariants)
            samples = _samples(path, sample_file, reader)
            return spool_records(path, scratch, samples, _records(path, reader, progress))
    except _LIBRARY_ERRORS as error:
        raise damaged(path, str(error).strip().rstrip(".")) from error


def _samples(path: Path, sample_file: Path | None, reader: BgenReader) -> pd.DataFrame:
    if sample_file is None:
        if not reader.header.has_sample_ids:
            raise InputError(f"{path.name} holds no sample IDs. Put {path.stem}.sample beside it.")
        return named_samples(path, reader.samples)
    samples = read_oxford_samples(sample_file)
    if len(samples) != reader.header.nsamples:
        raise InputError(
            f"{path.name} holds {reader.header.nsamples:,} people, but {sample_file.name} lists "
            f"{len(samples):,}. The two files must come from the same export."
        )
    if reader.header.has_sample_ids:
        inside, listed = reader.samples, samples["sample_id"].tolist()
        if inside != listed and set(inside) == set(listed):
            raise InputError(
                f"{sample_file.name} lists the people of {path.name} in another order. "
                "Restore it, or remove it to use the IDs inside the BGEN file."
            )
    return samples


def _records(path: Path, reader: BgenReader, progress: Progress) -> Iterator[Record]:
    total = reader.header.nvariants
    for count, variant in enumerate(reader):
        if count % _REPORT_EVERY == 0:
            progress(count / total, f"Reading {path.name}")
        ref, *alleles = variant.alleles
        name = variant.rsid if variant.rsid not in ("", UNKNOWN) else variant.varid or UNKNOWN
        for alt, dosages in zip(alleles, _dosages(variant), strict=True):
            yield Record(variant.chrom, variant.pos, name, ref, alt, None, dosages)


def _dosages(variant: BgenVar) -> NDArray[np.float32]:
    """[ALT alleles x samples]. A haploid call counts twice, as in PLINK."""
    n_alleles, ploidy = len(variant.alleles), variant.ploidy
    if ploidy.max() > 2:
        raise InputError(f"{variant.chrom}:{variant.pos} has calls of more than two alleles.")
    if n_alleles == 2 and ploidy.min() == 2 and not variant.is_phased:
        return variant.alt_dosage[None]
    probabilities = variant.probabilities
    alleles = np.eye(n_alleles, dtype=np.float32)
    dosages = np.full((len(ploidy), n_alleles), np.nan, np.float32)
    dosages[ploidy == 1] = 2 * probabilities[ploidy == 1, :n_alleles]
    if ploidy.max() == 2:
        # Phased columns are each haplotype's alleles; unphased ones run AA, AB, BB, AC, BC, CC.
        second, first = np.tril_indices(n_alleles)
        copies = np.vstack([alleles, alleles]) if variant.is_phased else alleles[first] + alleles[second]
        dosages[ploidy == 2] = probabilities[ploidy == 2] @ copies
    return dosages.T[1:]
