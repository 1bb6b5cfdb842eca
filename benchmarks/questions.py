"""A question not asked before, and a league of 50 scores against the same fits in R."""

import json
import sys
import time
from io import StringIO
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import prsight
from benchmarks.harness import PRSIGHT, Measurement, timed
from prsight.analyses.league import _sample
from prsight.folds import Folds
from prsight.parallel import worker_count
from prsight.simulate.files import write_cohort
from prsight.study.store import Study

QUESTIONS = (
    ("odds", {"outcome": "mci", "covariates": "site"}),
    ("linear", {"outcome": "csf_tau", "covariates": "apoe,site"}),
    ("linear-by-quantile", {"outcome": "hippocampus", "where": "age>=70"}),
    ("hazard", {"outcome": "faq>=6"}),
    ("hazard", {"outcome": "death", "by": "site"}),
    ("kaplan-meier", {"outcome": "mci", "by": "sex"}),
    ("risk-groups", {"outcome": "amyloid_centiloid>=25"}),
    ("trajectory", {"by": "e4"}),
    ("league", {"outcome": "mci"}),
    ("cohort", {"by": "site"}),
)
LEAGUES = {"auc": "dementia", "c-index": "dementia", "r2": "adni_mem"}
REFERENCES = {"auc": "glm", "c-index": "coxph", "r2": "lm"}


def run(work: Path, quick: bool) -> list[Measurement]:
    teaching = prsight.train(_study(work / "teaching", 8_000), bootstraps=10)
    large = _study(work / "large", 10_000 if quick else 100_000)
    league = _study(work / "league", 2_000 if quick else 10_000, scores=50)
    return [
        *map(_new_questions, (teaching, large)),
        *(row for metric in LEAGUES for row in _league(league, metric)),
    ]


def _study(folder: Path, people: int, scores: int = 0) -> Study:
    """With ten sites, and further scores that are the published one blurred more and more."""
    files = write_cohort(folder, "teaching", 26, people=people, variants=5_000)
    visits, rng = pd.read_csv(files.visits), np.random.default_rng(26)
    visits.assign(site="site " + visits["participant_id"].str[-1]).to_csv(files.visits, index=False)
    sources = {"phenotypes": files.visits, "genotypes": files.bed, "kinship": files.pedigree}
    study = prsight.import_study(folder / "study", **sources, simulated=files.truth)
    if not scores:
        return study
    z = prsight.table(study, "scores").set_index("participant_id")["z"]
    blurred = {f"s{number}": z + rng.normal(0, number / 10, len(z)) for number in range(1, scores)}
    pd.DataFrame(blurred).to_csv(folder / "scores.csv")
    return prsight.import_study(study, scores=folder / "scores.csv", simulated=files.truth)


def _new_questions(study: Study) -> Measurement:
    timing = timed([sys.executable, "-m", "benchmarks.questions", study.path], cwd=Path(__file__).parents[1])
    seconds = json.loads(timing.output)
    slowest = QUESTIONS[int(np.argmax(seconds))][0]
    note = f"the slowest of {len(seconds)}, {slowest}; median {median(seconds):.2f} s"
    task = f"A new question, {len(study.participants):,} people"
    return Measurement(task, max(seconds), peak_gb=timing.peak_gb, note=note)


def _league(study: Study, metric: str) -> list[Measurement]:
    folder, selection = study.path.parent, prsight.Selection(outcome=LEAGUES[metric])
    question = ["--outcome", LEAGUES[metric], "--metric", metric]
    timed([PRSIGHT, "table", study.path, "league", *question, "--score", "s1"])  # compiles
    ours = timed([PRSIGHT, "table", study.path, "league", *question])
    gains = pd.read_csv(StringIO(ours.output), index_col="score")["gain"]

    sample = _sample(study, selection, list(gains.index), metric)
    rows = pd.DataFrame(sample.columns(), sample.people.index).add_prefix("x")
    rows = rows.assign(fold=Folds.of(sample.families).fold, family=sample.families)
    scores = pd.DataFrame({f"score_{name}": sample.score(name) for name in gains.index}, rows.index)
    rows.join([sample.people.filter(["value", "entry", "exit"]), scores]).to_csv(
        folder / "rows.csv", index=False
    )
    script = Path(__file__).with_name("league_reference.R")
    theirs = timed(
        ["env", "OPENBLAS_NUM_THREADS=1", "Rscript", script, folder / "rows.csv", metric, worker_count()]
    )
    their_fits, *their_gains = map(float, theirs.output.split())
    # Like R's, with the libraries loaded and the scores in memory. In this order it is not cached.
    prsight.table(study, "league", score="s2", outcome=LEAGUES[metric], metric=metric)
    start = time.perf_counter()
    prsight.table(
        study, "league", score=sorted(gains.index, reverse=True), outcome=LEAGUES[metric], metric=metric
    )
    our_fits = time.perf_counter() - start
    task = f"League of {len(gains)} scores by {metric}, {len(study.participants):,} people"
    note = f"{len(sample):,} judged; gains within {np.abs(their_gains - gains).max():.0e} of R's"
    return [
        Measurement(task, our_fits, REFERENCES[metric], their_fits, note=note),
        Measurement("the whole command", ours.seconds, REFERENCES[metric], theirs.seconds, ours.peak_gb),
    ]


def _print_seconds(path: str) -> None:
    """As in a running dashboard: each view has been seen for dementia, and these questions have not."""
    for name in dict.fromkeys(name for name, _ in QUESTIONS if not name.startswith("linear")):
        prsight.view(path, name)
    seconds = []
    for name, choices in QUESTIONS:
        start = time.perf_counter()
        prsight.view(path, name, **choices)
        seconds.append(time.perf_counter() - start)
    print(json.dumps(seconds))


if __name__ == "__main__":
    _print_seconds(sys.argv[1])
