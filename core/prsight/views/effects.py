"""One kind of effect in words: an odds ratio, a hazard ratio, or a difference in a measure."""

from dataclasses import dataclass

import pandas as pd

from prsight.analyses.outcome import Wording
from prsight.analyses.ratios import Analysis
from prsight.counts import Counts
from prsight.labels import digits_for, format_interval, opening

FIRTH_NOTE = "Some group has only cases or only controls, so the fit is Firth's penalised one."
HETEROGENEITY = {"p_heterogeneity": "Difference between groups, p", "i2": "I² (%)"}
_COLUMNS = {
    "ci_low": "95% CI from",
    "ci_high": "95% CI to",
    "p": "p",
    "p_bonferroni": "Bonferroni p",
    "ph_test_p": "Proportional hazards p",
    "c_index": "C-index",
    "r2_gain": "Gain in R²",
    **HETEROGENEITY,
    "n": "People",
}


@dataclass(frozen=True)
class Effects:
    """A ratio is `of` the "odds" or the "hazard". A difference has a `unit` instead.

    `method` is a caption's opening, up to the covariates.
    """

    analysis: Analysis
    words: Wording
    method: str
    of: str = ""
    unit: str = ""

    @property
    def is_ratio(self) -> bool:
        return bool(self.of)

    @property
    def name(self) -> str:
        return f"{self.of} ratio" if self.is_ratio else "difference"

    @property
    def heading(self) -> str:
        return opening(self.name) if self.is_ratio else f"Difference ({self.unit})"

    @property
    def axis(self) -> str:
        if self.is_ratio:
            return f"{self.heading} for {self.words.noun}"
        return f"Difference in {self.words.noun} ({self.unit})"

    def digits(self, table: pd.DataFrame) -> int:
        return 2 if self.is_ratio else digits_for(*table["estimate"], *table["ci_high"] - table["estimate"])

    def interval(self, row: pd.Series) -> str:
        ends = (row["estimate"], row["ci_low"], row["ci_high"])
        return format_interval(*ends, 2 if self.is_ratio else digits_for(*ends))

    def caption(self, adjusted_for: str) -> str:
        return f"{self.method}{f', adjusted for {adjusted_for}' if adjusted_for else ''}."

    def table(self, counts: Counts, rows: pd.DataFrame, first: str) -> pd.DataFrame:
        """Readable, with the index as its `first` column."""
        names = {"estimate": self.heading, **_COLUMNS, "events": opening(self.words.having)}
        shown = counts.table(rows, list(rows.filter(["n", "events"]))).filter(list(names))
        first = "Group" if first in names.values() else first
        return shown.rename(columns=names).rename_axis(first).reset_index()


def row_notes(rows: pd.DataFrame) -> list[str]:
    """Why rows, named by their index, have no estimate."""
    failed = rows[rows["problem"] != ""].groupby("problem").groups
    notes = [f"{', '.join(names)}: {problem}" for problem, names in failed.items()]
    return notes + [FIRTH_NOTE] * bool("firth" in rows and rows["firth"].eq(True).any())
