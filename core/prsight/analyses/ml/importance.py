"""Which features the best model needs, without and with the ε4 interaction terms."""

import json
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from prsight.analyses.ml.comparison import Comparison
from prsight.analyses.ml.inputs import Assembled
from prsight.analyses.ml.ladder import stacked
from prsight.analyses.ml.stored import comparison_run, tabled_comparisons
from prsight.analyses.outcome import outcome_name
from prsight.analyses.selection import Selection
from prsight.errors import InputError, NotComputed
from prsight.ml.fits import Fit
from prsight.parallel import map_tasks
from prsight.progress import Progress
from prsight.study.results import cached
from prsight.study.runs import run_table
from prsight.study.store import Study

KINDS = {"retrain": "Shuffle and retrain", "quick": "Shuffle only"}


@cached(scores=False, durable=True)
def _checkpoint(study: Study, cohort: str, seed: int, grouped: bool, task: Any) -> pd.DataFrame | None:
    return None


def measure_importances(
    study: Study,
    assembled: Assembled,
    seed: int,
    best_fits: pd.DataFrame,
    splits: int | None,
    grouped: bool,
    progress: Progress,
) -> pd.DataFrame:
    """split, dataset, model, feature, the fall of each kind, and grouped.

    On all the splits of `best_fits`, or on the first `splits` and any that were done before.
    """
    from prsight.ml.importance import split_importance

    key = (assembled.digest, seed, grouped)
    tasks = [
        task
        for task in best_fits.itertuples(index=False)
        if splits is None or task.split < splits or _checkpoint.exists(study, *key, task)
    ]
    falls = {task: _checkpoint.peek(study, *key, task) for task in tasks}
    missing, none = [task for task in tasks if falls[task] is None], np.empty(0)
    fits = (
        (task.split, Fit(task.dataset, task.model, json.loads(task.setting), np.nan, none, none))
        for task in missing
    )
    measured = map_tasks(partial(split_importance, assembled.cohort, seed, grouped), fits)
    for done, (task, frame) in enumerate(zip(missing, measured, strict=True), start=1):
        _checkpoint.put(frame, study, *key, task)
        falls[task] = frame
        progress(done / len(missing), f"Importances, split {task.split + 1}")
    return pd.concat(falls.values(), ignore_index=True).assign(grouped=grouped)


def importance_of(
    study: Study, comparison: Comparison, kind: str = "retrain", grouped: bool | None = None
) -> pd.DataFrame:
    """Each feature's mean fall in held-out r² or AUC, largest first. `grouped` None follows the protocol."""
    if kind not in KINDS:
        raise InputError(f"The kind of importance must be {' or '.join(KINDS)}.")
    grouped = comparison.results.protocol.grouped_importance if grouped is None else grouped
    which = {
        "name": comparison.name,
        "protocol": comparison.settings.protocol,
        "outcome": comparison.settings.outcome,
    }
    run = comparison_run(study, **which)
    falls = run_table(study, run, "importances") if run and "importances" in run.files else None
    if falls is None or not (falls["grouped"] == grouped).any():
        message = f"Importances for {outcome_name(which['outcome'])} have not been measured yet."
        raise NotComputed(message, "importance", **which, grouped=grouped)
    rows = []
    for (dataset, feature), own in falls[falls["grouped"] == grouped].groupby(["dataset", "feature"]):
        fall = comparison.results.mean(own[kind].to_numpy())
        rows.append((dataset, feature, *fall.with_interval, own[kind].count(), own["model"].mode()[0]))
    columns = ["dataset", "feature", "mean", "ci_low", "ci_high", "splits", "usual_model"]
    return pd.DataFrame(rows, columns=columns).sort_values(
        ["dataset", "mean"], ascending=[True, False], ignore_index=True
    )


def importance_table(study: Study, selection: Selection, outcome: str | None = None) -> pd.DataFrame:
    """`outcome` None is all those compared."""
    comparisons = tabled_comparisons(study, selection, outcome)
    return stacked(study, selection, comparisons, [importance_of(study, each) for each in comparisons])
