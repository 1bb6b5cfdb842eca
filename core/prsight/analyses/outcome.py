"""What an analysis asks of people, and who can answer it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
import pandas as pd

from prsight import schema
from prsight.analyses.selection import people_by_id
from prsight.errors import InputError, NotApplicable
from prsight.exclusions import Rule
from prsight.labels import measure_label, measure_name
from prsight.outcomes.follow_up import merge_near_ties
from prsight.protocols import Protocol
from prsight.study.columns import visit_column
from prsight.study.results import cached
from prsight.study.store import Study, quote

Kind = Literal["binary", "continuous", "repeated", "time-to-event"]
POSITIVE_FROM = 17  # Centiloids
TIME_SCALES = ("age", "years")
_LONGEST_DEATH_WINDOW = 3.0


@dataclass(frozen=True)
class Outcome:
    """With a `column` of the visits, a person's first value there; without, whether or when dementia came."""

    name: str
    kind: Kind
    column: str | None = None
    cut_off: float | None = None  # a case is at or above it
    time_scale: str = "age"
    deaths_compete: bool = False

    @classmethod
    def named(cls, study: Study, name: str) -> "Outcome":
        """A measure of the study, or one of the outcomes that have a name of their own."""
        if name in study.measures:
            return cls(name, "binary" if _has_two_values(study, name) else "continuous", name)
        if name not in _NAMED:
            raise InputError(f"This study has no outcome '{name}'.")
        return _NAMED[name]

    def over_time(self, time_scale: str, *, deaths_compete: bool = False) -> "Outcome":
        if time_scale not in TIME_SCALES:
            raise InputError(f"The time scale must be {' or '.join(TIME_SCALES)}.")
        return replace(self, kind="time-to-event", time_scale=time_scale, deaths_compete=deaths_compete)

    @property
    def inputs(self) -> tuple[str, ...]:
        return (visit_column(self.column),) if self.column else ()


DEMENTIA = Outcome("dementia", "binary")
AMYLOID = Outcome("amyloid_centiloid", "continuous", "amyloid_centiloid")
AMYLOID_POSITIVE = replace(AMYLOID, name="amyloid_positive", kind="binary", cut_off=POSITIVE_FROM)
IMPAIRED = Outcome("impaired", "binary", "diagnosis")
# Each measure has its own people and ages, which the trajectory model takes from the visits.
ANY_COURSE = Outcome("course", "repeated")
_NAMED = {outcome.name: outcome for outcome in (DEMENTIA, AMYLOID_POSITIVE, IMPAIRED)}
_TITLES = {AMYLOID_POSITIVE.name: "Amyloid positivity", IMPAIRED.name: "Cognitive impairment"}


def outcome_name(name: str) -> str:
    return _TITLES.get(name) or measure_name(name)


def outcome_label(name: str) -> str:
    """With its unit."""
    return _TITLES.get(name) or measure_label(name)


@dataclass(frozen=True)
class Observed:
    """An outcome in all of a study's people.

    `columns` has the `age` to adjust for and the `value`, which is 1 for a case or an event. A time to an
    event adds entry, exit and died; a first value adds that visit's diagnosis.
    """

    columns: pd.DataFrame
    rules: tuple[Rule, ...]


@lru_cache(maxsize=8)
def observe(study: Study, outcome: Outcome, protocol: Protocol) -> Observed:
    people = people_by_id(study)
    if outcome.kind == "repeated":
        return Observed(pd.DataFrame(index=people.index), ())
    if outcome.column:
        return _first_values(study, people, outcome, outcome.column)
    require_diagnoses(study)
    if outcome.kind == "binary":
        return _ever(people, protocol)
    if people["baseline_age"].isna().all():
        raise NotApplicable("This study has no ages, so the time to dementia is unknown.")
    return _with_deaths(study, people) if outcome.deaths_compete else _onsets(people, outcome, protocol)


def require_diagnoses(study: Study) -> None:
    people = people_by_id(study)
    if people["dementia_age"].isna().all() and people["last_diagnosis"].isna().all():
        raise NotApplicable("This study has no diagnoses, so there is no dementia to relate a score to.")


def ever_dementia(people: pd.DataFrame) -> np.ndarray:
    diagnosed = people["baseline_diagnosis"].eq(schema.DEMENTIA) | people["last_diagnosis"].eq(
        schema.DEMENTIA
    )
    return np.asarray(diagnosed | people["dementia_age"].notna())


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


