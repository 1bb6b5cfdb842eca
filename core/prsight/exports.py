"""Tables and names on their way out, with users' text kept as text."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from prsight.errors import InputError
from prsight.protocols import HELD_OUT

_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.]+(e[+-]?\d+)?%?$)|[\t\r]")


def _as_text(cell: Any) -> Any:
    # A spreadsheet would run a cell that starts like a formula; the apostrophe is its sign for text.
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def to_csv(frame: pd.DataFrame, *, header: bool = True) -> str:
    """CSV at full precision, safe to open in a spreadsheet."""
    safe = frame.apply(
        lambda column: (
            column if pd.api.types.is_numeric_dtype(column) else column.astype(object).map(_as_text)
        )
    )
    return str(safe.rename(columns=_as_text).to_csv(index=False, header=header, lineterminator="\n"))


def file_stem(text: str) -> str:
    """Any text as a harmless file name."""
    return re.sub(r"\W+", "-", text).strip("-").lower()[:80] or "prsight"


def marked(table: pd.DataFrame, *, simulated: bool, protocol: str) -> pd.DataFrame:
    """A table that leaves the dashboard must itself say that it is simulated, or as published."""
    marks = {"data": "simulated"} if simulated else {}
    if protocol != HELD_OUT.name:
        marks["protocol"] = protocol
    return table.assign(**{name: mark for name, mark in marks.items() if name not in table})


def write_out(file: Path, content: str | bytes) -> None:
    """Write a file for the user whole or not at all; one that was there stays until then."""
    partial = file.with_name(f".{file.name}.{os.getpid()}.partial")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(file)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()
