"""Why the model predicts what it does: SHAP values, and formal tests of ε4 x variant effects."""

from dataclasses import asdict, dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from prsight.analyses.ml.comparison import assembled_again, layout_of, settings_of
from prsight.analyses.ml.inputs import Assembled, assemble, inputs_of
from prsight.analyses.ml.settings import ComparisonSettings, make_settings
from prsight.analyses.ml.stored import comparison_run, runs_read, shown_outcome, shown_run
from prsight.analyses.outcome import outcome_name
from prsight.analyses.selection import Selection
from prsight.errors import NotComputed, NotEstimable
from prsight.labels import measure_unit
from prsight.ml.cohort import Floats, Layout
from prsight.parallel import map_tasks
from prsight.progress import Progress, silent
from prsight.protocols import protocol_named
from prsight.study.records import COMPARE, SHAP, Run, run_key
from prsight.study.redoing import redone_after_a_change
from prsight.study.runs import change_notes, find_run, provenance, run_table
from prsight.study.saving import FinishedRun, run_name, save_runs
from prsight.study.store import Study, StudyLike, as_study


@dataclass(frozen=True)
class Explanation:
    """`inputs` and `values` are people x features, indexed by participant ID."""

    outcome: str
    layout: Layout
    unit: str
    inputs: pd.DataFrame
    values: pd.DataFrame
    bases: Floats
    pairs: pd.DataFrame  # mean absolute SHAP interaction
    tests: pd.DataFrame | None  # None without APOE
    notes: tuple[str, ...]


@dataclass(frozen=True)
class PersonShap:
    """`base` and the contributions add up to `prediction`."""

    outcome: str
    unit: str
    base: float
    prediction: float
    contributions: pd.DataFrame  # feature, value, shap; largest first
    notes: tuple[str, ...]


def _explained(
    study: Study, name: str, settings: ComparisonSettings, assembled: Assembled, progress: Progress
) -> FinishedRun:
    from prsight.ml.interactions import product_tests
    from prsight.ml.shap_values import explain_fold, explained_folds

    cohort, ids = assembled.cohort, assembled.sample.people.index
    folds = explained_folds(cohort, settings.seed)
    values, bases, pairs = np.empty(cohort.inputs.shape, np.float32), np.empty(len(ids)), []
    for fold in map_tasks(partial(explain_fold, cohort, settings.seed), folds):
        values[fold.rows], bases[fold.rows] = fold.values, fold.base
        pairs.append(fold.pairs)
        progress(0.9 * len(pairs) / len(folds), f"Fold {len(pairs)} of {len(folds)}")
    # Columns go by the number of the feature in the layout.
    inputs, shap = pd.DataFrame(cohort.inputs.astype(np.float32), ids), pd.DataFrame(values, ids)
    tables = {
        "people": inputs.add_prefix("input_").join(shap.add_prefix("shap_")).assign(base=bases).reset_index(),
        "pairs": pd.DataFrame(np.mean(pairs, axis=0)).add_prefix("with_"),
    }
    if cohort.layout.has_apoe:
        tables["tests"] = product_tests(cohort, protocol_named(settings.protocol).ml_ladder)
    run = Run(
        key=run_key(SHAP, settings.protocol, name, settings.outcome),
        name=name,
        method=SHAP,
        protocol=settings.protocol,
        settings=asdict(settings),
        details={
            "layout": asdict(cohort.layout),
            "unit": "log odds" if cohort.binary else measure_unit(settings.outcome),
        },
        **provenance(study, inputs_of(study, settings)),
    )
    return FinishedRun(run, tables=tables)


@redone_after_a_change
def explain(
    study: StudyLike,
    *,
    name: str | None = None,
    outcome: str | None = None,
    protocol: str = "held-out",
    progress: Progress = silent,
) -> Study:
    """Compute everyone's SHAP values and the formal interaction tests, on the comparison's panel."""
    study = as_study(study)
    name = run_name(study, name, COMPARE)
    outcome = shown_outcome(study, name, protocol, outcome)
    run = comparison_run(study, name, protocol, outcome)
    settings = settings_of(run) if run else make_settings(study, outcome, protocol)
    assembled = assembled_again(study, run) if run else assemble(study, settings)
    read = partial(runs_read, name=name, panels=[settings.panel])
    return save_runs(study, _explained(study, name, settings, assembled, progress), read=read)


def stored_explanation(study: Study, selection: Selection, outcome: str | None = None) -> Explanation:
    name, protocol = shown_run(study, selection)
    outcome = shown_outcome(study, name, protocol, outcome)
    if explanation := _read(study, run_key(SHAP, protocol, name, outcome)):
        return explanation
    make_settings(study, outcome, protocol)  # What the study lacks is said before a button is offered.
    message = f"SHAP values and interaction tests for {outcome_name(outcome)} have not been computed yet."
    raise NotComputed(message, "explain", name=name, outcome=outcome, protocol=protocol)


@lru_cache(maxsize=2)
def _read(study: Study, key: str) -> Explanation | None:
    if (run := find_run(study, key)) is None:
        return None
    layout, people = (
        layout_of(run.details["layout"]),
        run_table(study, run, "people").set_index("participant_id"),
    )
    names = list(layout.names)
    return Explanation(
        outcome=run.settings["outcome"],
        layout=layout,
        unit=run.details["unit"],
        inputs=people.filter(regex="^input_").set_axis(names, axis=1),
        values=people.filter(regex="^shap_").set_axis(names, axis=1),
        bases=people["base"].to_numpy(),
        pairs=pd.DataFrame(run_table(study, run, "pairs").to_numpy(), names, names),
        tests=run_table(study, run, "tests") if "tests" in run.files else None,
        notes=change_notes(study, run),
    )


def person_shap(
    study: Study, selection: Selection, participant_id: str, outcome: str | None = None
) -> PersonShap:
    """One person's prediction taken apart, by a model that was trained without them and their relatives."""
    explanation = stored_explanation(study, selection, outcome)
    name = outcome_name(explanation.outcome)
    if participant_id not in explanation.values.index:
        raise NotEstimable(
            f"This person is not among those in the model of {name}, so it has nothing to explain."
        )
    row = explanation.values.index.get_loc(participant_id)
    contributions = pd.DataFrame(
        {"value": explanation.inputs.iloc[row], "shap": explanation.values.iloc[row]}
    )
    contributions = contributions.astype(float).sort_values("shap", key=abs, ascending=False)
    base = float(explanation.bases[row])
    prediction = base + float(contributions["shap"].sum())
    return PersonShap(
        name,
        explanation.unit,
        base,
        prediction,
        contributions.reset_index(names="feature"),
        explanation.notes,
    )
