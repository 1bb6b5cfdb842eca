"""`prsight score` against `plink2 --score`, whole command against whole command, with the sums compared."""

import shutil
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import prsight
from benchmarks.harness import PRSIGHT, Measurement, timed
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection
from prsight.simulate.files import write_cohort

REPEATS = 3


def run(work: Path, quick: bool) -> list[Measurement]:
    adni = (1_550, 100_000, 20_000) if quick else (1_550, 5_400_000, 1_000_000)
    biobank = (10_000, 10_000, 10_000) if quick else (100_000, 100_000, 100_000)
    return [
        *_compared(work / "adni", "adni-sized", *adni),
        *_compared(work / "biobank", "teaching", *biobank),
    ]


def _compared(work: Path, preset: str, people: int, variants: int, count: int) -> list[Measurement]:
    files = write_cohort(work, preset, 25, people=people, variants=variants)
    study = prsight.import_study(work / "study", genotypes=[files.bed], kinship=files.pedigree)
    weights, stem = _random_weights(study, count), files.bed.with_suffix("")
    # For comparing sums, in a run that is not timed, PLINK fills missing calls from the stored frequencies.
    frequencies = study.query(
        """SELECT variant_id AS "#ID", ref AS REF, alt AS ALT, alt_frequency AS ALT_FREQS FROM variants
        WHERE variant_id IN (SELECT unnest(?))""",
        [weights["rsID"].tolist()],
    )
    frequencies.to_csv(work / "stored.afreq", sep="\t", index=False)

    rows = []
    for by, table in (("position", weights), ("ID", weights.drop(columns=["chr_name", "chr_position"]))):
        file = work / "weights.txt"
        table.to_csv(file, sep="\t", index=False)
        ours = [PRSIGHT, "score", study.path, file, "--name", "test", "--replace"]
        theirs = ["plink2", "--bfile", stem, "--score", file, 1, 2, 4, "header", "cols=scoresums"]
        theirs += ["--out", work / "plink"]
        runs = [(timed(ours), timed(theirs)) for _ in range(REPEATS)]
        timed([*theirs, "--read-freq", work / "stored.afreq"])
        start = time.perf_counter()
        prsight.score(study, file, name="test", replace=True)
        in_python = time.perf_counter() - start
        difference = _largest_difference(study.path, work / "plink.sscore")
        rows.append(
            Measurement(
                f"Score {count:,} weights by {by}, {people:,} people × {variants:,} variants",
                median(run.seconds for run, _ in runs),
                "plink2 --score",
                median(run.seconds for _, run in runs),
                max(run.peak_gb for run, _ in runs),
                f"{in_python:.2f} s from Python, without start-up; sums differ by at most {difference:.0e}",
            )
        )
    shutil.rmtree(work)
    return rows


def _random_weights(study: prsight.Study, count: int) -> pd.DataFrame:
    """Half of them count REF, as in a published score."""
    chosen = study.query(
        "FROM (FROM variants ORDER BY hash(variant_index) LIMIT ?) ORDER BY variant_index",
        [count],
    )
    rng = np.random.default_rng(1)
    is_alt = rng.random(len(chosen)) < 0.5
    return pd.DataFrame(
        {
            "rsID": chosen["variant_id"],
            "effect_allele": chosen["alt"].where(is_alt, chosen["ref"]),
            "other_allele": chosen["ref"].where(is_alt, chosen["alt"]),
            "effect_weight": rng.normal(0, 0.001, len(chosen)).round(9),
            "chr_name": chosen["chrom"],
            "chr_position": chosen["pos"],
        }
    )


def _largest_difference(study: Path, sscore: Path) -> float:
    ours = score_values(prsight.Study.open(study), Selection(), "test")["raw"].dropna()
    theirs = pd.read_csv(sscore, sep="\t", dtype=str).rename(columns={"#IID": "IID"}).set_index("IID")
    difference = float((ours - theirs["SCORE1_SUM"].astype(float)[ours.index]).abs().max())
    if not difference < 1e-4:
        raise RuntimeError(f"The sums differ from PLINK's by {difference}.")
    return difference
