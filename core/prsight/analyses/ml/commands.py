"""The verbs of machine learning. Each stores all that it made at its end, or nothing but checkpoints."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial

import pandas as pd

from prsight.analyses.ml.comparison import Comparison, assembled_again, details_and_tables, settings_of
from prsight.analyses.ml.importance import measure_importances
from prsight.analyses.ml.inputs import Assembled, assemble, inputs_of
from prsight.analyses.ml.score import fit_ml_score
from prsight.analyses.ml.settings import make_settings, resolve_outcomes
from prsight.analyses.ml.splits import run_comparison
from prsight.analyses.ml.stored import (
    FIRST_COMPARISON,
    FIRST_SPLITS,
    comparison_run,
    discard_unfinished,
    runs_read,
    scored_outcome,
    shown_outcome,
)
from prsight.errors import InputError, NotEstimable
from prsight.folds import FOLDS
from prsight.ml.catalogue import choose_models, grids_of
from prsight.ml.plan import plan_arms
from prsight.progress import Progress, part, silent
from prsight.protocols import protocol_named
from prsight.study.records import COMPARE, COMPARISON, SHAP, Run, run_key
from prsight.study.redoing import redone_after_a_change
from prsight.study.runs import find_run, provenance, run_table
from prsight.study.saving import FinishedRun, run_name, save_runs
from prsight.study.store import Study, StudyLike, as_study

MOST_SPLITS = 1000


@redone_after_a_change
def compare(
    study: StudyLike,
    *,
    name: str | None = None,
    outcome: str | None = None,
    splits: int = 100,
    models: str | Sequence[str] | None = None,
    panel: str | None = None,
    panel_size: int | None = None,
    encoding: str = "quadratic",
    every_dataset: bool = False,
    covariates: str | Sequence[str] | None = None,
    protocol: str = "held-out",
    seed: int = 0,
    progress: Progress = silent,
) -> Study:
    """Compare the models on shared splits, then measure importances and train ML-PRS.

    `outcome` None is amyloid PET, or else the study's first outcome; "all" is the paper's three.
    `models` None is all of them. Splits and models that an earlier run finished are not fitted again.
    `covariates` are added to age, sex, cohort and the PCs.
    A named run stands beside the others, and its score is `name:ML-PRS`.
    """
    study = as_study(study)
    name = run_name(study, name, COMPARE)
    _check_splits(splits)
    plans = []
    for each in resolve_outcomes(study, outcome):
        settings = make_settings(
            study,
            each,
            protocol,
            panel=panel,
            panel_size=panel_size,
            encoding=encoding,
            seed=seed,
            covariates=covariates,
        )
        assembled = assemble(study, settings)
        chosen = choose_models(models, assembled.cohort.binary)
        plans.append((settings, assembled, plan_arms(assembled.cohort, chosen, every_dataset)))

    comparisons, finished, scores = [], [], []
    for number, (settings, assembled, arms) in enumerate(plans):
        stretch = part(progress, 0.95 * number / len(plans), 0.95 * (number + 1) / len(plans))
        comparison, fits = run_comparison(
            study, name, settings, assembled, arms, splits, part(stretch, 0, 0.88)
        )
        comparisons.append(comparison)
        finished.append(_finished(study, comparison, fits, assembled, part(stretch, 0.88, 1)))
    outdated = tuple(key for each in finished for key in _outdated_explanations(study, each.run))
    # ML-PRS keeps its outcome until the user asks for another, so that its meaning never shifts unasked.
    scored = scored_outcome(study, name, protocol)
    for comparison in [each for each in comparisons if scored in (None, each.settings.outcome)][:1]:
        progress(0.95, "Training ML-PRS")
        with suppress(NotEstimable):  # Choosing ML-PRS offers this step again, and then says why.
            scores.append(fit_ml_score(study, name, comparison.settings, comparison.models))
    progress(0.99, "Storing the results")
    read = partial(runs_read, name=name, panels=[settings.panel for settings, *_ in plans])
    saved = save_runs(study, *finished, by_products=scores, removing=outdated, read=read)
    for done in finished:
        discard_unfinished(study, done.run)
    return saved


@redone_after_a_change
def importance(
    study: StudyLike,
    *,
    name: str | None = None,
    outcome: str | None = None,
    splits: int | None = None,
    grouped: bool | None = None,
    protocol: str = "held-out",
    progress: Progress = silent,
) -> Study:
    """Measure importances on a comparison's splits: all, or the first `splits` and any done before.

    `grouped` None follows the protocol. Without a comparison, the first one is run.
    """
    study = as_study(study)
    name = run_name(study, name, COMPARE)
    outcome = shown_outcome(study, name, protocol, outcome)
    grouped = protocol_named(protocol).grouped_importance if grouped is None else grouped
    _check_splits(1 if splits is None else splits)
    if (run := comparison_run(study, name, protocol, outcome)) is None:
        study = compare(
            study, name=name, outcome=outcome, protocol=protocol, **FIRST_COMPARISON, progress=progress
        )
        return importance(
            study, name=name, outcome=outcome, splits=splits, grouped=grouped, protocol=protocol
        )

    fits = run_table(study, run, "best_fits")
    earlier = [run_table(study, run, "importances")] if "importances" in run.files else []
    for falls in earlier:
        fits = fits[~fits["split"].isin(falls["split"][falls["grouped"] == grouped])]
    if fits.empty or (splits is not None and fits["split"].min() >= splits):
        return study
    assembled = assembled_again(study, run)
    falls = measure_importances(study, assembled, run.settings["seed"], fits, splits, grouped, progress)
    extended = FinishedRun(run, tables={"importances": pd.concat([*earlier, falls], ignore_index=True)})
    return save_runs(study, extended, read=lambda state: find_run(state, run.key))


@redone_after_a_change
def train_ml_score(
    study: StudyLike,
    *,
    name: str | None = None,
    outcome: str | None = None,
    models: str | Sequence[str] | None = None,
    panel: str | None = None,
    protocol: str = "held-out",
    seed: int | None = None,
    progress: Progress = silent,
) -> Study:
    """Train a run's ML-PRS for an outcome, replacing any earlier one. Defaults follow its comparison."""
    study = as_study(study)
    name = run_name(study, name, COMPARE)
    outcome = shown_outcome(study, name, protocol, outcome)
    run = comparison_run(study, name, protocol, outcome)
    choices = {}
    if run and panel in (None, run.settings["panel"]):
        choices = {
            key: run.settings[key] for key in ("panel", "panel_size", "encoding", "seed", "covariates")
        }
    choices |= {key: value for key, value in (("panel", panel), ("seed", seed)) if value is not None}
    progress(0.1, "Choosing the best model")
    models = models or (run.settings if run else FIRST_COMPARISON)["models"]
    settings = make_settings(study, outcome, protocol, **choices)
    read = partial(runs_read, name=name, panels=[settings.panel])
    return save_runs(study, fit_ml_score(study, name, settings, models), read=read)


