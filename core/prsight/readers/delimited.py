"""Splits UTF-8 text into trimmed cells, and remembers each row's number in the file."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from prsight.errors import InputError
from prsight.readers import layout, limits

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")


@dataclass(frozen=True)
class Splitter:
    name: str
    delimiter: str
    header: list[str]
    preamble: tuple[str, ...]
    body_start: int  # in characters
    width: int  # of most rows, which may differ from the header's by empty cells at the end
    pad_short_rows: bool

    @classmethod
    def fit(cls, name: str, text: str, header_words: Collection[str], pad_short_rows: bool) -> "Splitter":
        """Learn the layout from the top of a file."""
        spans = list(islice(_LINE.finditer(text), layout.SAMPLE_ROWS))
        lines = [span[1] for span in spans]
        if "\0" in lines[0]:
            raise InputError(f"{name} is not a table of text. Save it as CSV (UTF-8).")
        delimiter = layout.find_delimiter(lines, header_words)
        rows = [layout.split_line(line, delimiter) for line in lines]
        start = layout.find_header(rows, header_words)
        if start is None:
            raise InputError(f"{name} is empty.")
        header, below = list(rows[start]), start + 1
        if delimiter != " ":
            # Spreadsheets allow a line break within a name.
            top = io.StringIO(text[spans[start].start() : spans[-1].end()], newline="")
            reader = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
            header, below = next(reader), start + reader.line_num
        width = layout.usual_width(rows[below:]) or len(header)
        limits.check_shape(name, 0, max(width, len(header)))
        if width == len(header) + 1 and _has_row_names(rows[below:]):
            header = ["", *header]
        return cls(
            name, delimiter, header, tuple(lines[:start]), spans[below - 1].end(), width, pad_short_rows
        )

    def split(self, body: bytes, first_row: int) -> tuple[pd.DataFrame, int]:
        """The cells of these whole lines, and the number of the row after them."""
        if self.delimiter == " ":
            body = _single_spaced(body)
        odd: dict[int, str] = {}

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            odd[row.number - 1] = row.text
            return "skip"

        keys = [str(position) for position in range(self.width)]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body or b"\n"),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=1 << 25),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=b'"' in body,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.large_string())),
        )
        count = table.num_rows + len(odd)
        numbers = np.delete(np.arange(count), list(odd)) + first_row
        columns = self._as_wide_as_header(table.columns, numbers)
        checked = {at + first_row: self._odd_row(at + first_row, text) for at, text in odd.items()}
        if kept := {number: row for number, row in checked.items() if row}:
            columns = [
                pa.chunked_array([*column.chunks, pa.array(values, pa.large_string())])
                for column, values in zip(columns, zip(*kept.values(), strict=True), strict=True)
            ]
            numbers = np.concatenate([numbers, list(kept)])
        if b'"' in body:
            columns = [self._unquoted(column, numbers) for column in columns]
        may_be_padded = b" " in body or b'"' in body or not body.isascii() or self.delimiter != "\t"
        return as_cells(self.name, self.header, columns, numbers, trim=may_be_padded), first_row + count

    def _unquoted(self, column: pa.ChunkedArray, numbers: np.ndarray) -> pa.ChunkedArray:
        """Arrow keeps quotes that follow a space, and lets an open quote swallow the rows below it."""
        if pc.any(pc.match_substring(column, "\n")).as_py():
            lines, delimiters = (
                pc.count_substring(column, mark).to_numpy() for mark in ("\n", self.delimiter)
            )
            swallowed = (lines > 0) & (delimiters >= np.maximum(lines - 1, 1) * (self.width - 1))
            if swallowed.any():
                raise InputError(
                    f"{self.name}, row {numbers[swallowed][0]}: a quote opens and is not closed."
                )
        if pc.any(pc.starts_with(column, ' "')).as_py():
            return pc.replace_substring_regex(column, r'^ +"(.*)" *$', r"\1")
        return column

    def _as_wide_as_header(
        self, columns: list[pa.ChunkedArray], numbers: np.ndarray
    ) -> list[pa.ChunkedArray]:
        named = len(self.header)
        too_short = not self.pad_short_rows and layout.filled(self.header[len(columns) :])
        for column in columns if too_short else columns[named:]:
            position = pc.index(pc.not_equal(pc.utf8_trim_whitespace(column), ""), True).as_py()
            if position >= 0:
                raise self._wrong_width(numbers[position], len(columns))
        blank = pa.chunked_array([pa.repeat(pa.scalar("", pa.large_string()), len(numbers))])
        return columns[:named] + [blank] * (named - len(columns))

    def _odd_row(self, number: int, text: str) -> list[str] | None:
        row = next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=True), [])
        named = len(self.header)
        if not layout.filled(row) or text.startswith(("#", "\x1a")):
            return None
        is_note = len(row) == 1 and " " in text.strip()
        too_short = not (self.pad_short_rows or is_note) and layout.filled(self.header[len(row) :])
        if too_short or layout.filled(row[named:]):
            raise self._wrong_width(number, len(row))
        return row[:named] + [""] * (named - len(row))

    def _wrong_width(self, number: int, cells: int) -> InputError:
        return InputError(
            f"{self.name}, row {number}: {cells} cells where the header has {len(self.header)}. Give every "
            "row a cell for each column, quote values that hold the separator, and check that the file is "
            "complete."
        )


def _has_row_names(rows: layout.Rows) -> bool:
    """R's write.table starts each row with its number and gives that column no name."""
    rows = [row for row in rows if row]
    labels = [row[0] for row in rows]
    return labels == [str(number + 1) for number in range(len(rows))] and any(row[-1] for row in rows)


def _single_spaced(body: bytes) -> bytes:
    body = body.replace(b"\t", b" ").replace(b"\r\n", b"\n")
    while b"  " in body:
        body = body.replace(b"  ", b" ")
    return body.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")


def as_cells(
    name: str,
    header: Sequence[str],
    columns: Sequence[pa.ChunkedArray],
    numbers: np.ndarray,
    *,
    trim: bool = True,
) -> pd.DataFrame:
    """Columns of text as a frame without blank rows. A column without a name is called `(column 3)`."""
    cells: dict[str, pa.ChunkedArray] = {}
    in_use = np.zeros(len(numbers), dtype=bool)
    for position, (title, column) in enumerate(zip(header, columns, strict=True), start=1):
        title = " ".join(title.split()) or f"(column {position})"
        column = pc.utf8_trim_whitespace(column) if trim else column
        if title in cells and not column.equals(cells[title]):
            raise InputError(f'{name} has two different columns named "{title}". Rename or remove one.')
        cells[title] = column
        if not in_use.all():
            in_use |= pc.not_equal(column, "").to_numpy()
    frame = pd.DataFrame({title: pd.arrays.ArrowStringArray(cells[title]) for title in cells}, numbers)
    frame = frame if in_use.all() else frame[in_use]
    return frame if frame.index.is_monotonic_increasing else frame.sort_index()
