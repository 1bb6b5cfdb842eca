"""Visits from several tables, joined on participant and visit and put in time order."""

from typing import Any

import numpy as np
import pandas as pd

from prsight.errors import InputError
from prsight.importing.merging import Merger
from prsight.importing.rounding import join_rounded_ages
from prsight.readers import codes
from prsight.readers.visits import Sheet
from prsight.schema import DEMENTIA

# A scan and the clinic appointment of one coded visit can be months apart.
SAME_VISIT_YEARS = 1.0
NO_AGE = "no age, so the visit cannot be placed in time"
_CONFLICT = (
    " for the same visit. If these are two visits, add a visit column or exact ages. Otherwise remove a row, "
    'or put repeated_visits = "first" or "last" in the map.'
)


def stacked(sheets: list[Sheet], fields: list[str]) -> pd.DataFrame:
    """These fields of all the sheets' rows, with each row's file and number."""
    parts = [
        sheet.fields.filter(["participant_id", *fields]).assign(source=source, row=sheet.fields.index)
        for source, sheet in enumerate(sheets)
    ]
    return pd.concat([part.dropna(axis=1, how="all") for part in parts], ignore_index=True)


def join_visits(sheets: list[Sheet]) -> pd.DataFrame:
    """The visits table. Rows that are left out are counted on their sheets."""
    for sheet in sheets:
        if sheet.repeated_visits != "refuse":
            _drop_repeats(sheet, sheet.repeated_visits)
    join_rounded_ages(sheets)
    rows = stacked(sheets, ["visit", "age", "diagnosis"])
    for name, blank in (("visit", None), ("age", np.nan), ("diagnosis", None)):
        rows[name] = rows.get(name, blank)
    rows["person"] = pd.factorize(rows["participant_id"], sort=True)[0]
    is_timeless = np.array([not {"age", "visit"} & set(sheet.fields) for sheet in sheets])[rows["source"]]
    group = _visit_of_rows(rows, is_timeless)
    _count_unplaced(sheets, rows, group)
    _check_no_case_is_lost(sheets, rows, group)
    merger = Merger(rows, [sheet.name for sheet in sheets], group, group.max() + 1, _CONFLICT)
    visits = pd.DataFrame({"participant_id": merger.merge("ID", rows["participant_id"])})
    visits["visit"] = visits.groupby("participant_id", sort=False).cumcount()
    visits["age"] = merger.merge("age", rows["age"], between_files=SAME_VISIT_YEARS)
    visits["diagnosis"] = merger.merge("diagnosis", rows["diagnosis"])
    own = {name: merger.merge(name, values) for name, values in stacked_values(sheets, "number").items()}
    return with_categories(pd.concat([visits, pd.DataFrame(own)], axis=1), sheets, merger)


def with_categories(
    visits: pd.DataFrame, sheets: list[Sheet], merger: Merger, rows: Any = slice(None)
) -> pd.DataFrame:
    """`rows` gives each visit its group of the merger. A clash among these refuses no import."""
    categories, taken = {}, {name.casefold() for name in visits}
    for name, values in stacked_values(sheets, "object").items():
        try:
            if name.casefold() in taken:
                raise InputError("Another table has a column of that name.")
            categories[name] = merger.merge(name, values)[rows]
        except InputError:
            holder = next(sheet for sheet in sheets if name in sheet.measures)
            holder.notes.append(
                f'"{name}" is not used, as tables or rows differ on it. Rename one to keep it.'
            )
    return visits.assign(**categories)


def _drop_repeats(sheet: Sheet, keep: str) -> None:
    """A row without a label is told by its age, and one with neither is never a repeat."""
    key = sheet.fields.reindex(columns=["participant_id", "visit", "age"])
    key["age"] = key["age"].where(key["visit"].isna())
    is_timeless = not {"age", "visit"} & set(sheet.fields)
    is_known = key["visit"].notna() | key["age"].notna() | is_timeless
    sheet.leave_out((key.duplicated(keep=keep) & is_known).to_numpy(), f"repeats a visit; the {keep} is kept")


def stacked_values(sheets: list[Sheet], kind: str) -> dict[str, pd.Series]:
    """Each column of this kind over the stacked rows. As in SQL, the case of a name does not count."""
    ends = np.cumsum([len(sheet.fields) for sheet in sheets])
    spelling: dict[str, str] = {}
    measures: dict[str, np.ndarray] = {}
    for sheet, end in zip(sheets, ends, strict=True):
        for name, values in sheet.measures.select_dtypes(kind).items():
            if values.notna().any():
                name = spelling.setdefault(name.casefold(), name)
                measures.setdefault(name, np.full(ends[-1], np.nan, values.dtype))[
                    end - len(values) : end
                ] = values
    return {name: pd.Series(values, dtype=values.dtype) for name, values in measures.items()}


