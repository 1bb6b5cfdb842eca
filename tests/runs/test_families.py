"""A family that would swallow the cohort loses its weakest links, and no others."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import prsight
from noise_cohorts import QUICK, Noise, judged
from prsight.analyses.training.results import trained_run
from prsight.genetics.families import families, parted_pairs


@given(st.integers(0, 10_000), st.integers(2, 30))
def test_no_family_is_too_large_and_the_strongest_links_hold(seed, largest):
    rng, ids = np.random.default_rng(seed), pd.Index([f"p{number:03}" for number in range(200)])
    weak = pd.DataFrame(rng.choice(ids, (300, 2)), columns=["id1", "id2"]).assign(
        strength=rng.uniform(0.09, 0.13, 300)
    )
    siblings = pd.DataFrame({"id1": ids[:80:2], "id2": ids[1:80:2], "strength": 0.25})
    links = pd.concat([weak, siblings], ignore_index=True)
    family = pd.Series(families(ids, links, largest), ids)
    assert family.value_counts().max() <= largest
    assert parted_pairs(family, siblings) == 0
    assert list(families(ids[::-1], links.sample(frac=1, random_state=seed), largest)) == list(family[::-1])
    assert list(families(ids, links, 200)) == list(families(ids, links))


def test_noisy_kinship_parts_no_siblings(tmp_path):
    noise = Noise.simulate(tmp_path, people=10_000, variants=950)
    rng = np.random.default_rng(1)
    frequency = rng.uniform(0.05, 0.5, 950)
    noise.calls = rng.binomial(2, frequency, noise.calls.shape).astype(np.int8)
    parents, variants = rng.random((200, 2, 2, 950)) < frequency, np.arange(950)
    for child in range(400):
        noise.calls[child] = sum(
            parent[rng.integers(2, size=950), variants].astype(int) for parent in parents[child // 2]
        )
    study = noise.imported()
    assert study.table("samples")["family"].value_counts().max() > 1000
    people = prsight.table(study, "participants")
    assert people["family"].value_counts().max() <= 1000
    assert list(people["split"][:400:2]) == list(people["split"][1:400:2])
    assert any("related pairs" in note for note in study.facts["linkage"]["notes"])


def test_the_scan_is_adjusted_for_cohort(tmp_path, plink2):
    noise, rng = Noise.simulate(tmp_path, variants=400), np.random.default_rng(1)
    cohort = np.arange(900) % 3
    noise.calls[:, :20] = rng.binomial(2, 0.2 + 0.25 * cohort[:, None], (900, 20))
    cohorts = np.array(["a", "b", "c"])[cohort]
    cohorts[5] = "alone"
    noise.visits = noise.visits.assign(cohort=cohorts, marker=noise.visits["marker"] + cohort)
    study = prsight.train(noise.imported(), **QUICK)
    assert "cohort" in trained_run(study, "held-out").record.details["covariates"]
    ours = prsight.table(study, "gwas").set_index("variant_id")["p"]
    assert ours.min() > 1e-4

    people = prsight.table(study, "participants")
    covariates = noise.visits.rename(columns={"participant_id": "IID"})[people["split"] == "training"]
    covariates = covariates[covariates["cohort"] != "alone"].assign(male=covariates["sex"].eq("male") + 0)
    covariates.assign(FID=0)[["FID", "IID", "age", "male", "cohort", "marker"]].to_csv(
        tmp_path / "people.tsv", sep="\t", index=False
    )
    options = "--pheno people.tsv --pheno-name marker --covar people.tsv --covar-name age,male,cohort"
    plink2(
        "--bfile",
        "calls",
        "--glm",
        "hide-covar",
        *options.split(),
        "--covar-variance-standardize",
        cwd=tmp_path,
    )
    theirs = pd.read_csv(tmp_path / "plink2.marker.glm.linear", sep="\t").set_index("ID")["P"]
    np.testing.assert_allclose(ours, theirs[ours.index], rtol=1e-3)


def test_cutting_a_colony_anew_bars_no_test_mouse(shared, tmp_path):
    mice = shared / "data" / "mice"
    (tmp_path / "map.toml").write_text(
        '[columns]\nIID = "participant_id"\n[markers]\n"Obesity.BMI" = {domain = "A"}'
    )
    options = {"map": tmp_path / "map.toml", "phenotypes": mice / "mice_pheno.csv"}
    study = prsight.import_study(tmp_path / "s", genotypes=mice / "mice.bed", build="other", **options)
    test = judged(prsight.train(study, bootstraps=2, thresholds=[1e-4]), "PRS_A")
    rows, gone = pd.read_csv(options["phenotypes"], dtype=str), sorted(test)[:5]
    rows[~rows["IID"].isin(gone)].to_csv(fewer := tmp_path / "mice_pheno.csv", index=False)
    study = prsight.import_study(study.path, **{**options, "phenotypes": fewer}, replace=True)
    assert judged(study, "PRS_A") == test - set(gone)
