"""Scores by name, whichever method made them."""

import pandas as pd

from prsight.errors import InputError, NotComputed
from prsight.labels import split_score_name
from prsight.study.records import LASSO, TRAIN, Form, Model
from prsight.study.runs import run_source, runs_of
from prsight.study.store import Study

APOE_ALONE = "APOE"
ML_PRS = "ML-PRS"


def models_under(study: Study, protocol: str) -> list[Model]:
    """Every stored score that can be chosen under this protocol. APOE alone is not stored.

    A named run serves the other protocol too, unless that has one of the same name.
    """
    models = [model for run in runs_of(study) if not run.unscored for model in run.models]
    own = [model for model in models if model.run.protocol in (None, protocol)]
    taken = {model.name for model in own}
    return own + [model for model in models if model.run.is_named and model.name not in taken]


def score_names(study: Study, protocol: str = "held-out") -> list[str]:
    return [model.name for model in models_under(study, protocol)]


def trainable_names(study: Study) -> list[str]:
    """The scores that training on the study's markers would make, single domains only."""
    if not study.has("genotypes"):
        return []
    return [f"PRS_{domain}" for domain in dict.fromkeys(marker.domain for marker in study.markers)]


def model_named(study: Study, name: str, protocol: str = "held-out") -> Model:
    for model in models_under(study, protocol):
        if model.name == name:
            return model
    not_trained = f"{name} has not been trained under the {protocol} protocol."
    if name == ML_PRS and study.has("genotypes"):
        raise NotComputed(not_trained, "train_ml_score", protocol=protocol)
    is_trained = any((run.name, run.protocol) == (TRAIN, protocol) for run in runs_of(study, LASSO))
    if (
        name.startswith("PRS_")
        and not split_score_name(name)[0]
        and trainable_names(study)
        and not is_trained
    ):
        raise NotComputed(not_trained, "train", protocol=protocol)
    known = ", ".join(score_names(study, protocol)) or "none"
    raise InputError(f"The study has no score named '{name}'. Its scores: {known}.")


def raw_values(study: Study, model: Model, form: Form) -> pd.Series:
    """One form's raw values, by participant ID."""
    values = study.query(
        f"""SELECT participant_id, raw FROM {run_source(study, model.run, "values")}
        WHERE score = ? AND threshold IS NOT DISTINCT FROM ? AND with_apoe = ?""",
        [form.score, form.threshold, form.with_apoe],
    )
    return values.set_index("participant_id")["raw"]
