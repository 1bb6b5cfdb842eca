"""One table of visits or of people, with its columns recognised and its values parsed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from prsight.errors import InputError
from prsight.readers import codes, columns, people, values
from prsight.readers.cells import CellParser
from prsight.readers.column_map import ColumnMap
from prsight.readers.columns import IGNORE
from prsight.readers.text import TextTable

_PEOPLE_TO_JUDGE_AGES = 10


@dataclass
class Sheet:
    """Both frames are indexed by the row's number in the file."""

    name: str
    roles: dict[str, str]  # every column of the file: its field, its measure's name, "category" or "ignore"
    fields: pd.DataFrame
    measures: pd.DataFrame  # and categories
    rows: int
    left_out: dict[str, int] = field(default_factory=dict)  # reason: rows
    notes: list[str] = field(default_factory=list)
    is_adni: bool = False
    repeated_visits: str = "refuse"

    @property
    def holds_visits(self) -> bool:
        """Categories make a table of visits only where it holds nothing else, and has several a person."""
        if self.measures.select_dtypes("number").shape[1] or {"age", "diagnosis"} & set(self.fields):
            return True
        is_by_visit = "visit" in self.fields and self.fields["participant_id"].duplicated().any()
        return bool(
            is_by_visit and self.measures.shape[1] and not set(columns.PERSON_FIELDS) & set(self.fields)
        )

    def leave_out(self, rows: np.ndarray, reason: str) -> None:
        if rows.any():
            self.left_out[reason] = self.left_out.get(reason, 0) + int(rows.sum())
            self.fields, self.measures = self.fields[~rows].copy(), self.measures[~rows].copy()


def propose_roles(table: TextTable, column_map: ColumnMap) -> dict[str, str]:
    """A role for every column. Failing a known name, numbers are a measure and repeated text a category."""
    roles = columns.named_roles(list(table.cells.columns), column_map.columns)
    named = (table.cells[column] for column, role in roles.items() if role == "participant_id")
    ids = next(named, table.cells.index.to_series().astype(str))
    for column in table.cells.columns.difference(list(roles), sort=False):
        cells = table.cells[column]
        if values.is_mostly_numbers(cells):
            roles[column] = columns.CATEGORY if columns.is_category(column) else column
        else:
            is_free = column.casefold() not in {*map(str.casefold, roles), *map(str.casefold, roles.values())}
            is_kept = is_free and not columns.is_personal(column) and values.are_labels(cells, ids)
            roles[column] = columns.CATEGORY if is_kept else IGNORE
    return {column: roles[column] for column in table.cells.columns}


def read_sheet(table: TextTable, column_map: ColumnMap) -> Sheet:
    roles = propose_roles(table, column_map)
    sources = _sources(table, roles)
    rows = len(table.cells)
    table, left_out = people.data_rows(table, sources["participant_id"])
    parser = CellParser(table, column_map)
    parser.notes += _column_notes(table, roles, sources, column_map)
    ids = people.person_ids(table, sources.pop("participant_id"), sources.pop("family_id", None))
    parsed = {name: parser.parse(column, roles[column]) for name, column in sources.items()}
    known = {role: parsed.pop(role) for role in list(parsed) if columns.is_field(role)}
    fields = pd.DataFrame({"participant_id": ids, **known}, index=table.cells.index)
    if table.name in column_map.cohorts:
        fields["cohort"] = column_map.cohorts[table.name]
    _derive_age(table.name, fields)
    _derive_apoe(table.name, fields)
    return Sheet(
        table.name, roles, fields, pd.DataFrame(parsed, table.cells.index), rows, left_out, parser.notes
    )


def _column_notes(
    table: TextTable, roles: Mapping[str, str], sources: Mapping[str, str], column_map: ColumnMap
) -> list[str]:
    """Choices of column that the user may not expect."""
    notes = []
    id_column = sources["participant_id"]
    is_declared = id_column in columns.matching(column_map.columns, list(roles)).values()
    if not is_declared and columns.squeezed(id_column) != "participantid":
        notes.append(f'Participants are identified by "{id_column}".')
        if columns.squeezed(id_column) == "id":
            others = [column for column, role in roles.items() if not columns.is_field(role)]
            people.check_not_row_numbers(table, id_column, others, sources.get("sex"))
    for column, role in roles.items():
        if columns.squeezed(column).startswith("apoe") and not columns.is_field(role):
            notes.append(f'"{column}" is not used as APOE, which needs both alleles or the two SNPs.')
    if categories := [column for column, role in roles.items() if columns.is_category(role)]:
        notes.append(f"Kept as categories: {', '.join(categories)}.")
    return notes


def _sources(table: TextTable, roles: Mapping[str, str]) -> dict[str, str]:
    sources: dict[str, str] = {}
    seen: dict[str, str] = {}
    for column, role in roles.items():
        if role == IGNORE:
            continue
        if role == columns.CATEGORY:
            role = column
            if columns.is_field(columns.canonical(role)):
                raise InputError(
                    f'{table.name}: "{column}" has a meaning of its own. Rename it to make it a category.'
                )
        if (other := seen.setdefault(role.casefold(), column)) != column:
            raise InputError(
                f'{table.name}: the columns "{other}" and "{column}" would both be {role}. '
                f'Rename one, or set it to "{IGNORE}" in the map.'
            )
        sources[role] = column
    if "participant_id" not in sources:
        raise InputError(
            f"{table.name} has no participant_id column. Its first columns: {', '.join(list(roles)[:8])}. "
            'Rename the one with the IDs, or name it in the map: [columns] "its name" = "participant_id".'
        )
    return sources


def _is_baseline_age(fields: pd.DataFrame) -> bool:
    """Whether `age` stands still for everyone, though many people have several visits."""
    timing = next((name for name in ("years", "visit") if name in fields), None)
    if timing is None:
        return False
    distinct = fields.groupby("participant_id")[["age", timing]].nunique()
    enough = 1 if timing == "years" else _PEOPLE_TO_JUDGE_AGES
    return bool(distinct["age"].max() == 1 and (distinct[timing] > 1).sum() >= enough)


def _derive_age(name: str, fields: pd.DataFrame) -> None:
    if "age" in fields and _is_baseline_age(fields):
        fields["baseline_age"] = fields.pop("age")
    if "baseline_age" not in fields or "age" in fields:
        return
    baseline = fields["baseline_age"].groupby(fields["participant_id"]).transform("first")
    if "years" in fields:
        fields["age"] = baseline + fields["years"]
    elif not fields["participant_id"].is_unique:
        raise InputError(
            f"{name} has the same age at all of a person's visits. "
            "Give the age at each visit, or add a years_since_baseline column."
        )
    else:
        fields["age"] = baseline


def _derive_apoe(name: str, fields: pd.DataFrame) -> None:
    alleles = [column for column in ("apoe_allele1", "apoe_allele2") if column in fields]
    if len(alleles) == 1:
        raise InputError(f"{name} has one APOE allele column. Name both in the map, or ignore this one.")
    if alleles:
        pairs = (fields[alleles[0]] + fields[alleles[1]]).dropna()
        typed = pairs.map({pair: codes.apoe(pair) for pair in pairs.unique()}).reindex(fields.index)
        fields["apoe"] = fields["apoe"].where(fields["apoe"].notna(), typed) if "apoe" in fields else typed
