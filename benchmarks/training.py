"""`prsight train` against the same steps scripted with plink2, plink1.9 and glmnet.

Neither side is timed for converting the genotypes to its own format, nor for compiling.
"""

import shutil
import sys
from pathlib import Path

import pandas as pd

import prsight
from benchmarks.harness import PRSIGHT, Measurement, timed
from prsight.analyses.training.discovery import apoe_alleles, discovery_sample
from prsight.endophenotype.settings import TrainingSettings
from prsight.simulate.files import CohortFiles, write_cohort
from prsight.study.store import Study

REFERENCE = Path(__file__).with_name("training_reference.R")


def run(work: Path, quick: bool) -> list[Measurement]:
    warm_up = prsight.demo(work / "warm-up", preset="adni-sized", variants=5000)
    timed([PRSIGHT, "train", warm_up.path, "--bootstraps", 2])
    sizes, bootstraps = ((50_000,), 10) if quick else ((1_000_000, 5_400_000), 100)
    trained = [compare(work / str(variants), variants, bootstraps) for variants in sizes]
    return [*trained, verification(Study.open(work / str(sizes[-1]) / "study"), trained[-1].seconds)]


def verification(study: Study, training_seconds: float) -> Measurement:
    """A process verifies each file once, so the second pass shows what reading alone costs."""
    script = (
        "import sys, time, prsight; study = prsight.Study.open(sys.argv[1])\n"
        "for _ in range(2):\n"
        "    began = time.perf_counter()\n"
        "    for table in study.manifest['tables']: study.verify(table)\n"
        "    print(time.perf_counter() - began)"
    )
    first, second = map(float, timed([sys.executable, "-c", script, study.path]).output.split())
    share = f"{(first - second) / training_seconds:.1%} of that training"
    return Measurement("verifying all of the larger study's tables and genotypes", first - second, note=share)


def compare(folder: Path, variants: int, bootstraps: int) -> Measurement:
    study = prepare(folder, variants)
    shutil.rmtree(study.path / "results", ignore_errors=True)
    ours = timed([PRSIGHT, "train", study.path, "--bootstraps", bootstraps])
    one_thread_each = ["env", "OPENBLAS_NUM_THREADS=1"]
    theirs = timed([*one_thread_each, "Rscript", REFERENCE, bootstraps], cwd=folder / "reference")
    return Measurement(
        f"train, 1,550 people × {variants:,} variants, {bootstraps} bootstraps",
        ours.seconds,
        "plink2, plink1.9 and glmnet",
        theirs.seconds,
        ours.peak_gb,
        f"the script's stages: {', '.join(theirs.output.splitlines())}",
    )


def prepare(folder: Path, variants: int) -> Study:
    if not (folder / "reference" / "cohort.pgen").exists():
        files = write_cohort(folder / "files", "adni-sized", 22, variants=variants)
        inputs = {"phenotypes": [files.visits], "genotypes": [files.bed], "kinship": files.pedigree}
        study = prsight.import_study(folder / "study", **inputs, build="GRCh38", simulated=files.truth)
        write_reference_inputs(study, files, folder / "reference")
        files.bed.unlink()
    return Study.open(folder / "study")


def write_reference_inputs(study: Study, files: CohortFiles, folder: Path) -> None:
    """The same people, components, covariates and variants as PRSight uses."""
    folder.mkdir(exist_ok=True)
    sample = discovery_sample(study, TrainingSettings(study.markers))
    genotyped = study.participants.dropna(subset="sample_index").sort_values("sample_index")
    genotyped = genotyped.set_index("participant_id")
    samples = study.table("samples").set_index("sample_index").loc[genotyped["sample_index"]]
    ids = pd.DataFrame({"#FID": samples["family_id"], "IID": samples["sample_id"]}).set_index(genotyped.index)

    discovery = pd.concat([sample.components.values, sample.covariates, sample.pcs], axis=1)
    discovery["split"] = ["training" if is_training else "validation" for is_training in sample.training]
    people = ids.join(discovery).join(apoe_alleles(study, genotyped, genotyped.index))
    people.to_csv(folder / "people.tsv", sep="\t", index=False)
    people[people["split"] == "training"].to_csv(folder / "scanned.tsv", sep="\t", index=False)
    ids.to_csv(folder / "passed.tsv", sep="\t", index=False)
    failed = study.query("SELECT variant_id FROM variants WHERE qc != 'pass'")
    failed.to_csv(folder / "failed.txt", header=False, index=False)
    quality_control = ["--keep", "passed.tsv", "--exclude", "failed.txt"]
    convert = ["plink2", "--bfile", files.bed.with_suffix(""), "--memory", 3000, "--make-pgen"]
    timed([*convert, *quality_control, "--out", "cohort"], cwd=folder)
