"""How counts of people are shown: exact on screen, and rounded in what is shared."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# Runs store their notes as sentences, so a count in one is known by the words around it.
_COUNT_IN_WORDS = re.compile(
    r"(?P<before>\bPeople [^.:]*: )(?P<last>\d+(,\d{3})*)(?=\.(\s|$))"
    r"|(?<![\w.,])(?P<first>\d+(,\d{3})*)(?= (genotyped |related )?(people|pairs|visits|values|who)\b)"
)


@dataclass(frozen=True)
class Counts:
    """Counts below `min_cell` are withheld and, unless `exact`, the others go to its nearest multiple.

    Whatever follows from counts must be worked out from the rounded ones, or it would give them back.
    """

    min_cell: int = 0
    exact: bool = False

    @property
    def are_rounded(self) -> bool:
        return self.min_cell > 0 and not self.exact

    def is_small(self, *counts: Any) -> Any:
        """Whether any of them is to be withheld. Columns give an answer for each row."""
        small = False
        for count in counts:
            small = small | ((count > 0) & (count < self.min_cell))
        return small

    def beside(self, cells: Iterable[float]) -> tuple["Counts", list[str]]:
        """For cells that add up to a total, with any note: exact ones would give a withheld one away."""
        if self.are_rounded or not self.is_small(*cells):
            return self, []
        note = f"Counts that would give away one below {self.min_cell} are rounded to {self.min_cell}."
        return replace(self, exact=False), [note]

    def rounded(self, count: float) -> float:
        """The count to calculate with. All small ones are 0, so that nothing tells them apart."""
        if not self.are_rounded or math.isnan(count):
            return count
        count = round(count, 6)  # A share times its total is a hair off the count.
        return 0 if abs(count) < self.min_cell else self.min_cell * math.floor(count / self.min_cell + 0.5)

    def text(self, count: float) -> str:
        return f"<{self.min_cell}" if self.is_small(count) else f"{int(self.rounded(count)):,}"

    def phrase(self, count: int) -> str:
        """The count within a note."""
        return f"fewer than {self.min_cell}" if self.is_small(count) else self.text(count)

    def table(self, table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        """With the counts in `columns` as they may be shown."""
        shown = table.copy()
        for column in columns if self.min_cell else ():
            counts = table[column].astype(float)
            cells, small = counts.map(self.rounded).astype("Int64"), self.is_small(counts)
            shown[column] = cells.astype(object).mask(small, f"<{self.min_cell}") if small.any() else cells
        return shown

    def words(self, text: str) -> str:
        """Text that was written elsewhere, with its counts as they may be shown."""

        def reworded(found: re.Match[str]) -> str:
            count = int((found["first"] or found["last"]).replace(",", ""))
            return f"{found['before'] or ''}{self.phrase(count)}"

        return _COUNT_IN_WORDS.sub(reworded, text) if self.min_cell else text

    def evened(self, sizes: Iterable[int]) -> list[int]:
        """Groups that were cut to be equal get one size: 17 and 18 would round apart, and so be known."""
        sizes = list(sizes)
        if not self.are_rounded or not sizes or np.ptp(sizes) > 1 or self.is_small(*sizes):
            return sizes
        return [int(self.rounded(self.rounded(sum(sizes)) / len(sizes)))] * len(sizes)

    def share(self, part: float, whole: float) -> float:
        """NaN where the part or the rest is small."""
        if not whole or self.is_small(part, whole - part):
            return math.nan
        return self.rounded(part) / self.rounded(whole)

    def mean(self, mean: float, people: float, of: ArrayLike) -> float:
        """A mean `of` values such as test scores is a fraction, whose denominator is the count."""
        if not self.are_rounded or not (size := self.rounded(people)):
            return mean
        halves = 2 * np.asarray(of, dtype=float)
        if not (np.abs(halves - halves.round()) > 1e-6).any():
            mean = self.rounded(mean * size) / size
        return float(f"{mean:.4g}")
