"""Whole runs on small simulated studies: what must not matter, and what each protocol's choices do."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import prsight
from prsight.analyses.sample import select_sample
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection
from prsight.analyses.training import fitting
from prsight.analyses.training.optimism import odds_by_split, variance_by_split
from prsight.analyses.training.results import trained_run, weights_table
from prsight.errors import InputError, NotApplicable
from prsight.parallel import workers
from prsight.simulate.files import write_cohort
from prsight.study.genotypes import read_dosages
from prsight.study.records import Form

QUICK = {"bootstraps": 10, "thresholds": (1e-3, 2e-2)}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Nearly everyone is complete, so that some complete people have to be moved to the test set."""
    files = write_cohort(tmp_path_factory.mktemp("files"), "teaching", 0, people=3000, variants=1500)
    visits = read_visits(files)
    markers = ["csf_abeta42", "amyloid_centiloid", "csf_tau", "hippocampus", "icv", "fdg", "wmh"]
    complete = visits.dropna(subset=markers)["participant_id"]
    others = visits.loc[~visits["participant_id"].isin(complete), "participant_id"].unique()
    visits[~visits["participant_id"].isin(others[60:])].to_csv(files.visits, index=False)
    return files


def read_visits(files):
    return pd.read_csv(files.visits, dtype={"participant_id": str})


def imported(folder, files, visits=None, bed=None):
    table = folder / "visits.csv"
    (read_visits(files) if visits is None else visits).to_csv(table, index=False)
    inputs = {"phenotypes": [table], "genotypes": [bed or files.bed], "kinship": files.pedigree}
    return prsight.import_study(folder / "study", **inputs, build="GRCh38")


@pytest.fixture(scope="module")
def trained(files, tmp_path_factory):
    return prsight.train(imported(tmp_path_factory.mktemp("base"), files), **QUICK)


@pytest.fixture
def untrained(trained, study_copy):
    """A copy without checkpoints, which training has to compute anew."""
    copy = study_copy(trained)
    shutil.rmtree(copy.path / "results")
    return copy


def all_scores(study):
    keys = ["score", "threshold", "with_apoe"]
    rows = study.query("SELECT * FROM scores WHERE protocol = 'held-out'").astype({"score": str})
    return rows.pivot(index="participant_id", columns=keys, values="raw").sort_index(axis=1)


def assert_same_scores(study, expected, atol=0.0):
    assert (
        trained_run(study, "held-out").chosen_threshold == trained_run(expected, "held-out").chosen_threshold
    )
    found, wanted = all_scores(study), all_scores(expected)
    assert wanted.shape[1] == 24 and (wanted.std() > 0).sum() > 20
    pd.testing.assert_frame_equal(found - found.mean(), wanted - wanted.mean(), rtol=0, atol=atol)


def test_test_peoples_phenotypes_change_no_score(files, trained, tmp_path):
    roles = trained_run(trained, "held-out").table("roles")
    assert (roles["complete"] & (roles["split"] == "test")).sum() > 50
    visits, rng = read_visits(files), np.random.default_rng(0)
    is_test = visits["participant_id"].isin(roles.loc[roles["split"] == "test", "participant_id"])
    for measure in trained.measures:
        visits.loc[is_test, measure] *= rng.uniform(0.3, 1, is_test.sum())
    visits.loc[is_test & visits["wmh"].notna(), "wmh"] = 0
    visits.loc[is_test, ["diagnosis", "sex", "education"]] = ["dementia", "female", 3]
    visits.loc[is_test, "age"] -= 9
    assert_same_scores(prsight.train(imported(tmp_path, files, visits), **QUICK), trained)


def rewritten_bed(files, folder, *, swap, order):
    from bed_reader import open_bed, to_bed

    with open_bed(files.bed) as source:
        calls, properties = source.read()[order], dict(source.properties)
    for name in ("fid", "iid", "father", "mother", "sex", "pheno"):
        properties[name] = properties[name][order]
    first, second = properties["allele_1"], properties["allele_2"]
    properties["allele_1"], properties["allele_2"] = (
        np.where(swap, second, first),
        np.where(swap, first, second),
    )
    to_bed(folder / "other.bed", np.where(swap, 2 - calls, calls), properties=properties)
    return folder / "other.bed"


def test_the_order_of_visits_and_samples_changes_no_score(files, trained, tmp_path):
    bed = rewritten_bed(files, tmp_path, swap=False, order=np.random.default_rng(0).permutation(3000))
    visits = read_visits(files).sample(frac=1, random_state=0)
    assert_same_scores(prsight.train(imported(tmp_path, files, visits, bed), **QUICK), trained, atol=1e-5)


