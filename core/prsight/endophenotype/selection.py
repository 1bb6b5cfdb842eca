"""From one component's clumped SNPs to weights: the bootstrapped lasso, then the refit."""

from dataclasses import dataclass

import numpy as np

from prsight.endophenotype.descent import Doubles, Indices, Singles
from prsight.endophenotype.lasso import Lasso, choose_penalty, fit_lasso
from prsight.endophenotype.refit import refit
from prsight.endophenotype.resampling import bootstrap_counts, folds_among_drawn
from prsight.endophenotype.settings import TrainingSettings


@dataclass(frozen=True)
class SnpFit:
    """`kept` numbers the SNPs that were offered, and `weights` follows it."""

    frequencies: Doubles
    kept: Indices
    weights: Doubles
    apoe_weights: Doubles
    lasso_penalty: float | None
    ridge_penalty: float
    singular_bootstraps: int


def select_and_weigh(
    snps: Singles,
    outcome: Doubles,
    covariates: Doubles,
    apoe: Doubles,
    families: Indices,
    settings: TrainingSettings,
) -> SnpFit:
    """`snps` is centred, [SNPs x training people]; there may be none."""
    frequencies, penalty = np.zeros(0), None
    if len(snps):
        lasso = Lasso.of(snps, np.hstack([covariates, apoe]), outcome)
        frequencies, penalty = _selection_frequencies(lasso, families, settings)
    kept = np.flatnonzero(frequencies >= settings.keep_frequency - 1e-9)

    counts = bootstrap_counts(len(outcome), settings.bootstraps, settings.seed, "refit")
    columns = snps[kept].T.astype(np.float64)
    joint = refit(outcome, covariates, apoe, columns, counts, ridge=settings.protocol.ridge_refit)
    return SnpFit(
        frequencies, kept, joint.snps, joint.apoe, penalty, joint.ridge_penalty, joint.singular_bootstraps
    )


def _selection_frequencies(
    lasso: Lasso, families: Indices, settings: TrainingSettings
) -> tuple[Doubles, float]:
    def tuned(counts: Indices) -> float:
        return choose_penalty(
            lasso, counts, folds_among_drawn(families, counts, settings.folds, settings.seed)
        )

    bootstraps = bootstrap_counts(lasso.n_people, settings.bootstraps, settings.seed, "selection")
    if settings.retune:
        penalties = np.array([tuned(counts) for counts in bootstraps])
    else:
        penalties = np.full(len(bootstraps), tuned(np.ones(lasso.n_people, dtype=np.int64)))
    return np.mean(fit_lasso(lasso, bootstraps, penalties) != 0, axis=0), float(np.median(penalties))
