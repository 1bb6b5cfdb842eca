"""An outcome in each of a study's people, and who cannot answer it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from prsight import schema
from prsight.analyses.conditions import Condition
from prsight.analyses.measures import modelled_values
from prsight.analyses.outcome import IMPAIRED_STAGES, MCI, Outcome
from prsight.analyses.selection import people_by_id
from prsight.analyses.variables import (
    at_visits,
    column_names,
    column_words,
    first_rows,
    first_values,
    is_of_visits,
    taken,
)
from prsight.errors import NotApplicable
from prsight.exclusions import Rule
from prsight.labels import measure_label
from prsight.outcomes.effects import Flags, Indices
from prsight.outcomes.follow_up import merge_near_ties
from prsight.protocols import Protocol
from prsight.study.results import cached
from prsight.study.store import Study

_LONGEST_DEATH_WINDOW = 3.0


@dataclass(frozen=True)
class Observed:
    """`columns` has the `age` to adjust for and the `value`, which is 1 for a case or an event.

    A time to an event adds entry, exit and died; a first value adds that visit's diagnosis.
    """

    columns: pd.DataFrame
    rules: tuple[Rule, ...]
    visit_rows: Indices | None = None  # the visit of each person's first value


@dataclass(frozen=True)
class _History:
    """Ages from which each person was watched for an event, and at which it came or they were last seen."""

    entry: pd.Series
    end: pd.Series
    has_event: Flags
    unwatched: Rule
    prevalent: Rule
    visit_rows: Indices | None = None


@lru_cache(maxsize=8)
def observe(study: Study, outcome: Outcome, protocol: Protocol) -> Observed:
    people = people_by_id(study)
    if outcome.kind == "repeated":
        return Observed(pd.DataFrame(index=people.index), ())
    if outcome.kind != "time-to-event":
        if outcome.column:
            return _first_value(study, outcome, outcome.column, protocol)
        return _ever(people, _history(study, outcome), protocol)
    if people["baseline_age"].isna().all():
        raise NotApplicable(f"This study has no ages, so the time to {outcome.words.noun} is unknown.")
    history = _history(study, outcome)
    return (
        _with_deaths(study, history)
        if outcome.deaths_compete
        else _onsets(people, history, outcome, protocol)
    )


def ever_dementia(people: pd.DataFrame) -> Flags:
    diagnosed = people[["baseline_diagnosis", "last_diagnosis"]].eq(schema.DEMENTIA).any(axis=1)
    return np.asarray(diagnosed | people["dementia_age"].notna())


def had_dementia_at_baseline(people: pd.DataFrame) -> Rule:
    diagnosed = people["baseline_diagnosis"].eq(schema.DEMENTIA)
    return Rule(
        "who already had dementia at baseline", diagnosed | (people["dementia_age"] <= people["entry_age"])
    )


@cached(scores=False)
def death_window(study: Study) -> float:
    """The usual years between visits. Whoever died later than that after a last contact had dropped out.

    Counting their deaths, while dropouts who live on are censored, would overstate death and hide dementia.
    """
    usual = study.query(
        """SELECT median(gap) FROM (
            SELECT age - lag(age) OVER (PARTITION BY participant_id ORDER BY visit) AS gap FROM visits
        ) WHERE gap > 0"""
    ).iloc[0, 0]
    return _LONGEST_DEATH_WINDOW if pd.isna(usual) else min(round(usual, 1), _LONGEST_DEATH_WINDOW)


def _first_value(study: Study, outcome: Outcome, column: str, protocol: Protocol) -> Observed:
    people, rows = people_by_id(study), None
    if is_of_visits(study, column) or column == "diagnosis":
        values = at_visits(study, column)
        if outcome.as_modelled:
            values = modelled_values(study, column, protocol.measures_keep_units)[0]
        rows = first_rows(study, values.notna().to_numpy())
        then = {name: taken(study, at_visits(study, name), rows) for name in ("age", "diagnosis")}
        values = taken(study, values, rows)
    elif column in column_names(study):
        values = first_values(study, column)
        then = {"age": people["baseline_age"], "diagnosis": people["baseline_diagnosis"]}
    else:
        raise NotApplicable(f"This study has no column {column}: {measure_label(column)}.")
    if outcome.case:
        values = pd.Series(outcome.case.holds(values), values.index, float).where(values.notna())
    return Observed(
        pd.DataFrame({"value": values, **then}),
        (Rule(f"with no value for {column_words(column)}", values.isna()),),
        rows,
    )


def _history(study: Study, outcome: Outcome) -> _History:
    if outcome.case:
        return _to_crossing(study, outcome.case)
    if outcome.is_death:
        return _to_death(study)
    people = people_by_id(study)
    unwatched = Rule(
        "who were never assessed", people[["last_contact_age", "last_diagnosis"]].isna().all(axis=1)
    )
    onset, has_event, prevalent = (
        people["dementia_age"],
        ever_dementia(people),
        had_dementia_at_baseline(people),
    )
    if outcome.name == MCI.name:
        if study.has("visits"):
            rows = first_rows(study, at_visits(study, "diagnosis").isin(IMPAIRED_STAGES).to_numpy())
            onset, has_event = (
                np.fmin(onset, taken(study, at_visits(study, "age"), rows)),
                has_event | (rows >= 0),
            )
        impaired = prevalent.leaves_out | people["baseline_diagnosis"].isin(IMPAIRED_STAGES)
        prevalent = Rule("who already had MCI or dementia at baseline", impaired)
    end = onset.where(has_event, people["last_contact_age"])
    return _History(people["entry_age"], end, has_event, unwatched, prevalent)


def _to_death(study: Study) -> _History:
    people, ages = people_by_id(study), at_visits(study, "age")
    last_visit = taken(study, ages, first_rows(study, ages.notna().to_numpy(), last=True))
    alive_at = people[["last_contact_age", "dementia_age"]].assign(visit=last_visit).max(axis=1)
    entry, death = people["baseline_age"], people["death_age"]
    unwatched, early = (
        Rule("with no age", entry.isna()),
        Rule("who died by their first visit", death <= entry),
    )
    return _History(entry, death.fillna(alive_at), death.notna().to_numpy(), unwatched, early)


def _to_crossing(study: Study, case: Condition) -> _History:
    if not is_of_visits(study, case.column):
        raise NotApplicable(f"{case.words} is not measured at visits, so there is no time to it.")
    values, ages = at_visits(study, case.column), at_visits(study, "age")
    known = (values.notna() & ages.notna()).to_numpy()
    first, crossing = first_rows(study, known), first_rows(study, known & case.holds(values))
    last = np.where(crossing >= 0, crossing, first_rows(study, known, last=True))
    return _History(
        taken(study, ages, first),
        taken(study, ages, last),
        crossing >= 0,
        Rule(f"with no value for {column_words(case.column)}", first < 0),
        Rule("who had reached it at their first value", (crossing == first) & (first >= 0)),
        first,
    )


def _ever(people: pd.DataFrame, history: _History, protocol: Protocol) -> Observed:
    """People who ever had the diagnosis, against people last seen unimpaired."""
    age = people["baseline_age"]
    if not protocol.odds_age_at_baseline:
        age = history.end.fillna(age)
    neither = ~history.has_event & ~people["last_diagnosis"].isin(schema.UNIMPAIRED)
    has_mci = (neither & people["last_diagnosis"].notna()).any()
    reason = "last seen with MCI or with no diagnosis" if has_mci else "with no diagnosis"
    return Observed(
        pd.DataFrame({"age": age, "value": history.has_event.astype(float)}), (Rule(reason, neither),)
    )


def _onsets(people: pd.DataFrame, history: _History, outcome: Outcome, protocol: Protocol) -> Observed:
    """A death counts as censoring at the last contact."""
    from_birth, zeros = outcome.is_from_birth(protocol), np.zeros(len(people))
    entry, exit = zeros if from_birth else history.entry.to_numpy(), history.end.to_numpy()
    known = np.isfinite(entry + exit)
    entry, exit = merge_near_ties(np.where(known, entry, 0), np.where(known, exit, 0))
    has_mci = ~history.has_event & people["last_diagnosis"].isin(schema.MCI_STAGES)
    rules = (
        history.unwatched,
        Rule("last seen with MCI", has_mci & outcome.over_time("age").is_from_birth(protocol)),
        *([] if from_birth else [history.prevalent]),
        Rule("with no follow-up", exit <= entry),
    )
    if outcome.time_scale == "years":
        entry, exit = merge_near_ties(zeros, exit - entry)
    columns = {"age": history.entry, "value": history.has_event.astype(float), "entry": entry, "exit": exit}
    return Observed(pd.DataFrame({**columns, "died": False}), rules, history.visit_rows)


def _with_deaths(study: Study, history: _History) -> Observed:
    """Years from baseline to the event, death or the last contact."""
    death = people_by_id(study)["death_age"]
    died = ~history.has_event & (death - history.end <= death_window(study))
    # Rounded, so that 75.1 - 70.1 is five years and not a hair more or less.
    years = (death.where(died, history.end) - history.entry).round(6)
    columns = {"age": history.entry, "value": history.has_event.astype(float), "entry": 0.0, "exit": years}
    rules = (history.prevalent, history.unwatched, Rule("with no follow-up", ~(years > 0)))
    return Observed(pd.DataFrame({**columns, "died": died}), rules, history.visit_rows)
