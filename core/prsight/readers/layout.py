"""Where a table starts within a file, and what separates its cells."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence

# In order of trust: a file with semicolons may hold as many commas, in its decimals.
DELIMITERS = ("\t", ";", "|", ",", " ")

SAMPLE_ROWS = 200

Rows = Sequence[Sequence[str]]


def normal(name: str) -> str:
    """A column's name without case or punctuation: `#IID`, `DX.bl` and `Participant ID` as iid, dx_bl, ..."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_") or name


def split_line(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def find_delimiter(lines: Sequence[str], header_words: Collection[str]) -> str:
    """The delimiter that splits the header, or failing that most of the lines."""
    counts = {}
    for delimiter in DELIMITERS:
        rows = [split_line(line, delimiter) for line in lines if line.strip()]
        if delimiter != " " and any(len(row) > 1 for row in rows if names_columns(row, header_words)):
            return delimiter
        counts[delimiter] = sum(len(row) > 1 and not _is_comment(row) for row in rows)
    most = max(counts.values())
    return next(delimiter for delimiter, count in counts.items() if count >= 0.6 * most)


def usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in rows if filled(row) and not _is_comment(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_header(rows: Rows, header_words: Collection[str]) -> int | None:
    """The position of the header among a file's first rows, below any titles, comments and blanks."""
    fullest = max((filled(row) for row in rows if not _is_comment(row)), default=0)
    for position, row in enumerate(rows):
        if names_columns(row, header_words) and filled(row) > fullest / 2:
            return position
    width = usual_width(rows)
    for position, row in enumerate(rows):
        if _is_comment(row) and (len(row) != width or row[0].startswith(("##", "# "))):
            continue
        if filled(row) and filled(row) >= 0.7 * fullest:
            return position
    return None


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_comment(row: Sequence[str]) -> bool:
    return bool(row) and row[0].startswith("#")


def names_columns(row: Sequence[str], header_words: Collection[str]) -> bool:
    is_prose = bool(row) and (row[0] == "#" or row[0].startswith("##")) and "" not in row
    return not is_prose and any(normal(cell) in header_words for cell in row)
