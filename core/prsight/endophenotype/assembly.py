"""How much APOE and the other SNPs count in each score, and which threshold does best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.endophenotype.refit import refit
from prsight.endophenotype.resampling import bootstrap_counts, mean_fit
from prsight.endophenotype.sample import DiscoverySample
from prsight.endophenotype.settings import TrainingSettings
from prsight.genetics.association import Doubles, partial_correlation


@dataclass(frozen=True)
class DomainScore:
    """With APOE it is `apoe_weights` · alleles + `shrinkage` × the SNP sum; without, the SNP sum."""

    apoe_weights: Doubles
    shrinkage: float
    combining_weight: float
    adjusted_r2: float


@dataclass(frozen=True)
class Mixture:
    """Any form of any score: weights on the APOE alleles, and a multiplier for each domain's SNP sum."""

    apoe_weights: Doubles
    multipliers: Mapping[str, float]


class DomainJudge:
    """Calibrates one domain's SNP sums, and measures them on bootstraps of the validation set."""

    def __init__(self, sample: DiscoverySample, domain: str, settings: TrainingSettings) -> None:
        self._protocol = settings.protocol
        self._training, self._validation = sample.training, ~sample.training
        self._families = sample.families
        self._outcome = sample.outcome(domain)
        self._covariates = sample.covariates.to_numpy(float)
        self._apoe = sample.apoe.to_numpy(float)

        def draw(rows: np.ndarray, use: str) -> np.ndarray:
            return bootstrap_counts(int(rows.sum()), settings.bootstraps, settings.seed, use)

        self._validation_counts = draw(self._validation, "validation")
        self._combining_counts = draw(self._training, "combining")
        rows = self._training
        outcome, covariates, apoe = self._outcome[rows], self._covariates[rows], self._apoe[rows]
        self._apoe_alone = refit(
            outcome, covariates, apoe, apoe[:, :0], draw(rows, "refit"), ridge=False
        ).apoe
        self.covariates_r2 = self._adjusted_r2(np.zeros(len(self._outcome)))
        self.apoe_r2 = self._adjusted_r2(self._apoe @ self._apoe_alone)

    def calibrate(self, snp_sum: Doubles, joint_apoe_weights: Doubles) -> DomainScore:
        if self._protocol.shrink_beyond_apoe:
            apoe_part = self._apoe @ self._apoe_alone
            rows = self._validation
            left, once = (self._outcome - apoe_part)[rows], np.ones((1, rows.sum()))
            slope = min(max(mean_fit(left, snp_sum[rows], self._covariates[rows], once).slope, 0.0), 1.0)
            return DomainScore(self._apoe_alone, slope, 1.0, self._adjusted_r2(apoe_part + slope * snp_sum))
        score, rows = self._apoe @ joint_apoe_weights + snp_sum, self._training
        fit = mean_fit(self._outcome[rows], score[rows], self._covariates[rows], self._combining_counts)
        return DomainScore(joint_apoe_weights, 1.0, fit.slope, self._adjusted_r2(score))

    def p_beyond_apoe(self, snp_sum: Doubles) -> float:
        """One-sided, for the SNP sum's slope in the validation set beside the covariates and APOE."""
        rows = self._validation
        others = np.hstack([self._covariates, self._apoe])[rows]
        return partial_correlation(self._outcome[rows], snp_sum[rows], others, self._families[rows]).p

    def _adjusted_r2(self, score: Doubles) -> float:
        rows = self._validation
        fit = mean_fit(self._outcome[rows], score[rows], self._covariates[rows], self._validation_counts)
        return fit.adjusted_r2


def mix(scores: Mapping[str, DomainScore], domains: Sequence[str], with_apoe: bool) -> Mixture:
    """One domain's score, or several combined."""
    shares = {domain: scores[domain].combining_weight if len(domains) > 1 else 1.0 for domain in domains}
    apoe_weights = np.sum([shares[domain] * scores[domain].apoe_weights for domain in domains], axis=0)
    multipliers = {domain: shares[domain] * scores[domain].shrinkage for domain in domains}
    if with_apoe:
        return Mixture(apoe_weights, multipliers)
    # Left unshrunk, SNPs that the validation set did not bear out can still be tested.
    if len(domains) == 1 or not any(multipliers.values()):
        multipliers = dict.fromkeys(domains, 1.0)
    return Mixture(np.zeros_like(apoe_weights), multipliers)


def best_threshold(performance: pd.DataFrame) -> float:
    """The highest mean `adjusted_r2` over components; ties go to the stricter threshold."""
    means = performance.groupby("threshold")["adjusted_r2"].mean()
    return float(means.index[means >= means.max() - 1e-10].min())
