"""The results as plain tables, through the same functions as the pages."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import pandas as pd

from prsight.analyses.builders import roles_in
from prsight.analyses.groups import filter_words
from prsight.analyses.outcome import asked_outcome
from prsight.analyses.ratios import usable_scores
from prsight.analyses.sample import chosen_people
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import MODELLED, QUESTION, Selection, default_score, models_named
from prsight.analyses.variables import column_values
from prsight.errors import InputError, NotComputed
from prsight.exclusions import with_notes
from prsight.exports import marked
from prsight.study.redoing import redone_after_a_change
from prsight.study.runs import change_notes, changed_inputs
from prsight.study.scores import models_under, score_names
from prsight.study.store import Study, StudyLike, as_study


@dataclass(frozen=True)
class _Table:
    """Only the module of the one that is asked for is imported."""

    module: str
    function: str
    asks: tuple[str, ...] = ()  # the parts of a question that it takes
    options: tuple[str, ...] = ()


_TABLES = {
    "participants": _Table("tables", "participant_table", ("where",)),
    "scores": _Table("tables", "score_table", ("where",)),
    "cohort": _Table("cohort", "cohort_table", ("where", "by")),
    "odds": _Table("dementia.odds", "odds_table", tuple(QUESTION)),
    "hazard": _Table("dementia.survival", "hazard_table", tuple(QUESTION), ("time_scale",)),
    "linear": _Table("linear", "linear_table", tuple(QUESTION)),
    "league": _Table("league", "league_table", MODELLED, ("metric", "prevalence")),
    "trajectories": _Table(
        "trajectories.grid", "trajectory_table", ("covariates", "pcs", "where", "by"), ("measure",)
    ),
    "gwas": _Table("training.run", "gwas_parts"),
    "ladder": _Table("ml.ladder", "ladder_table", options=("outcome",)),
    "importance": _Table("ml.importance", "importance_table", options=("outcome",)),
}
_OF_RUNS = ("participants", "gwas", "ladder", "importance")


@redone_after_a_change
def table(study: StudyLike, name: str, **choices: Any) -> pd.DataFrame:
    """One result of a study. `choices` are the fields of a `Selection`, and the table's own options.

    `score` can be a list. Who was left out is in the table's `attrs["exclusions"]`, and in words in
    `attrs["notes"]`.
    """
    return pd.concat(table_parts(study, name, **choices), ignore_index=True)


def table_parts(study: StudyLike, name: str, **choices: Any) -> Iterator[pd.DataFrame]:
    """The same in pieces, since a genome-wide scan has tens of millions of rows."""
    if name not in _TABLES:
        raise InputError(f"There is no table '{name}'. Choose one of {', '.join(_TABLES)}.")
    wanted = _TABLES[name]
    selection, options = _selection_and_options(name, choices)
    study = as_study(study)
    check_scores(study, selection)
    if selection.run and name not in _OF_RUNS:
        raise InputError(f"The {name} table is of scores, not of a run. Name them with --score RUN:SCORE.")
    compute = getattr(import_module(f"prsight.analyses.{wanted.module}"), wanted.function)
    result = compute(study, selection, **options)
    for part in [result] if isinstance(result, pd.DataFrame) else result:
        yield marked(
            _with_runs_marked(study, selection, with_question(study, selection, part)),
            simulated=bool(study.simulated),
            protocol=selection.protocol,
        )


def _selection_and_options(name: str, choices: dict[str, Any]) -> tuple[Selection, dict[str, Any]]:
    """`measure` and `outcome` are two names for what a table is about."""
    wanted = _TABLES[name]
    choices = {key: value for key, value in choices.items() if value is not None}
    if about := [choices.pop(key) for key in ("measure", "outcome") if key in choices]:
        if len(set(about)) > 1 or not {"measure", "outcome"} & {*wanted.options, *wanted.asks}:
            raise InputError(f"The {name} table does not depend on a measure, or on more than one outcome.")
        choices["measure" if "measure" in wanted.options else "outcome"] = about[0]
    options = {key: choices.pop(key) for key in wanted.options if key in choices}
    selection = Selection.of(**choices)
    selection.require_only(wanted.asks, f"The {name} table")
    return selection, options


def with_question(study: Study, selection: Selection, table: pd.DataFrame) -> pd.DataFrame:
    """A row says what it is about, once that is not dementia in everyone."""
    if selection.outcome:
        table = table.assign(outcome=asked_outcome(study, selection.outcome).words.noun)
    if selection.where:
        table = table.assign(where=filter_words(study, selection))
    return table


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


def check_scores(study: Study, selection: Selection) -> None:
    """A misspelt name is an error, not a blank row or another run's."""
    with suppress(NotComputed):
        models_named(study, selection, selection.named_scores)
    models = models_under(study, selection.protocol)
    if selection.threshold is not None and not any(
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
    categories = {
        name: column_values(study, name).to_numpy() for name in study.categories if name not in people
    }
    chosen, left_out = chosen_people(study, selection)
    return with_notes(people.assign(**categories)[chosen].reset_index(drop=True), left_out)


def score_table(study: Study, selection: Selection) -> pd.DataFrame:
    names: Sequence[str] = selection.named_scores or score_names(study, selection.protocol)
    chosen, left_out = chosen_people(study, selection)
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
    return with_notes(pd.concat(parts, ignore_index=True), [*notes, *problems.values(), *left_out])
