"""Why the model predicts what it does: SHAP values, and formal tests of ε4 x variant effects."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from prsight.analyses.ml.design import Design, make_design
from prsight.analyses.ml.outcomes import outcome_name
from prsight.analyses.ml.results import find_comparison, shown_outcome
from prsight.analyses.selection import Selection
from prsight.errors import NotComputed, NotEstimable
from prsight.labels import measure_unit
from prsight.ml.cohort import Floats, Layout
from prsight.parallel import map_tasks
from prsight.progress import Progress, silent
from prsight.protocols import protocol_named
from prsight.study.results import cached
from prsight.study.store import Study, StudyLike, as_study


@dataclass(frozen=True)
class Explanation:
    """`inputs` and `values` are people x features, indexed by participant ID."""

    design: Design
    layout: Layout
    unit: str
    inputs: pd.DataFrame
    values: pd.DataFrame
    bases: Floats
    pairs: pd.DataFrame  # mean absolute SHAP interaction
    tests: pd.DataFrame | None  # None without APOE


@dataclass(frozen=True)
class PersonShap:
    """`base` and the contributions add up to `prediction`."""

    outcome: str
    unit: str
    base: float
    prediction: float
    contributions: pd.DataFrame  # feature, value, shap; largest first


@cached(version=1, scores=False, durable=True)
def _explanation(study: Study, design: Design, progress: Progress = silent) -> Explanation:
    from prsight.analyses.ml.cohort import assemble
    from prsight.ml.interactions import product_tests
    from prsight.ml.shap_values import explain_fold, explained_folds

    assembled = assemble(study, design)
    cohort, names, ids = assembled.cohort, list(assembled.cohort.layout.names), assembled.people.index
    folds = explained_folds(cohort, design.seed)
    values, bases, pairs = np.empty(cohort.inputs.shape, np.float32), np.empty(len(ids)), []
    for fold in map_tasks(partial(explain_fold, cohort, design.seed), folds):
        values[fold.rows], bases[fold.rows] = fold.values, fold.base
        pairs.append(fold.pairs)
        progress(0.9 * len(pairs) / len(folds), f"Fold {len(pairs)} of {len(folds)}")
    flexible = protocol_named(design.protocol).ml_ladder
    return Explanation(
        design=design,
        layout=cohort.layout,
        unit="log odds" if cohort.binary else measure_unit(design.outcome),
        inputs=pd.DataFrame(cohort.inputs.astype(np.float32), ids, names),
        values=pd.DataFrame(values, ids, names),
        bases=bases,
        pairs=pd.DataFrame(np.mean(pairs, axis=0), names, names),
        tests=product_tests(cohort, flexible) if cohort.layout.has_apoe else None,
    )


def _design(study: Study, protocol: str, outcome: str | None) -> Design:
    """The latest comparison's, so that both pages speak of the same panel."""
    outcome = shown_outcome(study, protocol, outcome)
    comparison = find_comparison(study, outcome, protocol)
    return comparison.design if comparison else make_design(study, outcome, protocol)


def explain(
    study: StudyLike, *, outcome: str | None = None, protocol: str = "held-out", progress: Progress = silent
) -> Study:
    """Compute everyone's SHAP values and the formal interaction tests."""
    study = as_study(study)
    _explanation(study, _design(study, protocol, outcome), progress)
    return study


def stored_explanation(study: Study, protocol: str, outcome: str | None = None) -> Explanation:
    design = _design(study, protocol, outcome)
    if explanation := _explanation.peek(study, design):
        return explanation
    message = (
        f"SHAP values and interaction tests for {outcome_name(design.outcome)} have not been computed yet."
    )
    raise NotComputed(message, "explain", outcome=design.outcome, protocol=protocol)


def person_shap(
    study: Study, selection: Selection, participant_id: str, outcome: str | None = None
) -> PersonShap:
    """One person's prediction taken apart, by a model that was trained without them and their relatives."""
    explanation = stored_explanation(study, selection.protocol, outcome)
    name = outcome_name(explanation.design.outcome)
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
    return PersonShap(name, explanation.unit, base, prediction, contributions.reset_index(names="feature"))
