"""Filtering people by any column, and splitting them into groups."""

from functools import lru_cache

import numpy as np
import pandas as pd

from prsight.analyses.conditions import (
    Condition,
    is_condition,
    parse_condition,
    parse_conditions,
    value_words,
)
from prsight.analyses.selection import Selection, people_by_id, subset_rules
from prsight.analyses.variables import (
    column_named,
    column_values,
    column_words,
    every_value,
    first_values,
    gap_reason,
)
from prsight.errors import InputError, NotEstimable
from prsight.exclusions import Rule
from prsight.outcomes.effects import Indices
from prsight.schema import DIAGNOSES
from prsight.study.store import Study

FIXED, RANDOM, EVERYONE = "fixed", "random", "all"
MOST_GROUPS = 100
_MOST_NUMBERS = 10  # A column of more distinct numbers is cut in thirds.


def filters_of(study: Study, selection: Selection) -> list[Condition]:
    return [condition for text in selection.where for condition in parse_conditions(study, text)]


def filter_words(study: Study, selection: Selection) -> str:
    return " and ".join(condition.words for condition in filters_of(study, selection))


@lru_cache(maxsize=16)
def groups_of(study: Study, by: str) -> dict[str, tuple[Condition, ...]]:
    """Each group's label, and what its members meet. They are the same whoever is selected."""
    if is_condition(study, by):
        condition = parse_condition(study, by)
        return {each.words: (each,) for each in (condition.opposite, condition)}
    column = column_named(study, by)
    levels = sorted(every_value(study, column), key=_order)
    if len(levels) < 2:
        raise NotEstimable(f"Everyone has the same {column_words(column)}, so it makes no groups.")
    if not isinstance(levels[0], str) and len(levels) > _MOST_NUMBERS:
        return _thirds(study, column)
    if len(levels) > MOST_GROUPS:
        raise InputError(f"{column} has {len(levels):,} values, and a split can have {MOST_GROUPS} groups.")
    return {_label(level): (Condition(column, "=", (level,)),) for level in levels}


def split_column(study: Study, by: str) -> str:
    return next(iter(groups_of(study, by).values()))[0].column


def choice_rules(study: Study, selection: Selection, visit_rows: Indices | None = None) -> list[Rule]:
    """Who is outside the user's group, filters and subset and then, of the rest, who cannot be placed.

    The group comes first, so that the groups' exclusions add up.
    """
    outside, unplaced = [], []
    if selection.by:
        codes, labels = group_codes(study, selection.by, visit_rows), list(groups_of(study, selection.by))
        if selection.group:
            outside.append(Rule("in another group", codes != labels.index(selection.group), is_filter=True))
        unplaced.append(Rule(without_a_group(study, selection.by), codes < 0))
    for condition in filters_of(study, selection):
        values = column_values(study, condition.column, visit_rows)
        outside.append(
            Rule(f"without {condition.words}", values.notna() & ~condition.holds(values), is_filter=True)
        )
        unplaced.append(Rule(gap_reason(study, condition.column), values.isna()))
    return [*outside, *subset_rules(people_by_id(study), selection), *unplaced]


def without_a_group(study: Study, by: str) -> str:
    return gap_reason(study, split_column(study, by))


def group_codes(study: Study, by: str, visit_rows: Indices | None = None) -> Indices:
    """Everyone's place in `groups_of`, or -1."""
    codes, values = pd.factorize(column_values(study, split_column(study, by), visit_rows))
    members = [np.all([each.holds(values) for each in met], axis=0) for met in groups_of(study, by).values()]
    return np.asarray(np.append(np.select(members, range(len(members)), -1), -1)[codes])


def _label(level: object) -> str:
    """Never the name of a row that a table adds."""
    return f"“{level}”" if level in (FIXED, RANDOM, EVERYONE) else value_words(level)


def _order(level: object) -> tuple[int, object]:
    return DIAGNOSES.index(level) if level in DIAGNOSES else len(DIAGNOSES), level


def _thirds(study: Study, column: str) -> dict[str, tuple[Condition, ...]]:
    values = first_values(study, column).dropna()
    # Round enough to be read, and to be nobody's own value.
    digits = 1 - int(np.floor(np.log10(values.std()))) if values.std() > 0 else 0
    low, high = (float(round(cut, digits)) for cut in values.quantile([1 / 3, 2 / 3]))
    below, above = Condition(column, "<", (low,)), Condition(column, ">", (high,))
    groups = {
        f"under {value_words(low)}": (below,),
        " to ".join(dict.fromkeys(map(value_words, (low, high)))): (below.opposite, above.opposite),
        f"over {value_words(high)}": (above,),
    }
    return {label: met for label, met in groups.items() if all(each.holds(values).any() for each in met)}
