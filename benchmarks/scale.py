"""Every step on the usual number of people and on ten times as many."""

import shutil
from pathlib import Path

import psutil

from benchmarks.clicking import summary, walk
from benchmarks.harness import PRSIGHT, Measurement, resident_bytes, timed
from prsight.simulate.files import CohortFiles, write_cohort
from tests.dashboard import chromium, new_tab, serving, visit


def steps(files: CohortFiles) -> dict[str, list[object]]:
    sources = ["--phenotypes", files.visits, "--genotypes", files.bed, "--kinship", files.pedigree]
    return {
        "Import": ["import", *sources],
        "Score": ["score", "alzheimer", "--name", "again"],
        "Train": ["train"],
        "Compare (linear and XGBoost, 10 splits)": ["compare", "--splits", 10, "--models", "ols,xgboost"],
        "Explain": ["explain"],
    }


def run(work: Path, quick: bool) -> list[Measurement]:
    rows = []
    variants = 5_000 if quick else 100_000
    for people in (2_000,) if quick else (10_000, 100_000):
        folder, size = work / str(people), f"{people:,} people × {variants:,} variants"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        files = write_cohort(folder, "teaching", 12, people=people, variants=variants)
        for task, (verb, *options) in steps(files).items():
            timing = timed([PRSIGHT, verb, folder / "study", *options])
            rows.append(Measurement(f"{task}, {size}", timing.seconds, peak_gb=timing.peak_gb))
        rows.append(clicks(folder / "study", size))
    return rows


def clicks(study: Path, size: str) -> Measurement:
    with serving(study) as server, chromium() as browser:
        tab, timings, peak = new_tab(browser), [], 0
        visit(tab, server.link())
        for click in walk(tab):
            timings.append(click)
            peak = max(peak, resident_bytes(psutil.Process(server.process.pid)))
    measured = summary(f"A first walk through every page, {size}", timings)
    return Measurement(measured.task, measured.seconds, peak_gb=peak / 1e9, note=measured.note)
