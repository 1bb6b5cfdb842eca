"""A column's cells as the values its role calls for, or a message that names the cell that is not one."""

import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from prsight.readers import codes, columns, values
from prsight.readers.column_map import ColumnMap
from prsight.readers.columns import IGNORE
from prsight.readers.text import TextTable

MAX_AGE = 125
_ADULT_AGE = 18
_VALUES_TO_JUDGE = 50
_TOP_SCORES = {"mmse": 30, "faq": 30, "cdrsb": 18, "adas13": 85}
SENTINELS = (-9.0, -99.0, -999.0, -9999.0, 999.0, 9999.0)
_AGES = ("age", "baseline_age", "dementia_age", "last_contact_age", "death_age")
_DIAGNOSIS = "is not a known diagnosis (CN, SMC, MCI, EMCI, LMCI, dementia)"
_CODED: dict[str, tuple[Callable[[str], Any], str, str]] = {
    "sex": (codes.sex, "sex", "is not a known sex (male, female, or PLINK's 1 and 2)"),
    "diagnosis": (codes.diagnosis, "diagnosis", _DIAGNOSIS),
    "baseline_diagnosis": (codes.diagnosis, "diagnosis", _DIAGNOSIS),
    "apoe": (codes.apoe, "apoe", "is not an APOE genotype such as e3/e4 or 34 (Excel turns 3/4 into a date)"),
    "apoe_allele1": (codes.apoe_allele, "apoe", "is not an APOE allele (2, 3 or 4)"),
    "apoe_allele2": (codes.apoe_allele, "apoe", "is not an APOE allele (2, 3 or 4)"),
}


class CellParser:
    """Parses a table's columns, and collects notes on what it changed."""

    def __init__(self, table: TextTable, column_map: ColumnMap) -> None:
        self.table = table
        self.map = column_map
        self.notes: list[str] = []
        declared = columns.matching(column_map.missing, list(table.cells.columns))
        self.missing = {column: column_map.missing[name] for name, column in declared.items()}

    def parse(self, column: str, role: str) -> np.ndarray:
        missing = self.missing.get(column, ())
        if role in _CODED:
            return self._coded(column, role)
        if role == "cohort":
            return values.recode(self.table, column, _one_spelling(), "", missing)
        if columns.is_category(role):
            spelling = _one_spelling()
            labels = values.recode(self.table, column, lambda text: spelling(codes.whole(text)), "", missing)
            # Among labels, as of a treatment, this is an answer and no gap.
            is_none = self.table.cells[column].str.lower().eq("none").to_numpy(bool)
            return np.where(is_none & ("none" not in map(str.lower, missing)), "none", labels)
        if role in ("visit", "visit_date"):
            return values.recode(self.table, column, codes.visit if role == "visit" else str, "", missing)
        numbers = self._numbers(column)
        self._check_range(column, role, numbers)
        return numbers

    def _coded(self, column: str, role: str) -> np.ndarray:
        usual, section, problem = _CODED[role]
        declared = {code.casefold(): meaning for code, meaning in self.map.codes.get(section, {}).items()}
        remedy = f"Correct it, or declare it under [codes.{section}] in the map."
        if role == "sex":
            self._check_sex_numbers(column, declared)

        def meaning(text: str) -> Any:
            spelled = declared.get(codes.whole(text).casefold(), text)
            return None if spelled.casefold() in values.MISSING else usual(spelled)

        return values.recode(
            self.table, column, meaning, f"{problem}. {remedy}", self.missing.get(column, ())
        )

    def _check_sex_numbers(self, column: str, declared: Mapping[str, str]) -> None:
        """Beside 2, a 0 is PLINK's unknown. Without a 2 it may be either sex."""
        cells = self.table.cells[column]
        used = {codes.whole(text): text for text in cells.unique()}
        is_declared = "0" in declared or "0" in self.missing.get(column, ())
        if "0" in used and "2" not in used and not is_declared:
            raise self.table.fault(
                column,
                cells.index[cells == used["0"]][0],
                'could be either sex. Say which in the map: [codes.sex] 0 = "female" and 1 = "male", or the '
                "other way round.",
            )
        if (
            declared
            and (undeclared := sorted({"1", "2"} & used.keys() - declared.keys()))
            and "0" in declared
        ):
            row = cells.index[cells == used[undeclared[0]]][0]
            raise self.table.fault(column, row, "is not under [codes.sex] in the map. Declare every code.")

    def _numbers(self, column: str) -> np.ndarray:
        parsed = values.parse_numbers(
            self.table, column, decimal=self.map.decimal, missing=self.missing.get(column, ())
        )
        self._refuse(
            column,
            parsed.unreadable,
            "is not a number. Correct it, list it under [missing] in the map, or set the column to "
            f'"{IGNORE}" there.',
        )
        if count := int(parsed.at_limit.sum()):
            self.notes.append(f"{column}: {count:,} written as beyond a limit, and set to that limit.")
        return parsed.values

    def _check_range(self, column: str, role: str, numbers: np.ndarray) -> None:
        remedy = f'If it means no value, say so in the map: [missing] "{column}" = [that code].'
        if role in _AGES:
            is_impossible = (numbers < 0) | (numbers > MAX_AGE)
            if role == "dementia_age" or (numbers >= _ADULT_AGE).any():
                is_impossible |= numbers == 0
            self._refuse(column, is_impossible, f"is not an age in years. {remedy}")
        elif role == "e4_count":
            is_count = np.isin(numbers, (0, 1, 2)) | np.isnan(numbers)
            self._refuse(column, ~is_count, f"is not 0, 1 or 2. {remedy}")
        if self.missing.get(column) != ():
            problem = f"looks like a code. {remedy} An empty list keeps it."
            self._refuse(column, _stray_codes(numbers) | _off_scale(role, numbers), problem)

    def _refuse(self, column: str, wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            raise self.table.fault(column, self.table.cells.index[wrong][0], problem)


def _one_spelling() -> Callable[[str], str]:
    """Labels that differ only in case, or in how an accent is stored, take the first one's spelling."""
    first: dict[str, str] = {}

    def spelling(label: str) -> str:
        label = unicodedata.normalize("NFC", label)
        return first.setdefault(label.casefold(), label)

    return spelling


def _off_scale(role: str, numbers: np.ndarray) -> np.ndarray:
    """Above a test's top score, or a lone negative code among values that cannot be negative."""
    # Standardised values are negative half of the time; a code is the only negative value or two.
    negatives = set(numbers[numbers < 0])
    if role in columns.SIGNED_MEASURES:
        is_coded = False
    elif role in ("education", *columns.KNOWN_MEASURES):
        is_coded = negatives <= {-1, -4, *SENTINELS}
    else:
        is_coded = negatives in ({-4}, {-1, -4}) and (numbers >= 0).sum() >= _VALUES_TO_JUDGE
    return np.asarray((numbers > _TOP_SCORES.get(role, np.inf)) | ((numbers < 0) & is_coded))


def _stray_codes(numbers: np.ndarray) -> np.ndarray:
    """Cells such as -9 or 999 that lie far outside all the other values."""
    coded = np.isin(numbers, SENTINELS)
    others = numbers[~coded & ~np.isnan(numbers)]
    if not coded.any() or not len(others):
        return np.zeros(len(numbers), dtype=bool)
    low, high = others.min(), others.max()
    below = (numbers < 0) & ((low >= 0) | (numbers < low - (high - low)))
    return np.asarray(coded & (below | ((numbers > 0) & (numbers > 5 * max(high, -low)))))
