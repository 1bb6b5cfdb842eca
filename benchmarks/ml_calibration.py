"""Whether the ML comparison can be believed: false claims, shuffled outcomes and a planted interaction.

python -m benchmarks.run ml_calibration [--work DIR]; with a work folder, a stopped run resumes.
"""

import json
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import prsight
from benchmarks.harness import Measurement
from prsight.analyses.ml.inputs import assemble
from prsight.analyses.ml.settings import make_settings
from prsight.ml.catalogue import FIRST_MODELS, choose_models
from prsight.ml.cohort import E4, Cohort
from prsight.ml.comparison import SplitPlan, SplitTask, run_split
from prsight.ml.datasets import CONTROL, GENOTYPES, GENOTYPES_INTERACTIONS, ML_DATASETS, term_name
from prsight.ml.fits import best_of
from prsight.ml.importance import split_importance
from prsight.ml.inference import BETTER
from prsight.ml.interactions import product_tests
from prsight.ml.plan import Arms, plan_arms
from prsight.ml.results import EVERY, Results, gather, ladder_of
from prsight.ml.search import tune
from prsight.ml.shap_values import explain_fold, explained_folds
from prsight.ml.splits import make_split
from prsight.parallel import map_tasks
from prsight.protocols import HELD_OUT
from prsight.simulate.presets import INTERACTING_GENE

Findings = dict[str, float]
AMYLOID, POSITIVE = "amyloid_centiloid", "amyloid_positive"
NULL_RUNS = {
    "amyloid, linear and XGBoost, 10 splits": (AMYLOID, FIRST_MODELS, 10),
    "amyloid positivity, linear and XGBoost, 10 splits": (POSITIVE, FIRST_MODELS, 10),
    "amyloid, least squares, 100 splits": (AMYLOID, ("ols",), 100),
}


def run(work: Path, quick: bool) -> list[Measurement]:
    measured = []
    for trial, seeds in ((planted, 5), (shuffled, 20), (null, 60)):
        seeds = 2 if quick else seeds
        found = pd.DataFrame(map_tasks(partial(_remembered, trial, work), range(seeds), processes=True))
        for name, values in found.items():
            note = f"{values.sum()} of {seeds} seeds"
            if values.dtype != bool:
                note = f"mean {values.mean():.4f}, standard error {values.sem():.4f}, over {seeds} seeds"
            measured.append(Measurement(f"{trial.__name__}: {name}", note=note))
    return measured


def _remembered(trial: Callable[[Path, int], Findings], work: Path, seed: int) -> Findings:
    file = work / f"{trial.__name__}-{seed}.json"
    if not file.exists():
        folder = file.with_suffix("")
        with prsight.workers(count=1):
            file.write_text(json.dumps(trial(folder, seed)))
        shutil.rmtree(folder)
    return json.loads(file.read_text())


def _cohorts(folder: Path, preset: str, seed: int) -> dict[str, Cohort]:
    study = prsight.demo(folder, preset=preset, seed=seed, variants=2_000)
    return {
        name: assemble(study, make_settings(study, name, "held-out")).cohort for name in (AMYLOID, POSITIVE)
    }


def _compare(cohort: Cohort, arms: Arms, splits: int) -> Results:
    plan = SplitPlan(cohort, arms, {EVERY: np.ones(len(cohort.outcome), bool)}, flexible=True, seed=0)
    return gather(cohort, HELD_OUT, [run_split(plan, SplitTask(index, arms))[1] for index in range(splits)])


def null(folder: Path, seed: int) -> Findings:
    """Only APOE is real, so every claim counted here is false."""
    cohorts, found = _cohorts(folder, "null", seed), {}
    for name, (outcome, models, splits) in NULL_RUNS.items():
        cohort = cohorts[outcome]
        arms = plan_arms(cohort, choose_models(models, cohort.binary))
        needed = {dataset: arms[dataset] for dataset in (*ML_DATASETS, CONTROL)}
        ladder = ladder_of(_compare(cohort, needed, splits), EVERY)
        found |= {
            f"{name}: {step} step better": ladder.verdicts[step] == BETTER for step in ("prs", "linear", "ml")
        }
        found[f"{name}: ML above the step before"] = ladder.gains["ml"].low > 0
    for outcome, cohort in cohorts.items():
        found[f"{outcome}: any ε4 × variant test"] = bool(
            product_tests(cohort, flexible=True)["holm"].min() < 0.05
        )
    return found


def shuffled(folder: Path, seed: int) -> Findings:
    """Chance is an AUC of 0.5, and an r² of 1 / (test people − 1)."""
    found = {}
    for cohort in _cohorts(folder, "adni-sized", seed).values():
        cohort = replace(cohort, outcome=np.random.default_rng(seed).permutation(cohort.outcome))
        results = _compare(cohort, dict.fromkeys((GENOTYPES, CONTROL), choose_models(None, cohort.binary)), 1)
        scores = results.scores[results.scores["dataset"] == GENOTYPES].set_index("model")
        found |= {
            f"{results.papers_metric} of {model}": value
            for model, value in scores[results.papers_metric].items()
        }
        if not cohort.binary:
            found["r2 expected by chance"] = 1 / (len(results.predictions) - 1)
    return found


def planted(folder: Path, seed: int) -> Findings:
    """Whether ε4 × CASS4 leads each kind of interaction result on the teaching study."""
    cohort = _cohorts(folder, "teaching", seed)[AMYLOID]
    others = list(cohort.layout.other_variants)
    tests = product_tests(cohort, flexible=True).iloc[0]
    pairs = np.mean([explain_fold(cohort, 0, rows).pairs for rows in explained_folds(cohort, 0)], axis=0)
    with_e4 = pd.Series(pairs[cohort.layout.names.index(E4)], cohort.layout.names)[others]
    falls = []
    for index in range(5):
        split = make_split(cohort, 0, index)
        fits = tune(cohort, GENOTYPES_INTERACTIONS, ["ols", "xgboost"], split, cohort.inputs[split.test])
        falls.append(split_importance(cohort, 0, True, (index, best_of(fits))))
    terms = pd.concat(falls).groupby("feature")["retrain"].mean()[list(map(term_name, others))]
    return {
        "leads the formal tests, and is significant": bool(
            tests["variant"] == INTERACTING_GENE and tests["holm"] < 0.05
        ),
        "leads the SHAP interactions with ε4": with_e4.idxmax() == INTERACTING_GENE,
        "leads the ε4 × variant terms in importance": terms.idxmax() == term_name(INTERACTING_GENE),
    }
