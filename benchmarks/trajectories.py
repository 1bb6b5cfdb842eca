"""Fourteen measures against six scores: PRSight from its store, and lme4 from a table prepared for it."""

import sys
from pathlib import Path

import pandas as pd

import prsight
from benchmarks.harness import Measurement, timed
from prsight.analyses.sample import select_sample
from prsight.analyses.selection import Selection
from prsight.analyses.trajectories.repeated import GRID_MEASURES, followed_measures
from prsight.endophenotype.markers import prepare_measure
from prsight.parallel import worker_count
from prsight.study.store import Study

SCORES = ("PRS_A", "PRS_T", "PRS_N", "PRS_V", "PRS_AT", "PRS_ATNV")
# In a new process, so that nothing is in memory. Like the R script, it prints the seconds after start-up.
OURS = f"""
import sys, time
from prsight.analyses.selection import Selection
from prsight.analyses.trajectories.grid import trajectory_grid
from prsight.study.store import Study
start = time.perf_counter()
table = trajectory_grid(Study.open(sys.argv[1]), Selection(), {SCORES}).table
print(time.perf_counter() - start)
table.to_csv(sys.argv[2])
"""


def run(work: Path, quick: bool) -> list[Measurement]:
    presets = ["adni-sized"] if quick else ["adni-sized", "teaching"]
    return [measurement for preset in presets for measurement in _compare(work / f"grid-{preset}", preset)]


def _compare(folder: Path, preset: str) -> list[Measurement]:
    study = prsight.demo(folder / "study", preset=preset, seed=24, variants=20_000)
    study = prsight.train(study, bootstraps=10)
    for stored in study.path.glob("results/*/*.view"):
        stored.unlink()
    people = write_for_r(study, folder / "visits.csv")
    ours = timed([sys.executable, "-c", OURS, study.path, folder / "ours.csv"])
    script = Path(__file__).with_name("trajectories_reference.R")
    theirs = timed(["Rscript", script, folder / "visits.csv", folder / "lme4.csv", worker_count()])

    both = pd.read_csv(folder / "lme4.csv").merge(
        pd.read_csv(folder / "ours.csv"), on=["score", "measure", "term"], suffixes=("_lme4", "")
    )
    apart = ((both["estimate"] - both["estimate_lme4"]) / both["se"]).abs().max()
    behind = (both["deviance"] - both["deviance_lme4"]).max()
    note = f"estimates within {apart:.1g} SE of lme4's; deviance at most {max(behind, 0):.1g} above"
    task = f"14 × 6 trajectory grid, {people:,} people"
    return [
        Measurement(task, float(ours.output), "lme4", float(theirs.output), ours.peak_gb, note),
        Measurement(f"{task}, with start-up", ours.seconds, "lme4", theirs.seconds),
    ]


def write_for_r(study: Study, file: Path) -> int:
    visits = study.table("visits")
    for marker in study.markers:
        visits[marker.measure] = prepare_measure(visits, marker).values
    measures = followed_measures(study)[:GRID_MEASURES]
    visits = visits[["participant_id", "age"]].join(visits[measures].add_prefix("y_"))
    sample = select_sample(study, Selection(), SCORES)
    people = sample.people.filter(regex="^(sex|education|cohort|pc[1-5])$")
    people = people.assign(**{name: sample.score(name) for name in SCORES})
    visits.join(people, on="participant_id", how="inner").to_csv(file, index=False)
    return len(people)
