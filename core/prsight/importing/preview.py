"""A map proposed for some tables, as frames that a person can edit, and the map that their edits make."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace

import pandas as pd

from prsight.importing.phenotypes import map_for, resolve_markers
from prsight.readers.column_map import ColumnMap
from prsight.readers.columns import CATEGORY, FIELD_NAMES, IGNORE, KNOWN_MEASURES, squeezed
from prsight.readers.text import TextTable
from prsight.readers.visits import propose_roles
from prsight.schema import DEFAULT_MARKERS, Marker

MEASURE = "measure"
ROLES = (MEASURE, CATEGORY, IGNORE, *FIELD_NAMES, *KNOWN_MEASURES)


def proposed_columns(tables: Sequence[TextTable], base: ColumnMap) -> pd.DataFrame:
    """One row a column, those in use first. The role MEASURE is a measure under the column's own name."""
    rows = []
    for table in tables:
        for column, role in propose_roles(table, map_for(table, base)).items():
            top = table.cells[column].head(500)
            examples = ", ".join(cell[:24] for cell in top[top != ""].unique()[:4])
            is_own = role == column and role not in ROLES
            rows.append((table.name, column, examples, MEASURE if is_own else role))
    frame = pd.DataFrame(rows, columns=["file", "column", "examples", "role"])
    return frame.sort_values("role", key=lambda roles: roles == IGNORE, kind="stable", ignore_index=True)


def with_columns(base: ColumnMap, proposed: pd.DataFrame, edited: pd.DataFrame) -> ColumnMap:
    """A map speaks for all files at once, so a name with two roles enters it only if it was edited."""
    roles_of = defaultdict(set)
    for column, role in zip(edited["column"], edited["role"], strict=True):
        roles_of[squeezed(column)].add(role)
    declared = dict(base.columns)
    for column, before, role in zip(edited["column"], proposed["role"], edited["role"], strict=True):
        # Declaring a bare ID would switch off the check that it is not a row number.
        is_plain = len(roles_of[squeezed(column)]) == 1 and role != IGNORE and squeezed(column) != "id"
        if role != before or is_plain:
            declared[column] = column if role == MEASURE else role
    return replace(base, columns=declared)


def proposed_markers(measures: Sequence[str], column_map: ColumnMap) -> pd.DataFrame:
    """One row a measure, markers first; a blank domain means that it is not one."""
    markers = resolve_markers(column_map.markers, measures, column_map) or [
        replace(marker, adjust_for=marker.adjust_for if marker.adjust_for in measures else None)
        for marker in DEFAULT_MARKERS
        if marker.measure in measures
    ]
    chosen = {marker.measure for marker in markers}
    others = [Marker(measure, "") for measure in measures if measure not in chosen]
    return pd.DataFrame([asdict(marker) for marker in (*markers, *others)])


def with_markers(column_map: ColumnMap, edited: pd.DataFrame) -> ColumnMap:
    markers = [
        Marker(
            row.measure, row.domain.strip(), bool(row.lower_is_worse), bool(row.log10), row.adjust_for or None
        )
        for row in edited.fillna({"domain": "", "adjust_for": ""}).itertuples()
        if row.domain.strip()
    ]
    return replace(column_map, markers=tuple(markers))
