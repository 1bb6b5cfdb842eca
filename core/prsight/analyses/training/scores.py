"""Turn the fits into every form of every score: each person's value, and the weights that give it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.analyses.scoring.sums import weighted_sums
from prsight.analyses.training.discovery import apoe_alleles, apoe_variants
from prsight.analyses.training.fitting import DomainThreshold, ThresholdFit
from prsight.endophenotype.assembly import DomainJudge, DomainScore, Mixture, mix
from prsight.endophenotype.sample import DiscoverySample
from prsight.endophenotype.settings import TrainingSettings
from prsight.genetics.association import Doubles
from prsight.study.records import Form, score_of
from prsight.study.store import Study


@dataclass(frozen=True)
class TrainedScores:
    raw: dict[Form, pd.Series]
    weights: pd.DataFrame
    apoe_weights: pd.DataFrame  # for APOE alleles that were typed but are not among the genotypes
    performance: pd.DataFrame  # in the validation set, a row a component and threshold


def assemble(
    study: Study,
    run_name: str,
    settings: TrainingSettings,
    sample: DiscoverySample,
    fits: Mapping[DomainThreshold, ThresholdFit],
) -> TrainedScores:
    people = study.participants.dropna(subset="sample_index").set_index("participant_id")
    columns = people["sample_index"].to_numpy(np.int64)
    apoe = apoe_alleles(study, people, sample.apoe.index[sample.scanned])[sample.apoe.columns]
    snp_sums = _snp_sums(study, fits)
    calibrated, performance = _calibrate(settings, sample, fits, snp_sums)

    mixtures = {
        Form(score_of(run_name, name), threshold, with_apoe): mix(calibrated[threshold], domains, with_apoe)
        for name, domains in settings.scores_and_domains()
        for threshold in settings.thresholds
        for with_apoe in (True, False)
    }
    raw = {}
    for form, mixture in mixtures.items():
        values = apoe.to_numpy(float) @ mixture.apoe_weights
        for domain, multiplier in mixture.multipliers.items():
            values += multiplier * snp_sums[domain, form.threshold or 0][columns]
        raw[form] = pd.Series(values, people.index)
    weights, apoe_weights = _weight_tables(study, mixtures, fits, list(apoe.columns))
    return TrainedScores(raw, weights, apoe_weights, performance)


def _snp_sums(study: Study, fits: Mapping[DomainThreshold, ThresholdFit]) -> dict[DomainThreshold, Doubles]:
    """Σ weight × copies of the effect allele, for every sample."""
    indices = np.unique(np.concatenate([fit.kept["variant_index"] for fit in fits.values()]))
    alt_weights, offsets = np.zeros((len(indices), len(fits))), np.zeros(len(fits))
    for column, kept in enumerate(fit.kept for fit in fits.values()):
        alt_weights[np.searchsorted(indices, kept["variant_index"]), column] = kept["alt_weight"]
        offsets[column] = -2 * kept.loc[~kept["effect_is_alt"], "alt_weight"].sum()
    sums = weighted_sums(study, indices, alt_weights) + offsets
    return dict(zip(fits, sums.T, strict=True))


def _calibrate(
    settings: TrainingSettings,
    sample: DiscoverySample,
    fits: Mapping[DomainThreshold, ThresholdFit],
    snp_sums: Mapping[DomainThreshold, Doubles],
) -> tuple[dict[float, dict[str, DomainScore]], pd.DataFrame]:
    calibrated: dict[float, dict[str, DomainScore]] = {threshold: {} for threshold in settings.thresholds}
    rows = []
    for domain in settings.domains:
        judge = DomainJudge(sample, domain, settings)
        for threshold in settings.thresholds:
            snp_sum = snp_sums[domain, threshold][sample.samples]
            score = judge.calibrate(snp_sum, fits[domain, threshold].apoe_weights)
            calibrated[threshold][domain] = score
            rows.append(
                {
                    "component": domain,
                    "threshold": threshold,
                    "adjusted_r2": score.adjusted_r2,
                    "covariates_r2": judge.covariates_r2,
                    "apoe_r2": judge.apoe_r2,
                    "p_beyond_apoe": judge.p_beyond_apoe(snp_sum),
                    "shrinkage": score.shrinkage,
                    "combining_weight": score.combining_weight,
                }
            )
    return calibrated, pd.DataFrame(rows)


def _weight_tables(
    study: Study,
    mixtures: Mapping[Form, Mixture],
    fits: Mapping[DomainThreshold, ThresholdFit],
    alleles: list[str],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    genotyped = apoe_variants(study).T.to_dict()
    rows, typed_only = [], []
    for form, mixture in mixtures.items():
        label = (form.score, form.threshold, form.with_apoe)
        for allele, weight in zip(alleles if form.with_apoe else (), mixture.apoe_weights, strict=False):
            if allele in genotyped:
                index, is_alt = genotyped[allele]["variant_index"], genotyped[allele]["effect_is_alt"]
                rows.append((*label, index, weight if is_alt else -weight, is_alt))
            else:
                typed_only.append((*label, allele, weight))
        for domain, multiplier in mixture.multipliers.items():
            if multiplier:
                kept = fits[domain, form.threshold or 0].kept.itertuples(index=False)
                rows += [(*label, index, multiplier * weight, is_alt) for index, weight, is_alt in kept]

    labels = {"score": "string", "threshold": float, "with_apoe": bool}
    columns = {**labels, "variant_index": np.int64, "alt_weight": float, "effect_is_alt": bool}
    weights = pd.DataFrame(rows, columns=list(columns)).astype(columns)
    # A SNP that two domains kept is one row of their combined score.
    weights = weights.groupby([*labels, "variant_index", "effect_is_alt"], sort=False, as_index=False).sum()
    typed_columns = {**labels, "allele": "string", "weight": float}
    return weights[list(columns)], pd.DataFrame(typed_only, columns=list(typed_columns)).astype(typed_columns)