def _check_splits(splits: int) -> None:
    if not 1 <= splits <= MOST_SPLITS:
        raise InputError(f"The number of splits must be from 1 to {MOST_SPLITS:,}, not {splits:,}.")


def _finished(
    study: Study, comparison: Comparison, fits: pd.DataFrame, assembled: Assembled, progress: Progress
) -> FinishedRun:
    settings, results = comparison.settings, comparison.results
    details, tables = details_and_tables(comparison)
    tables["best_fits"] = fits
    tables["importances"] = measure_importances(
        study, assembled, settings.seed, fits, FIRST_SPLITS, results.protocol.grouped_importance, progress
    )
    asked = {"splits": comparison.splits_wanted, "models": comparison.models, "inner_folds": FOLDS}
    run = Run(
        key=run_key(COMPARISON, settings.protocol, comparison.name, settings.outcome),
        name=comparison.name,
        method=COMPARISON,
        protocol=settings.protocol,
        settings={**asdict(settings), **asked, "grids": grids_of(comparison.models, results.binary)},
        details=details,
        **provenance(study, inputs_of(study, settings)),
    )
    return FinishedRun(run, tables=tables)


def _outdated_explanations(study: Study, run: Run) -> list[str]:
    """Both pages must speak of the same panel and people."""
    shap = find_run(study, run_key(SHAP, str(run.protocol), run.name, run.settings["outcome"]))
    if shap is None:
        return []
    made_from = (settings_of(shap), shap.inputs, shap.details["layout"]["variants"])
    return (
        []
        if made_from == (settings_of(run), run.inputs, list(run.details["layout"]["variants"]))
        else [shap.key]
    )
