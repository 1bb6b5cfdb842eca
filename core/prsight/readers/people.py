"""The rows of a table that are about people, and their IDs."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from prsight.errors import InputError
from prsight.readers.layout import normal
from prsight.readers.text import TextTable

_ID_LIKE = re.compile(r"(^|_)(id|number|no|nr|subject|patient|participant)$")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|median|count|sd|min|max):?", re.IGNORECASE)


def data_rows(table: TextTable, id_column: str) -> tuple[TextTable, dict[str, int]]:
    """The table without units, repeated headers and closing notes or totals, and a count of those."""
    ids = table.cells[id_column]
    is_header = (ids.str.lstrip("\ufeff") == id_column).to_numpy(bool)
    is_footer = np.zeros(len(ids), dtype=bool)
    for position in range(len(ids) - 1, 0, -1):
        if not _is_footer(table.cells.iloc[position], id_column, ids.iloc[0]):
            break
        is_footer[position] = True
    if len(ids) > 1 and _is_units(table.cells.iloc[0], id_column):
        is_header[0] = True
    counts = {"part of a header": int(is_header.sum()), "a closing note or total": int(is_footer.sum())}
    counts = {reason: count for reason, count in counts.items() if count}
    if counts:
        table = replace(table, cells=table.cells[~(is_header | is_footer)])
    if table.cells.empty:
        raise InputError(f"{table.name} has no rows below its header.")
    return table, counts


def _is_units(row: pd.Series, id_column: str) -> bool:
    return not row[id_column] and not any(re.fullmatch(r"[\d.,+-]*\d", cell) for cell in row)


def _is_footer(row: pd.Series, id_column: str, first_id: str) -> bool:
    written = [cell for cell in row if cell]
    if _SUMMARY.fullmatch(row[id_column] or written[0]):
        return True
    is_prose = " " in written[0] and " " not in first_id
    return len(written) == 1 and written[0] == row.iloc[0] and is_prose


def check_not_row_numbers(
    table: TextTable, id_column: str, others: list[str], sex_column: str | None
) -> None:
    """Exports often number their rows in a column called ID, and name the person in another."""
    ids = table.cells[id_column]
    if not (ids.is_unique and ids.str.isdecimal().all()):
        return
    for column in others:
        cells = table.cells[column]
        could_be_people = max(5, len(ids) / 30) <= cells.nunique() <= 0.8 * len(ids) and (cells != "").all()
        if not could_be_people:
            continue
        sexes = table.cells[sex_column] if sex_column else None
        keeps_sex = sexes is not None and sexes.nunique() > 1 and sexes.groupby(cells).nunique().max() == 1
        is_grouped = (cells != cells.shift(fill_value="")).sum() == cells.nunique()
        if _ID_LIKE.search(normal(column)) or (keeps_sex and is_grouped):
            raise InputError(
                f'{table.name}: "{id_column}" differs on every row, but "{column}" repeats like a '
                'person\'s ID. Say which is the participant in the map: [columns] "name" = "participant_id".'
            )


def person_ids(table: TextTable, id_column: str, family_column: str | None) -> np.ndarray:
    """IDs as text. Where one IID occurs in two families, all become FID_IID, as in PLINK's exports."""
    ids = table.cells[id_column]
    blank = (ids == "").to_numpy(bool)
    if blank.any():
        raise InputError(
            f'{table.name}, column "{id_column}", row {ids.index[blank][0]}: the participant ID is blank. '
            "Fill it in on every row, or remove the row."
        )
    if family_column is not None:
        families = table.cells[family_column]
        joined = families + "_" + ids
        if joined.nunique() > ids.nunique() and (families != "").all():
            ids = joined
    codes, distinct = pd.factorize(ids)
    return np.asarray(distinct.to_numpy(object)[codes])