def _has_two_values(study: Study, measure: str) -> bool:
    firsts = f"SELECT arg_min({quote(measure)}, visit) AS first FROM visits GROUP BY participant_id"
    return bool(study.query(f"SELECT count(DISTINCT first) FROM ({firsts})").iat[0, 0] == 2)


def _first_values(study: Study, people: pd.DataFrame, outcome: Outcome, column: str) -> Observed:
    if column != "diagnosis" and column not in study.measures:
        raise NotApplicable(f"This study has no column {column}: {measure_label(column)}.")
    first = study.query(
        f"""SELECT participant_id, {quote(column)} AS value, age, diagnosis FROM visits
        WHERE {quote(column)} IS NOT NULL QUALIFY visit = min(visit) OVER (PARTITION BY participant_id)"""
    ).set_index("participant_id")
    if column == "diagnosis":
        first["value"] = ~first["value"].isin(schema.UNIMPAIRED)
    elif outcome.kind == "binary":
        first["value"] = first["value"] >= (
            first["value"].max() if outcome.cut_off is None else outcome.cut_off
        )
    columns = first.astype({"value": float}).reindex(people.index)
    return Observed(columns, (Rule("without the outcome", ~np.isfinite(columns["value"].to_numpy())),))


def _last_age(people: pd.DataFrame) -> pd.Series:
    """The age at onset or, without dementia, at the last contact."""
    return people["dementia_age"].where(ever_dementia(people), people["last_contact_age"])


def _ever(people: pd.DataFrame, protocol: Protocol) -> Observed:
    """People who ever had dementia, against people last seen unimpaired."""
    is_case, age = ever_dementia(people), people["baseline_age"]
    if not protocol.odds_age_at_baseline:
        age = _last_age(people).fillna(age)
    neither = ~is_case & ~people["last_diagnosis"].isin(schema.UNIMPAIRED)
    columns = pd.DataFrame({"age": age, "value": is_case.astype(float)})
    return Observed(columns, (Rule("last seen with MCI or with no diagnosis", neither),))


def _never_assessed(people: pd.DataFrame) -> Rule:
    return Rule(
        "who were never assessed", people["last_contact_age"].isna() & people["last_diagnosis"].isna()
    )


def _onsets(people: pd.DataFrame, outcome: Outcome, protocol: Protocol) -> Observed:
    """A death counts as censoring at the last contact."""
    is_case, zeros = ever_dementia(people), np.zeros(len(people))
    from_birth = outcome.time_scale == "age" and not protocol.delayed_entry
    entry, exit = zeros if from_birth else people["entry_age"].to_numpy(), _last_age(people).to_numpy()
    known = np.isfinite(entry + exit)
    entry, exit = merge_near_ties(np.where(known, entry, 0), np.where(known, exit, 0))
    has_mci = ~is_case & people["last_diagnosis"].isin(schema.MCI_STAGES)
    rules = (
        _never_assessed(people),
        Rule("last seen with MCI", has_mci & (not protocol.delayed_entry)),
        *([] if from_birth else [had_dementia_at_baseline(people)]),
        Rule("with no follow-up", exit <= entry),
    )
    if outcome.time_scale == "years":
        entry, exit = merge_near_ties(zeros, exit - entry)
    columns = {"age": people["entry_age"], "value": is_case.astype(float), "entry": entry, "exit": exit}
    return Observed(pd.DataFrame({**columns, "died": False}), rules)


def had_dementia_at_baseline(people: pd.DataFrame) -> Rule:
    diagnosed = people["baseline_diagnosis"].eq(schema.DEMENTIA)
    return Rule(
        "who already had dementia at baseline", diagnosed | (people["dementia_age"] <= people["entry_age"])
    )


def _with_deaths(study: Study, people: pd.DataFrame) -> Observed:
    """Years from baseline to dementia, death or the last contact."""
    is_case = ever_dementia(people)
    died = ~is_case & (people["death_age"] - people["last_contact_age"] <= death_window(study))
    # Rounded, so that 75.1 - 70.1 is five years and not a hair more or less.
    years = (people["death_age"].where(died, _last_age(people)) - people["entry_age"]).round(6)
    columns = {"age": people["entry_age"], "value": is_case.astype(float), "entry": 0.0, "exit": years}
    rules = (
        had_dementia_at_baseline(people),
        _never_assessed(people),
        Rule("with no follow-up", ~(years > 0)),
    )
    return Observed(pd.DataFrame({**columns, "died": died}), rules)
