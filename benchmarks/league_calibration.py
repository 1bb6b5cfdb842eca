"""How often a league of 20 scores claims a gain when none has any, and finds one that is there.

usage: python -m benchmarks.league_calibration [SEEDS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import prsight
from tests.questions.clinics import study_from, visits_of

OUTCOMES = {"r2": "ptau", "auc": "mci", "c-index": "mci"}


def one_cohort(seed: int) -> list[dict[str, object]]:
    """Siblings share half of each null score, and each goes with APOE. `prs` is the real one."""
    visits, rng = visits_of(1000, seed), np.random.default_rng(seed + 10**6)
    people = visits.groupby("participant_id").first()
    e4, family = people["apoe"].str.count("4").to_numpy(), people["family"].to_numpy()
    nulls = {f"s{n}": e4 + rng.normal(size=len(e4)) + rng.normal(size=len(e4))[family] for n in range(20)}
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        study = study_from(Path(folder), visits, nulls)
        for metric, outcome in OUTCOMES.items():
            null = prsight.table(study, "league", score=list(nulls), outcome=outcome, metric=metric)
            best = prsight.table(study, "league", outcome=outcome, metric=metric).iloc[0]
            rows.append(
                {
                    "metric": metric,
                    "a null score claims a gain": (null["gain_ci_low"] > 0).any(),
                    "a null score passes the test": (null["p_bonferroni"] < 0.05).any(),
                    "a null score is behind another": (null["behind_best_ci_low"] > 0).any(),
                    "the real score leads": best["score"] == "prs",
                    "and claims a gain": best["score"] == "prs" and best["gain_ci_low"] > 0,
                }
            )
    return rows


if __name__ == "__main__":
    seeds = range(1000, 1000 + int((sys.argv[1:] or [200])[0]))
    print(pd.DataFrame(row for seed in seeds for row in one_cohort(seed)).groupby("metric").mean().T)
