"""Text files, gzipped or not and in any usual encoding, and delimited tables read as text."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from prsight.errors import InputError
from prsight.readers import layout, limits

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
SAMPLE_LINES = 200
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")


@dataclass(frozen=True)
class TextTable:
    """A table before any value is interpreted."""

    name: str
    cells: pd.DataFrame  # trimmed Arrow strings, "" where blank; the index is the row's number in the file
    preamble: tuple[str, ...] = ()  # the lines above the header
    delimiter: str = ""

    def find(self, *names: str) -> str | None:
        """The column that has the first of these names, whatever its case and punctuation."""
        columns = {layout.normal(column): column for column in reversed(self.cells.columns)}
        return next((columns[key] for key in map(layout.normal, names) if key in columns), None)

    def fault(self, column: str, row: int, problem: str) -> InputError:
        """An error that points at one cell; `problem` continues the sentence after its value."""
        value = self.cells.at[row, column]
        return InputError(f'{self.name}, column "{column}", row {row}: "{value[:60]}" {problem}')


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a missing, unreadable or badly compressed file into a message."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path.name} is cut short or damaged. Copy or download it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def read_text(path: str | Path, limit: int = limits.MAX_TEXT_BYTES) -> str:
    path = Path(path)
    match = charset_normalizer.from_bytes(
        _read_bytes(path, limit), cp_isolation=ENCODINGS, threshold=1
    ).best()
    if match is None:
        raise InputError(f"{path.name} is not a text file. Save it as CSV (UTF-8).")
    return str(match)


def _read_bytes(path: Path, limit: int) -> bytes:
    with reading(path):
        size = path.stat().st_size
        limits.check_bytes(path.name, size, limit)
        with path.open("rb") as file:
            if not file.peek(2).startswith(b"\x1f\x8b"):
                return file.read(limit)
            allowance = limits.unpacked_allowance(size, limit)
            data = gzip.GzipFile(fileobj=file).read(allowance + 1)
    limits.check_bytes(path.name, len(data), allowance, unpacked=True)
    return data


def read_delimited(
    path: str | Path,
    *,
    header_words: Collection[str] = (),
    limit: int = limits.MAX_TEXT_BYTES,
    pad_short_rows: bool = False,
) -> TextTable:
    """Read a table split by tabs, commas, semicolons, bars or spaces.

    `header_words` are names, as `layout.normal` spells them, that mark the header among title rows. A row
    with too few cells is refused, since any of them could be the missing one, unless `pad_short_rows`.
    """
    name = Path(path).name
    text = read_text(path, limit)
    spans = list(islice(_LINE.finditer(text), SAMPLE_LINES))
    lines = [span[1] for span in spans]
    try:
        delimiter = layout.find_delimiter(lines, header_words)
        rows = [layout.split_line(line, delimiter) for line in lines]
        start = layout.find_header(rows, header_words)
        if start is None:
            raise InputError(f"{name} is empty.")
        header, header_lines = _read_header(text[spans[start].start() : spans[-1].end()], delimiter)
        below = start + header_lines
        limits.check_shape(name, 0, len(header))
        skipped = len(text[: spans[below - 1].end()].encode())
        body = pa.py_buffer(text.encode())[skipped:]
        del text, spans  # summary statistics reach gigabytes: hold one copy at a time
        if delimiter == " ":
            body = _single_spaced(body.to_pybytes())
        width = max(layout.usual_width(rows[below:]), 1)
        if width == len(header) + 1 and all(row[-1].strip() for row in rows[below:] if len(row) == width):
            header = _with_row_names(header, rows[below:])
        reader = _BodyReader(name, delimiter, header, start + 2, pad_short_rows)
        columns, numbers = reader.read(body, width)
    except (csv.Error, pa.ArrowInvalid):
        raise InputError(
            f"{name} cannot be read as a table. Look for a quote that is never closed."
        ) from None
    return TextTable(name, as_cells(name, header, columns, numbers), tuple(lines[:start]), delimiter)


def _read_header(text: str, delimiter: str) -> tuple[list[str], int]:
    """The names and the lines they take: spreadsheets allow a line break within a name."""
    if delimiter == " ":
        return layout.split_line(text.splitlines()[0], delimiter), 1
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return next(reader), reader.line_num


def _single_spaced(body: bytes) -> bytes:
    body = body.replace(b"\t", b" ").replace(b"\r\n", b"\n")
    while b"  " in body:
        body = body.replace(b"  ", b" ")
    return body.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")


def _with_row_names(header: list[str], rows: layout.Rows) -> list[str]:
    """R's write.table starts each row with its number and gives that column no name."""
    labels = [row[0] for row in rows if row]
    if labels != [str(number) for number in range(1, len(labels) + 1)] or not all(map(str.strip, header)):
        return header
    return ["", *header]