def _visit_of_rows(rows: pd.DataFrame, is_timeless: np.ndarray) -> np.ndarray:
    """Each row's visit, numbered by person and time; -1 where the row cannot be placed."""
    code, labels = pd.factorize(rows["visit"])
    keys = pd.DataFrame({"person": rows["person"], "code": code, "age": rows["age"].round(6)})
    coded = keys[(code >= 0) & keys["age"].notna()].drop_duplicates(["person", "age"])
    code_at_age = keys[["person", "age"]].merge(coded, how="left")["code"].fillna(-1).to_numpy(int)
    keys["code"] = np.where(code >= 0, code, code_at_age)
    keys["own_age"] = keys["age"].where(keys["code"] < 0)
    slot = keys.groupby(["person", "code", "own_age"], dropna=False, sort=False).ngroup().to_numpy()
    slots = (
        keys.assign(timeless=is_timeless)
        .groupby(slot)
        .agg({"person": "first", "code": "first", "age": "first", "timeless": "all"})
    )
    slots["rank"] = np.array([*map(codes.visit_rank, labels), np.inf])[slots["code"]]
    # A row without a time stands as a visit only for someone who has no other kind.
    quality = np.select([slots["age"].notna(), ~slots["timeless"]], [2, 1], 0)
    best = pd.Series(quality).groupby(slots["person"].to_numpy()).transform("max").to_numpy()
    ordered = slots[(quality == best)].sort_values(["person", "age", "rank"], kind="stable")
    number = np.full(len(slots), -1)
    number[ordered.index] = np.arange(len(ordered))
    first_visit = np.searchsorted(ordered["person"], rows["person"])
    return np.asarray(np.where(is_timeless, first_visit, number[slot]))


def _check_no_case_is_lost(sheets: list[Sheet], rows: pd.DataFrame, group: np.ndarray) -> None:
    """Leaving out someone's only visit with dementia would turn a case into a control."""
    is_dementia = rows["diagnosis"] == DEMENTIA
    lost = rows[is_dementia & ~rows["person"].isin(rows["person"][is_dementia & (group >= 0)])]
    if len(lost):
        first = lost.iloc[0]
        raise InputError(
            f'{sheets[first["source"]].name}, row {first["row"]}: participant "{first["participant_id"]}" '
            "has dementia only at a visit without an age. Fill in the age, or remove the row. "
            f"Rows like this: {len(lost):,}."
        )


def _check_no_diagnosis(sheet: Sheet, undated: pd.DataFrame, person_of_visits: pd.Series) -> None:
    """Put on the first of several visits, a final diagnosis would make every case a prevalent one."""
    followed = person_of_visits[person_of_visits.duplicated()]
    if (undated["diagnosis"].notna() & undated["person"].isin(followed)).any():
        raise InputError(
            f"{sheet.name} has a diagnosis but no age or visit, for people who were seen several times. "
            "Add the age or visit at which it was made, or give dementia_age instead."
        )


def _count_unplaced(sheets: list[Sheet], rows: pd.DataFrame, group: np.ndarray) -> None:
    for source, sheet in enumerate(sheets):
        is_ours = rows["source"].to_numpy() == source
        unplaced = rows["row"][is_ours & (group < 0)]
        if len(unplaced) == is_ours.sum():
            raise InputError(
                f"No row of {sheet.name} can be joined to a visit in the other files. "
                "Give all files the same visit column, or each an age column."
            )
        if len(unplaced):
            sheet.left_out[NO_AGE] = len(unplaced)
            sheet.notes.append(f"Rows without an age, first few: {', '.join(map(str, unplaced[:5]))}.")
        shared = np.isin(group[is_ours], group[~is_ours]).sum()
        if not {"age", "visit"} & set(sheet.fields):
            _check_no_diagnosis(
                sheet, rows[is_ours], rows["person"][~is_ours].groupby(group[~is_ours]).first()
            )
            if shared:
                sheet.notes.append("It has no age or visit column, so its values go with the first visit.")
        elif source and np.isin(rows["person"][is_ours], rows["person"][~is_ours]).any():
            sheet.notes.append(f"{shared:,} of {is_ours.sum():,} rows joined a visit in another file.")
