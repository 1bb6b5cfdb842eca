"""PLINK 1 bed. Its rows are already the stored encoding, so they are copied: bed-reader can only
return them decoded, at four times the size, to be packed again."""

from pathlib import Path

import numpy as np

from prsight.errors import InputError
from prsight.genetics.calls import TWO_COPIES, row_bytes, unpack
from prsight.genetics.rows import RowFile
from prsight.readers.genotypes.sample_files import read_plink_samples
from prsight.readers.genotypes.source import GenotypeFile
from prsight.readers.genotypes.variant_files import read_plink_variants

_MAGIC = b"\x6c\x1b\x01"
_SAME_EXPORT = "The three files must come from the same PLINK run."
_ROWS_INSPECTED = 200


def read_bed(path: Path, bim: Path, fam: Path) -> GenotypeFile:
    _check_magic(path)
    samples = read_plink_samples(fam)
    width, size = row_bytes(len(samples), packed=True), path.stat().st_size
    variants = read_plink_variants(bim)
    expected = len(_MAGIC) + width * len(variants)
    if size != expected:
        raise InputError(
            f"{path.name} has {size:,} bytes, but the {len(samples):,} people of {fam.name} and the "
            f"{len(variants):,} variants of {bim.name} need {expected:,}. One of them is cut short or "
            f"was edited. {_SAME_EXPORT}"
        )
    rows = RowFile.unbroken(path, width, len(variants), offset=len(_MAGIC))
    if misfit := _misfit_in_last_byte(rows, len(samples)):
        raise InputError(
            f"{path.name} holds {misfit} people than the {len(samples):,} of {fam.name}. {_SAME_EXPORT}"
        )
    return GenotypeFile(path, samples, variants, rows, packed=True)


def _check_magic(path: Path) -> None:
    with path.open("rb") as file:
        magic = file.read(len(_MAGIC))
    if magic == _MAGIC[:2] + b"\x00":
        raise InputError(f"{path.name} is in PLINK's old person-major layout. Rewrite it with --make-bed.")
    if magic != _MAGIC:
        raise InputError(f"{path.name} is not a PLINK bed file: it does not begin as one.")


def _misfit_in_last_byte(rows: RowFile, n_samples: int) -> str | None:
    """Up to three lines can be added to a .fam, or lost from it, without changing the size of a row."""
    inspected = np.unique(np.linspace(0, rows.n_rows - 1, _ROWS_INSPECTED).astype(np.int64))
    levels = unpack(rows.read(inspected), 4 * rows.width)
    padding = levels[:, n_samples:]
    if np.any(padding != padding[0]):
        return "more"
    looks_like_padding = levels[:, :n_samples] == TWO_COPIES
    # By chance, the last person has two A1 alleles at each variant about as often as the others do.
    chance = np.prod((looks_like_padding.sum(axis=1) + 1) / (n_samples + 1))
    if n_samples % 4 != 1 and looks_like_padding[:, -1].all() and chance < 1e-30:
        return "fewer"
    return None
