"""Conditions such as `age >= 70` or `site = A, B`. They are parsed and compared, never run."""

import csv
import math
import operator
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from prsight.analyses.variables import column_named, column_words, every_value, find_column
from prsight.errors import InputError
from prsight.labels import listed
from prsight.outcomes.effects import Flags
from prsight.schema import DIAGNOSES
from prsight.study.store import Study

_ORDERS = {"≥": operator.ge, "≤": operator.le, ">": operator.gt, "<": operator.lt}
_SPELLINGS = {">=": "≥", "=>": "≥", "<=": "≤", "=<": "≤", "!=": "≠", "<>": "≠", "==": "="}
_OPPOSITES = {"≥": "<", "<": "≥", "≤": ">", ">": "≤", "=": "≠", "≠": "="}
_SIGN = re.compile(r"[<>!=]=|<>|=[<>]|[<>=≥≤≠]")
_AND = re.compile(r"\s+(?:and|&&?)\s+", re.IGNORECASE)
_LONGEST = 2000


@dataclass(frozen=True)
class Condition:
    """Several `values` go with = and ≠ only, and mean any of them."""

    column: str
    sign: str
    values: tuple[float | str, ...]

    def holds(self, values: pd.Series) -> Flags:
        """Never for a gap."""
        if self.sign in _ORDERS:
            return np.asarray(_ORDERS[self.sign](values, self.values[0]))
        return np.asarray(values.notna() & (values.isin(self.values) == (self.sign == "=")))

    @property
    def opposite(self) -> "Condition":
        return replace(self, sign=_OPPOSITES[self.sign])

    @property
    def words(self) -> str:
        return f"{column_words(self.column)} {self.sign} {listed(list(map(value_words, self.values)), 'or')}"


def value_words(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def any_of(column: str, levels: Sequence[str]) -> str:
    """The text of a condition, whatever characters the levels hold."""
    quoted = ('"' + level.replace('"', '""') + '"' if re.search('[,"]', level) else level for level in levels)
    return f"{column}={','.join(quoted)}"


def is_condition(study: Study, text: str) -> bool:
    return bool(_SIGN.search(text)) and find_column(study, text) is None


@lru_cache(maxsize=64)
def parse_conditions(study: Study, text: str) -> tuple[Condition, ...]:
    """One, or several joined by "and", all of which must hold."""
    parts = _AND.split(text)
    return tuple(_parse(study, part) for part in (parts if all(map(_SIGN.search, parts)) else [text]))


def parse_condition(study: Study, text: str) -> Condition:
    first, *others = parse_conditions(study, text)
    if others:
        raise InputError("An outcome or a split is one condition. Only a filter can join several.")
    return first


def _parse(study: Study, text: str) -> Condition:
    signs = list(_SIGN.finditer(text)) if len(text) <= _LONGEST else []
    if not signs or not text[: signs[-1].start()].strip():
        raise InputError(
            f"'{text[:80]}' is not a condition. Write a column, a sign and a value, "
            "as in age>=70 or sex=female."
        )
    # A column's own name may hold a sign.
    sign = next((each for each in reversed(signs) if find_column(study, text[: each.start()])), signs[0])
    column, typed = column_named(study, text[: sign.start()]), text[sign.end() :].strip()
    symbol, seen = _SPELLINGS.get(sign[0], sign[0]), every_value(study, column)
    if seen.dtype != object:
        numbers = [typed] if symbol in _ORDERS else _listed_values(typed)
        return Condition(column, symbol, tuple(_number(column, each) for each in numbers))
    if symbol in _ORDERS:
        raise InputError(f"{column} holds text, which has no order. Compare it with = or !=.")
    levels = sorted(seen)
    named = [typed] if typed in levels else _listed_values(typed)
    return Condition(column, symbol, tuple(_level(column, each, levels) for each in named))


def _listed_values(typed: str) -> list[str]:
    return next(csv.reader([" ".join(typed.splitlines())], skipinitialspace=True)) or [""]


def _number(column: str, typed: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(typed.strip("'\"").replace("−", "-"))):
            return number
    raise InputError(
        f"{column} holds numbers, and '{typed}' is not one. "
        "Use a decimal point, and join conditions with 'and'."
    )


def _level(column: str, typed: str, levels: list[str]) -> str:
    def loose(text: str) -> str:
        text = text.strip().strip("'").casefold()
        if column == "apoe":
            return "".join(sorted(re.sub(r"[eε/]", "", text)))
        return {"f": "female", "m": "male"}.get(text, text) if column == "sex" else text

    known = [*levels, *DIAGNOSES] if column.endswith("diagnosis") else levels
    for level in (*(each for each in known if each == typed), *known):
        if loose(level) == loose(typed):
            return level
    raise InputError(f"Nobody has {column} = '{typed}'. Its values: {', '.join(levels[:20])}.")
