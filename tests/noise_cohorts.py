"""Simulated cohorts whose genotypes mean nothing, written as the files that a user would bring."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from bed_reader import to_bed

import prsight

MAP = '[markers]\nmarker = {domain = "A"}\n'
QUICK = {"bootstraps": 5, "thresholds": [0.05], "keep_frequency": 0.2}


@dataclass
class Noise:
    """`marker` causes dementia, so weights that overfit it seem to predict dementia in their builders."""

    folder: Path
    calls: np.ndarray
    visits: pd.DataFrame

    @classmethod
    def simulate(cls, folder, people=900, variants=1500, seed=0):
        rng = np.random.default_rng(seed)
        calls = rng.binomial(2, rng.uniform(0.15, 0.85, variants), (people, variants)).astype(np.int8)
        marker = rng.normal(size=people)
        visits = pd.DataFrame(
            {
                "participant_id": [f"p{number:05}" for number in range(people)],
                "age": rng.uniform(60, 85, people).round(2),
                "sex": rng.choice(["male", "female"], people),
                "diagnosis": np.where(marker + 0.5 * rng.normal(size=people) > 0.5, "dementia", "CN"),
                "marker": marker,
                "other": rng.normal(size=people),
            }
        )
        return cls(folder, calls, visits)

    def files(self, rows=slice(None), visits=None, variants=slice(None), swap=False):
        visits = (self.visits if visits is None else visits)[rows]
        number = np.arange(self.calls.shape[1])[variants]
        calls, alleles = self.calls[rows][:, variants], ["A", "G"]
        if swap:
            calls, alleles = 2 - calls, alleles[::-1]
        sites = {
            "sid": [f"rs{index + 1}" for index in number],
            "chromosome": 1 + number // 75,
            "bp_position": 2_000_000 * (1 + number % 75),
            "allele_1": [alleles[0]] * len(number),
            "allele_2": [alleles[1]] * len(number),
        }
        to_bed(self.folder / "calls.bed", calls.copy(), {"iid": visits["participant_id"].tolist(), **sites})
        visits.to_csv(self.folder / "visits.csv", index=False)
        return {
            "phenotypes": self.folder / "visits.csv",
            "genotypes": self.folder / "calls.bed",
            "build": "GRCh38",
        }

    def imported(self, name="study", with_map=True, **changes):
        (self.folder / "map.toml").write_text(MAP)
        options = {"map": self.folder / "map.toml"} if with_map else {}
        return prsight.import_study(self.folder / name, **self.files(**changes), **options, replace=True)

    def exported(self, study, score="PRS_A"):
        file = self.folder / "exported.txt"
        file.write_text(prsight.scoring_file(study, prsight.Selection(score, with_apoe=False)))
        return file


def in_set(study, *sets, **choices):
    people = prsight.table(study, "participants", **choices)
    return set(people["participant_id"][people["split"].isin(sets)])


def judged(study, *scores):
    from prsight.analyses.sample import select_sample

    return set(select_sample(study, prsight.Selection(), scores).people.index)
