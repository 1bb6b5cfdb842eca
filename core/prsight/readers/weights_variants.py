"""The columns that say which variant a row of weights is about, under the names that tools give them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from prsight.errors import InputError
from prsight.readers.genotypes.source import chromosome_name
from prsight.readers.text import TextTable
from prsight.readers.values import MISSING, numbers, parse_numbers
from prsight.readers.weights_header import BUILD_SPELLINGS, Header

# In order of preference.
_ID = (
    "rsid", "rs_id", "rsids", "rs", "rs_number", "snp", "snp_id", "snpid", "id", "variant_id", "markername",
    "marker_name", "markerid", "marker", "variant",
)  # fmt: skip
_CHROM = ("chr_name", "chromosome", "chrom", "chr")
_POS = ("chr_position", "base_pair_location", "position", "pos", "bp", "genpos")
_EFFECT = (
    "effect_allele", "effectallele", "ea", "risk_allele", "tested_allele", "coded_allele", "counted_allele",
    "a1", "allele1", "allele_1", "allele",
)  # fmt: skip
_OTHER = (
    "other_allele", "otherallele", "non_effect_allele", "noneffect_allele", "reference_allele", "oa", "nea",
    "a2", "allele2", "allele_2", "allele0", "a0", "omitted",
)  # fmt: skip
_FREQUENCY = (
    "allelefrequency_effect", "effect_allele_frequency", "eaf", "a1_freq", "a1freq", "freq1", "af_allele2",
    "af_alt", "frequency", "freq", "frq", "maf",
)  # fmt: skip

HEADER_WORDS = frozenset((*_ID, *_CHROM, *_POS, *_EFFECT))

_LOCATED_ID = r"^(?:[Cc]hr)?(?P<chrom>[0-9]{1,2}|[XY])[:_](?P<pos>[0-9]{1,10})(?:[:_].*)?$"
_APOE_TYPE = re.compile(r"(?:APOE)?[\s_*-]*[EΕ]([234])(?:[\s/]*(?:APOE)?[\s_*-]*[EΕ]?([234]))?")
_MAX_POSITION = 2**31 - 1


@dataclass(frozen=True)
class VariantColumns:
    ids: tuple[str, ...]
    chrom: str | None
    pos: str | None
    build: str | None
    effect: str
    others: tuple[str, ...]
    frequency: str | None

    @classmethod
    def of(cls, table: TextTable, header: Header, study_build: str | None) -> "VariantColumns":
        chrom, pos, build = _position_columns(table, header, study_build)
        ids = _present(table, _ID, ("hm_rsid",))
        if not ids and not (chrom and pos):
            raise lacks(table, "variant IDs or positions", "rsID, or chr_name and chr_position")
        if table.find("af_allele2") and table.find("allele2"):  # SAIGE, unlike the rest, counts Allele2
            effect, others = table.find("allele2"), _present(table, ("allele1",))
        else:
            effect = table.find(*_EFFECT) or (table.find("alt") if table.find("ref") else None)
            others = _present(table, _OTHER, ("ref",), ("alt",), ("hm_inferotherallele",))
        if effect is None:
            raise lacks(table, "the allele that each weight counts", "effect_allele")
        return cls(ids, chrom, pos, build, effect, others, table.find(*_FREQUENCY))

    def read(self, table: TextTable) -> pd.DataFrame:
        ids = self._ids(table)
        chrom, pos = self._sites(table, ids)
        effect = categories(table.cells[self.effect], _allele)
        return pd.DataFrame(
            {
                "row": table.cells.index.to_numpy(np.int32),
                "variant_id": ids.array,
                "chrom": chrom,
                "pos": np.where(chrom == "", 0, pos).astype(np.int32),
                "effect_allele": effect,
                "other_allele": self._other_alleles(table),
                "frequency": self._frequencies(table),
            },
            copy=False,
        )

    def _ids(self, table: TextTable) -> pd.Series:
        ids = pd.Series("", index=table.cells.index, dtype="string[pyarrow]") if not self.ids else None
        for column in self.ids:
            cells = table.cells[column]
            if not cells.str.startswith("rs").all():
                cells = cells.mask(cells.str.lower().isin(MISSING), "").str.replace(
                    "^[Rr][Ss]", "rs", regex=True
                )
            ids = cells if ids is None else ids.mask(ids == "", cells)
        assert ids is not None
        return ids

    def _sites(self, table: TextTable, ids: pd.Series) -> tuple[pd.Categorical, NDArray[np.float64]]:
        if self.chrom and self.pos:
            pos = np.nan_to_num(numbers(table, self.pos))
            wrong = (pos != np.floor(pos)) | (pos < 0) | (pos > _MAX_POSITION)
            if wrong.any():
                raise table.fault(self.pos, table.cells.index[wrong][0], "is not a position in base pairs.")
            return categories(table.cells[self.chrom], _chromosome), pos
        located = pc.extract_regex(pa.array(ids), _LOCATED_ID)  # IDs such as 19:44908684:T:C
        chrom, pos = (pc.struct_field(located, name).fill_null("0") for name in ("chrom", "pos"))
        names = table.cells[self.chrom] if self.chrom else pd.Series(pd.arrays.ArrowStringArray(chrom))
        return categories(names, _chromosome), pos.cast(pa.float64()).to_numpy() % (_MAX_POSITION + 1)

    def _other_alleles(self, table: TextTable) -> pd.Categorical:
        """The first of the candidate columns that names an allele other than the effect allele."""
        if not self.others:
            return pd.Categorical.from_codes(
                np.zeros(len(table.cells), np.int8), pd.Index([""], dtype=object)
            )
        cells = table.cells[self.others[0]]
        for column in self.others[1:]:
            lowered = cells.str.lower()
            is_useless = lowered.isin(MISSING) | (lowered == table.cells[self.effect].str.lower())
            cells = cells.mask(is_useless, table.cells[column])
        return categories(cells, lambda text: _allele(text).replace(",", "/"))

    def _frequencies(self, table: TextTable) -> NDArray[np.float64]:
        """They only weigh the matched share, so one that cannot be read is merely unknown."""
        if self.frequency is None:
            return np.full(len(table.cells), np.nan)
        values = parse_numbers(table, self.frequency).values
        return np.where((values >= 0) & (values <= 1), values, np.nan)


def categories(cells: pd.Series, tidy: Callable[[str], str]) -> pd.Categorical:
    """Tidy each distinct value once."""
    codes, distinct = pd.factorize(cells)
    merged, names = pd.factorize(np.array([tidy(text) for text in distinct], dtype=object))
    return pd.Categorical.from_codes(merged[codes], pd.Index(names, dtype=object), validate=False)


def lacks(table: TextTable, what: str, name: str) -> InputError:
    found = ", ".join(column[:30] for column in table.cells.columns[:15])
    return InputError(f"{table.name} has no column for {what}. Name it {name}. The columns are: {found}.")


def _present(table: TextTable, *choices: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(column for names in choices if (column := table.find(*names)))


def _position_columns(
    table: TextTable, header: Header, study_build: str | None
) -> tuple[str | None, str | None, str | None]:
    """Chromosome, position and their build. Of several sets of positions, the study's build is taken."""
    chrom = table.find(*_CHROM)
    sets = [(table.find("hm_chr") or chrom, table.find("hm_pos"), header.harmonised_build)]
    sets.insert(1 if header.harmonised_build else 0, (chrom, table.find(*_POS), header.build))
    for build, spellings in BUILD_SPELLINGS.items():
        sets.append((chrom, table.find(*(f"{pos}_{tag}" for pos in _POS for tag in spellings)), build))
    usable = [found for found in sets if found[0] and found[1]]
    in_study_build = [found for found in usable if found[2] == study_build]
    unstated = [found for found in usable if found[2] is None and not table.find("hm_rsid", *_ID)]
    return next(iter(in_study_build + unstated + usable), (chrom, None, header.build))


def _chromosome(text: str) -> str:
    name = chromosome_name(text.replace(" ", "").removesuffix(".0"))
    return "" if text.lower() in MISSING or name == "0" else name


def _allele(text: str) -> str:
    if text.lower() in MISSING - {"-"} or text == "0":
        return ""
    if found := _APOE_TYPE.fullmatch(text.upper()):
        return "/".join(f"e{digit}" for digit in sorted(filter(None, found.groups())))
    # R reads a column that holds only T as logical, and writes it back so.
    return "T" if text == "TRUE" else text.upper()
