"""What can be predicted: the paper's three outcomes, and any other measure."""

import pandas as pd

from prsight.errors import InputError, NotApplicable
from prsight.labels import measure_label, measure_name
from prsight.schema import UNIMPAIRED
from prsight.study.store import Study, literal, quote

AMYLOID = "amyloid_centiloid"
POSITIVE = "amyloid_positive"
IMPAIRED = "impaired"
POSITIVE_FROM = 17  # Centiloids

_LABELS = {POSITIVE: "Amyloid positivity", IMPAIRED: "Cognitive impairment"}


def outcome_name(outcome: str) -> str:
    return _LABELS.get(outcome) or measure_name(outcome)


def outcome_label(outcome: str) -> str:
    """With its unit."""
    return _LABELS.get(outcome) or measure_label(outcome)


def outcomes_of(study: Study) -> list[str]:
    """The paper's outcomes first, then the markers, then the other measures."""
    outcomes = [AMYLOID, POSITIVE] if AMYLOID in study.measures else []
    if study.has("visits") and study.query("SELECT count(diagnosis) FROM visits").iat[0, 0]:
        outcomes.append(IMPAIRED)
    markers = [marker.measure for marker in study.markers if marker.measure in study.measures]
    return list(dict.fromkeys([*outcomes, *markers, *study.measures]))


def resolve_outcome(study: Study, asked: str | None) -> str:
    """The study's own spelling of an outcome; None is its first."""
    if not study.has("genotypes"):
        raise NotApplicable("ML-PRS learns from genotypes, and this study has none.")
    outcomes = outcomes_of(study)
    if not outcomes:
        raise NotApplicable("ML-PRS needs something to predict, and this study has no measures or diagnoses.")
    if asked is None or asked in outcomes:
        return asked or outcomes[0]
    alike = [outcome for outcome in outcomes if outcome.lower() == asked.strip().lower()]
    if len(alike) != 1:
        raise InputError(f"This study has no outcome '{asked}'. It has {', '.join(outcomes)}.")
    return alike[0]


def resolve_outcomes(study: Study, asked: str | None) -> list[str]:
    """As `resolve_outcome`, where "all" is those of the paper's three that the study has."""
    if asked != "all":
        return [resolve_outcome(study, asked)]
    first = resolve_outcome(study, None)
    return [outcome for outcome in outcomes_of(study) if outcome in (AMYLOID, POSITIVE, IMPAIRED)] or [first]


def first_values(study: Study, outcome: str) -> pd.DataFrame:
    """Each person's first visit with the outcome: value, age and diagnosis, by participant ID."""
    if outcome in study.measures:
        value = quote(outcome)
    elif outcome == POSITIVE:
        value = f"CASE WHEN isfinite({AMYLOID}) THEN ({AMYLOID} >= {POSITIVE_FROM})::DOUBLE END"
    else:
        value = f"(diagnosis NOT IN ({', '.join(map(literal, UNIMPAIRED))}))::DOUBLE"
    visits = study.query(
        f"""SELECT participant_id, value, age, diagnosis
        FROM (SELECT participant_id, visit, age, diagnosis, {value} AS value FROM visits)
        WHERE isfinite(value) QUALIFY visit = min(visit) OVER (PARTITION BY participant_id)"""
    )
    return visits.set_index("participant_id")
