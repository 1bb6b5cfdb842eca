"""VCF and BCF through cyvcf2: DS where a cell has one, else GT."""

import gzip
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cyvcf2
import numpy as np
from numpy.typing import NDArray

from prsight.errors import InputError
from prsight.progress import Progress
from prsight.readers.genotypes.sample_files import named_samples
from prsight.readers.genotypes.source import R2_KEYS, UNKNOWN, GenotypeFile, chromosome_name, damaged
from prsight.readers.genotypes.spool import Record, spool_records
from prsight.readers.text import reading

MAX_HEADER_BYTES = 100_000_000

_BGZF_START = b"\x1f\x8b\x08\x04"
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_NO_SECOND_ALLELE = -2
_REPORT_EVERY = 5_000


def read_vcf(path: Path, scratch: Path, progress: Progress) -> GenotypeFile:
    _check_last_block(path)
    with reading(path):
        _check_header_size(path)
    # htslib would print its own account of a fault beside ours.
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    with path.open("rb", buffering=0) as file:
        try:
            # htslib closes its copy of the descriptor; ours shares its position, which gives the progress.
            reader = cyvcf2.VCF(os.dup(file.fileno()))
        except Exception as error:  # cyvcf2 raises plain Exceptions
            raise InputError(
                f"{path.name} cannot be read as VCF or BCF. It must begin with ##fileformat, and its "
                "#CHROM line must be parted by tabs and name each sample once."
            ) from error
        size = path.stat().st_size
        try:
            records = _records(path, reader, lambda: progress(file.tell() / size, f"Reading {path.name}"))
            return spool_records(path, scratch, named_samples(path, reader.samples), records)
        except UnicodeDecodeError as error:
            raise InputError(f"{path.name} has a name that is not in UTF-8, as VCF requires.") from error
        finally:
            reader.close()


def _check_last_block(path: Path) -> None:
    """htslib reads a bgzipped file that was cut between two blocks as a whole, shorter one."""
    with path.open("rb") as file:
        is_bgzf = file.read(len(_BGZF_START)) == _BGZF_START
        file.seek(max(path.stat().st_size - len(_BGZF_END), 0))
        if is_bgzf and file.read() != _BGZF_END:
            raise damaged(path, "its end-of-file marker is missing")


def _check_header_size(path: Path) -> None:
    """htslib holds the header and each line whole, however far they unpack."""
    with path.open("rb") as file:
        lines = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        allowance = MAX_HEADER_BYTES
        while line := lines.readline(allowance):
            allowance -= len(line)
            if not line.startswith(b"#"):
                break
    if allowance == 0:
        raise InputError(
            f"{path.name}: the header and first line pass the limit of {MAX_HEADER_BYTES / 1e6:.0f} MB."
        )


def _records(path: Path, reader: Any, report: Callable[[], None]) -> Iterator[Record]:
    place, count = "its header", 0
    while True:
        try:
            variant = next(reader, None)
        except Exception as error:
            raise InputError(
                f"{path.name} is cut short, or the line after {place} is malformed. Each line needs a cell "
                "for every sample, parted by tabs and without spaces."
            ) from error
        if variant is None:
            return
        if not variant.CHROM:  # a blank line
            continue
        place = f"{variant.CHROM}:{variant.POS}"
        if count % _REPORT_EVERY == 0:
            report()
        count += 1
        alleles = variant.ALT or [UNKNOWN]
        dosages = _dosages(variant, len(alleles), f"{path.name}, {place}")
        for number, alt in enumerate(alleles):
            r2 = _imputation_r2(variant, number)
            yield Record(
                variant.CHROM, variant.POS, variant.ID or UNKNOWN, variant.REF, alt, r2, dosages[number]
            )


def _dosages(variant: Any, n_alleles: int, where: str) -> NDArray[np.float32]:
    """[ALT alleles x samples]. A haploid call counts twice, as in PLINK."""
    fields = variant.FORMAT
    if "GT" not in fields and "DS" not in fields:
        raise InputError(f"{where} has neither GT nor DS.")
    if "DS" not in fields:
        return _counted(variant, n_alleles, where)[0]
    given = variant.format("DS")
    if given.dtype.kind not in "fi":
        raise InputError(f"{where}: the header must declare DS as a FORMAT field with Type=Float.")
    # htslib marks a missing whole number with the most negative ones.
    stated = np.where(given.T < -1e9, np.nan, given.T).astype(np.float32)
    if len(stated) != n_alleles:
        if not np.isnan(stated).all():
            raise InputError(f"{where}: DS must have one value for each ALT allele.")
        stated = np.full((n_alleles, len(given)), np.nan, np.float32)
    is_complete = chromosome_name(variant.CHROM).isdigit() and not np.isnan(stated).any()
    if is_complete or "GT" not in fields:
        return stated
    counted, haploid = _counted(variant, n_alleles, where)
    # Most programs give haploid dosages from 0 to 1; some have doubled them already.
    if haploid.any() and not (stated[:, haploid] > 1).any():
        stated[:, haploid] *= 2
    return np.where(np.isnan(stated), counted, stated)


def _counted(variant: Any, n_alleles: int, where: str) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Copies of each ALT allele in GT, and who has a haploid call. Half a call is a missing one."""
    calls = np.ascontiguousarray(variant.genotype.array().T[:-1])  # the last column is the phase
    if len(calls) > 2 or calls.max() > n_alleles:
        raise InputError(f"{where}: a GT has more than two alleles, or one that ALT does not list.")
    first, last = calls[0], calls[-1]
    haploid = (last == _NO_SECOND_ALLELE) | (len(calls) == 1)
    second = np.where(haploid, first, last)
    alleles = np.arange(1, n_alleles + 1, dtype=calls.dtype)[:, None]
    copies = np.add(first == alleles, second == alleles, dtype=np.float32)
    np.copyto(copies, np.nan, where=(first < 0) | (second < 0))
    return copies, haploid & (first >= 0)


def _imputation_r2(variant: Any, allele: int) -> float | None:
    for key in R2_KEYS:
        value = variant.INFO.get(key)
        if isinstance(value, tuple):
            value = value[min(allele, len(value) - 1)]
        if isinstance(value, float):
            # htslib keeps single precision, in which 0.8 is not quite 0.8.
            return round(value, 6)
    return None
