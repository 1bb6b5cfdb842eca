"""Odds, hazards and trajectories of six scores: PRSight from its store, and R from tables prepared for it."""

import sys
from pathlib import Path

import pandas as pd

import prsight
from benchmarks.harness import Measurement, Timing, timed
from benchmarks.trajectories import SCORES, write_for_r
from prsight.analyses.sample import select_sample
from prsight.analyses.selection import Selection
from prsight.parallel import worker_count
from prsight.study.store import Study

# In a new process, so that no result is in memory. Like the R scripts, it prints the seconds that follow
# the loading of libraries.
OURS = f"""
import sys, time
import numpy as np
from prsight.analyses.dementia.odds import odds_ratios
from prsight.analyses.selection import Selection
from prsight.analyses.sample import select_sample
from prsight.analyses.dementia.survival import hazard_ratios
from prsight.analyses.trajectories.grid import trajectory_grid
from prsight.outcomes.pair_counts import count_below
from prsight.study.store import Study
count_below(*[np.zeros(0, np.intp)] * 4, 1)

start = time.perf_counter()
study = Study.open(sys.argv[1])
select_sample(study, Selection(), {SCORES})
print(time.perf_counter() - start)
odds, hazard = (ratios(study, Selection(), {SCORES}).table for ratios in (odds_ratios, hazard_ratios))
print(time.perf_counter() - start)
trajectory_grid(study, Selection(), {SCORES})
print(time.perf_counter() - start)
both = hazard.rename(columns=dict(estimate="hazard", se="hazard_se"))
both.assign(odds=odds["estimate"], odds_se=odds["se"]).to_csv(sys.argv[2])
"""


def run(work: Path, quick: bool) -> list[Measurement]:
    presets = ["adni-sized"] if quick else ["adni-sized", "teaching"]
    return [measurement for preset in presets for measurement in _compare(work / preset, preset)]


def _compare(folder: Path, preset: str) -> list[Measurement]:
    study = prsight.train(
        prsight.demo(folder / "study", preset=preset, seed=23, variants=20_000), bootstraps=10
    )
    for stored in study.path.glob("results/*/*.view"):
        stored.unlink()
    _write_people(study, folder / "people.csv")
    people = write_for_r(study, folder / "visits.csv")

    ours = timed([sys.executable, "-c", OURS, study.path, folder / "ours.csv"])
    ratios = _in_r("outcomes_reference.R", folder / "people.csv", folder / "ratios.csv")
    grid = _in_r("trajectories_reference.R", folder / "visits.csv", folder / "grid.csv")

    theirs = pd.read_csv(folder / "ratios.csv", index_col="score")
    theirs = theirs.drop(columns="ph_test_p")  # R's takes no account of families.
    found = pd.read_csv(folder / "ours.csv", index_col="score")[theirs.columns]
    note = f"ratios, errors and C-indices within {(found / theirs - 1).abs().max(axis=None):.1g} of R's"
    reading, with_ratios, ours_all = map(float, ours.output.split())
    ours_ratios = with_ratios - reading
    note += f"; neither side counts reading its data, which takes PRSight {reading:.2f} s"
    task, reference = (
        f"odds, hazards and trajectories of 6 scores, {people:,} people",
        "glm, sandwich, survival, lme4",
    )
    return [
        Measurement(task, ours_all, reference, float(ratios.output) + float(grid.output), ours.peak_gb),
        Measurement(
            "the odds and hazards alone",
            ours_ratios,
            "glm, sandwich, survival",
            float(ratios.output),
            note=note,
        ),
    ]


def _in_r(script: str, table: Path, result: Path) -> Timing:
    return timed(["Rscript", Path(__file__).with_name(script), table, result, worker_count()])


def _write_people(study: Study, file: Path) -> None:
    sample = select_sample(study, Selection(), SCORES)
    sample.people.assign(**{name: sample.score(name) for name in SCORES}).to_csv(file)
