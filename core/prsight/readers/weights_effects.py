"""The columns that say how much a row adds to a score: betas, ratios, and non-additive models."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.errors import InputError
from prsight.genetics.weights import names_apoe_type
from prsight.readers.layout import normal
from prsight.readers.text import TextTable
from prsight.readers.values import MISSING, numbers, parse_numbers, recode
from prsight.readers.weights_header import Header
from prsight.readers.weights_variants import lacks

_WEIGHT = ("effect_weight", "weight", "weights", "score_weight", "score")
_BETA = (
    "beta", "b", "log_or", "logor", "ln_or", "lnor", "log_odds", "log_odds_ratio", "log_hr", "effect",
    "effect_size", "estimate",
)  # fmt: skip
_RATIO = ("odds_ratio", "oddsratio", "or", "hazard_ratio", "hr")
_DOSAGE_WEIGHTS = ("dosage_0_weight", "dosage_1_weight", "dosage_2_weight")
_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True)
_FLAGS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", *MISSING), False)

HEADER_WORDS = frozenset(("effect_weight", "weight", "beta", "odds_ratio"))

# The effects of single variants are small: ratios gather round 1, and their logarithms round 0.
_TYPICAL_RATIOS = (2 / 3, 1.5)
_ROWS_TO_TELL = 5
_MAX_WEIGHT = 1e12


@dataclass(frozen=True)
class EffectColumns:
    value: str  # with per-dosage weights alone, the first of them
    by_dosage: tuple[str, ...]
    weight_type: str  # as the header gives it

    @classmethod
    def of(cls, table: TextTable, header: Header) -> "EffectColumns":
        by_dosage = tuple(column for name in _DOSAGE_WEIGHTS if (column := table.find(name)))
        if 0 < len(by_dosage) < 3:
            raise lacks(table, "one of the three dosage weights", "dosage_0_weight to dosage_2_weight")
        value = table.find(*_WEIGHT, *_BETA, *_RATIO, *_DOSAGE_WEIGHTS)
        if value is None:
            raise lacks(table, "the weights", "effect_weight, beta or odds_ratio")
        return cls(value, by_dosage, header.weight_type)

    @property
    def are_final(self) -> bool:
        """Whether these are a score's own weights, and not the estimates of a GWAS."""
        return normal(self.value) in (*_WEIGHT, *_DOSAGE_WEIGHTS)

    def read(self, table: TextTable) -> pd.DataFrame:
        """`weight` as written, whether it `is_ratio`, and whether that is `unstated`."""
        weight = _small_numbers(table, self.value)
        is_ratio, unstated = self._scales(table, weight)
        for wrong, problem in (
            (is_ratio & (weight <= 0), "cannot be a ratio, which is above 0. " + self._remedy_if_betas()),
            (np.abs(weight) > _MAX_WEIGHT, "is too large to be a weight."),
        ):
            if wrong.any():
                raise table.fault(self.value, table.cells.index[wrong][0], problem)
        return pd.DataFrame({"weight": weight, "is_ratio": is_ratio, "unstated": unstated}, copy=False)

    def read_model(self, table: TextTable) -> pd.DataFrame:
        """Columns for the non-additive models that the file has."""
        flags = {name: _flag(table, name) for name in ("is_dominant", "is_recessive")}
        if (both := flags["is_dominant"] & flags["is_recessive"]).any():
            row = table.cells.index[both][0]
            raise InputError(f"{table.name}, row {row}: a weight cannot be both dominant and recessive.")
        by_dosage = {normal(column): _small_numbers(table, column) for column in self.by_dosage}
        return pd.DataFrame({name: flags[name] for name in flags if table.find(name)} | by_dosage)

    def finish(self, file: str, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """Turn what `read` and `read_model` gave for the whole file into weight, base and bend."""
        is_ratio, unstated = rows.pop("is_ratio").to_numpy(), rows.pop("unstated").to_numpy()
        weight, notes = rows["weight"].to_numpy(), []
        if unstated.all() and not self.by_dosage and _look_like_ratios(weight):
            raise InputError(
                f'{file}: the weights in "{self.value}" are all positive and close to 1, as odds ratios are. '
                "If they are ratios, name the column odds_ratio; "
                "if not, begin the file with the line #weight_type=beta."
            )
        if is_ratio.any():
            if _look_like_logarithms(weight[is_ratio]):
                raise InputError(
                    f'{file}: most ratios in "{self.value}" are below 0.5, as their logarithms would be. '
                    + self._remedy_if_betas()
                )
            rows["weight"] = np.log(weight, out=weight.copy(), where=is_ratio)
            notes.append("The weights were ratios, so their logarithms were used.")
        return _with_model(rows), notes

    def _scales(self, table: TextTable, weight: NDArray[np.float64]) -> tuple[NDArray[np.bool_], ...]:
        everywhere = np.ones(len(weight), dtype=bool)
        if normal(self.value) in _RATIO:
            return everywhere, ~everywhere
        stated = everywhere * _scale_named(self.weight_type)
        if column := table.find("weight_type"):
            by_row = recode(table, column, _scale_named, "")
            stated = np.where((by_row == _IS_RATIO) | (by_row == _IS_BETA), by_row, stated).astype(int)
        # A column of ratios beside the weights shows what they are, whatever they are said to be.
        if column := table.find(*_RATIO):
            ratio = parse_numbers(table, column, decimal=_decimal_mark(table, column)).values
            known = (ratio > 0) & ~np.isnan(weight)
            if known.any() and np.allclose(weight[known], np.log(ratio[known]), atol=0.02):
                stated[:] = _IS_BETA
            elif known.any() and np.allclose(weight[known], ratio[known], rtol=1e-3):
                stated[:] = _IS_RATIO
        return stated == _IS_RATIO, stated == _UNSTATED

    def _remedy_if_betas(self) -> str:
        if normal(self.value) in _RATIO:
            return "If these are betas (log odds ratios), name the column beta."
        return "If these are betas (log odds ratios), set weight_type to beta."


_UNSTATED, _IS_BETA, _IS_RATIO = range(3)


def _small_numbers(table: TextTable, column: str) -> NDArray[np.float64]:
    return numbers(table, column, decimal=_decimal_mark(table, column))


def _decimal_mark(table: TextTable, column: str) -> str | None:
    """Effects are never in the thousands, so 1,234 and 1.234 mean the same unless a column mixes them."""
    cells = table.cells[column]
    if not cells.str.contains(",", regex=False).any():
        return "."
    return None if cells.str.contains(r"\.\d").any() else ","


def _scale_named(weight_type: str) -> int:
    name = normal(weight_type)
    if name in (*_RATIO, "or_hr", "odds_ratios", "odds_ratio_or", "hazard_ratio_hr"):
        return _IS_RATIO
    return _UNSTATED if name == "nr" or weight_type.lower() in MISSING else _IS_BETA


def _look_like_ratios(weight: NDArray[np.float64]) -> bool:
    if (weight <= 0).any():
        return False
    known = weight[~np.isnan(weight)]
    typical = (known > _TYPICAL_RATIOS[0]) & (known < _TYPICAL_RATIOS[1])
    return len(np.unique(known)) >= _ROWS_TO_TELL and bool(typical.mean() >= 0.8)


def _look_like_logarithms(ratio: NDArray[np.float64]) -> bool:
    known = ratio[~np.isnan(ratio)]
    return len(known) >= _ROWS_TO_TELL and bool((known < 0.5).mean() >= 0.8)


def _with_model(rows: pd.DataFrame) -> pd.DataFrame:
    model = rows.columns.intersection(["is_dominant", "is_recessive", *_DOSAGE_WEIGHTS])
    if model.empty:
        return rows
    weight = rows["weight"].to_numpy()
    none = np.where(np.isnan(weight), np.nan, 0)
    is_dominant, is_recessive = (rows.get(name, False) for name in ("is_dominant", "is_recessive"))
    by_dosage = np.array(
        [none, np.where(is_recessive, none, weight), np.where(is_dominant | is_recessive, weight, 2 * weight)]
    )
    if _DOSAGE_WEIGHTS[0] in rows:
        given = rows[list(_DOSAGE_WEIGHTS)].to_numpy().T
        by_dosage = np.where(np.isnan(given).all(axis=0), by_dosage, given)
    zero, one, two = by_dosage
    bend = (two - one) - (one - zero)
    return rows.drop(columns=model).assign(
        weight=np.where(np.isnan(bend), np.nan, one - zero), base=zero, bend=bend
    )


def refuse_complex_rows(table: TextTable, rows: pd.DataFrame) -> None:
    """These are often a score's largest terms, so without them it would be another score."""
    alleles = rows["effect_allele"].cat.categories
    kinds = {
        "interaction": _flag(table, "is_interaction"),
        "diplotype": _flag(table, "is_diplotype") & ~names_apoe_type(rows),
        "haplotype": _flag(table, "is_haplotype") & ~names_apoe_type(rows),
        "HLA": rows["effect_allele"].isin(alleles[alleles.str.startswith("HLA")]).to_numpy(),
    }
    if column := table.find("inclusion_criteria"):
        kinds["conditional"] = ~table.cells[column].str.lower().isin(MISSING).to_numpy(bool)
    is_complex = np.any(list(kinds.values()), axis=0)
    if not is_complex.any():
        return
    named = " or ".join(kind for kind, flags in kinds.items() if flags.any())
    examples = "; ".join(
        f"row {row.row}, {(row.variant_id or row.effect_allele)[:40]}"
        for row in rows[is_complex][:3].itertuples()
    )
    raise InputError(
        f"{table.name} has {is_complex.sum():,} {named} rows ({examples}), which cannot be computed from "
        "unphased genotypes one variant at a time. Delete them to score the rest, "
        "or import scores made elsewhere."
    )


def _flag(table: TextTable, name: str) -> NDArray[np.bool_]:
    column = table.find(name)
    if column is None:
        return np.zeros(len(table.cells), dtype=bool)
    return recode(table, column, lambda text: _FLAGS[text.lower()], "is neither TRUE nor FALSE.").astype(bool)
