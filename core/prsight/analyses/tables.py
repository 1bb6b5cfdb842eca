"""The results as plain tables, through the same functions as the pages."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

import pandas as pd

from prsight.analyses.builders import roles_in
from prsight.analyses.ratios import usable_scores
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection, default_score, in_subset, models_named
from prsight.errors import InputError, NotComputed
from prsight.exclusions import with_notes
from prsight.exports import marked
from prsight.study.redoing import redone_after_a_change
from prsight.study.runs import change_notes, changed_inputs
from prsight.study.scores import models_under, score_names
from prsight.study.store import Study, StudyLike, as_study

# Table: its module, its function, and whether that takes a measure. Only the one asked for is imported.
_TABLES = {
    "participants": ("tables", "participant_table", False),
    "scores": ("tables", "score_table", False),
    "odds": ("dementia.odds", "odds_table", False),
    "hazard": ("dementia.survival", "hazard_table", False),
    "trajectories": ("trajectories.grid", "trajectory_table", True),
    "gwas": ("training.run", "gwas_parts", False),
    "ladder": ("ml.ladder", "ladder_table", True),
    "importance": ("ml.importance", "importance_table", True),
}
_OF_RUNS = ("participants", "gwas", "ladder", "importance")


@redone_after_a_change
def table(study: StudyLike, name: str, *, measure: str | None = None, **choices: Any) -> pd.DataFrame:
    """One result of a study. `choices` are the fields of a `Selection`, such as `score` and `subset`.

    `score` can be a list. Who was left out is in the table's `attrs["exclusions"]`, and in words in
    `attrs["notes"]`.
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
    if not isinstance(choices.get("score"), str | None):
        first, *others = choices["score"] or [None]
        choices |= {"score": first, "beside": tuple(others)}
    study, selection = as_study(study), Selection(**choices)
    with suppress(NotComputed):  # A misspelt name is an error, not a blank row or another run's.
        models_named(study, selection, selection.named_scores)
    if selection.run and name not in _OF_RUNS:
        raise InputError(f"The {name} table is of scores, not of a run. Name them with --score RUN:SCORE.")
    if selection.threshold is not None:
        _check_has_thresholds(study, selection)
    compute = getattr(import_module(f"prsight.analyses.{module}"), function)
    result = compute(study, selection, measure) if takes_measure else compute(study, selection)
    for part in [result] if isinstance(result, pd.DataFrame) else result:
        yield marked(
            _with_runs_marked(study, selection, part),
            simulated=bool(study.simulated),
            protocol=selection.protocol,
        )


def _with_runs_marked(study: Study, selection: Selection, table: pd.DataFrame) -> pd.DataFrame:
    """A row must itself say that its score was made from other data, or under the other protocol."""
    if "score" not in table:
        return table
    runs = {model.name: model.run for model in models_under(study, selection.protocol)}
    marks: dict[str, dict[str, str | None]] = {
        "data_changed": {name: ", ".join(changed_inputs(study, run)) for name, run in runs.items()},
        "built_under": {
            name: run.protocol for name, run in runs.items() if run.protocol != selection.protocol
        },
    }
    for column, by_score in marks.items():
        if any(by_score.values()) and (marked_rows := table["score"].map(by_score).fillna("")).any():
            table = table.assign(**{column: marked_rows})
    return table


def _check_has_thresholds(study: Study, selection: Selection) -> None:
    models = models_under(study, selection.protocol)
    if not any(
        model.run.thresholds and model.name in (selection.named_scores or [model.name]) for model in models
    ):
        raise InputError("Only trained scores and those from summary statistics have p-thresholds.")


def participant_table(study: Study, selection: Selection) -> pd.DataFrame:
    """Everyone, with the split that training used or, before any, the one that it would use."""
    from prsight.analyses.split import study_split
    from prsight.analyses.training.results import shown_run

    models = models_named(study, selection, selection.named_scores)
    if selection.run:
        models += shown_run(study, selection).record.models
    fitted = [model for model in [*models, *models_under(study, selection.protocol)] if model.has_builders]
    roles = roles_in(study, fitted[0].run) if fitted else study_split(study)
    people = study.participants.drop(columns="sample_index")
    people.insert(1, "split", roles["split"].to_numpy(object))
    return people[in_subset(people, selection)].reset_index(drop=True)


def score_table(study: Study, selection: Selection) -> pd.DataFrame:
    names: Sequence[str] = selection.named_scores or score_names(study, selection.protocol)
    chosen = in_subset(study.participants, selection).to_numpy()
    parts = []
    names, problems = usable_scores(
        study, selection, tuple(names or [default_score(study, selection.protocol)])
    )
    for name in names:
        values = score_values(study, selection, name).loc[chosen, ["raw", "z", "percentile"]].dropna()
        values.insert(0, "score", name)
        parts.append(values.reset_index())
    notes = [
        note for model in models_named(study, selection, names) for note in change_notes(study, model.run)
    ]
    return with_notes(pd.concat(parts, ignore_index=True), [*notes, *problems.values()])
