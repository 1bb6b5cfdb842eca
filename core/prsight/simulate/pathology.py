"""Each person's amyloid, tau, neurodegeneration and vascular pathology, from their genotypes and chance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.genetics.apoe import APOE_SNPS
from prsight.simulate.genome import Genome
from prsight.simulate.presets import APOE_SHARE, DOMAINS, INTERACTING_GENE, Preset

# Between the non-genetic parts of A, T, N and V.
_CORRELATION = np.array(
    [
        [1.0, 0.3, 0.15, 0.05],
        [0.3, 1.0, 0.2, 0.0],
        [0.15, 0.2, 1.0, 0.15],
        [0.05, 0.0, 0.15, 1.0],
    ]
)


@dataclass(frozen=True)
class Pathology:
    """Effects are in SDs of pathology for each ALT allele."""

    levels: pd.DataFrame  # people x domains, with mean 0 and SD near 1
    locus_effects: NDArray[np.float64]
    effect_per_log_odds: dict[str, float]  # times a published variant's ln OR
    interaction_effect: float


def draw_pathology(
    preset: Preset,
    genome: Genome,
    published_dosages: NDArray[np.uint8],
    locus_dosages: NDArray[np.uint8],
    rng: np.random.Generator,
) -> Pathology:
    """Dosages are variants x people, in the order of `genome.published` and `genome.loci`."""
    beta = genome.published["beta"].to_numpy()
    is_apoe = genome.published["rsid"].isin(list(APOE_SNPS)).to_numpy()
    apoe_log_odds = beta[is_apoe] @ published_dosages[is_apoe]
    log_odds = beta @ published_dosages if preset.published_effects else apoe_log_odds
    per_log_odds = {domain: float(APOE_SHARE[domain] ** 0.5 / apoe_log_odds.std()) for domain in DOMAINS}

    # Every planted locus explains the same share of its domain.
    locus_sd = (preset.loci_share / max(preset.loci_per_domain, 1)) ** 0.5
    locus_effects = rng.choice([-1.0, 1.0], len(locus_dosages)) * locus_sd / locus_dosages.std(axis=1)
    product = _interaction_term(genome.published, published_dosages)
    interaction_effect = -float(preset.interaction_share**0.5 / product.std())

    chance = rng.multivariate_normal(np.zeros(len(DOMAINS)), _CORRELATION, preset.people, method="cholesky")
    levels = {}
    for column, domain in enumerate(DOMAINS):
        own = (genome.loci["domain"] == domain).to_numpy()
        genetic = per_log_odds[domain] * log_odds + locus_effects[own] @ locus_dosages[own]
        if domain == "A":
            genetic += interaction_effect * product
        levels[domain] = genetic - genetic.mean() + (1 - genetic.var()) ** 0.5 * chance[:, column]
    return Pathology(pd.DataFrame(levels), locus_effects, per_log_odds, interaction_effect)


def _interaction_term(published: pd.DataFrame, dosages: NDArray[np.uint8]) -> NDArray[np.float64]:
    """ε4 x the centred dosage: it acts in ε4 carriers only, and leaves ε4's average effect alone."""
    e4 = dosages[(published["rsid"] == "rs429358").to_numpy()][0]
    other = dosages[(published["gene"] == INTERACTING_GENE).to_numpy()][0]
    product: NDArray[np.float64] = e4 * (other - other.mean())
    return product
