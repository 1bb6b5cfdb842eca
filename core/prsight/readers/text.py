"""Text files, gzipped or not and in any usual encoding, and delimited tables read as text."""

import csv
import gzip
import io
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa

from prsight.errors import InputError
from prsight.readers import layout, limits
from prsight.readers.delimited import Splitter

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_TOP_BYTES = 1 << 20
_PART_BYTES = 1 << 24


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


@contextmanager
def _unpacked(path: Path, limit: int) -> Iterator[tuple[io.BufferedIOBase, int]]:
    """The file's bytes, and how many of them are allowed."""
    with reading(path), path.open("rb") as file:
        size = path.stat().st_size
        limits.check_bytes(path.name, size, limit)
        if file.peek(2).startswith(b"\x1f\x8b"):
            yield gzip.GzipFile(fileobj=file), limits.unpacked_allowance(size, limit)
        else:
            yield file, limit


@contextmanager
def _splitting(name: str) -> Iterator[None]:
    try:
        yield
    except (csv.Error, pa.ArrowInvalid, UnicodeError):
        raise InputError(
            f"{name} cannot be read as a table. Save it as CSV (UTF-8), and look for an unclosed quote."
        ) from None


def _decoded(name: str, data: bytes) -> charset_normalizer.CharsetMatch:
    # Tables are not prose: judged on how they read, valid UTF-8 would sometimes lose to cp1252.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=ENCODINGS
    ).best()
    if match is None:
        raise InputError(f"{name} is not a text file. Save it as CSV (UTF-8).")
    return match


def read_text(path: str | Path, limit: int = limits.MAX_TABLE_BYTES) -> str:
    path = Path(path)
    with _unpacked(path, limit) as (file, allowance):
        data = file.read(allowance + 1)
    limits.check_bytes(path.name, len(data), allowance, unpacked=True)
    return str(_decoded(path.name, data))


def read_delimited(
    path: str | Path,
    *,
    header_words: Collection[str] = (),
    limit: int = limits.MAX_TABLE_BYTES,
    pad_short_rows: bool = False,
) -> TextTable:
    """Read a table split by tabs, commas, semicolons, bars or spaces.

    `header_words` are names, as `layout.normal` spells them, that mark the header among title rows. A row
    with too few cells is refused, since any of them could be the missing one, unless `pad_short_rows`.
    """
    name = Path(path).name
    text = read_text(path, limit)
    with _splitting(name):
        splitter = Splitter.fit(name, text, header_words, pad_short_rows)
        limits.check_shape(name, text.count("\n"), len(splitter.header))
        cells, _ = splitter.split(text[splitter.body_start :].encode(), len(splitter.preamble) + 2)
    return TextTable(name, cells, splitter.preamble, splitter.delimiter)


def read_in_parts(
    path: str | Path,
    *,
    header_words: Collection[str] = (),
    limit: int = limits.MAX_TEXT_BYTES,
    pad_short_rows: bool = False,
) -> Iterator[TextTable]:
    """`read_delimited` for files larger than memory: one or more parts, all with the same columns."""
    path = Path(path)
    with _unpacked(path, limit) as (file, allowance), _splitting(path.name):
        encoding = _decoded(path.name, file.read(_TOP_BYTES)).encoding
        file.seek(0)
        stream = io.TextIOWrapper(file, encoding)  # type: ignore[type-var]
        text = (stream.read(_PART_BYTES) + stream.readline(_PART_BYTES)).removeprefix("\ufeff")
        splitter = Splitter.fit(path.name, text, header_words, pad_short_rows)
        body, row = text[splitter.body_start :], len(splitter.preamble) + 2
        while True:
            limits.check_bytes(path.name, file.tell(), allowance, unpacked=True)
            cells, row = splitter.split(body.encode(), row)
            yield TextTable(path.name, cells, splitter.preamble, splitter.delimiter)
            if not (body := stream.read(_PART_BYTES) + stream.readline(_PART_BYTES)):
                return
