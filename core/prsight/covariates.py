"""What a model adjusts for. The default is written here once; each analysis says how it departs from it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.genetics.apoe import allele_counts
from prsight.labels import listed, measure_name
from prsight.schema import is_pc

_PCS = "genetic PCs"
_NO_LEVEL = "unknown"
# Most studies are one cohort, and many have no APOE; neither is a shortcoming worth a note.
_OPTIONAL = ("cohort", "apoe")


@dataclass(frozen=True)
class Covariates:
    """Numbers enter as they are, `sex` as 1 for male, `apoe` as copies of ε2 and ε4, and text as a category.

    An unknown cohort is a level of its own. Any other gap leaves the person out or, with `gaps_take_mean`,
    takes the mean or a level of its own.
    """

    columns: tuple[str, ...] = ("age", "sex", "education", "cohort")
    pcs: int = 5
    gaps_take_mean: bool = False

    def plus(self, *columns: str) -> "Covariates":
        return replace(self, columns=tuple(dict.fromkeys([*self.columns, *columns])))

    def without(self, *columns: str) -> "Covariates":
        return replace(self, columns=tuple(name for name in self.columns if name not in columns))

    @property
    def pc_columns(self) -> tuple[str, ...]:
        return tuple(f"pc{number}" for number in range(1, self.pcs + 1))

    def lacking(self, people: pd.DataFrame) -> list[str]:
        """Those that a reader would expect, and that none of these people has."""
        lacking = [name for name in self.columns if name not in _OPTIONAL and people[name].isna().all()]
        lacks_pcs = self.pcs and "pc1" not in people and people["sample_index"].notna().any()
        return [*lacking, _PCS] if lacks_pcs else lacking

    def matrix(self, people: pd.DataFrame, reference: NDArray[np.bool_] | None = None) -> pd.DataFrame:
        """The terms that vary among the `reference` rows, by default all. A level is `column: level`."""
        rows = slice(None) if reference is None else reference
        numbers: dict[str, pd.Series] = {}
        levels: dict[str, pd.Series] = {}
        for name in (*self.columns, *(name for name in self.pc_columns if name in people)):
            values = people[name]
            if name == "sex":
                numbers[name] = values.map({"male": 1.0, "female": 0.0})
            elif name == "apoe":
                levels.update(allele_counts(values).items())
            elif values.dtype == object:
                codes, names = pd.factorize(values.where(values.notna(), _NO_LEVEL), sort=True)
                is_gap = values.isna().to_numpy() & (name != "cohort" and not self.gaps_take_mean)
                for code in np.unique(codes[rows][~is_gap[rows]])[1:]:
                    levels[f"{name}: {names[code]}"] = np.where(is_gap, np.nan, codes == code)
            else:
                numbers[name] = values
        terms = pd.DataFrame(numbers | levels, people.index, dtype=float)
        terms = terms.loc[:, terms[rows].max() > terms[rows].min()]
        return terms.fillna(terms[rows].mean()) if self.gaps_take_mean else terms


DEFAULT_COVARIATES = Covariates()


def is_cohort(term: str) -> bool:
    return term.startswith("cohort: ")


def term_names(terms: Iterable[str]) -> list[str]:
    """The covariates behind a matrix's columns, in words."""
    names = {"e2": "APOE", "e4": "APOE"}
    words = (_PCS if is_pc(term) else names.get(term, term.partition(": ")[0]) for term in terms)
    return list(dict.fromkeys(map(measure_name, words)))


def describe_terms(terms: Iterable[str], joint: str = "and") -> str:
    return listed(term_names(terms), joint)
