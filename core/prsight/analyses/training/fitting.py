"""Fit every component at every threshold. Each fit is stored as it ends, so a stopped run resumes."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from prsight.analyses.training.discovery import discovery_sample
from prsight.analyses.training.scanning import Scan, read_centred, scan_and_clump
from prsight.endophenotype.selection import select_and_weigh
from prsight.endophenotype.settings import TrainingSettings
from prsight.genetics.association import Doubles
from prsight.labels import format_threshold
from prsight.parallel import map_tasks
from prsight.progress import Progress
from prsight.study.results import cached
from prsight.study.store import Study

DomainThreshold = tuple[str, float]  # a domain and a p-threshold


@dataclass(frozen=True)
class ThresholdFit:
    offered: pd.DataFrame  # the clumps' leads: variant_index, neg_log10_p, frequency
    kept: pd.DataFrame  # variant_index, alt_weight, effect_is_alt (the effect allele is the minor one)
    apoe_weights: Doubles
    lasso_penalty: float | None
    ridge_penalty: float
    singular_bootstraps: int


def fit_all(
    study: Study, settings: TrainingSettings, scan: Scan, progress: Progress
) -> dict[DomainThreshold, ThresholdFit]:
    # The loosest thresholds take longest, so starting with them leaves no worker idle at the end.
    problems = [(domain, p) for p in sorted(settings.thresholds, reverse=True) for domain in settings.domains]
    efforts = np.cumsum([np.sqrt(1 + len(_leads_at(scan, *problem))) for problem in problems])
    progress(0, "Selecting SNPs with the bootstrapped lasso")
    fits = {}
    for done, fit in enumerate(map_tasks(partial(_fit_problem, study, settings.for_fits()), problems)):
        domain, threshold = problems[done]
        fits[domain, threshold] = fit
        progress(efforts[done] / efforts[-1], f"Fitted {domain} at p ≤ {format_threshold(threshold)}")
    return fits


def _fit_problem(study: Study, settings: TrainingSettings, problem: DomainThreshold) -> ThresholdFit:
    return fit_threshold(study, settings, *problem)


@cached(scores=False, durable=True)
def fit_threshold(study: Study, settings: TrainingSettings, domain: str, threshold: float) -> ThresholdFit:
    sample = discovery_sample(study, settings.for_scan())
    leads = _leads_at(_stored_scan(study, settings.for_scan()), domain, threshold)
    indices, rows = leads["variant_index"].to_numpy(), sample.training
    snps, alt_frequency = read_centred(study, indices, sample.samples[rows])
    covariates, apoe = sample.covariates.to_numpy(float)[rows], sample.apoe.to_numpy(float)[rows]
    fit = select_and_weigh(
        snps, sample.outcome(domain)[rows], covariates, apoe, sample.families[rows], settings
    )
    kept = {
        "variant_index": indices[fit.kept],
        "alt_weight": fit.weights,
        "effect_is_alt": alt_frequency[fit.kept] <= 0.5,
    }
    return ThresholdFit(
        leads.assign(frequency=fit.frequencies),
        pd.DataFrame(kept),
        fit.apoe_weights,
        fit.lasso_penalty,
        fit.ridge_penalty,
        fit.singular_bootstraps,
    )


@lru_cache(maxsize=1)
def _stored_scan(study: Study, settings: TrainingSettings) -> Scan:
    """Read once by each worker, instead of once for each fit."""
    return scan_and_clump(study, settings)


def _leads_at(scan: Scan, domain: str, threshold: float) -> pd.DataFrame:
    hits = scan.components[domain].hits
    passes = hits["is_lead"] & (hits["neg_log10_p"] >= -np.log10(threshold))
    return hits.loc[passes, ["variant_index", "neg_log10_p"]].reset_index(drop=True)