def test_swapping_ref_and_alt_changes_no_score(files, trained, tmp_path):
    swap = np.random.default_rng(0).random(1500) < 0.5
    swap[trained.facts["genotypes"]["apoe_variants"]["rs429358"]] = True
    bed = rewritten_bed(files, tmp_path, swap=swap, order=np.arange(3000))
    assert_same_scores(prsight.train(imported(tmp_path, files, bed=bed), **QUICK), trained, atol=1e-5)


@pytest.mark.parametrize("count", [1, 3])
def test_the_number_of_workers_changes_nothing(trained, untrained, count):
    with workers(count=count):
        assert_same_scores(prsight.train(untrained, **QUICK), trained)


def test_a_stopped_run_resumes_without_redoing_its_fits(trained, untrained, monkeypatch):
    def stop(fraction, message):
        if message.startswith("Fitted T"):
            raise KeyboardInterrupt

    with workers(count=1), pytest.raises(KeyboardInterrupt):
        prsight.train(untrained, **QUICK, progress=stop)
    fitted, fit = [], fitting.select_and_weigh
    monkeypatch.setattr(fitting, "select_and_weigh", lambda *given: fitted.append(1) or fit(*given))
    assert_same_scores(prsight.train(untrained, **QUICK), trained)
    assert 0 < len(fitted) <= 8 - 2


def test_another_seed_gives_another_split_and_retuning_runs(trained, untrained):
    other = prsight.train(untrained, seed=1, retune=True, bootstraps=2, thresholds=[1e-3])
    first, second = (trained_run(study, "held-out") for study in (trained, other))
    assert (first.table("roles")["split"] != second.table("roles")["split"]).any()
    assert second.settings.retune and second.table("funnel")["kept"].sum() > 0


@pytest.mark.parametrize("protocol", ["held-out", "as-published"])
def test_the_stored_weights_give_the_stored_scores(trained_study, protocol):
    run, people = (
        trained_run(trained_study, protocol),
        trained_study.participants.dropna(subset="sample_index"),
    )
    for (name, threshold, with_apoe), rows in run.table("weights").groupby(
        ["score", "threshold", "with_apoe"]
    ):
        if threshold in (run.chosen_threshold, 0.01):
            alt = read_dosages(trained_study, rows["variant_index"], people["sample_index"]).astype(float)
            sums = np.where(rows["effect_is_alt"], alt, alt - 2) @ rows["alt_weight"].to_numpy()
            raw = score_values(
                trained_study, Selection(name, threshold, bool(with_apoe), protocol=protocol), name
            )["raw"]
            np.testing.assert_allclose(raw[people["participant_id"]], sums, atol=1e-5)


def test_only_its_two_snps_stand_for_the_apoe_region(null_study):
    run = trained_run(null_study, "as-published")
    for with_apoe, expected in ((True, {"rs429358", "rs7412"}), (False, set())):
        table = weights_table(run, Form("PRS_ATNV", 2e-2, with_apoe))
        region = table[(table["chrom"] == "19") & table["pos"].between(43_905_782, 45_909_393)]
        assert set(region["variant_id"]) == expected


def test_typed_apoe_stands_in_for_its_missing_snps(files, trained, tmp_path):
    for suffix in (".bed", ".fam"):
        shutil.copy(files.bed.with_suffix(suffix), tmp_path / f"chip{suffix}")
    bim = files.bed.with_suffix(".bim").read_text()
    for old, new in (
        ("rs429358", "x1"),
        ("rs7412", "x2"),
        ("44908684", "44908685"),
        ("44908822", "44908823"),
    ):
        bim = bim.replace(old, new)
    (tmp_path / "chip.bim").write_text(bim)
    visits = read_visits(files).merge(trained.participants[["participant_id", "apoe"]])
    typed = prsight.train(imported(tmp_path, files, visits, tmp_path / "chip.bed"), **QUICK)
    assert not typed.facts["genotypes"]["apoe_variants"]
    with_snps, without = (
        weights_table(trained_run(study, "held-out"), Form("PRS_A", 1e-3)) for study in (trained, typed)
    )
    assert without["variant_id"][0] == "APOE e4"
    assert "x1" not in set(without["variant_id"])  # the top hit, but only a neighbour now
    assert without["weight"][0] == pytest.approx(with_snps["weight"][0], abs=0.02)


def test_what_cannot_be_trained_says_why(files, trained, tmp_path):
    with pytest.raises(InputError, match="no measure named 'tau'"):
        prsight.train(trained, markers=[{"measure": "tau", "domain": "T"}])
    visits = read_visits(files)
    visits.loc[100:, "wmh"] = np.nan
    with pytest.raises(NotApplicable, match="scarcest marker is wmh"):
        prsight.train(imported(tmp_path, files, visits))
    with pytest.raises(NotApplicable, match="needs genotypes"):
        prsight.train(prsight.import_study(tmp_path / "visits only", phenotypes=[files.visits]))