@dataclass(frozen=True)
class _BodyReader:
    name: str
    delimiter: str
    header: list[str]
    first_row: int
    pad_short_rows: bool

    def read(self, body: bytes | pa.Buffer, width: int) -> tuple[list[pa.ChunkedArray], np.ndarray]:
        """Arrow reads the rows of the usual width; the odd others are checked one at a time."""
        limits.check_shape(self.name, 0, width)
        odd: dict[int, str] = {}

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            odd[row.number - 1] = row.text
            return "skip"

        keys = [str(position) for position in range(width)]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body if len(body) else b"\n"),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
        numbers = np.delete(np.arange(table.num_rows + len(odd)), list(odd)) + self.first_row
        columns = self._fit(table.columns, numbers)
        rows = {position + self.first_row: text for position, text in odd.items()}
        kept = {number: row for number, text in rows.items() if (row := self._odd_row(number, text))}
        if kept:
            extra = zip(*kept.values(), strict=True)
            columns = [
                pa.chunked_array([*column.chunks, pa.array(values, pa.string())])
                for column, values in zip(columns, extra, strict=True)
            ]
            numbers = np.concatenate([numbers, list(kept)])
        return columns, numbers

    def _fit(self, columns: list[pa.ChunkedArray], numbers: np.ndarray) -> list[pa.ChunkedArray]:
        """Make the usual rows as wide as the header, where they differ only by empty cells at the end."""
        named = len(self.header)
        too_short = not self.pad_short_rows and layout.filled(self.header[len(columns) :])
        for column in columns if too_short else columns[named:]:
            position = pc.index(pc.not_equal(pc.utf8_trim_whitespace(column), ""), True).as_py()
            if position >= 0:
                raise self._wrong_width(numbers[position], len(columns))
        blank = pa.chunked_array([pa.repeat("", len(numbers))])
        return columns[:named] + [blank] * (named - len(columns))

    def _odd_row(self, number: int, text: str) -> list[str] | None:
        row = next(csv.reader([text], delimiter=self.delimiter), [])
        named = len(self.header)
        if not layout.filled(row) or text.startswith("#"):
            return None
        is_note = len(row) == 1 and " " in text.strip()
        too_short = not (self.pad_short_rows or is_note) and layout.filled(self.header[len(row) :])
        if too_short or layout.filled(row[named:]):
            raise self._wrong_width(number, len(row))
        return row[:named] + [""] * (named - len(row))

    def _wrong_width(self, number: int, cells: int) -> InputError:
        return InputError(
            f"{self.name}, row {number}: {cells} cells where the header has {len(self.header)}. Give every row "
            "a cell for each column, quote values that hold the separator, and check that the file is complete."
        )


def as_cells(
    name: str, header: Sequence[str], columns: Sequence[pa.ChunkedArray], numbers: np.ndarray
) -> pd.DataFrame:
    """Trim columns of text, and drop blank rows. A column without a name is called `(column 3)`."""
    cells: dict[str, pa.ChunkedArray] = {}
    in_use = np.zeros(len(numbers), dtype=bool)
    for position, (title, column) in enumerate(zip(header, columns, strict=True), start=1):
        title = " ".join(title.split())
        column = pc.utf8_trim_whitespace(column)
        has_value = pc.not_equal(column, "").to_numpy(zero_copy_only=False)
        if title in cells and not column.equals(cells[title]):
            raise InputError(f'{name} has two different columns named "{title}". Rename or remove one.')
        if title or has_value.any():
            cells[title or f"(column {position})"] = column
            in_use |= has_value
    frame = pd.DataFrame(
        {title: pd.arrays.ArrowStringArray(column) for title, column in cells.items()}, numbers
    )
    return (frame if in_use.all() else frame[in_use]).sort_index()
