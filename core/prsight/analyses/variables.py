"""Any column of a study as one value a person, to adjust for, filter on or split by."""

from difflib import get_close_matches
from functools import lru_cache

import numpy as np
import pandas as pd

from prsight.analyses.selection import people_by_id
from prsight.errors import InputError
from prsight.labels import measure_name
from prsight.outcomes.effects import Flags, Indices
from prsight.schema import is_pc
from prsight.study.columns import person_column, visit_column
from prsight.study.store import Study, quote

# By the name that a user gives it, the column of the participants that it comes from.
_OF_PEOPLE = {
    "age": "baseline_age",
    "diagnosis": "baseline_diagnosis",
    "e4": "apoe",
    "ancestry": "main_ancestry",
    **{
        name: name
        for name in (
            *("sex", "education", "cohort", "apoe", "baseline_age", "baseline_diagnosis", "last_diagnosis"),
            *("dementia_age", "last_contact_age", "death_age"),
        )
    },
}
_READ_TOGETHER = 16  # measures, which one query gives about as fast as one
_WORDS = {"apoe": "APOE", "e4": "APOE ε4", "ancestry": "ancestry group"}


@lru_cache(maxsize=4)
def column_names(study: Study) -> tuple[str, ...]:
    people = people_by_id(study)
    usual = [name for name, source in _OF_PEOPLE.items() if people[source].notna().any()]
    if people["main_ancestry"].all():
        usual.remove("ancestry")
    return tuple(dict.fromkeys([*usual, *study.categories, *study.measures, *filter(is_pc, people)]))


def find_column(study: Study, typed: str) -> str | None:
    """The study's own spelling. Case, and spaces for underscores, count only where they tell two apart."""
    if (typed := typed.strip()) in column_names(study):
        return typed
    alike = [name for name in column_names(study) if _loose(name) == _loose(typed)]
    return alike[0] if len(alike) == 1 else None


def column_named(study: Study, typed: str) -> str:
    if name := find_column(study, typed):
        return name
    if _loose(typed) == "ancestry":
        raise InputError("This study has one ancestry group only, or no genetic PCs to tell groups by.")
    close = get_close_matches(typed, column_names(study), n=1)
    hint = f"Did you mean '{close[0]}'?" if close else f"It has {', '.join(column_names(study)[:40])}."
    raise InputError(f"The study has no column '{typed}'. {hint}")


def column_words(name: str) -> str:
    return _WORDS.get(name) or measure_name(name)


def is_of_visits(study: Study, name: str) -> bool:
    return name in study.measures or name in study.categories


def digested_as(study: Study, name: str) -> str:
    """The name of its digest, by which a run knows that it has changed."""
    return visit_column(name) if is_of_visits(study, name) else person_column(_OF_PEOPLE.get(name, name))


def column_values(study: Study, name: str, visit_rows: Indices | None = None) -> pd.Series:
    """By participant ID. A column that changes between visits is taken at `visit_rows`, or at baseline."""
    if not (is_of_visits(study, name) or (visit_rows is not None and name in ("age", "diagnosis"))):
        return _of_person(study, name)
    if is_of_visits(study, name) and (steady := _steady_values(study, name)) is not None:
        return steady
    values = at_visits(study, name)
    rows = first_rows(study, np.ones(len(values), dtype=bool))
    return taken(study, values, rows if visit_rows is None else np.where(visit_rows < 0, rows, visit_rows))


@lru_cache(maxsize=8)
def _steady_values(study: Study, name: str) -> pd.Series | None:
    """Each person's value, from whichever visit has it, if nobody's ever changes."""
    values, person = at_visits(study, name), people_of_visits(study)
    codes = pd.factorize(values)[0]
    first = first_rows(study, codes >= 0)
    return taken(study, values, first) if (codes[first[person]] == codes)[codes >= 0].all() else None


def gap_reason(study: Study, name: str) -> str:
    changes = is_of_visits(study, name) and _steady_values(study, name) is None
    return f"with no {'baseline ' * changes}value for {column_words(name)}"


def every_value(study: Study, name: str) -> pd.Series:
    """The distinct values, at any visit."""
    is_per_visit = is_of_visits(study, name) or (name == "diagnosis" and study.has("visits"))
    return (at_visits(study, name) if is_per_visit else _of_person(study, name)).drop_duplicates().dropna()


def first_values(study: Study, name: str) -> pd.Series:
    if not is_of_visits(study, name):
        return _of_person(study, name)
    values = at_visits(study, name)
    return taken(study, values, first_rows(study, values.notna().to_numpy()))


def at_visits(study: Study, name: str) -> pd.Series:
    numbers = ("age", *study.measures)
    start = numbers.index(name) // _READ_TOGETHER * _READ_TOGETHER if name in numbers else None
    return _visit_columns(study, (name,) if start is None else numbers[start : start + _READ_TOGETHER])[name]


@lru_cache(maxsize=8)
def _visit_columns(study: Study, names: tuple[str, ...]) -> pd.DataFrame:
    return study.query(f"SELECT {', '.join(map(quote, names))} FROM visits")


@lru_cache(maxsize=2)
def people_of_visits(study: Study) -> Indices:
    """Each visit's row of `study.participants`."""
    with_visits = study.query("SELECT participant_id FROM visits WHERE visit = 0")["participant_id"]
    rows = people_by_id(study).index.get_indexer(with_visits)
    return np.asarray(rows[(at_visits(study, "visit") == 0).to_numpy().cumsum() - 1])


def first_rows(study: Study, among: Flags, *, last: bool = False) -> Indices:
    """Each person's first of these visits, or their last; -1 without any."""
    rows = np.flatnonzero(among)[:: -1 if last else 1]
    person = people_of_visits(study)[rows]
    starts = np.diff(person, prepend=-1) != 0
    found = np.full(len(people_by_id(study)), -1)
    found[person[starts]] = rows[starts]
    return found


def taken(study: Study, values: pd.Series, visit_rows: Indices) -> pd.Series:
    """The visits' `values` at each person's row."""
    return values.reindex(visit_rows).set_axis(people_by_id(study).index)


def _of_person(study: Study, name: str) -> pd.Series:
    people = people_by_id(study)
    values = people[_OF_PEOPLE.get(name, name)]
    if name == "ancestry":
        return values.map({True: "main", False: "other"}).where(people["sample_index"].notna())
    if name == "e4":
        kinds = {each: "carrier" if "4" in each else "non-carrier" for each in values.dropna().unique()}
        return values.map(kinds).astype(object)
    return values


def _loose(name: str) -> str:
    return name.strip().casefold().replace(" ", "_")
