"""What every genotype reader returns, and the limits they all keep."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prsight.errors import InputError
from prsight.genetics.rows import RowFile

MAX_PEOPLE = 1_000_000
MAX_VARIANTS = 50_000_000

UNKNOWN = "."
VARIANT_SCHEMA = pa.schema(
    {
        "chrom": pa.string(),
        "pos": pa.int64(),
        "variant_id": pa.string(),
        "ref": pa.string(),
        "alt": pa.string(),
        "imputation_r2": pa.float64(),
    }
)
# The INFO keys of Minimac, Beagle and IMPUTE, in order of preference.
R2_KEYS = ("R2", "DR2", "INFO")

_PLINK_CHROMOSOMES = {"23": "X", "24": "Y", "25": "XY", "26": "MT", "M": "MT"}


@dataclass(frozen=True)
class GenotypeFile:
    """One file's people and variants, with a row of calls for each variant; see `genetics.calls`."""

    path: Path
    samples: pd.DataFrame  # sample_id, family_id, father, mother, sex
    variants: pa.Table  # VARIANT_SCHEMA
    rows: RowFile
    packed: bool


def check_size(path: Path, *, people: int = 1, variants: int = 1) -> None:
    for count, limit, unit in ((people, MAX_PEOPLE, "people"), (variants, MAX_VARIANTS, "variants")):
        if count == 0:
            raise InputError(f"{path.name} has no {unit}.")
        if count > limit:
            raise InputError(
                f"{path.name} has more than the limit of {limit:,} {unit}. "
                "Make a smaller file with PLINK (--keep, --maf or --extract)."
            )


def damaged(path: Path, detail: str) -> InputError:
    return InputError(f"{path.name} is cut short or damaged: {detail}. Copy or download it again.")


def chromosome_name(text: str) -> str:
    """One spelling for "chr01" and "1", and for "23" and "X"."""
    name = text.upper().removeprefix("CHR").lstrip("0") or "0"
    return _PLINK_CHROMOSOMES.get(name, name)


def tidy_variants(variants: pa.Table) -> pa.Table:
    """Give chromosomes and alleles one spelling. PLINK writes an allele that nobody carries as 0."""
    spellings = pc.unique(variants["chrom"])
    names = pa.array([chromosome_name(text) for text in spellings.to_pylist()], pa.string())
    columns = dict(zip(variants.column_names, variants.columns, strict=True))
    columns["chrom"] = names.take(pc.index_in(variants["chrom"], spellings))
    for name in ("ref", "alt"):
        columns[name] = pc.if_else(pc.equal(columns[name], "0"), UNKNOWN, pc.ascii_upper(columns[name]))
    return pa.table(columns).select(VARIANT_SCHEMA.names).cast(VARIANT_SCHEMA)
