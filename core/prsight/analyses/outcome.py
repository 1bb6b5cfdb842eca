"""What an analysis asks of people, from a short text, and the words for it."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from prsight import schema
from prsight.analyses.conditions import Condition, is_condition, parse_condition
from prsight.analyses.selection import Selection, people_by_id
from prsight.analyses.variables import column_named, column_words, find_column, first_values, is_of_visits
from prsight.errors import InputError, NotApplicable, PRSightError
from prsight.labels import measure_label, measure_name
from prsight.protocols import Protocol
from prsight.study.columns import visit_column
from prsight.study.store import Study

Kind = Literal["binary", "continuous", "repeated", "time-to-event"]
POSITIVE_FROM = 17  # Centiloids
TIME_SCALES = ("age", "years")
# These sort after the word for a case, and nobody means them by "the higher".
_NOT_A_CASE = re.compile(
    r"non|not?\b|never|neg|un(affected|impaired|exposed)|control|ctrl|healthy|normal|intact|(cn|cu|hc|nc|nl)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Wording:
    """An outcome in a sentence. The examples are dementia's."""

    noun: str  # the odds of dementia
    having: str  # 120 with dementia
    free: str  # the share free of dementia
    reached: str  # 12 in 100 developed dementia
    event: str = "event"  # one diagnosis
    events: str = "events"  # too few diagnoses
    marked: str = "reached it"  # 30 diagnosed
    comes: str = "reaches it"  # who is diagnosed first

    @classmethod
    def of_state(cls, noun: str) -> "Wording":
        return cls(noun, f"with {noun}", f"free of {noun}", f"reached {noun}")

    @classmethod
    def of_diagnosis(cls, noun: str) -> "Wording":
        said = ("diagnosis", "diagnoses", "diagnosed", "is diagnosed")
        return cls(noun, f"with {noun}", f"free of {noun}", f"developed {noun}", *said)


@dataclass(frozen=True)
class Outcome:
    """With a `column`, a person's first value there, or when it first met `case`; without, as `name` says."""

    name: str
    kind: Kind
    column: str | None = None
    case: Condition | None = None
    time_scale: str = "age"
    deaths_compete: bool = False
    as_modelled: bool = False  # on the scale of the trajectories, not as recorded

    @classmethod
    def named(cls, study: Study, name: str) -> "Outcome":
        """A column of the study, or one of the outcomes that have a name of their own."""
        if name in _NAMED and not is_of_visits(study, name):
            return _NAMED[name]
        column = column_named(study, name)
        levels = sorted(first_values(study, column).dropna().unique())
        if len(levels) == 2:
            case = levels[0] if _NOT_A_CASE.match(str(levels[1])) else levels[1]
            return cls(column, "binary", column, Condition(column, "=", (case,)))
        if levels and isinstance(levels[0], str):
            raise InputError(f"Say which value of {column} is the outcome, as in {column}={levels[0]}.")
        return cls(column, "continuous", column)

    def over_time(self, time_scale: str, *, deaths_compete: bool = False) -> "Outcome":
        if time_scale not in TIME_SCALES:
            raise InputError(f"The time scale must be {' or '.join(TIME_SCALES)}.")
        if self.kind == "continuous":
            raise NotApplicable(
                f"{column_words(self.name)} is a measure, and a time to it needs a cut-off, such as "
                f"{self.name}>=1 or {self.name}<=1."
            )
        if not self.has_time:
            raise NotApplicable(f"{self.words.noun} is a yes or no without a time. Its odds can be given.")
        competes = deaths_compete and self.name != DEATH.name
        return replace(self, kind="time-to-event", time_scale=time_scale, deaths_compete=competes)

    @property
    def has_time(self) -> bool:
        return self.column is None or (self.case is not None and self.case.sign not in "=≠")

    @property
    def is_death(self) -> bool:
        return (self.name, self.column) == (DEATH.name, None)

    def is_from_birth(self, protocol: Protocol) -> bool:
        """As the first paper follows people to dementia."""
        is_dementia = (self.name, self.column) == (DEMENTIA.name, None)
        return is_dementia and self.time_scale == "age" and not protocol.delayed_entry

    @property
    def words(self) -> Wording:
        if self.column is None:
            return _WORDINGS[self.name]
        return Wording.of_state(self.case.words if self.case else column_words(self.column))

    @property
    def inputs(self) -> tuple[str, ...]:
        return (visit_column(self.column),) if self.column else ()


