"""Scores of every kind, stored one way: a set of raw values for each run that made some."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from prsight.errors import InputError, NotApplicable, NotComputed
from prsight.study.draft import Draft
from prsight.study.store import Study, parquet_source

APOE_ALONE = "APOE"
ML_PRS = "ML-PRS"
KINDS = ("trained", "ml", "published", "summary", "supplied")


@dataclass(frozen=True)
class Form:
    """One version of a score."""

    score: str
    threshold: float | None = None
    with_apoe: bool = True


@dataclass(frozen=True)
class ScoreSet:
    """What one scoring or training run made. Saving it replaces the set of the same key."""

    key: str
    kind: str
    raw: Mapping[Form, pd.Series]  # indexed by participant ID
    protocol: str | None = None
    chosen_threshold: float | None = None
    roles: pd.DataFrame | None = None  # participant_id, split, fitted
    tables: Mapping[str, pd.DataFrame | pa.Table] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class StoredSet:
    key: str
    kind: str
    protocol: str | None
    forms: tuple[Form, ...]
    chosen_threshold: float | None
    details: Mapping[str, Any]
    files: Mapping[str, str]

    @property
    def scores(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(form.score for form in self.forms))

    @property
    def thresholds(self) -> tuple[float, ...]:
        return tuple(sorted({form.threshold for form in self.forms if form.threshold is not None}))

    @property
    def is_fitted_here(self) -> bool:
        """Whether some of this study's people went into the score."""
        return "roles" in self.files


def stage_scores(draft: Draft, scores: ScoreSet, made_from: Study | None = None) -> None:
    """Add a set to a draft. `made_from` is the snapshot it was computed on; by default the draft itself."""
    study = made_from or draft.preview()
    _check_names(study, scores)
    tables = {**scores.tables, "values": _long_values(scores)}
    if scores.roles is not None:
        tables["roles"] = scores.roles
    with ThreadPoolExecutor() as threads:
        files = dict(zip(tables, threads.map(draft.stage_frame, tables.values()), strict=True))
    entry = {
        "kind": scores.kind,
        "protocol": scores.protocol,
        "inputs": study.inputs_of(scores.kind),
        "forms": list(scores.raw),
        "chosen_threshold": scores.chosen_threshold,
        "details": dict(scores.details),
        "files": files,
    }
    draft.put_score_set(scores.key, entry)


def save_scores(study: Study, scores: ScoreSet) -> Study:
    with Draft(study.path) as draft:
        stage_scores(draft, scores, study)
    return draft.study


def _check_names(study: Study, scores: ScoreSet) -> None:
    taken = {APOE_ALONE}
    for other in score_sets(study):
        shown_together = None in (other.protocol, scores.protocol) or other.protocol == scores.protocol
        if other.key != scores.key and shown_together:
            taken.update(other.scores)
    for form in scores.raw:
        if form.score in taken:
            raise InputError(f"The study already has a score named '{form.score}'. Choose another name.")


def _long_values(scores: ScoreSet) -> pd.DataFrame:
    columns = [values.dropna() for values in scores.raw.values()]
    form_of_row = np.repeat(np.arange(len(columns)), [len(values) for values in columns])
    forms = pd.DataFrame(
        {
            "score": pd.Categorical([form.score for form in scores.raw]),
            "protocol": pd.Series([scores.protocol] * len(columns), dtype="string").astype("category"),
            "threshold": np.array([form.threshold for form in scores.raw], dtype=float),
            "with_apoe": [form.with_apoe for form in scores.raw],
        }
    )
    long = forms.iloc[form_of_row].reset_index(drop=True)
    long.insert(0, "participant_id", np.concatenate([values.index.to_numpy(object) for values in columns]))
    long["raw"] = np.concatenate([values.to_numpy(float) for values in columns])
    return long


def score_sets(study: Study, *, stale: bool = False) -> list[StoredSet]:
    """The sets that fit the study's present data or, with `stale`, those that no longer do."""
    sets = [
        StoredSet(
            key=key,
            kind=entry["kind"],
            protocol=entry["protocol"],
            forms=tuple(Form(**form) for form in entry["forms"]),
            chosen_threshold=entry["chosen_threshold"],
            details=entry["details"],
            files=entry["files"],
        )
        for key, entry in study.manifest["score_sets"].items()
        if (entry["inputs"] != study.inputs_of(entry["kind"])) == stale
    ]
    return sorted(sets, key=lambda stored: KINDS.index(stored.kind))


def sets_under(study: Study, protocol: str) -> list[StoredSet]:
    return [stored for stored in score_sets(study) if stored.protocol in (None, protocol)]


def score_names(study: Study, protocol: str = "held-out") -> list[str]:
    """Every stored score that can be chosen under this protocol. APOE alone is not stored."""
    return [name for stored in sets_under(study, protocol) for name in stored.scores]


def trainable_names(study: Study) -> list[str]:
    """The scores that training on the study's markers would make, single domains only."""
    if not study.has("genotypes"):
        return []
    return [f"PRS_{domain}" for domain in dict.fromkeys(marker.domain for marker in study.markers)]


def set_of(study: Study, name: str, protocol: str = "held-out") -> StoredSet:
    for stored in sets_under(study, protocol):
        if name in stored.scores:
            return stored
    if name == ML_PRS and study.has("genotypes"):
        raise NotComputed(
            f"ML-PRS has not been trained under the {protocol} protocol.", "train_ml_score", protocol=protocol
        )
    is_trained = any(stored.kind == "trained" for stored in sets_under(study, protocol))
    if name.startswith("PRS_") and trainable_names(study) and not is_trained:
        raise NotComputed(
            f"{name} has not been trained under the {protocol} protocol.", "train", protocol=protocol
        )
    known = ", ".join(score_names(study, protocol)) or "none"
    raise InputError(f"The study has no score named '{name}'. Its scores: {known}.")


def set_table(study: Study, key: str, name: str) -> pd.DataFrame:
    files = study.manifest["score_sets"][key]["files"]
    if name not in files:
        raise NotApplicable(f"This score has no {name.replace('_', ' ')}.")
    return study.query(f"SELECT * FROM {parquet_source(study.path / files[name])}")


def raw_values(study: Study, stored: StoredSet, form: Form) -> pd.Series:
    """One form's raw values, by participant ID."""
    values = study.query(
        f"""SELECT participant_id, raw FROM {parquet_source(study.path / stored.files["values"])}
        WHERE score = ? AND threshold IS NOT DISTINCT FROM ? AND with_apoe = ?""",
        [form.score, form.threshold, form.with_apoe],
    )
    return values.set_index("participant_id")["raw"]
