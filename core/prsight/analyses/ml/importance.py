"""Which features the best model needs, without and with the ε4 interaction terms."""

from functools import partial

import pandas as pd

from prsight.analyses.ml.comparison import check_splits, compare
from prsight.analyses.ml.design import Design
from prsight.analyses.ml.outcomes import outcome_name
from prsight.analyses.ml.results import (
    FIRST_COMPARISON,
    Comparison,
    find_comparison,
    latest_comparison,
    shown_outcome,
    tabled_outcomes,
)
from prsight.analyses.selection import Selection
from prsight.errors import InputError, NotComputed
from prsight.ml.datasets import GENOTYPES, GENOTYPES_INTERACTIONS
from prsight.ml.fits import Fit, best_of
from prsight.ml.plan import Arms
from prsight.parallel import map_tasks
from prsight.progress import Progress, silent
from prsight.protocols import protocol_named
from prsight.study.results import cached
from prsight.study.store import Study, StudyLike, as_study

KINDS = {"retrain": "Shuffle and retrain", "quick": "Shuffle only"}


@cached(version=1, scores=False, durable=True)
def _latest(study: Study, design: Design, arms: Arms, grouped: bool) -> pd.DataFrame:
    """Written by `importance`: split, dataset, model, feature, and the fall of each kind."""
    raise NotComputed(
        f"Importances for {outcome_name(design.outcome)} have not been measured yet.",
        "importance",
        outcome=design.outcome,
        protocol=design.protocol,
        grouped=grouped,
    )


@cached(version=1, scores=False, durable=True)
def _checkpoint(
    study: Study, design: Design, grouped: bool, index: int, dataset: str, model: str
) -> pd.DataFrame:
    return pd.DataFrame()


def importance(
    study: StudyLike,
    *,
    outcome: str | None = None,
    splits: int | None = None,
    grouped: bool | None = None,
    protocol: str = "held-out",
    progress: Progress = silent,
) -> Study:
    """Measure importances on the latest comparison's splits: all, or the first `splits` and any done before.

    `grouped` None follows the protocol. Without a comparison, the first one is run.
    """
    from prsight.analyses.ml.cohort import assemble
    from prsight.ml.importance import split_importance

    study = as_study(study)
    outcome = shown_outcome(study, protocol, outcome)
    grouped = protocol_named(protocol).grouped_importance if grouped is None else grouped
    check_splits(1 if splits is None else splits)
    if find_comparison(study, outcome, protocol) is None:
        study = compare(study, outcome=outcome, protocol=protocol, **FIRST_COMPARISON, progress=progress)
    comparison = latest_comparison(study, protocol, outcome)
    design = comparison.design
    tasks = [
        (index, fit)
        for index, fit in _best_fits(study, comparison)
        if splits is None
        or index < splits
        or _checkpoint.exists(study, design, grouped, index, fit.dataset, fit.model)
    ]
    keys = [(design, grouped, index, fit.dataset, fit.model) for index, fit in tasks]
    falls = [_checkpoint.peek(study, *key) for key in keys]
    missing = [position for position, frame in enumerate(falls) if frame is None]
    measure = partial(split_importance, assemble(study, design).cohort, design.seed, grouped)
    measured = map_tasks(measure, (tasks[position] for position in missing))
    for position, frame in zip(missing, measured, strict=True):
        _checkpoint.put(frame, study, *keys[position])
        falls[position] = frame
        progress((position + 1) / len(tasks), f"Importances, split {tasks[position][0] + 1}")
    _latest.put(pd.concat(falls, ignore_index=True), study, design, comparison.arms, grouped)
    return study


def _best_fits(study: Study, comparison: Comparison) -> list[tuple[int, Fit]]:
    """For each split and data set, the single model that inner cross-validation liked best."""
    from prsight.analyses.ml.runs import known_fits

    tasks = []
    for index in range(comparison.results.splits):
        known = known_fits(study, comparison.design, index)
        for dataset in (GENOTYPES, GENOTYPES_INTERACTIONS):
            models = comparison.arms.get(dataset, ())
            if fits := [
                fit for model in models for fit in known if (fit.dataset, fit.model) == (dataset, model)
            ]:
                tasks.append((index, best_of(fits)))
    if not tasks:
        raise InputError("The comparison's stored splits are gone. Run it again first.")
    return tasks


def importance_table(
    study: Study,
    selection: Selection,
    outcome: str | None = None,
    *,
    kind: str = "retrain",
    grouped: bool | None = None,
) -> pd.DataFrame:
    """Each feature's mean fall in held-out r² or AUC, largest first. `outcome` None is all those compared."""
    if kind not in KINDS:
        raise InputError(f"The kind of importance must be {' or '.join(KINDS)}.")
    grouped = protocol_named(selection.protocol).grouped_importance if grouped is None else grouped
    rows = []
    for name in tabled_outcomes(study, selection.protocol, outcome):
        comparison = latest_comparison(study, selection.protocol, name)
        falls = _latest(study, comparison.design, comparison.arms, grouped)
        for (dataset, feature), own in falls.groupby(["dataset", "feature"]):
            fall = comparison.results.mean(own[kind].to_numpy())
            rows.append(
                (name, dataset, feature, fall.value, fall.low, fall.high, len(own), own["model"].mode()[0])
            )
    columns = ["outcome", "dataset", "feature", "mean", "ci_low", "ci_high", "splits", "usual_model"]
    table = pd.DataFrame(rows, columns=columns)
    return table.sort_values(["outcome", "dataset", "mean"], ascending=[True, True, False], ignore_index=True)
