"""Cells of text as numbers, however a spreadsheet or a locale spelled them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prsight.readers.codes import whole
from prsight.readers.text import TextTable

MISSING = frozenset(
    {"", ".", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "n.a", "nan", "<na>", "null", "none", "nil"}
    | {"#na", "#n/a", "#null!", "#value!", "#div/0!", "#num!", "\\n", "missing", "unknown", "unk"}
    | {"nd", "n.d.", "not done", "not available", "not applicable"}
)

_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    rf"\d{{1,4}}[-/. ](\d\d?|{_MONTH})[-/. ]\d\d|\d\d{_MONTH}\d\d|\b{_MONTH}[- ](\d\d?, )?(19|20)\d\d"
    r"|^(19|20)\d\d[-/][01]\d$|^[01]?\d[-/](19|20)\d\d$"
)
_GROUPED = r"[+-]?[1-9]\d{0,2}(?:MARK\d{3})"


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # NaN where missing or unreadable
    unreadable: np.ndarray
    at_limit: np.ndarray  # written as >1700 or <8, and set to that limit


def is_missing(cells: pd.Series, also: Collection[str] = ()) -> np.ndarray:
    spellings = pa.array(MISSING | {spelling.lower() for spelling in also})
    return _mask(pc.is_in(pc.utf8_lower(pa.array(cells)), spellings.cast(pa.large_string())))


def numbers(
    table: TextTable, column: str, *, decimal: str | None = None, missing: Collection[str] = ()
) -> np.ndarray:
    """A column as float64, NaN where missing. Any other text is an error that names its cell."""
    parsed = parse_numbers(table, column, decimal=decimal, missing=missing)
    wrong = parsed.unreadable | parsed.at_limit
    if wrong.any():
        raise table.fault(
            column, table.cells.index[wrong][0], "is not a number. Correct it or leave it blank."
        )
    return parsed.values


def parse_numbers(
    table: TextTable, column: str, *, decimal: str | None = None, missing: Collection[str] = ()
) -> Numbers:
    cells = table.cells[column]
    text = pa.array(cells)
    values = np.full(len(cells), np.nan)
    at_limit = np.zeros(len(cells), dtype=bool)
    # Most columns are plain numbers and blanks, which one cast settles.
    present = _mask(pc.not_equal(text, ""))
    plain = _cast(text.filter(present))
    if plain is None or not np.isfinite(plain).all():
        present = ~is_missing(cells, missing)
        plain = _cast(text.filter(present))
    text = text.filter(present)
    points_may_group = decimal is None and _only_grouping(text, ".")
    if plain is not None and decimal != "," and not points_may_group:
        values[present] = plain
    else:
        at_limit[present] = _matches(text, "^[<>≤≥]")
        text = _without_marks(text, decimal or _decimal_mark(table, column, text, present))
        values[present] = _cast(pc.if_else(_matches(text, _PLAIN), text, None))
    values[np.isinf(values)] = np.nan
    readable = ~np.isnan(values)
    # A declared -9 also stands for -9.0.
    values[np.isin(values, [float(code) for code in missing if re.match(_PLAIN, code)])] = np.nan
    return Numbers(values, present & ~readable, at_limit & readable)


def is_mostly_numbers(cells: pd.Series) -> bool:
    written = pa.array(cells[~is_missing(cells)])
    spelled_as_number = r"^[<>≤≥=' ]*[+−-]?[\d.,'’ \x{a0}\x{202f}]*\d([eE][+-]?\d+)?\.?$"
    is_number = _matches(written, spelled_as_number) & ~_matches(written, r"^\d\d?\.\d\d?\.\d+$")
    return bool(is_number.sum() > len(written) / 2)


def are_labels(cells: pd.Series, ids: pd.Series) -> bool:
    """Text that people share. Names, notes, other IDs and dates are not kept, as they point to a person."""
    distinct, people = cells[~is_missing(cells)].unique(), ids.nunique()
    if not 0 < len(distinct) <= max(people / 2, min(people - 1, 2)) or ids.isin(distinct).any():
        return False
    return not _matches(pa.array(distinct), _DATE).any()


def recode(
    table: TextTable, column: str, meaning: Callable[[str], Any], problem: str, missing: Collection[str] = ()
) -> np.ndarray:
    """Apply `meaning` once to each distinct value. It raises KeyError for a value it does not know."""
    cells = table.cells[column]
    codes, distinct = pd.factorize(cells)
    meanings = np.full(len(distinct), None, dtype=object)
    for code in np.flatnonzero(~is_missing(pd.Series(distinct), missing)):
        if whole(distinct[code]) in missing:
            continue
        try:
            meanings[code] = meaning(distinct[code])
        except KeyError:
            raise table.fault(column, cells.index[codes == code][0], problem) from None
    return np.asarray(meanings[codes])


def _cast(text: pa.Array) -> np.ndarray | None:
    try:
        text[:100].cast(pa.float64())  # Arrow is slow to fail on a whole column
        return np.asarray(text.cast(pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


def _without_marks(text: pa.Array, decimal: str) -> pa.Array:
    """Remove limits and thousands separators, and write the decimal mark as a point."""
    text = pc.replace_substring_regex(text, r"^(?:[<>≤≥]=?\s*|')", "")
    text = pc.replace_substring(text, "−", "-")
    separators = "[ \u00a0\u202f'’" + ("," if decimal == "." else ".") + "]"
    grouped = _matches(text, f"^{_GROUPED.replace('MARK', separators)}+(?:[{decimal}]\\d*)?$")
    if grouped.any():
        text = pc.if_else(grouped, pc.replace_substring_regex(text, separators, ""), text)
    return pc.replace_substring(text, ",", ".", max_replacements=1)


def _decimal_mark(table: TextTable, column: str, text: pa.Array, present: np.ndarray) -> str:
    """1,234 and 1.234 can each be read two ways: the column's other values decide, then the file's."""
    doubtful = _matches(text, f"^[<>]?{_GROUPED.replace('MARK', '[.,]')}$")
    marks = _marks_shown(text)
    if not doubtful.any() or len(marks) == 1:
        return "," if marks == {","} else "."
    if not marks:
        marks = set().union(*(_marks_shown(pa.array(cells)) for _, cells in table.cells.head(2000).items()))
    if len(marks) == 1:
        return marks.pop()
    if not _matches(text, ",").any() and table.delimiter != ";":
        return "."
    raise table.fault(
        column,
        table.cells.index[present][doubtful][0],
        "could have a decimal mark or a thousands separator. Save the numbers without thousands separators "
        'and with decimal points, or put decimal = "," or decimal = "." in the map.',
    )


def _marks_shown(text: pa.Array) -> set[str]:
    """The decimal marks that some value proves."""
    marks = set()
    for mark, other in (".,", ",."):
        with_mark = _matches(text, f"^[+−-]?[\\d{other} \u00a0\u202f]*[{mark}]\\d+([eE][+-]?\\d+)?$")
        if with_mark.any() and not _only_grouping(text.filter(with_mark), mark):
            marks.add(mark)
    return marks


def _only_grouping(text: pa.Array, mark: str) -> bool:
    """Whether the mark occurs, and could be a thousands separator wherever it does."""
    pattern = f"^{_GROUPED.replace('MARK', f'[{mark}]')}$"
    for part in (text[:1000], text):  # the first values nearly always settle it
        marked = part.filter(pc.match_substring(part, mark))
        if not _matches(marked, pattern).all():
            return False
    return len(marked) > 0


def _matches(text: pa.Array, pattern: str) -> np.ndarray:
    return _mask(pc.match_substring_regex(text, pattern))


def _mask(flags: pa.Array) -> np.ndarray:
    return np.asarray(flags.to_numpy(zero_copy_only=False), dtype=bool)