def amyloid_positive(centiloids: float = POSITIVE_FROM) -> Outcome:
    return Outcome("amyloid_positive", "binary", AMYLOID.name, Condition(AMYLOID.name, "≥", (centiloids,)))


DEMENTIA, MCI, DEATH = (
    Outcome("dementia", "binary"),
    Outcome("mci", "binary"),
    Outcome("death", "time-to-event"),
)
AMYLOID = Outcome("amyloid_centiloid", "continuous", "amyloid_centiloid")
AMYLOID_POSITIVE = amyloid_positive()
IMPAIRED_STAGES = (*schema.MCI_STAGES, schema.DEMENTIA)
IMPAIRED = Outcome("impaired", "binary", "diagnosis", Condition("diagnosis", "=", IMPAIRED_STAGES))
# Each measure has its own people and ages, which the trajectory model takes from the visits.
ANY_COURSE = Outcome("course", "repeated")
_EVENTS = {outcome.name: outcome for outcome in (DEMENTIA, MCI, DEATH)}
_NAMED = {outcome.name: outcome for outcome in (AMYLOID_POSITIVE, IMPAIRED)}
_TITLES = {AMYLOID_POSITIVE.name: "Amyloid positivity", IMPAIRED.name: "Cognitive impairment"}
_WORDINGS = {
    DEMENTIA.name: Wording.of_diagnosis("dementia"),
    MCI.name: Wording.of_diagnosis("MCI or dementia"),
    DEATH.name: Wording("death", "who died", "alive", "died", "death", "deaths", "died", "dies"),
}


@lru_cache(maxsize=64)
def asked_outcome(study: Study, text: str | None) -> Outcome:
    """None is dementia. A column named like an event stands in only where the study has no record of that."""
    if event := _EVENTS.get((text or DEMENTIA.name).strip().casefold()):
        if event.name in recorded_events(study):
            return event
        if not (text and find_column(study, text)):
            lacking = "ages at death" if event.is_death else "diagnoses"
            raise NotApplicable(
                f"This study has no {lacking}, so there is no {event.words.noun} to relate a score to."
            )
    if is_condition(study, text := str(text)):
        case = parse_condition(study, text)
        return Outcome(case.words, "binary", case.column, case)
    outcome = Outcome.named(study, text)
    return replace(outcome, as_modelled=outcome.kind == "continuous" and outcome.name in study.measures)


@lru_cache(maxsize=4)
def recorded_events(study: Study) -> tuple[str, ...]:
    people = people_by_id(study)
    has_diagnoses = people["dementia_age"].notna().any() or people["last_diagnosis"].notna().any()
    return (DEMENTIA.name, MCI.name) * bool(has_diagnoses) + (DEATH.name,) * bool(people["death_age"].count())


def outcome_noun(study: Study, text: str | None) -> str:
    """For a title, which must stand even where the study cannot answer."""
    try:
        return asked_outcome(study, text).words.noun
    except PRSightError:
        return text or DEMENTIA.name


def require_diagnoses(study: Study) -> None:
    asked_outcome(study, None)


def outcome_name(name: str) -> str:
    return _TITLES.get(name) or measure_name(name)


def outcome_label(name: str) -> str:
    """With its unit."""
    return _TITLES.get(name) or measure_label(name)


def timed_outcome(
    study: Study, selection: Selection, time_scale: str = "age", *, deaths_compete: bool = False
) -> Outcome:
    return asked_outcome(study, selection.outcome).over_time(time_scale, deaths_compete=deaths_compete)
