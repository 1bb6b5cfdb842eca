"""The sizes past which an input is refused. docs/importing.md states them."""

from prsight.errors import InputError

MAX_TEXT_BYTES = 10_000_000_000  # weights and summary statistics, once unpacked
MAX_TABLE_BYTES = 1_000_000_000  # visits and scores, once unpacked
MAX_MAP_BYTES = 1_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000

# Real tables pack 3 to 30 times, so a small file that unpacks far beyond that can be refused early.
MAX_EXPANSION = 200
ALWAYS_UNPACKED_BYTES = 100_000_000

_REMEDY = "Keep only the rows and columns you need."


def unpacked_allowance(packed_bytes: int, limit: int) -> int:
    """How large a compressed file of this size may become."""
    return min(limit, max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed_bytes))


def check_bytes(name: str, size: int, limit: int, *, unpacked: bool = False) -> None:
    if size > limit:
        verb = "unpacks to more" if unpacked else "is larger"
        raise InputError(f"{name} {verb} than the limit of {limit / 1e6:,.0f} MB. {_REMEDY}")


def check_shape(name: str, rows: int, columns: int) -> None:
    for count, limit, unit in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{name} has {count:,} {unit}; the limit is {limit:,}. {_REMEDY}")
