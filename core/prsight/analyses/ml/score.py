"""ML-PRS as a stored score: trained on training and validation people, so that test people can judge it."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from prsight.analyses.builders import merged_roles, roles_in
from prsight.analyses.ml.inputs import assemble, inputs_of
from prsight.analyses.ml.panel import panel_builders, panel_dosages, panel_in, panel_sources
from prsight.analyses.ml.settings import ComparisonSettings
from prsight.analyses.selection import people_by_id
from prsight.analyses.split import study_split
from prsight.ml.catalogue import choose_models, grids_of, models_for
from prsight.ml.cohort import E2, E4
from prsight.ml.datasets import DATASETS
from prsight.parallel import map_tasks
from prsight.schema import HIGHER_IS_BETTER
from prsight.study.records import LASSO, ML_SCORE, TRAIN, Form, Run, run_key, score_of
from prsight.study.runs import provenance, run_table, runs_of
from prsight.study.saving import FinishedRun
from prsight.study.scores import ML_PRS
from prsight.study.store import Study

if TYPE_CHECKING:
    from prsight.ml.score import GeneticScore


def fit_ml_score(
    study: Study, name: str, settings: ComparisonSettings, models: str | Sequence[str]
) -> FinishedRun:
    from prsight.ml.score import fit_score, reference_covariates

    split = _split(study, name, settings)
    assembled = assemble(study, settings, trainers=split.isin(["training", "validation"]).to_numpy())
    cohort, layout = assembled.cohort, assembled.cohort.layout
    chosen, score = choose_models(models, cohort.binary), score_of(name, ML_PRS)
    cohorts = {Form(score): cohort}
    if layout.has_apoe:
        cohorts[Form(score, with_apoe=False)] = cohort.keeping(layout.other_variants)
    fits = dict(
        zip(cohorts, map_tasks(partial(fit_score, chosen, settings.seed), cohorts.values()), strict=True)
    )

    # As for every other score, higher is worse.
    declared = {marker.measure: marker.lower_is_worse for marker in study.markers}
    sign = -1 if declared.get(settings.outcome, settings.outcome in HIGHER_IS_BETTER) else 1
    catalogue = models_for(cohort.binary)
    details = {
        "people": len(cohort.outcome),
        "variants": list(layout.variants),
        "models": [f"{catalogue[fit.model].label} on {DATASETS[fit.dataset]}" for fit in fits.values()],
        "failures": {
            catalogue[model].label: why for fit in fits.values() for model, why in fit.failures.items()
        },
        "reference": dict(zip(layout.covariates, reference_covariates(cohort).tolist(), strict=True)),
        "sign": sign,
        "holds_people": any(fit.holds_people for fit in fits.values()),
        "build": study.build,
    }
    run = Run(
        key=run_key(ML_SCORE, settings.protocol, name),
        name=name,
        method=ML_SCORE,
        protocol=settings.protocol,
        settings={**asdict(settings), "models": chosen, "grids": grids_of(chosen, cohort.binary)},
        gwas_sources=panel_sources(study, settings.panel, settings.protocol),
        details=details,
        **provenance(study, inputs_of(study, settings)),
    )
    tables = {
        "roles": _roles(study, settings, split, assembled.sample.people.index),
        "panel": assembled.panel,
        "predictors": pd.DataFrame(
            {"with_apoe": form.with_apoe, "content": fit.to_bytes()} for form, fit in fits.items()
        ),
    }
    return FinishedRun(run, _predicted(study, assembled.panel, fits, sign), tables)


def apply_again(study: Study, run: Run) -> FinishedRun:
    """Score the study's present people. Without its predictor or a variant, the earlier values stay."""
    from prsight.ml.score import GeneticScore

    if (
        "predictors" not in run.files
        or (panel := panel_in(study, run, run_table(study, run, "panel"))) is None
    ):
        return FinishedRun(replace(run, applied_to=study.scoring_digest))
    contents = run_table(study, run, "predictors").set_index("with_apoe")["content"]
    fits = {form: GeneticScore.from_bytes(bytes(contents[form.with_apoe])) for form in run.forms}
    return FinishedRun(run, _predicted(study, panel, fits, run.details["sign"]))


def _predicted(
    study: Study, panel: pd.DataFrame, fits: dict[Form, "GeneticScore"], sign: int
) -> dict[Form, pd.Series]:
    people = people_by_id(study).dropna(subset="sample_index")
    dosages = pd.DataFrame(panel_dosages(study, panel, people), people.index, panel["name"])
    raw = {}
    for form, fit in fits.items():
        known = dosages.dropna() if form.with_apoe else dosages.drop(columns=[E4, E2])
        raw[form] = pd.Series(sign * fit.predict(known.to_numpy()), known.index)
    return raw


def _split(study: Study, name: str, settings: ComparisonSettings) -> pd.Series:
    """A training run's, so that scores share test people: of the same name, the panel's, or of no name."""
    runs = [run for run in runs_of(study, LASSO) if run.protocol == settings.protocol]
    related = [run for run in runs if run.name == name] + [
        run for run in runs if settings.panel in run.scores
    ]
    for run in related + [run for run in runs if run.name == TRAIN]:
        return roles_in(study, run)["split"].astype(object)
    return study_split(study, settings.seed).set_index("participant_id")["split"]


def _roles(study: Study, settings: ComparisonSettings, split: pd.Series, fitted: pd.Index) -> pd.DataFrame:
    """Whoever built the panel built this score too, whatever set they are in now."""
    roles = [pd.DataFrame({"split": split, "fitted": split.index.isin(fitted)})]
    if (parents := panel_builders(study, settings.panel, settings.protocol)) is not None:
        roles.append(parents)
    return merged_roles([each.reset_index() for each in roles])
