"""APOE: its two defining SNPs, the genotype they imply, and the region around them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from prsight.genetics.calls import CERTAIN_WITHIN, ONE_COPY

APOE_CHROM = "19"


@dataclass(frozen=True)
class ApoeSnp:
    """`allele` marks the `haplotype`; `other_allele` is the one that ε3 has."""

    haplotype: str
    allele: str
    other_allele: str
    positions: Mapping[str, int]


APOE_SNPS = {
    "rs429358": ApoeSnp("e4", "C", "T", {"GRCh37": 45_411_941, "GRCh38": 44_908_684}),
    "rs7412": ApoeSnp("e2", "T", "C", {"GRCh37": 45_412_079, "GRCh38": 44_908_822}),
}
APOE_REGION = {"GRCh37": (44_409_039, 46_412_650), "GRCh38": (43_905_782, 45_909_393)}

# Keyed by copies of ε2 and of ε4. Other pairs need the very rare ε1, and are left unknown.
_GENOTYPES = {
    (2, 0): "e2/e2",
    (1, 0): "e2/e3",
    (1, 1): "e2/e4",
    (0, 0): "e3/e3",
    (0, 1): "e3/e4",
    (0, 2): "e4/e4",
}
OTHER_STRAND = str.maketrans("ACGT", "TGCA")


def in_apoe_region(chrom: ArrayLike, pos: ArrayLike, build: str | None) -> NDArray[np.bool_]:
    """Which variants lie in the APOE region; none do where positions are not a known human build."""
    positions = np.asarray(pos)
    if build not in APOE_REGION:
        return np.zeros(positions.shape, bool)
    start, end = APOE_REGION[build]
    inside: NDArray[np.bool_] = (positions >= start) & (positions <= end) & (np.asarray(chrom) == APOE_CHROM)
    return inside


def allele_counts(apoe: pd.Series) -> pd.DataFrame:
    """Copies of ε2 and ε4 in genotypes such as "e3/e4"; NaN where the genotype is unknown."""
    e2 = {name: copies[0] for copies, name in _GENOTYPES.items()}
    e4 = {name: copies[1] for copies, name in _GENOTYPES.items()}
    return pd.DataFrame({"e2": apoe.map(e2), "e4": apoe.map(e4)}, dtype=float)


def alt_marks_haplotype(rsid: str, ref: str, alt: str) -> bool | None:
    """Whether ALT is the SNP's ε4 or ε2 allele, on either strand; None if these are not its alleles."""
    snp = APOE_SNPS[rsid]
    for ref_here, alt_here in ((ref, alt), (ref.translate(OTHER_STRAND), alt.translate(OTHER_STRAND))):
        # An allele that nobody in the file carries may be written as ".".
        named = {ref_here, alt_here} - {"."}
        if named and named <= {snp.allele, snp.other_allele}:
            return alt_here == snp.allele or ref_here == snp.other_allele
    return None


def call_apoe(e2_dosage: ArrayLike, e4_dosage: ArrayLike) -> NDArray[np.object_]:
    """Genotypes from the dosages of rs7412-T and rs429358-C; None if either is missing or uncertain."""
    e2, e4 = _certain_copies(e2_dosage), _certain_copies(e4_dosage)
    genotypes = np.full(len(e2), None, dtype=object)
    for (e2_copies, e4_copies), name in _GENOTYPES.items():
        genotypes[(e2 == e2_copies) & (e4 == e4_copies)] = name
    return genotypes


def _certain_copies(dosage: ArrayLike) -> NDArray[np.float64]:
    values = np.asarray(dosage, dtype=float)
    nearest = np.rint(values)
    # Compared as stored, so that a dosage of exactly 0.1 is still certain after rounding.
    return np.where(np.rint(np.abs(values - nearest) * ONE_COPY) <= CERTAIN_WITHIN, nearest, np.nan)
