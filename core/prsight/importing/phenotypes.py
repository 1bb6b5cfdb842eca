"""Tables of visits and of people, read and joined into the study's own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prsight.errors import InputError
from prsight.importing.identifiers import match_ids, no_match, unmatched_rows
from prsight.importing.merging import Merger
from prsight.importing.timeline import join_visits, stacked, with_categories
from prsight.progress import Progress, silent
from prsight.readers import adni, columns
from prsight.readers.column_map import ColumnMap
from prsight.readers.tables import read_mapped
from prsight.readers.text import TextTable
from prsight.readers.visits import Sheet, read_sheet
from prsight.schema import DEMENTIA, NO_VISITS, UNIMPAIRED, Marker, is_pc

_CONFLICT = (
    ", which must be the same on all of a person's rows. Correct one; if these are two people, "
    "as from two cohorts, give them different IDs."
)


@dataclass(frozen=True)
class Phenotypes:
    visits: pd.DataFrame | None
    reported: pd.DataFrame  # one row a person: what the tables say of them, apart from their visits
    unmatched: pd.DataFrame
    facts: dict[str, Any]


def map_for(table: TextTable, column_map: ColumnMap) -> ColumnMap:
    return adni.map_for(table, column_map) if adni.is_adni(table) else column_map


def read_phenotypes(
    paths: Sequence[Path], column_map: ColumnMap, progress: Progress = silent, elsewhere: Sequence[str] = ()
) -> list[Sheet]:
    def tables() -> Iterator[TextTable]:
        for position, path in enumerate(paths):
            progress(position / len(paths), f"Reading {path.name}")
            yield read_mapped(path, column_map)

    return read_sheets(tables(), column_map, elsewhere)


def read_sheets(
    tables: Iterable[TextTable], column_map: ColumnMap, elsewhere: Sequence[str] | None = None
) -> list[Sheet]:
    """`elsewhere` has the columns of the import's other files; without it the map's names go unchecked."""
    sheets = []
    for table in tables:
        sheet = read_sheet(table, map_for(table, column_map))
        sheet.is_adni, sheet.repeated_visits = adni.is_adni(table), column_map.repeated_visits
        sheets.append(sheet)
    _check_map_is_used(column_map, sheets, elsewhere)
    return sheets


def join_sheets(sheets: list[Sheet]) -> Phenotypes:
    """The sheets are changed on the way."""
    is_adni = any(sheet.is_adni for sheet in sheets)
    # The fullest clinical table leads, whatever order the files were named in.
    sheets.sort(key=lambda sheet: ("diagnosis" not in sheet.fields, "age" not in sheet.fields, -sheet.rows))
    if is_adni:
        adni.harmonise(sheets)
    # Categories are kept with the visits, so where there are none, each person's row stands as one.
    with_visits = [sheet for sheet in sheets if sheet.holds_visits] or [
        sheet for sheet in sheets if sheet.measures.size
    ]
    of_people = [sheet for sheet in sheets if all(sheet is not other for other in with_visits)]
    visits = join_visits(with_visits) if with_visits else None
    unmatched = [unmatched_rows("", [], "")]
    notes = []
    if visits is not None:
        people = visits["participant_id"].unique()
        unmatched += [_attach(sheet, people) for sheet in of_people]
        visits = _with_peoples_categories(visits, [sheet for sheet in of_people if sheet.measures.size])
        notes = adni.add_centiloids(visits) if is_adni else []
    facts = {"adni": is_adni, "files": [_account(sheet) for sheet in sheets], "notes": notes}
    reported = _person_fields(sheets)
    if visits is not None:
        _check_onsets(visits, reported)
    return Phenotypes(visits, reported, pd.concat(unmatched), facts)


def _check_map_is_used(column_map: ColumnMap, sheets: list[Sheet], elsewhere: Sequence[str] | None) -> None:
    """A misspelt name would otherwise leave its column to be read as something else."""
    names = [sheet.name for sheet in sheets]
    for file in column_map.cohorts:
        if file not in names:
            raise InputError(f'The map gives a cohort for "{file}", but the files are {", ".join(names)}.')
        if names.count(file) > 1:
            raise InputError(f'Two files are named "{file}". Rename one to give each its cohort.')
    if elsewhere is None:
        return
    present = [*elsewhere, *(column for sheet in sheets for column in sheet.roles)]
    for name in (*column_map.columns, *column_map.missing):
        if columns.squeezed(name) not in map(columns.squeezed, present):
            raise InputError(f'The map names the column "{name}", which is not in {" or ".join(names)}.')


def _check_onsets(visits: pd.DataFrame, reported: pd.DataFrame) -> None:
    """Survival files often hold the last age seen in the onset column, which would make everyone a case."""
    if "dementia_age" not in reported:
        return
    diagnosed = visits["participant_id"][visits["diagnosis"] == DEMENTIA]
    well = visits[visits["diagnosis"].isin(UNIMPAIRED) & ~visits["participant_id"].isin(diagnosed)]
    last_well = well.groupby("participant_id")["age"].max()
    onset = reported.set_index("participant_id")["dementia_age"].reindex(last_well.index)
    is_rounded_down = (onset == np.floor(last_well)) & (onset != last_well)
    if len(wrong := onset[(onset <= last_well + 1e-3) & ~is_rounded_down]):
        raise InputError(
            f'Participant "{wrong.index[0]}" has a dementia_age of {wrong.iloc[0]:g}, but is unimpaired at '
            f"{last_well[wrong.index[0]]:g} and never diagnosed (people like this: {len(wrong):,}). Leave "
            "dementia_age blank for those without dementia; their last age goes in last_contact_age."
        )


def _attach(sheet: Sheet, people: Sequence[str]) -> pd.DataFrame:
    """Put a table of people on the visits' IDs, and list those of its IDs that have no visits."""
    ids = list(sheet.fields["participant_id"].unique())
    matches = match_ids(people, ids)
    if not (matches.count or "withdrawn" in sheet.left_out):
        raise no_match(sheet.name, ids, people)
    sheet.fields["participant_id"] = sheet.fields["participant_id"].map(
        dict(zip(ids, matches.participant_id, strict=True))
    )
    sheet.leave_out(sheet.fields["participant_id"].isna().to_numpy(), NO_VISITS)
    sheet.notes += matches.notes
    return unmatched_rows(sheet.name, matches.unmatched, NO_VISITS)


