"""A score's weights as read from a file, before they meet a study."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from prsight.genetics.apoe import APOE_CHROM, APOE_SNPS, in_apoe_region

# One row for each row of the file. With d copies of the effect allele, a row adds
# base + weight × d + bend × max(d − 1, 0) to the score: that covers additive, dominant, recessive and
# per-dosage weights, and joins them by straight lines for imputed dosages, as PLINK 2 does.
# The last three columns are there only in files that need them.
COLUMNS = (
    "row",  # its number in the file
    "variant_id",  # "" if unknown, as are the chromosome and the alleles, which are categorical
    "chrom",
    "pos",  # 0 if unknown
    "effect_allele",  # or an APOE allele or genotype: "e4", "e3/e4"
    "other_allele",  # may be a list: "A/G"
    "weight",  # NaN if the file has none
    "frequency",
    "base",
    "bend",
    "neg_log10_p",
)

APOE_ALLELES = ("e2", "e3", "e4")
APOE_GENOTYPES = ("e2/e2", "e2/e3", "e2/e4", "e3/e3", "e3/e4", "e4/e4")


@dataclass(frozen=True)
class Weights:
    file: str
    rows: pd.DataFrame
    build: str | None  # of `pos`; None if the file does not say
    set_aside: dict[str, int]  # counts, by reason, of the file's rows that are not in `rows`
    notes: tuple[str, ...] = ()
    is_trained: bool = False  # the file says that PRSight fitted it to some study's people

    @property
    def is_summary(self) -> bool:
        """GWAS summary statistics, which are clumped and thresholded."""
        return "neg_log10_p" in self.rows

    @property
    def file_rows(self) -> int:
        return len(self.rows) + sum(self.set_aside.values())


def names_apoe_type(rows: pd.DataFrame) -> NDArray[np.bool_]:
    """Which rows weight an APOE allele or genotype instead of a variant."""
    alleles = rows["effect_allele"].cat
    is_type = alleles.categories.isin([*APOE_ALLELES, *APOE_GENOTYPES])
    return np.asarray(is_type[alleles.codes.to_numpy()]) if is_type.any() else np.zeros(len(rows), dtype=bool)


def in_apoe(sites: pd.DataFrame, build: str | None) -> NDArray[np.bool_]:
    """Which of these `chrom` and `pos` lie in the APOE region."""
    inside = np.array(sites["chrom"] == APOE_CHROM, dtype=bool)
    inside[inside] = in_apoe_region(APOE_CHROM, sites["pos"].to_numpy()[inside], build)
    return inside


def apoe_snp_rows(weights: Weights) -> dict[str, NDArray[np.bool_]]:
    """For each of the two APOE SNPs, the rows that are it: by position where that can tell, else by rsID."""
    rows = weights.rows
    found: dict[str, NDArray[np.bool_]] = {}
    on_chromosome = np.asarray(rows["chrom"] == APOE_CHROM)
    pos = rows["pos"].to_numpy()
    for rsid, snp in APOE_SNPS.items():
        named = (rows["variant_id"] == rsid).to_numpy(bool)
        if weights.build is not None and weights.build in snp.positions:
            found[rsid] = np.where(pos > 0, on_chromosome & (pos == snp.positions[weights.build]), named)
        else:
            placed = on_chromosome & np.any([pos == known for known in snp.positions.values()], axis=0)
            placed[placed] = ~rows["variant_id"][placed].str.startswith("rs").to_numpy(bool)
            found[rsid] = named | placed
    return found


def concat_rows(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Unlike `pd.concat`, keeps columns categorical when their categories differ."""
    if len(frames) == 1:
        return frames[0]
    columns = {}
    for name, dtype in frames[0].dtypes.items():
        pieces = [frame[name] for frame in frames]
        is_categorical = isinstance(dtype, pd.CategoricalDtype)
        columns[name] = union_categoricals(pieces) if is_categorical else pd.concat(pieces, ignore_index=True)
    return pd.DataFrame(columns, copy=False)


def per_distinct(function: Callable[..., Any], *columns: pd.Series) -> NDArray[Any]:
    """`function` of each row's categories, called once a distinct combination: a million rows have few."""
    combination = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        combination = combination * len(column.cat.categories) + column.cat.codes.to_numpy()
        if combination.max(initial=0) > 1 << 31:
            combination = pd.factorize(combination)[0]
    combination, distinct = pd.factorize(combination)
    example = np.zeros(len(distinct), dtype=np.intp)
    example[combination] = np.arange(len(combination))
    values = [column.iloc[example].tolist() for column in columns]
    results = np.array([function(*each) for each in zip(*values, strict=True)])
    return np.asarray(results[combination])


def alt_alleles(variants: pd.DataFrame, build: str | None) -> Weights:
    """A study's variants (variant_id, chrom, pos, ref and alt) as weights, to find them elsewhere."""
    rows = pd.DataFrame(
        {
            "row": np.arange(len(variants)),
            "variant_id": pd.array(variants["variant_id"].replace(".", ""), "string[pyarrow]"),
            "chrom": pd.Categorical(variants["chrom"]),
            "pos": variants["pos"].to_numpy(np.int64),
            "effect_allele": pd.Categorical(variants["alt"]),
            "other_allele": pd.Categorical(variants["ref"]),
            "weight": 1.0,
            "frequency": np.nan,
        }
    )
    return Weights("variants", rows, build, {})