def test_mice_hdl_maps_to_chromosome_1(shared, tmp_path):
    folder = shared / "data" / "mice"
    (tmp_path / "map.toml").write_text(MICE_MAP)
    inputs = {"phenotypes": [folder / "mice_pheno.csv"], "genotypes": [folder / "mice.bed"]}
    study = prsight.import_study(tmp_path / "mice", **inputs, build="other", map=tmp_path / "map.toml")
    study = prsight.train(study, bootstraps=5, thresholds=[1e-4])
    top = prsight.table(study, "gwas", score="PRS_lipid").nsmallest(1, "p").iloc[0]
    assert (top["variant_id"][:10], top["chrom"]) == ("rs13476237", "1") and top["p"] < 1e-15

    run = trained_run(study, "held-out")
    assert run.record.scores == ("PRS_lipid", "PRS_size", "PRS_combined")
    lipid = run.table("performance").set_index("component").loc["lipid"]
    assert lipid["adjusted_r2"] > lipid["covariates_r2"] + 0.03 and lipid["p_beyond_apoe"] < 0.05
    assert run.record.details["inflation"]["lipid"] > 2
    assert run.record.details["parted_pairs"] > 0


MICE_MAP = """
[columns]
IID = "participant_id"
GENDER = "sex"
"Biochem.HDL" = "hdl"
"Obesity.BMI" = "bmi"

[markers]
hdl = { domain = "lipid" }
bmi = { domain = "size" }
"""


@pytest.fixture(scope="module")
def null_study(tmp_path_factory):
    """Only APOE has any effect."""
    study = prsight.demo(tmp_path_factory.mktemp("null") / "study", preset="null", variants=10_000)
    for protocol in ("held-out", "as-published"):
        study = prsight.train(study, protocol=protocol, bootstraps=20, thresholds=(2e-2,))
    return study


def amyloid_r2(study, protocol):
    return variance_by_split(study, Selection(protocol=protocol), "A").set_index(["split", "score"])[
        "estimate"
    ]


def test_scanning_the_validation_people_makes_noise_look_real(null_study):
    published, held = amyloid_r2(null_study, "as-published"), amyloid_r2(null_study, "held-out")
    assert published["validation", "PRS_A"] > published["test", "PRS_A"] + 0.2
    assert held["validation", "PRS_A"] < held["validation", "APOE"] + 0.05
    assert not trained_run(null_study, "held-out").domains_with_signal()


def test_false_hits_dilute_apoe_unless_they_are_shrunk(null_study):
    published, held = amyloid_r2(null_study, "as-published"), amyloid_r2(null_study, "held-out")
    assert published["test", "PRS_A"] < 0.7 * published["test", "APOE"]
    assert held["test", "PRS_A"] > 0.85 * held["test", "APOE"]


def test_ridge_tames_a_refit_with_many_snps(null_study):
    from prsight.analyses.training.run import build_scores

    settings = replace(trained_run(null_study, "held-out").settings, keep_frequency=0.05, thresholds=(0.1,))
    settings = replace(settings, markers=settings.markers[:2], bootstraps=5)
    plain = replace(settings, protocol=replace(settings.protocol, ridge_refit=False))
    ridged, unridged = (build_scores(null_study, "train", one) for one in (settings, plain))
    form = Form("PRS_A", 0.1, with_apoe=False)
    assert ridged.tables["funnel"]["ridge_penalty"][0] > 0 == unridged.tables["funnel"]["ridge_penalty"][0]
    # All of this form is noise, so less spread is less error.
    assert ridged.raw[form].std() < unridged.raw[form].std()


def test_min_max_gives_each_score_a_unit_of_its_own_size(null_study):
    def sds_per_unit(protocol):
        selection = Selection(protocol=protocol)
        judged = select_sample(null_study, selection, ["PRS_A", "PRS_T", "PRS_AT", "APOE"])
        return np.array([each["z"].std() / each["value"].std() for each in judged.scores.values()])

    np.testing.assert_allclose(sds_per_unit("held-out"), 1)
    assert sds_per_unit("as-published").max() > 1.2 * sds_per_unit("as-published").min()


def test_pure_noise_predicts_dementia_in_the_people_it_was_built_on(null_study):
    noise = Selection(with_apoe=False, protocol="as-published")
    odds = odds_by_split(null_study, noise, "PRS_ATNV").set_index(["split", "score"])
    assert odds.loc[("training", "PRS_ATNV"), "ci_low"] > 1
    assert odds.loc[("test", "PRS_ATNV"), "ci_low"] < 1 < odds.loc[("test", "PRS_ATNV"), "ci_high"]
