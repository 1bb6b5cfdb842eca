"""The results as plain tables, through the same functions as the pages."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

import pandas as pd

from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection, default_score, in_subset
from prsight.errors import InputError
from prsight.exports import marked
from prsight.study.scores import score_names, set_table, sets_under
from prsight.study.store import Study, StudyLike, as_study

# Table: its module, its function, and whether that takes a measure. Only the one asked for is imported.
_TABLES = {
    "participants": ("tables", "participant_table", False),
    "scores": ("tables", "score_table", False),
    "odds": ("dementia.odds", "odds_table", False),
    "hazard": ("dementia.survival", "hazard_table", False),
    "trajectories": ("trajectories.grid", "trajectory_table", True),
    "gwas": ("training.run", "gwas_parts", False),
    "ladder": ("ml.comparison", "ladder_table", True),
    "importance": ("ml.importance", "importance_table", True),
}


def table(study: StudyLike, name: str, *, measure: str | None = None, **choices: Any) -> pd.DataFrame:
    """One result of a study. `choices` are the fields of a `Selection`, such as `score` and `subset`.

    Who was left out, and why, is in the table's `attrs["notes"]`.
    """
    return pd.concat(table_parts(study, name, measure=measure, **choices), ignore_index=True)


def table_parts(
    study: StudyLike, name: str, *, measure: str | None = None, **choices: Any
) -> Iterator[pd.DataFrame]:
    """The same in pieces, since a genome-wide scan has tens of millions of rows."""
    if name not in _TABLES:
        raise InputError(f"There is no table '{name}'. Choose one of {', '.join(_TABLES)}.")
    module, function, takes_measure = _TABLES[name]
    if measure is not None and not takes_measure:
        raise InputError(f"The {name} table does not depend on a measure.")
    study, selection = as_study(study), Selection(**choices)
    if selection.threshold is not None:
        _check_has_thresholds(study, selection)
    compute = getattr(import_module(f"prsight.analyses.{module}"), function)
    result = compute(study, selection, measure) if takes_measure else compute(study, selection)
    for part in [result] if isinstance(result, pd.DataFrame) else result:
        yield marked(part, simulated=bool(study.simulated), protocol=selection.protocol)


def _check_has_thresholds(study: Study, selection: Selection) -> None:
    sets = sets_under(study, selection.protocol)
    if not any(stored.thresholds and selection.score in (None, *stored.scores) for stored in sets):
        raise InputError("Only trained scores and those from summary statistics have p-thresholds.")


def participant_table(study: Study, selection: Selection) -> pd.DataFrame:
    """Everyone, with the split that training used or, before any, the one that it would use."""
    from prsight.analyses.split import study_split

    fitted = [stored for stored in sets_under(study, selection.protocol) if stored.is_fitted_here]
    roles = set_table(study, fitted[0].key, "roles") if fitted else study_split(study)
    people = study.participants.drop(columns="sample_index")
    people.insert(1, "split", people["participant_id"].map(roles.set_index("participant_id")["split"]))
    return people[in_subset(people, selection)].reset_index(drop=True)


def score_table(study: Study, selection: Selection) -> pd.DataFrame:
    names = [selection.score] if selection.score else score_names(study, selection.protocol)
    chosen = in_subset(study.participants, selection).to_numpy()
    parts = []
    for name in names or [default_score(study, selection.protocol)]:
        values = score_values(study, selection, name).loc[chosen, ["raw", "z", "percentile"]].dropna()
        values.insert(0, "score", name)
        parts.append(values.reset_index())
    return pd.concat(parts, ignore_index=True)
