"""Rows that describe the same visit or person, merged into one without losing a disagreement."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.errors import InputError


@dataclass(frozen=True)
class Merger:
    rows: pd.DataFrame  # participant_id, source (a position in `files`), row
    files: Sequence[str]
    group: np.ndarray  # for each row, the visit or person it belongs to; -1 for none
    size: int
    conflict: str  # the end of the message for a disagreement

    def merge(self, name: str, column: pd.Series, *, between_files: float = 0) -> np.ndarray:
        """The one value of each group. Numbers from two files may differ by `between_files`."""
        values = column.to_numpy()
        is_number = values.dtype.kind == "f"
        given = np.flatnonzero(column.notna().to_numpy() & (self.group >= 0))
        first = np.full(self.size, len(values))
        np.minimum.at(first, self.group[given], given)
        kept = first[self.group[given]]
        if is_number:
            source = self.rows["source"].to_numpy()
            slack = np.where(source[given] == source[kept], 0, between_files)
            differs = ~np.isclose(values[given], values[kept], rtol=1e-9, atol=slack)
        else:
            differs = values[given] != values[kept]
        if differs.any():
            raise self._disagreement(name, values, kept[differs][0], given[differs][0], int(differs.sum()))
        return np.asarray(np.append(values, np.array([np.nan if is_number else None]))[first])

    def _disagreement(self, name: str, values: np.ndarray, one: int, other: int, count: int) -> InputError:
        first, second = self.rows.iloc[one], self.rows.iloc[other]
        place = f"{self.files[first['source']]}, rows {first['row']} and {second['row']}"
        if first["source"] != second["source"]:
            place = " and ".join(f"{self.files[at['source']]}, row {at['row']}" for at in (first, second))
        shown = [
            f"{value:.10g}" if isinstance(value, float) else f'"{value}"' for value in values[[one, other]]
        ]
        more = f" {count - 1:,} more rows disagree like this." if count > 1 else ""
        return InputError(
            f'{place}: participant "{first["participant_id"]}" has {name} {shown[0]} and {shown[1]}'
            f"{self.conflict}{more}"
        )
