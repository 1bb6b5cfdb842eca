"""The published Alzheimer variants that ship with PRSight; data/alzheimer.tsv cites their sources."""

import pandas as pd

from prsight.bundled import bundled

BUNDLED = "alzheimer"
_COLUMNS = [
    "rsid",
    "gene",
    "chrom",
    "pos_grch37",
    "pos_grch38",
    "effect_allele",
    "other_allele",
    "frequency",
    "odds_ratio",
    "beta",
]


def alzheimer_variants() -> pd.DataFrame:
    """One row a variant, in genome order. The effect allele is the minor one; both APOE SNPs are in."""
    table = pd.read_csv(bundled("alzheimer.tsv"), sep="\t", comment="#", dtype={"chrom": str})
    return table[_COLUMNS]
