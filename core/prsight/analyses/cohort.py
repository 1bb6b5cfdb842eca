"""Table 1: who the people are, in all and by group."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from prsight.analyses.conditions import value_words
from prsight.analyses.groups import EVERYONE, group_codes, groups_of, split_column
from prsight.analyses.sample import select_sample
from prsight.analyses.selection import Selection, people_by_id
from prsight.analyses.variables import at_visits, column_words, first_rows, first_values, is_of_visits
from prsight.exclusions import Note, Rule, with_notes
from prsight.labels import listed
from prsight.outcomes.effects import Flags
from prsight.schema import DIAGNOSES
from prsight.study.results import cached
from prsight.study.store import Study

PEOPLE, UNKNOWN = "people", "unknown"
USUAL = ("baseline_age", "education", "sex", "apoe", "baseline_diagnosis", "last_diagnosis")
_MOST_LEVELS = 20
_MOST_MEASURES = 40
_COLUMNS = [
    "group",
    "characteristic",
    "level",
    "n",
    "count",
    "percent",
    "mean",
    "sd",
    "median",
    "q1",
    "q3",
    "min",
    "max",
]


@dataclass(frozen=True)
class Characteristics:
    """`table` is that of `describe`. `in_halves` are the measures of whole or half numbers only."""

    table: pd.DataFrame
    in_halves: tuple[str, ...]
    notes: tuple[Note, ...] = ()


def cohort_table(study: Study, selection: Selection) -> pd.DataFrame:
    result = cohort_of(study, selection)
    return with_notes(result.table, result.notes)


def cohort_of(study: Study, selection: Selection) -> Characteristics:
    chosen = {name: getattr(selection, name) for name in ("subset", "ancestry", "where", "by")}
    return _cohort(study, Selection(**chosen))


@cached(scores=False)
def _cohort(study: Study, selection: Selection) -> Characteristics:
    everyone, rules = people_by_id(study), []
    if by := selection.by:
        # By the first value, as the rows are.
        column = split_column(study, by)
        measured = at_visits(study, column).notna().to_numpy() if is_of_visits(study, column) else None
        codes = group_codes(study, by, None if measured is None else first_rows(study, measured))
        rules.append(Rule(f"with no value for {column_words(column)}", codes < 0))
    sample = select_sample(study, replace(selection, by=None), rules=rules)
    rows = everyone.index.get_indexer(sample.people.index)
    columns = {name: everyone[name] for name in (*USUAL, "cohort")}
    columns["years_followed"] = everyone["last_contact_age"] - everyone["baseline_age"]
    if not columns["years_followed"].any():
        del columns["years_followed"], columns["last_diagnosis"]
    own = {name: first_values(study, name) for name in (*study.categories, *study.measures[:_MOST_MEASURES])}
    too_many = [name for name in study.categories if own[name].nunique() > _MOST_LEVELS]
    columns |= {
        f"“{name}”" if name in (PEOPLE, *columns) else name: values
        for name, values in own.items()
        if name not in too_many
    }
    groups = {EVERYONE: np.ones(len(rows), dtype=bool)}
    if by:
        groups |= {label: codes[rows] == code for code, label in enumerate(groups_of(study, by))}
    notes = [f"Not listed, having over {_MOST_LEVELS} values: {listed(too_many)}."] * bool(too_many)
    notes += [f"Only the first {_MOST_MEASURES} measures are listed."] * (
        len(study.measures) > _MOST_MEASURES
    )
    notes += [f"Nobody is in the group {label}." for label, members in groups.items() if not members.any()]
    present = {label: members for label, members in groups.items() if members.any()}
    result = describe(pd.DataFrame(columns).iloc[rows], present)
    return Characteristics(result.table, result.in_halves, (*notes, *sample.exclusions))


def describe(people: pd.DataFrame, groups: Mapping[str, Flags]) -> Characteristics:
    """A row for each group and number, or level of a category. `n` counts those behind the row's figures."""
    # The SD of a number with two values would give a report's rounded count back.
    people = people.dropna(axis=1, how="all").apply(
        lambda values: values.map(value_words, na_action="ignore") if values.nunique() == 2 else values
    )
    rows = [
        {"group": label, "characteristic": PEOPLE, "n": members.sum()} for label, members in groups.items()
    ]
    for name, values in people.items():
        summaries = _levels(values, groups) if values.dtype == object else _numbers(values, groups)
        rows += [{"characteristic": name, **summary} for summary in summaries]
    numbers = people.select_dtypes("number")
    in_halves = numbers.columns[((2 * numbers.fillna(0)) % 1 == 0).all()]
    return Characteristics(pd.DataFrame(rows, columns=_COLUMNS).astype({"count": "Int64"}), tuple(in_halves))


def _numbers(values: pd.Series, groups: Mapping[str, Flags]) -> Iterator[dict[str, Any]]:
    is_known = values.notna().to_numpy()
    for label, members in groups.items():
        known = pd.Series(values.to_numpy()[members & is_known])
        quartiles = dict(
            zip(("min", "q1", "median", "q3", "max"), known.quantile(np.linspace(0, 1, 5)), strict=True)
        )
        yield {"group": label, "n": len(known), "mean": known.mean(), "sd": known.std(), **quartiles}


def _levels(values: pd.Series, groups: Mapping[str, Flags]) -> Iterator[dict[str, Any]]:
    codes, levels = pd.factorize(values.where(values.notna(), UNKNOWN))
    order = [*DIAGNOSES, *sorted(set(levels) - {UNKNOWN}), UNKNOWN]
    counts = {label: np.bincount(codes[members], minlength=len(levels)) for label, members in groups.items()}
    for code, level in sorted(enumerate(levels), key=lambda each: order.index(each[1])):
        for label, tally in counts.items():
            count, total = tally[code], tally.sum()
            yield {
                "group": label,
                "level": level,
                "n": total,
                "count": count,
                "percent": 100 * count / max(total, 1),
            }
