"""The ML comparison: its first result, all models against plain scikit-learn, and the full 100 splits."""

import shutil
import time
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor

import prsight
from benchmarks.harness import PRSIGHT, Measurement, timed
from benchmarks.ml_reference import plain_split
from prsight.analyses.ml.inputs import assemble
from prsight.analyses.ml.settings import make_settings, resolve_outcomes
from prsight.analyses.ml.splits import run_comparison
from prsight.analyses.outcome import AMYLOID
from prsight.ml.catalogue import choose_models
from prsight.ml.plan import plan_arms
from prsight.parallel import worker_count
from prsight.progress import silent
from prsight.simulate.files import write_cohort
from prsight.simulate.genome import BUILD
from prsight.study.store import Study

SEED = 21


def run(work: Path, quick: bool) -> list[Measurement]:
    people = 2_655
    study = study_with_amyloid(work, people)
    timed(
        [PRSIGHT, "compare", fresh(study), "--splits", 1, "--models", "random_forest"]
    )  # compiles the trees
    first = timed([PRSIGHT, "compare", fresh(study), "--splits", 10, "--models", "ols,xgboost"])
    note = "the whole command, with its start, importances and ML-PRS; the ladder is stored before those"
    measured = [
        Measurement(
            f"first ML comparison, {people:,} people", first.seconds, peak_gb=first.peak_gb, note=note
        ),
        side_by_side(Study.open(fresh(study)), people, splits=2 if quick else 4),
    ]
    if not quick:
        full = timed([PRSIGHT, "compare", fresh(study), "--outcome", "all"])
        task = f"all models, three outcomes, 100 splits, {people:,} people"
        measured.append(Measurement(task, full.seconds, peak_gb=full.peak_gb))
    return measured


def study_with_amyloid(work: Path, people: int) -> Study:
    """Exactly that many people, all of whom are in the comparison."""
    files = write_cohort(work / "files", "teaching", SEED, people=int(1.4 * people), variants=5_000)
    parts = {"genotypes": [files.bed], "build": BUILD, "kinship": files.pedigree, "simulated": files.truth}
    larger = prsight.import_study(work / "larger", phenotypes=[files.visits], **parts, replace=True)
    usable = assemble(larger, make_settings(larger, AMYLOID.name, "held-out")).people.index
    visits = pd.read_csv(files.visits, dtype=str)
    visits[visits["participant_id"].isin(usable[:people])].to_csv(work / "visits.csv", index=False)
    return prsight.import_study(work / "study", phenotypes=[work / "visits.csv"], **parts, replace=True)


def fresh(study: Study) -> Path:
    """A copy with no stored splits."""
    copy = study.path.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    return Path(shutil.copytree(study.path, copy, ignore=shutil.ignore_patterns("results")))


def side_by_side(study: Study, people: int, splits: int) -> Measurement:
    """Both sides fit the same arms on the same splits, a split to a core, and start their own workers."""
    runs = []
    for outcome in resolve_outcomes(study, "all"):
        settings = make_settings(study, outcome, "held-out")
        assembled = assemble(study, settings)
        runs.append(
            (settings, assembled, plan_arms(assembled.cohort, choose_models(None, assembled.cohort.binary)))
        )

    start = time.perf_counter()
    ours = [run_comparison(study, "compare", *run, splits, silent)[0].results for run in runs]
    our_seconds = time.perf_counter() - start
    get_reusable_executor(reuse=True).shutdown()

    start, plain = time.perf_counter(), []
    with Parallel(worker_count()) as parallel:
        for settings, assembled, arms in runs:
            tasks = (
                delayed(plain_split)(assembled.cohort, arms, settings.seed, index) for index in range(splits)
            )
            plain.append(pd.DataFrame([row for rows in parallel(tasks) for row in rows]))
    plain_seconds = time.perf_counter() - start

    both = pd.concat(
        results.scores.rename(columns={results.papers_metric: "ours"})
        .merge(theirs)
        .assign(metric="AUC" if results.binary else "r²")
        for results, theirs in zip(ours, plain, strict=True)
    )
    gaps = both.assign(gap=both["ours"] - both["plain"]).groupby(["metric", "model"])["gap"].mean()
    means = ", ".join(
        f"mean {metric} differs by {gap:+.4f}" for metric, gap in gaps.groupby("metric").mean().items()
    )
    metric, model = gaps.abs().idxmax()
    note = f"{means}; the most for one model is {gaps[metric, model]:+.4f} ({model}, {metric})"
    task = f"all models, three outcomes, {splits} splits, {people:,} people"
    return Measurement(task, our_seconds, "GridSearchCV and scikit-learn stacking", plain_seconds, note=note)
