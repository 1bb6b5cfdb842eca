"""Scores computed elsewhere: a plain table, or the output of PLINK, PRSice or pgsc_calc."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from prsight.errors import InputError
from prsight.readers import columns, people, values
from prsight.readers.cells import CellParser
from prsight.readers.column_map import ColumnMap
from prsight.readers.tables import read_mapped
from prsight.readers.text import TextTable

_NOT_A_SCORE = "NAMED_ALLELE_DOSAGE_SUM"
_OUTCOME = re.compile(r"pheno(type)?\d*|status|case|affected", re.IGNORECASE)
_THRESHOLD = re.compile(r"(?:(.+)_)?((?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)", re.IGNORECASE)

# A score's name and its p-threshold, if it has one: the column that holds it.
Sources = dict[tuple[str, float | None], str]


@dataclass(frozen=True)
class SuppliedScores:
    name: str
    values: pd.DataFrame  # id, score, threshold, raw
    notes: tuple[str, ...]
    columns: tuple[str, ...]


def read_scores(path: str | Path, column_map: ColumnMap | None = None) -> SuppliedScores:
    column_map = column_map or ColumnMap()
    name = Path(path).name
    table = read_mapped(path, column_map)
    roles = columns.named_roles(list(table.cells.columns), column_map.columns)
    id_column = next((column for column, role in roles.items() if role == "participant_id"), None)
    if id_column is None:
        raise InputError(
            f"{name} has no participant_id or IID column. Its first columns: "
            f"{', '.join(table.cells.columns[:8])}. Weights for variants go to `prsight score`."
        )
    table, left_out = people.data_rows(table, id_column)
    notes = [f"{count:,} left out ({reason})." for reason, count in left_out.items()]
    ids = pd.Series(people.person_ids(table, id_column, table.find("FID")), table.cells.index)
    if table.find("PGS") and table.find("SUM"):
        long = _pgsc_calc(table, ids)
    else:
        long = pd.concat(
            pd.DataFrame(
                {"id": ids, "score": score, "threshold": threshold, "raw": _raw(table, column, column_map)}
            )
            for (score, threshold), column in _sources(table, roles, notes).items()
        )
    long = _without_reference_panel(table, long, notes).astype({"threshold": float})
    long = _one_value_each(name, long.dropna(subset="raw"))
    return SuppliedScores(name, long, tuple(notes), tuple(table.cells.columns))


def _raw(table: TextTable, column: str, column_map: ColumnMap) -> pd.Series:
    return pd.Series(CellParser(table, column_map).parse(column, "score"), table.cells.index)


def _sources(table: TextTable, roles: dict[str, str], notes: list[str]) -> Sources:
    stem = re.sub(r"(\.(gz|txt|csv|tsv|xlsx|sscore|profile|best|all[._]score))+$", "", table.name)
    free = [
        column for column in table.cells.columns if column not in roles and not _OUTCOME.fullmatch(column)
    ]
    if table.find("CNT2") and (column := table.find("SCORESUM", "SCORE")):
        return {(stem, None): column}
    if (in_regression := table.find("In_Regression")) and len(free) > 1:
        notes.append(
            "PRSice chose this score's threshold on its target sample; in those people it is optimistic."
        )
        scores = [column for column in free if column != in_regression]
        return {(stem if len(scores) == 1 else f"{stem} {column}", None): column for column in scores}
    is_plink2 = table.cells.columns[0].startswith("#") or table.find("ALLELE_CT", "DENOM")
    if is_plink2 and (sources := _plink2(free, stem)):
        return sources
    if table.find("IID") and (sources := _prsice_thresholds(free, stem)):
        return sources
    named = {
        column: role
        for column, role in roles.items()
        if role != columns.IGNORE and not columns.is_field(role)
    }
    named |= {column: column for column in free if values.is_mostly_numbers(table.cells[column])}
    if not named:
        raise InputError(f"{table.name} has no column of numbers beside the IDs, so it holds no score.")
    unused = [column for column in table.cells.columns if column not in named]
    if unused := [column for column in unused if roles.get(column) not in ("participant_id", "family_id")]:
        notes.append(f"Not taken as scores: {', '.join(unused)}.")
    return {(score, None): column for column, score in named.items()}


def _plink2(free: list[str], stem: str) -> Sources:
    """The sum where there is one, else the average. Unnamed scores take the file's name."""
    found: dict[str, str] = {}
    for suffix in ("_AVG", "_SUM"):
        for column in free:
            if column.upper().endswith(suffix) and column.upper() != _NOT_A_SCORE:
                found[column[: -len(suffix)]] = column
    if [score.upper() for score in found] == ["SCORE1"]:
        return {(stem, None): found.popitem()[1]}
    return {
        (f"{stem} {score}" if re.fullmatch(r"SCORE\d+", score) else score, None): column
        for score, column in found.items()
    }


def _prsice_thresholds(free: list[str], stem: str) -> Sources:
    """Columns `Pt_0.05`, or `0.05` in older versions, or `Base_0.05` for each gene set."""
    sources: Sources = {}
    for column in free:
        match = _THRESHOLD.fullmatch(column)
        if match is None or not 0 < float(match[2]) <= 1:
            return {}
        is_main = match[1] is None or match[1].lower() == "pt"
        sources[stem if is_main else f"{stem} {match[1]}", float(match[2])] = column
    is_numbered = all(threshold == 1 and score != stem for score, threshold in sources)
    return {} if is_numbered else sources


def _pgsc_calc(table: TextTable, ids: pd.Series) -> pd.DataFrame:
    """One row a person and score. A run with ancestry adjustment gives its normalised score as well."""
    names = table.cells[table.find("PGS")].astype(object)
    parts = [
        pd.DataFrame(
            {"id": ids, "score": names + suffix, "threshold": None, "raw": values.numbers(table, column)}
        )
        for column, suffix in ((table.find("SUM"), ""), (table.find("Z_norm2"), " (ancestry-adjusted)"))
        if column
    ]
    return pd.concat(parts)


def _without_reference_panel(table: TextTable, long: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if not (column := table.find("sampleset")):
        return long
    rows = table.cells.index[table.cells[column] == "reference"]
    if len(rows):
        notes.append(f"{len(rows):,} rows left out: pgsc_calc's reference panel.")
    return long[~long.index.isin(rows)]


def _one_value_each(name: str, long: pd.DataFrame) -> pd.DataFrame:
    if long.empty:
        raise InputError(f"{name} holds no score values.")
    long = long.drop_duplicates()
    key = ["id", "score", "threshold"]
    repeated = long[long.duplicated(key, keep=False)].sort_values(key, kind="stable")
    if len(repeated):
        first = repeated.iloc[0]
        raise InputError(
            f'{name}, rows {repeated.index[0]} and {repeated.index[1]}: participant "{first["id"]}" has two '
            f'different values of "{first["score"]}". Keep one row a person.'
        )
    return long.reset_index(drop=True)