def _with_peoples_categories(visits: pd.DataFrame, sheets: list[Sheet]) -> pd.DataFrame:
    if not sheets:
        return visits
    rows, (person, ids) = stacked(sheets, []), pd.factorize(visits["participant_id"])
    merger = Merger(
        rows, [sheet.name for sheet in sheets], ids.get_indexer(rows["participant_id"]), len(ids), ""
    )
    return with_categories(visits, sheets, merger, person)


def _person_fields(sheets: list[Sheet]) -> pd.DataFrame:
    pcs = {name for sheet in sheets for name in sheet.fields if is_pc(name)}
    names = [*columns.PERSON_FIELDS, *sorted(pcs, key=lambda name: int(name[2:]))]
    rows = stacked(sheets, [*names, "last_contact_age"])
    person, ids = pd.factorize(rows["participant_id"], sort=True)
    merger = Merger(rows, [sheet.name for sheet in sheets], person, len(ids), _CONFLICT)
    people = pd.DataFrame({name: merger.merge(name, rows[name]) for name in names if name in rows}, ids)
    if "last_contact_age" in rows:
        people["last_contact_age"] = rows["last_contact_age"].groupby(person).max().to_numpy()
    return people.reset_index(names="participant_id")


def _account(sheet: Sheet) -> dict[str, Any]:
    return {
        "name": sheet.name,
        "rows": sheet.rows,
        "left_out": sheet.left_out,
        "roles": sheet.roles,
        "notes": sheet.notes,
    }


def resolve_markers(markers: Sequence[Marker], measures: Sequence[str], renamed: ColumnMap) -> list[Marker]:
    """The map's markers under the study's names. A map may use a column's old name or its new one."""

    def resolve(name: str) -> str:
        wanted = columns.canonical(renamed.columns.get(name, name))
        found = columns.matching([wanted], measures)
        if not found:
            raise InputError(
                f'The map names the marker "{name}", which is not a numeric column of the visits. '
                f"They have: {', '.join(measures[:30]) or 'none'}."
            )
        return found[wanted]

    return [
        replace(
            marker,
            measure=resolve(marker.measure),
            adjust_for=marker.adjust_for and resolve(marker.adjust_for),
        )
        for marker in markers
    ]
