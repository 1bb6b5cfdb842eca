"""The `#key=value` lines above a scoring file's table, and the names of genome builds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from prsight.readers.layout import normal

BUILD_SPELLINGS = {
    "GRCh37": ("grch37", "hg19", "b37", "37"),
    "GRCh38": ("grch38", "hg38", "b38", "38"),
    "NCBI36": ("ncbi36", "hg18", "b36", "36"),
}

# Either marks weights that PRSight fitted to some study's people.
_TRAINED_KEYS = {"prsight_trained", "prsight_split"}
# A spreadsheet may quote the line, and pads it with empty cells.
_ENTRY = re.compile(r'"?#+\s*([^=]+?)\s*=\s*(.*?)[\s,;"]*')


@dataclass(frozen=True)
class Header:
    build: str | None
    harmonised_build: str | None
    weight_type: str
    variants: int | None
    is_trained: bool


def read_header(lines: Iterable[str]) -> Header:
    """Reads the PGS Catalog's formats 2.0 and 1.0; any weights file may have such lines."""
    entries = {normal(found[1]): found[2] for line in lines if (found := _ENTRY.fullmatch(line.strip()))}
    variants = entries.get("variants_number") or entries.get("number_of_variants") or ""
    return Header(
        build=_build_named(entries.get("genome_build") or entries.get("original_genome_build") or ""),
        harmonised_build=_build_named(entries.get("hmpos_build", "")),
        weight_type=entries.get("weight_type", ""),
        variants=int(variants) if re.fullmatch(r"[0-9]{1,12}", variants) else None,
        is_trained=bool(_TRAINED_KEYS & entries.keys()),
    )


def _build_named(text: str) -> str | None:
    """None where no build is reported. Spellings such as "GRCh37.p13" and "hg19/GRCh37" are understood."""
    words = set(normal(text).split("_"))
    return next((build for build, spellings in BUILD_SPELLINGS.items() if words & set(spellings)), None)
