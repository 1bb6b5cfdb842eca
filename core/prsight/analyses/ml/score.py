"""ML-PRS as a stored score: trained on training and validation people, so that test people can judge it."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import pandas as pd

from prsight.analyses.ml.cohort import Assembled, assemble, in_panels_gwas
from prsight.analyses.ml.design import Design, gwas_members, make_design
from prsight.analyses.ml.panel import panel_dosages
from prsight.analyses.ml.results import find_comparison, shown_outcome
from prsight.analyses.split import study_split
from prsight.ml.catalogue import FIRST_MODELS, choose_models, models_for
from prsight.ml.datasets import DATASETS
from prsight.ml.score import fit_score, reference_covariates
from prsight.parallel import map_tasks
from prsight.progress import Progress, silent
from prsight.schema import HIGHER_IS_BETTER
from prsight.study.scores import ML_PRS, Form, ScoreSet, save_scores, set_table, sets_under
from prsight.study.store import Study, StudyLike, as_study


def train_ml_score(
    study: StudyLike,
    *,
    outcome: str | None = None,
    models: str | Sequence[str] | None = None,
    panel: str | None = None,
    protocol: str = "held-out",
    seed: int | None = None,
    progress: Progress = silent,
) -> Study:
    """Train ML-PRS for an outcome, replacing any earlier one. Defaults follow its latest comparison."""
    study = as_study(study)
    outcome = shown_outcome(study, protocol, outcome)
    comparison = find_comparison(study, outcome, protocol)
    choices = {}
    if comparison and panel in (None, comparison.design.panel):
        choices = {
            name: getattr(comparison.design, name) for name in ("panel", "panel_size", "encoding", "seed")
        }
    choices |= {name: value for name, value in (("panel", panel), ("seed", seed)) if value is not None}
    progress(0.1, "Choosing the best model")
    design = make_design(study, outcome, protocol, **choices)
    return store_score(study, design, models or (comparison.models if comparison else FIRST_MODELS))


def store_score(study: Study, design: Design, models: str | Sequence[str]) -> Study:
    split = _split(study, design)
    assembled = assemble(study, design, for_score=split.index[split.isin(["training", "validation"])])
    cohort, layout = assembled.cohort, assembled.cohort.layout
    people = study.participants.set_index("participant_id").dropna(subset="sample_index")
    dosages = pd.DataFrame(panel_dosages(study, assembled.panel, people), people.index, layout.variants)
    forms = {Form(ML_PRS): dosages.dropna()}
    if layout.has_apoe:
        forms[Form(ML_PRS, with_apoe=False)] = dosages[list(layout.other_variants)]

    tasks = [cohort.keeping(tuple(inputs)) for inputs in forms.values()]
    fits = list(map_tasks(partial(fit_score, choose_models(models, cohort.binary), design.seed), tasks))
    # As for every other score, higher is worse.
    declared = {marker.measure: marker.lower_is_worse for marker in study.markers}
    sign = -1 if declared.get(design.outcome, design.outcome in HIGHER_IS_BETTER) else 1
    raw = {
        form: pd.Series(sign * fit.predict(forms[form].to_numpy()), forms[form].index)
        for form, fit in zip(forms, fits, strict=True)
    }
    details = asdict(design) | {
        "people": len(cohort.outcome),
        "variants": list(layout.variants),
        "models": [
            f"{models_for(cohort.binary)[fit.model].label} on {DATASETS[fit.dataset]}" for fit in fits
        ],
        "reference": dict(zip(layout.covariates, reference_covariates(cohort).tolist(), strict=True)),
    }
    roles = _roles(study, design, split, assembled)
    scores = ScoreSet(f"ml:{design.protocol}", "ml", raw, design.protocol, roles=roles, details=details)
    return save_scores(study, scores)


def _split(study: Study, design: Design) -> pd.Series:
    """The trained scores' own split where there is one, so that all scores share their test people."""
    trained = [stored for stored in sets_under(study, design.protocol) if stored.kind == "trained"]
    roles = set_table(study, trained[0].key, "roles") if trained else study_split(study, design.seed)
    return roles.set_index("participant_id")["split"].astype(object)


def _roles(study: Study, design: Design, split: pd.Series, assembled: Assembled) -> pd.DataFrame:
    split = split[~split.index.isin(gwas_members(study, design.panel))]
    fitted = split.index.isin(assembled.people.index) | split.index.isin(in_panels_gwas(study, design))
    return pd.DataFrame({"participant_id": split.index, "split": split.to_numpy(), "fitted": fitted})
