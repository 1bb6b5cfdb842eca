"""A CSV, TSV, Excel or Parquet file as a table of text."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import python_calamine

from prsight.errors import InputError
from prsight.readers import layout, limits
from prsight.readers.column_map import ColumnMap
from prsight.readers.columns import HEADER_WORDS, header_words_for
from prsight.readers.delimited import as_cells
from prsight.readers.text import TextTable, read_delimited, reading

_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"


def read_mapped(path: str | Path, column_map: ColumnMap) -> TextTable:
    words = header_words_for(column_map.columns)
    return read_table(path, header_words=words, sheet=column_map.sheets.get(Path(path).name))


def read_table(
    path: str | Path, *, header_words: Collection[str] = HEADER_WORDS, sheet: str | None = None
) -> TextTable:
    """The format is told from the file's first bytes, since extensions are often wrong."""
    path = Path(path)
    with reading(path), path.open("rb") as file:
        limits.check_bytes(path.name, path.stat().st_size, limits.MAX_TABLE_BYTES)
        signature = file.read(4)
    if signature == _PARQUET:
        table = _read_parquet(path)
    elif signature in (_ZIP, _OLD_EXCEL):
        table = _read_workbook(path, header_words, sheet)
    else:
        table = read_delimited(path, header_words=header_words)
    return table


def _read_parquet(path: Path) -> TextTable:
    try:
        metadata = pq.read_metadata(path)
        limits.check_shape(path.name, metadata.num_rows, metadata.num_columns)
        unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        limits.check_bytes(path.name, unpacked, limits.MAX_TABLE_BYTES, unpacked=True)
        table = pq.ParquetFile(path).read()
    except (pa.ArrowException, OSError):
        raise InputError(f"{path.name} is cut short or is not a Parquet file. Export it again.") from None
    columns = [_as_text(path, name, column) for name, column in zip(table.column_names, table, strict=True)]
    header = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return TextTable(path.name, as_cells(path.name, header, columns, np.arange(table.num_rows) + 1))


def _as_text(path: Path, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        # An ID column that once had a gap is stored as floats, which Arrow would write as 1e+10.
        numbers = column.to_numpy()
        if np.all(np.isnan(numbers) | ((numbers == np.round(numbers)) & (np.abs(numbers) < 2**53))):
            column = pa.chunked_array([pa.array(numbers, from_pandas=True).cast(pa.int64())])
    try:
        return column.cast(pa.string()).fill_null("")
    except pa.ArrowException:
        raise InputError(f'{path.name}, column "{name}": cannot read {column.type}. Remove it.') from None


def _read_workbook(path: Path, header_words: Collection[str], sheet: str | None) -> TextTable:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _check_size(path, archive)
        with path.open("rb") as file:
            workbook = python_calamine.CalamineWorkbook.from_filelike(file)
        worksheet = _worksheet(workbook, _choose_sheet(path, workbook, header_words, sheet))
        limits.check_shape(path.name, worksheet.height, worksheet.width)
        rows = worksheet.to_python()
    except (python_calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise InputError(
            f"{path.name} is not a workbook that can be opened. If it is a zip archive, unpack it; "
            "if it has a password, save a copy without."
        ) from None
    top = _texts(rows[: layout.SAMPLE_ROWS])
    start = layout.find_header(top, header_words)
    if start is None:
        raise InputError(f"{path.name} is empty.")
    body = rows[start + 1 :]
    columns = [
        pa.chunked_array([[_cell_text(row[position]) for row in body]], pa.string())
        for position in range(len(top[start]))
    ]
    numbers = np.arange(len(body)) + worksheet.start[0] + start + 2  # type: ignore[index]
    return TextTable(path.name, as_cells(path.name, top[start], columns, numbers))


def _check_size(path: Path, archive: zipfile.ZipFile) -> None:
    allowance = limits.unpacked_allowance(path.stat().st_size, limits.MAX_TABLE_BYTES)
    limits.check_bytes(
        path.name, sum(part.file_size for part in archive.infolist()), allowance, unpacked=True
    )
    # A sheet is loaded as a full rectangle, so one stray cell far away would fill the memory.
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as part:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                limits.check_shape(path.name, int(corner[2]), width)


def _choose_sheet(
    path: Path, workbook: python_calamine.CalamineWorkbook, header_words: Collection[str], wanted: str | None
) -> str:
    """The sheet named in the map, else the only one that looks like a table of people."""
    names = workbook.sheet_names
    if wanted is not None:
        if wanted not in names:
            raise InputError(f'{path.name} has no sheet "{wanted}". Its sheets: {", ".join(names)}.')
        return wanted
    if len(names) == 1:
        return names[0]
    tops = {name: _texts(_worksheet(workbook, name).to_python(nrows=layout.SAMPLE_ROWS)) for name in names}
    headers = {name: layout.find_header(top, header_words) for name, top in tops.items()}
    filled = {name: tops[name][start] for name, start in headers.items() if start is not None}
    with_ids = [name for name, header in filled.items() if layout.names_columns(header, header_words)]
    candidates = with_ids or list(filled) or names[:1]
    if len(candidates) > 1:
        raise InputError(
            f"{path.name} has several sheets of data: {', '.join(candidates)}. Save each as a file of its "
            f'own, or name one in the map: [sheets] "{path.name}" = "{candidates[0]}".'
        )
    return candidates[0]


def _worksheet(workbook: python_calamine.CalamineWorkbook, name: str) -> python_calamine.CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [[_cell_text(cell) for cell in row] for row in rows]


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
