"""Read back a finished training run. Nothing here fits anything, so pages stay quick."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import pandas as pd

from prsight.analyses.adjustment import covariate_names
from prsight.analyses.selection import Selection, form_of
from prsight.covariates import DEFAULT_COVARIATES
from prsight.endophenotype.settings import TrainingSettings
from prsight.errors import InputError, NotApplicable, NotComputed
from prsight.study.records import LASSO, TRAIN, Form, Model, Run, score_of
from prsight.study.runs import change_notes, run_table, runs_of
from prsight.study.store import Study

SIGNAL_LEVEL = 0.05


@dataclass(frozen=True)
class TrainedRun:
    study: Study
    record: Run
    settings: TrainingSettings

    @property
    def chosen_threshold(self) -> float:
        return float(self.record.chosen_threshold or 0)

    @property
    def has_apoe(self) -> bool:
        return bool(self.record.details["apoe_alleles"])

    @property
    def domains_of(self) -> dict[str, tuple[str, ...]]:
        """By score."""
        return {
            score_of(self.record.name, stem): domains for stem, domains in self.settings.scores_and_domains()
        }

    @property
    def notes(self) -> tuple[str, ...]:
        return change_notes(self.study, self.record)

    def table(self, name: str) -> pd.DataFrame:
        return _table(self.study, self.record.key, name).copy()

    def with_names(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Add chrom, pos, variant_id, ref and alt. A variant without an ID is named by its place."""
        named = rows.merge(self.table("named_variants"), on="variant_index", how="left")
        places = named["chrom"] + ":" + named["pos"].astype(str)
        return named.assign(variant_id=named["variant_id"].mask(named["variant_id"] == ".", places))

    def form(self, selection: Selection) -> Form:
        """The selected score or, when that was not trained here, the one that combines all domains."""
        name = selection.score if selection.score in self.record.scores else self.record.scores[-1]
        threshold = selection.threshold if selection.threshold in self.record.thresholds else None
        return form_of(Model(str(name), self.record), replace(selection, threshold=threshold))

    def domains_with_signal(self) -> list[str]:
        """Those whose SNPs predict beyond APOE in validation, allowing for every component and threshold."""
        performance = self.table("performance")
        chosen = performance[performance["threshold"] == self.chosen_threshold]
        return list(chosen.loc[chosen["p_beyond_apoe"] < SIGNAL_LEVEL / len(performance), "component"])


def check_trainable(study: Study) -> None:
    if not study.has("genotypes"):
        raise NotApplicable("Building a score needs genotypes, and this study has none.")
    if not study.measures:
        raise NotApplicable("Building a score needs measures such as biomarkers, and this study has none.")


def settings_for(study: Study, options: Mapping[str, Any]) -> TrainingSettings:
    """The options of `train`, with the study's own markers where none are given."""
    check_trainable(study)
    added = covariate_names(study, options.get("covariates"))
    options = {**options, "covariates": DEFAULT_COVARIATES.plus(*added).columns}
    if options.get("markers") is not None:
        return TrainingSettings.from_options(options)
    if not study.markers:
        raise NotApplicable(
            "This study has none of the default biomarkers. Say which measures make up each domain, "
            "in the column map or on the page that builds scores."
        )
    return TrainingSettings.from_options({**options, "markers": study.markers})


def trained_runs(study: Study) -> list[TrainedRun]:
    return [
        TrainedRun(study, run, TrainingSettings.from_options(run.settings)) for run in runs_of(study, LASSO)
    ]


def training_names(study: Study, protocol: str) -> list[str]:
    """The runs that can be shown under this protocol. A named one serves both."""
    runs = runs_of(study, LASSO)
    return list(dict.fromkeys(run.name for run in runs if run.is_named or run.protocol == protocol))


def shown_run(study: Study, selection: Selection) -> TrainedRun:
    name = selection.run_among(training_names(study, selection.protocol), TRAIN)
    own = [run for run in trained_runs(study) if run.record.name == name]
    return own[0] if len(own) == 1 and name != TRAIN else trained_run(study, selection.protocol, name)


def trained_run(study: Study, protocol: str, name: str = TRAIN) -> TrainedRun:
    runs = {run.record.protocol: run for run in trained_runs(study) if run.record.name == name}
    if protocol in runs:
        return runs[protocol]
    if not runs and name != TRAIN:
        known = ", ".join(training_names(study, protocol)) or "none"
        raise InputError(f"The study has no training run named '{name}'. Its runs: {known}.")
    # With the other protocol's settings, the two runs differ in nothing else.
    options = next((run.settings.as_options() for run in runs.values()), {})
    options.pop("covariates", None)
    settings_for(study, options)  # Training is not offered where it would be refused.
    message = f"No scores have been trained under the {protocol} protocol yet."
    raise NotComputed(message, "train", **{**options, "protocol": protocol, "name": name})


def weights_table(run: TrainedRun, form: Form) -> pd.DataFrame:
    """variant_id, chrom, pos, effect_allele, other_allele, weight and is_apoe, the largest weights first."""

    def of_form(rows: pd.DataFrame) -> pd.DataFrame:
        is_score = (rows["score"] == form.score) & (rows["threshold"] == form.threshold)
        return rows[is_score & (rows["with_apoe"] == form.with_apoe)]

    snps = run.with_names(of_form(run.table("fitted_weights")))
    is_alt = snps["effect_is_alt"]
    table = snps[["variant_id", "chrom", "pos"]].assign(
        effect_allele=snps["alt"].where(is_alt, snps["ref"]),
        other_allele=snps["ref"].where(is_alt, snps["alt"]),
        weight=snps["alt_weight"].where(is_alt, -snps["alt_weight"]),
        is_apoe=snps["variant_index"].isin(run.record.details["apoe_variants"].values()),
    )
    typed = [
        {"variant_id": f"APOE {allele}", "effect_allele": allele, "weight": weight, "is_apoe": True}
        for allele, weight in of_form(run.table("apoe_weights"))[["allele", "weight"]].to_numpy()
    ]
    table = pd.DataFrame([*typed, *table.to_dict("records")], columns=table.columns)
    table = table.astype({"pos": "Int64", "weight": float, "is_apoe": bool})
    return table.sort_values("weight", key=abs, ascending=False, ignore_index=True)


@lru_cache(maxsize=24)
def _table(study: Study, key: str, name: str) -> pd.DataFrame:
    return run_table(study, next(run for run in runs_of(study) if run.key == key), name)
