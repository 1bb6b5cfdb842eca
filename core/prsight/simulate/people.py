"""Who is in a simulated cohort. Nothing here depends on genotypes, and ancestry affects nothing else."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.simulate.presets import Preset

SECOND_ANCESTRY_SHARE = 0.04
SIBLING_PAIR_SHARE = 0.02
POOR_SAMPLE_SHARE = 0.002


@dataclass(frozen=True)
class Population:
    """`people` is in genotype order: person i and person i + `sibling_pairs` are siblings."""

    people: pd.DataFrame
    sibling_pairs: int

    def pedigree(self) -> pd.DataFrame:
        """The six columns of a PLINK .fam file. Siblings share two parents who are not in the study."""
        ids = self.people["participant_id"].to_numpy()
        is_sibling = np.arange(len(ids)) < 2 * self.sibling_pairs
        family = ids.copy()
        family[is_sibling] = np.tile(ids[: self.sibling_pairs], 2)
        return pd.DataFrame(
            {
                "FID": family,
                "IID": ids,
                "PAT": np.where(is_sibling, family + "-father", "0"),
                "MAT": np.where(is_sibling, family + "-mother", "0"),
                "SEX": np.where(self.people["male"], 1, 2),
                "PHENO1": -9,
            }
        )


def draw_population(preset: Preset, rng: np.random.Generator) -> Population:
    count = preset.people
    # Whole bytes of packed calls are copied between siblings, and a byte holds four people.
    sibling_pairs = 4 * max(1, round(count * SIBLING_PAIR_SHARE / 4))
    place = rng.permutation(count)
    people = pd.DataFrame(
        {
            "participant_id": [f"SIM{number:06d}" for number in rng.permutation(count) + 1],
            "male": rng.random(count) < 0.48,
            "education": rng.normal(15.5, 2.8, count).round().clip(6, 20),
            "baseline_age": 55 + 35 * rng.beta(3.0, 3.1, count),
            "second_ancestry": np.arange(count) >= count - round(count * SECOND_ANCESTRY_SHARE),
            "has_all_markers": place < round(count * preset.complete_share),
            "poor_sample": place >= count - int(count * POOR_SAMPLE_SHARE),
        }
    )
    return Population(people, sibling_pairs)
