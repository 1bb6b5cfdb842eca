"""Does training find nothing where there is nothing, and what was planted where there is?

    python -m benchmarks.calibration [--null 40] [--teaching 5] [--work FOLDER]

Seeds run from 0. With --work, finished seeds are kept, so a stopped run goes on.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

import prsight
from prsight.analyses.selection import Selection
from prsight.analyses.training.optimism import odds_by_split, variance_by_split
from prsight.analyses.training.results import trained_run
from prsight.errors import NotEstimable
from prsight.protocols import PROTOCOLS
from prsight.study.genotypes import read_dosages
from prsight.study.store import Study

Figures = Iterator[tuple[str, float]]

NULL_VARIANTS = 10_000
TAGGING_R2 = 0.5


def null_figures(study: Study, protocol: str) -> Figures:
    selection = Selection(protocol=protocol)
    variance = variance_by_split(study, selection, "A").set_index(["split", "score"])["estimate"]
    yield "amyloid R² in validation, PRS_A (%)", 100 * variance["validation", "PRS_A"]
    yield "amyloid R² in test, PRS_A (%)", 100 * variance["test", "PRS_A"]
    yield "amyloid R² in test, APOE alone (%)", 100 * variance["test", "APOE"]
    odds = odds_by_split(study, selection, "PRS_ATNV").set_index(["split", "score"])["estimate"]
    yield "odds ratio in training, PRS_ATNV", odds["training", "PRS_ATNV"]
    yield "odds ratio in test, PRS_ATNV", odds["test", "PRS_ATNV"]
    yield "odds ratio in test, APOE alone", odds["test", "APOE"]
    yield "claims signal beyond APOE (%)", 100 * bool(trained_run(study, protocol).domains_with_signal())

    for table in ("odds", "hazard"):
        yield from _rejections(f"ε3/ε3 {table} tests", study, table, protocol=protocol, subset="e3e3")
    for term in ("level", "slope"):
        yield from _rejections(
            f"ε3/ε3 {term} tests", study, "trajectories", term, protocol=protocol, subset="e3e3"
        )
    label = "slope tests in everyone, without APOE,"
    yield from _rejections(label, study, "trajectories", "slope", protocol=protocol, with_apoe=False)


def _rejections(label: str, study: Study, table: str, term: str = "", **choices: object) -> Figures:
    """The share of the trained scores' tests with p < 0.05. A score without SNPs is not tested."""
    with suppress(NotEstimable):
        rows = prsight.table(study, table, **choices)
        rows = rows[rows["term"] == term] if term else rows
        p = rows.loc[rows["score"].str.startswith("PRS_"), "p"].dropna()
        if len(p):
            yield f"{label} rejected (%)", 100 * float((p < 0.05).mean())


def teaching_figures(study: Study, protocol: str) -> Figures:
    run, selection = trained_run(study, protocol), Selection(protocol=protocol)
    loci = pd.DataFrame((study.simulated or {})["loci"])
    weights = run.table("weights").query("threshold == @run.chosen_threshold and not with_apoe")
    found, same_sign, real = [], [], []
    for domain, planted in loci.groupby("domain"):
        kept = weights[weights["score"] == f"PRS_{domain}"]
        dosages = read_dosages(study, [*planted["variant_index"], *kept["variant_index"]])
        r = np.corrcoef(dosages.T)[: len(planted), len(planted) :]
        tags = r**2 >= TAGGING_R2
        implied = (r * tags) @ kept["alt_weight"].to_numpy()
        found += list(tags.any(axis=1))
        same_sign += list((implied * planted["effect"] > 0)[tags.any(axis=1)])
        real += list(tags.any(axis=0))
    yield "planted loci in their domain's score (%)", 100 * float(np.mean(found))
    yield "of those, with the planted sign (%)", 100 * float(np.mean(same_sign))
    yield "kept SNPs that tag a planted locus (%)", 100 * float(np.mean(real))

    scan = prsight.table(study, "gwas", protocol=protocol)
    both = scan.merge(loci, left_on=["component", "variant_id"], right_on=["domain", "variant_id"])
    yield (
        "scan's effect over the planted one",
        float(both["beta"] @ both["effect"] / (both["effect"] ** 2).sum()),
    )
    variance = variance_by_split(study, selection, "A").set_index(["split", "score"])["estimate"]
    yield "amyloid R² in test, PRS_A (%)", 100 * variance["test", "PRS_A"]
    yield "amyloid R² in test, APOE alone (%)", 100 * variance["test", "APOE"]
    yield "domains with signal beyond APOE, of 4", len(run.domains_with_signal())
    hazard = prsight.table(study, "hazard", protocol=protocol, subset="e3e3", score="PRS_ATNV").iloc[0]
    yield "ε3/ε3 hazard ratio per unit, PRS_ATNV", hazard["estimate"]
    yield "ε3/ε3 hazard ratio above 1 at p < 0.05 (%)", 100 * bool(hazard["ci_low"] > 1)


def one_seed(work: Path, preset: str, seed: int) -> pd.DataFrame:
    null = preset == "null"
    measure: Callable[[Study, str], Figures] = null_figures if null else teaching_figures
    stored = work / f"{preset}-{seed}.json"
    if not stored.exists():
        rows = []
        with tempfile.TemporaryDirectory() as folder:
            variants = NULL_VARIANTS if null else None
            study = prsight.demo(Path(folder) / "study", preset=preset, seed=seed, variants=variants)
            for protocol in PROTOCOLS if null else ["held-out"]:
                study = prsight.train(study, protocol=protocol)
                rows += [(protocol, name, float(value)) for name, value in measure(study, protocol)]
        stored.write_text(json.dumps(rows))
    return pd.DataFrame(json.loads(stored.read_text()), columns=["protocol", "figure", "value"])


def print_table(preset: str, seeds: list[pd.DataFrame]) -> None:
    """Means with their standard errors over seeds, which are independent where tests in one seed are not."""
    rows = pd.concat(seeds)
    protocols = list(rows["protocol"].unique())
    print(
        f"\n| `{preset}`, {len(seeds)} seeds | {' | '.join(protocols)} |\n{'| --- ' * (len(protocols) + 1)}|"
    )
    for figure, values in rows.groupby("figure", sort=False):
        digits = 1 if "%" in str(figure) else 2
        cells = values.groupby("protocol")["value"].agg(["mean", "sem"]).reindex(protocols).to_numpy()
        print(
            f"| {figure} | {' | '.join(f'{mean:.{digits}f} ± {error:.{digits}f}' for mean, error in cells)} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--null", type=int, default=40, metavar="SEEDS")
    parser.add_argument("--teaching", type=int, default=5, metavar="SEEDS")
    parser.add_argument("--work", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = arguments.work or Path(temporary)
        work.mkdir(parents=True, exist_ok=True)
        for preset, count in (("null", arguments.null), ("teaching", arguments.teaching)):
            if count:
                print_table(preset, [one_seed(work, preset, seed) for seed in range(count)])


if __name__ == "__main__":
    main()
