"""Importing genotypes, against PLINK 2's conversion of the same file and its own PCs and kinship."""

import json
import shutil
import sys
import time
from collections import Counter
from pathlib import Path

import prsight
from benchmarks.harness import Measurement, Timing, timed
from prsight.simulate.files import CohortFiles, write_cohort

PCS, KINSHIP = "Computing genetic PCs", "Finding relatives"


def run(work: Path, quick: bool) -> list[Measurement]:
    return [
        *_adni_sized(work / "adni", 1_550, 100_000 if quick else 5_400_000),
        *_other_formats(work / "formats", 1_550, 10_000 if quick else 200_000),
        _biobank(work / "tenth", *((1_000, 10_000) if quick else (10_000, 100_000))),
        _biobank(work / "biobank", *((10_000, 10_000) if quick else (100_000, 100_000))),
    ]


def _adni_sized(work: Path, people: int, variants: int) -> list[Measurement]:
    bed = _simulated(work, "adni-sized", people, variants).bed
    plink = ["plink2", "--bfile", bed.with_suffix(""), "--out", work / "plink"]
    conversion = timed([*plink, "--make-pgen"])
    whole, stages = _import(work / "study", bed)
    study = prsight.Study.open(work / "study")
    task = f"Import bed, {people:,} people × {variants:,} variants, with QC"
    alone = whole.seconds - stages[PCS] - stages[KINSHIP]
    note = f"{whole.seconds:.1f} s with PCs and kinship"
    rows = [Measurement(task, alone, "plink2 --make-pgen", conversion.seconds, whole.peak_gb, note)]
    for stage, column, name, options in (
        (PCS, "pcs", "10 PCs, with pruning", ["--pca", "10", "meanimpute"]),
        (KINSHIP, "kinship", "Kinship", ["--make-king-table", "--king-table-filter", "0.09375"]),
    ):
        used = study.query(f"SELECT variant_id FROM variants JOIN panel USING (variant_index) WHERE {column}")
        used.to_csv(work / "used.txt", index=False, header=False)
        # PLINK is given the variants already extracted, so that it too is timed on this step alone.
        timed([*plink, "--extract", work / "used.txt", "--make-pgen"])
        reference = timed(["plink2", "--pfile", work / "plink", *options, "--out", work / "step"])
        task = f"{name}, {people:,} people × {len(used):,} variants"
        rows.append(Measurement(task, stages[stage], f"plink2 {options[0]}", reference.seconds))
    shutil.rmtree(work)
    return rows


def _other_formats(work: Path, people: int, variants: int) -> list[Measurement]:
    bed = _simulated(work, "adni-sized", people, variants).bed
    stem, rows = work / "exported", []
    for ending, export, load in (
        ("pgen", ["--make-pgen"], ["--pfile", stem]),
        ("vcf.gz", ["--export", "vcf", "bgz"], ["--vcf", f"{stem}.vcf.gz"]),
        ("bgen", ["--export", "bgen-1.2", "bits=8", "ref-first"], ["--bgen", f"{stem}.bgen", "ref-first"]),
    ):
        timed(["plink2", "--bfile", bed.with_suffix(""), *export, "--out", stem])
        conversion = timed(["plink2", *load, "--make-pgen", "--out", work / "plink"])
        whole, stages = _import(work / "study", Path(f"{stem}.{ending}"))
        task = f"Import {ending}, {people:,} people × {variants:,} variants, with QC"
        alone = whole.seconds - stages[PCS] - stages[KINSHIP]
        rows.append(Measurement(task, alone, "plink2 --make-pgen", conversion.seconds, whole.peak_gb))
    shutil.rmtree(work)
    return rows


def _biobank(work: Path, people: int, variants: int) -> Measurement:
    files = _simulated(work, "teaching", people, variants)
    whole, stages = _import(work / "study", files.bed, files.pedigree)
    shutil.rmtree(work)
    task = f"Import bed, {people:,} people × {variants:,} variants, with QC, PCs and a supplied pedigree"
    return Measurement(task, whole.seconds, peak_gb=whole.peak_gb, note=f"PCs take {stages[PCS]:.1f} s")


def _simulated(work: Path, preset: str, people: int, variants: int) -> CohortFiles:
    return write_cohort(work, preset, 25, people=people, variants=variants)


def _import(study: Path, *files: Path) -> tuple[Timing, dict[str, float]]:
    """The whole process, from the start of Python, and the seconds that it spent in each stage."""
    shutil.rmtree(study, ignore_errors=True)
    whole = timed(
        [sys.executable, "-m", "benchmarks.importing", study, *files], cwd=Path(__file__).parents[1]
    )
    return whole, json.loads(whole.output)


def _import_and_print_stages(study: str, genotypes: str, kinship: str | None = None) -> None:
    seconds: Counter[str] = Counter()
    stage, since = "", time.perf_counter()

    def progress(fraction: float, message: str) -> None:
        nonlocal stage, since
        now = time.perf_counter()
        seconds[stage] += now - since
        stage, since = message, now

    prsight.import_study(study, genotypes=[genotypes], kinship=kinship, progress=progress)
    print(json.dumps(seconds))


if __name__ == "__main__":
    _import_and_print_stages(*sys.argv[1:])
