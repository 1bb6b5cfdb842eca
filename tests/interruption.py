"""Kills a command at random moments, for the tests and the benchmarks."""

import random
import shutil
import subprocess
import sys
import time

import prsight

PRSIGHT = [sys.executable, "-c", "import sys; from prsight.cli.main import main; sys.exit(main())"]


def kill_and_resume(study, work, command, table, times):
    """`command` is a verb and its options. Returns each killed run's table, after its rerun, and an
    uninterrupted run's.
    """

    def start(path):
        words = [*PRSIGHT, command[0], path, *command[1:]]
        return subprocess.Popen([str(word) for word in words], stderr=subprocess.DEVNULL)

    def fresh(name):
        shutil.rmtree(work / name, ignore_errors=True)
        return shutil.copytree(study, work / name, ignore=shutil.ignore_patterns("results"))

    whole, began = fresh("whole"), time.monotonic()
    assert start(whole).wait() == 0
    duration, expected = time.monotonic() - began, prsight.table(whole, table)
    moments, resumed = random.Random(0), []
    while len(resumed) < times:
        path = fresh(f"killed-{len(resumed)}")
        process = start(path)
        time.sleep(moments.uniform(0.1, 0.95) * duration)
        process.kill()
        if process.wait() == 0:  # It had finished, so this was no interruption.
            duration *= 0.8
            continue
        assert len(prsight.table(path, "participants")) > 0
        assert start(path).wait() == 0
        resumed.append(prsight.table(path, table))
        shutil.rmtree(path)
    return resumed, expected


def commands(files):
    """By verb: its words, and the table that shows its result. `files` is a simulated cohort."""
    sources = ["--phenotypes", files.visits, "--genotypes", files.bed, "--build", "GRCh38"]
    return {
        "import": (["import", *sources, "--replace"], "scores"),
        "train": (["train", "--bootstraps", 20], "scores"),
        "compare": (["compare", "--splits", 4, "--models", "ols,xgboost"], "ladder"),
    }


def cohort_and_other_study(work):
    """A cohort's files, and a study imported from another cohort, as if both were real."""
    from prsight.simulate.files import write_cohort

    cohorts = []
    for seed in (1, 2):
        (work / f"files-{seed}").mkdir(exist_ok=True)
        cohorts.append(write_cohort(work / f"files-{seed}", "teaching", seed, people=1200, variants=2000))
    other, files = cohorts
    study = prsight.import_study(
        work / "study", phenotypes=[other.visits], genotypes=[other.bed], build="GRCh38"
    )
    return files, study.path
