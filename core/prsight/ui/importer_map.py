"""Uploaded tables as PRSight would read them, with the map open to correction."""

from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from prsight.errors import InputError
from prsight.importing import preview
from prsight.importing.phenotypes import Phenotypes, join_sheets, read_sheets
from prsight.importing.sheets import joined_with
from prsight.readers.column_map import ColumnMap, parse_map, read_map
from prsight.readers.tables import read_mapped
from prsight.readers.text import TextTable
from prsight.schema import own_columns
from prsight.study.files import digest_of
from prsight.study.store import Study
from prsight.ui import kit
from prsight.ui.importer_files import on_disk, remembered

_PREVIEW_ROWS = 50
_HEIGHT = 290
_EXAMPLE = (
    '[codes.sex]\n0 = "female"\n1 = "male"\n\n[missing]\nmmse = [-9]\n\n[cohorts]\n"site-a.csv" = "Site A"'
)


def saved_map(upload: UploadedFile | None) -> ColumnMap:
    if upload is None:
        return ColumnMap()
    with on_disk(upload) as path:
        return read_map(path)


def confirm_map(uploads: list[UploadedFile], saved: ColumnMap, into: Study | None) -> ColumnMap | None:
    """Returns the map, or None while the tables cannot be read with it. `into` is a study to add them to."""
    verdict = st.container()
    columns_tab, domains_tab, rows_tab, codes_tab = st.tabs(
        ["Columns", "Domains", "First rows", "Codes and cohorts"]
    )
    files = tuple(upload.file_id for upload in uploads)
    try:
        with codes_tab:
            base = _written_map(saved)
        tables = remembered(
            "tables", (files, base.to_toml()), lambda: [_read(file, base) for file in uploads]
        )
        with rows_tab:
            for table in tables:
                kit.caption(f"{table.name}: {len(table.cells):,} rows")
                st.dataframe(table.cells.head(_PREVIEW_ROWS), height=_HEIGHT)
        with columns_tab:
            column_map = _edit_columns(tables, base, digest_of(files, base.to_toml()))
        read = remembered(
            "joined", (files, column_map.to_toml(), into), lambda: _join(tables, column_map, into)
        )
        if into and into.facts.get("markers") and not column_map.markers and read.visits is not None:
            declared = tuple(marker for marker in into.markers if marker.measure in read.visits)
            column_map = replace(column_map, markers=declared)
        with domains_tab:
            column_map = _edit_domains(read, column_map)
    except InputError as error:
        with verdict:
            kit.problem(str(error))
        return None
    with verdict:
        kit.answer(_summary(read, column_map, into))
        if notes := [f"{file['name']}: {note}" for file in read.facts["files"] for note in _notes(file)]:
            kit.caption(" ".join(notes))
    return column_map


def _written_map(saved: ColumnMap) -> ColumnMap:
    label = (
        "The rest of the map, in TOML: codes for sex or diagnosis, codes for no value, and each file's cohort"
    )
    return parse_map(st.text_area(label, saved.to_toml(), height=_HEIGHT - 40, placeholder=_EXAMPLE))


def _read(upload: UploadedFile, column_map: ColumnMap) -> TextTable:
    with on_disk(upload) as path:
        return read_mapped(path, column_map)


def _join(tables: list[TextTable], column_map: ColumnMap, into: Study | None) -> Phenotypes:
    sheets = read_sheets(tables, column_map)
    return joined_with(into, sheets) if into else join_sheets(sheets)


def _edit_columns(tables: list[TextTable], base: ColumnMap, key: str) -> ColumnMap:
    proposed = remembered("columns", key, lambda: preview.proposed_columns(tables, base))
    roles = list(dict.fromkeys([*preview.ROLES, *proposed["role"], *(f"pc{i}" for i in range(1, 11))]))
    edited = st.data_editor(
        proposed,
        key=f"columns-{key}",
        hide_index=True,
        height=_HEIGHT,
        disabled=["file", "column", "examples"],
        column_config={
            "file": "File",
            "column": "Column",
            "examples": "Examples",
            "role": st.column_config.SelectboxColumn("Read as", options=roles, required=True),
        },
    )
    kit.caption("Double-click a cell under “Read as” to change it.")
    return preview.with_columns(base, proposed, edited)


def _edit_domains(read: Phenotypes, column_map: ColumnMap) -> ColumnMap:
    measures = own_columns(read.visits, text=False)
    if not measures:
        kit.notice("These tables have no measures to build scores on.")
        return column_map
    proposed = preview.proposed_markers(measures, column_map)
    edited = st.data_editor(
        proposed,
        key=f"domains-{digest_of(measures, column_map.markers)}",
        hide_index=True,
        height=_HEIGHT,
        disabled=["measure"],
        placeholder="",
        column_config={
            "measure": "Measure",
            "domain": st.column_config.TextColumn("Domain"),
            "lower_is_worse": "Lower is worse",
            "log10": "Take log10",
            "adjust_for": st.column_config.SelectboxColumn("Adjust for", options=measures),
        },
    )
    kit.caption("Each domain gets a score of its own. A measure without a domain can still be an outcome.")
    return preview.with_markers(column_map, edited)


def _summary(read: Phenotypes, column_map: ColumnMap, into: Study | None) -> str:
    found = f"{len(read.reported):,} people"
    if read.visits is not None:
        found += f", {len(read.visits):,} visits and {len(own_columns(read.visits, text=False))} measures"
        if categories := own_columns(read.visits, text=True):
            found += f". Categories: {', '.join(categories)}"
    domains = ", ".join(dict.fromkeys(marker.domain for marker in column_map.markers))
    start = "Recognised as ADNI:" if read.facts["adni"] else "Ready to import:"
    if into:
        start = "With these tables, the study will have"
    return f"{start} {found}." + (f" Domains: {domains}." if domains else "")


def _notes(file: dict[str, Any]) -> list[str]:
    return [f"{count:,} left out ({reason})." for reason, count in file["left_out"].items()]
