import numpy as np
import pandas as pd
import pytest
from bed_reader import open_bed
from hypothesis import given, settings
from hypothesis import strategies as st

import prsight
from prsight.errors import InputError, StudyError
from prsight.genetics.apoe import in_apoe_region
from prsight.genetics.published import alzheimer_variants
from prsight.schema import DEFAULT_MARKERS
from prsight.simulate.course import draw_visits
from prsight.simulate.files import write_cohort
from prsight.simulate.genome import draw_genome
from prsight.simulate.pathology import draw_pathology
from prsight.simulate.people import draw_population
from prsight.simulate.presets import APOE_SHARE, LOG_HAZARD_RATIO, preset_named

MARKERS = [marker.measure for marker in DEFAULT_MARKERS]


def read(files):
    """ALT dosages (people x variants), the variants, and each person's first visit in the same order."""
    with open_bed(files.bed) as bed:
        calls = pd.DataFrame(bed.read(), bed.iid, bed.sid)
        variants = pd.DataFrame(
            {"chrom": bed.chromosome, "pos": bed.bp_position, "alt": bed.allele_1}, bed.sid
        )
    visits = pd.read_csv(files.visits)
    return (
        calls,
        variants,
        visits.drop_duplicates("participant_id").set_index("participant_id").loc[calls.index],
    )


def z_scores(calls, values):
    """The association of each column with the values, where 0 is none and the SD is 1."""
    known = values.notna()
    standard = (calls[known] - calls[known].mean()) / calls[known].std()
    return standard.fillna(0).T @ ((values[known] - values.mean()) / values.std()) / np.sqrt(known.sum())


@pytest.fixture(scope="module")
def teaching(tmp_path_factory):
    files = write_cohort(tmp_path_factory.mktemp("teaching"), "teaching", 0, variants=1200)
    return files, *read(files)


def test_a_seed_fixes_every_byte(tmp_path):
    def content(folder, seed):
        write_cohort(tmp_path / folder, "teaching", seed, 200, 600)
        return [file.read_bytes() for file in sorted((tmp_path / folder).iterdir())]

    first = content("a", 3)
    assert first == content("b", 3)
    assert all(one != other for one, other in zip(first, content("c", 4), strict=True))


@settings(max_examples=12)
@given(
    preset=st.sampled_from(["teaching", "adni-sized", "null"]),
    seed=st.integers(0, 1000),
    people=st.integers(100, 300),
    variants=st.one_of(st.integers(500, 700), st.integers(12_000, 30_000)),
)
def test_any_size_gives_well_formed_files(tmp_path_factory, preset, seed, people, variants):
    files = write_cohort(tmp_path_factory.mktemp("any"), preset, seed, people, variants)
    calls, table, baseline = read(files)
    assert calls.shape == (people, variants)
    assert table.index.is_unique
    assert (np.diff(table["chrom"].astype("int64") * 10**9 + table["pos"]) > 0).all()
    published = alzheimer_variants().set_index("rsid")
    assert table.loc[published.index].to_numpy().tolist() == (
        published[["chrom", "pos_grch38", "effect_allele"]].to_numpy().tolist()
    )
    assert (calls["rs429358"] + calls["rs7412"]).max() <= 2
    visits = pd.read_csv(files.visits)
    complete = visits.dropna(subset=[*MARKERS, "icv"])["participant_id"].nunique()
    assert complete == round(people * preset_named(preset).complete_share)
    assert (visits["age"] <= visits["last_contact_age"]).all()
    assert not (visits["age"] > visits["death_age"]).any()
    assert baseline[["age", "sex", "education", "diagnosis"]].notna().all(axis=None)


def test_published_variants_have_their_frequencies(teaching):
    _, calls, _, _ = teaching
    published = alzheimer_variants().set_index("rsid")["frequency"]
    assert (calls[published.index].mean() / 2).to_numpy() == pytest.approx(published.to_numpy(), abs=0.025)


def test_linkage_stays_within_blocks(teaching):
    r = teaching[1].iloc[:, :300].fillna(teaching[1].mean()).corr().to_numpy()
    neighbours = np.diagonal(r, 1)
    assert np.median(neighbours[0::2]) > 0.5
    assert np.abs(neighbours[1::2]).mean() < 0.03


def test_plink_finds_the_pedigrees_siblings_and_no_others(plink2, tmp_path):
    files = write_cohort(tmp_path, "null", 0, 400, 8000)
    options = ["--make-king-table", "--king-table-filter", 0.094, "--out", tmp_path / "king"]
    plink2("--bfile", files.bed.with_suffix(""), *options)
    pairs = pd.read_csv(tmp_path / "king.kin0", sep="\t")
    pedigree = pd.read_csv(files.pedigree, sep="\t")
    assert len(pairs) == pedigree["FID"].duplicated().sum() == 8
    assert (pairs["#FID1"] == pairs["FID2"]).all()
    assert pairs["KINSHIP"].mean() == pytest.approx(0.25, abs=0.01)


def test_the_truth_names_the_loci_and_their_directions(teaching):
    files, calls, variants, baseline = teaching
    loci = pd.DataFrame(files.truth["loci"]).set_index("variant_id")
    assert (
        variants.loc[loci.index].to_numpy().tolist()
        == loci[["chrom", "pos", "effect_allele"]].to_numpy().tolist()
    )
    worse = {
        "A": -baseline["csf_abeta42"],
        "T": baseline["csf_ptau"],
        "N": -baseline["fdg"],
        "V": np.log(baseline["wmh"]),
    }
    for domain, values in worse.items():
        own = loci[loci["domain"] == domain]
        assert len(own) == 25
        assert (z_scores(calls[own.index], values) * np.sign(own["effect"])).min() > 1


def test_cass4_leads_the_interactions_with_e4(teaching):
    _, calls, _, baseline = teaching
    common = alzheimer_variants().query("frequency > 0.05 and gene != 'APOE'")["rsid"]
    centred = calls - calls.mean()
    z = z_scores(centred[common].mul(centred["rs429358"], axis=0), baseline["amyloid_centiloid"])
    assert z.abs().idxmax() == "rs6014724"
    assert baseline["amyloid_centiloid"].count() > 2 * len(baseline.dropna(subset=MARKERS))


def test_variance_shares_and_hazard_ratios_are_as_stated():
    from lifelines import CoxPHFitter

    preset, rng = preset_named("teaching", 20_000, 1000), np.random.default_rng(0)
    genome = draw_genome(preset, rng)
    published = rng.binomial(2, genome.published[["frequency"]].to_numpy(), (85, preset.people))
    loci = rng.binomial(2, 0.3, (100, preset.people))
    levels = draw_pathology(preset, genome, published, loci, rng).levels
    apoe = (genome.published["gene"] == "APOE").to_numpy()
    apoe_score = genome.published["beta"][apoe].to_numpy() @ published[apoe]
    for number, domain in enumerate(levels):
        own = np.column_stack([np.ones(preset.people), *loci[25 * number : 25 * number + 25]])
        fitted = own @ np.linalg.lstsq(own, levels[domain])[0]
        assert levels[domain].std() == pytest.approx(1, abs=0.02)
        assert fitted.var() == pytest.approx(0.2, abs=0.02)
        assert np.corrcoef(apoe_score, levels[domain])[0, 1] ** 2 == pytest.approx(
            APOE_SHARE[domain], abs=0.015
        )

    first = draw_visits(draw_population(preset, rng).people, levels, rng).drop_duplicates("person")
    table = levels.assign(
        event=first["dementia_age"].notna().to_numpy(),
        exit=first["dementia_age"].fillna(first["last_contact_age"]).round(1).to_numpy(),
    )
    assert CoxPHFitter().fit(table, "exit", "event").params_.to_dict() == pytest.approx(
        LOG_HAZARD_RATIO, abs=0.05
    )


def test_in_null_nothing_genetic_but_apoe_predicts(tmp_path):
    files = write_cohort(tmp_path, "null", 0, 20_000, 600)
    calls, variants, baseline = read(files)
    elsewhere = calls.loc[:, ~in_apoe_region(variants["chrom"], variants["pos"], "GRCh38")]
    standard = ((elsewhere - elsewhere.mean()) / elsewhere.std()).fillna(0)
    ancestry = standard @ np.linalg.eigh(standard.T @ standard)[1][:, -1]
    second = (ancestry - ancestry.median()).abs() > 8
    assert second.mean() == pytest.approx(0.04, abs=0.01)
    published = alzheimer_variants().query("gene != 'APOE'").set_index("rsid")["beta"]
    score = calls[published.index].fillna(0) @ published
    centred = calls - calls.mean()
    suspects = pd.DataFrame(
        {"ancestry": second, "score": score, "product": centred["rs429358"] * centred["rs6014724"]}
    )
    family = pd.read_csv(files.pedigree, sep="\t", index_col="IID")["FID"]
    elder = family[family != family.index]

    outcomes = baseline[["amyloid_centiloid", "csf_ptau", "hippocampus", "wmh", "adni_mem"]]
    outcomes = outcomes.assign(dementia=baseline["dementia_age"].notna().astype(float))
    assert z_scores(calls[["rs429358"]], outcomes["dementia"]).item() > 8
    for name, values in outcomes.items():
        assert z_scores(elsewhere, values).std() == pytest.approx(1, abs=0.15), name
        assert z_scores(suspects.astype(float), values).abs().max() < 3.5, name
    # APOE does nothing to this marker, so siblings have no reason at all to be alike in it.
    wmh = np.log(outcomes["wmh"])
    assert abs(pd.Series(wmh[elder].to_numpy(), elder.index).corr(wmh)) < 0.2
    assert files.truth["loci"] == []
    assert files.truth["interaction"] is None


def test_the_demo_is_an_imported_study_marked_simulated(small_study):
    people = small_study.participants
    assert small_study.simulated["note"].startswith("Simulated")
    assert len(small_study.simulated["loci"]) == 100
    assert len(small_study.markers) == 11
    assert {"icv", "adni_mem", "adni_ef", "faq"} < set(small_study.measures)
    assert set(people["cohort"]) == {"Clinic", "Community"}
    assert people["family"].duplicated().sum() == 32
    assert (~people["main_ancestry"]).mean() == pytest.approx(0.04, abs=0.01)
    assert people["apoe"].notna().mean() > 0.98


def test_the_demo_overwrites_only_a_simulated_study_and_only_when_asked(tmp_path):
    size = {"people": 100, "variants": 500}
    first = prsight.demo(tmp_path / "demo", **size)
    assert prsight.demo(tmp_path / "demo", **size) == first
    with pytest.raises(StudyError, match="--replace"):
        prsight.demo(tmp_path / "demo", seed=1, **size)
    assert prsight.demo(tmp_path / "demo", preset="null", replace=True, **size).simulated["preset"] == "null"

    (tmp_path / "visits.csv").write_text("participant_id,age,mmse\na,70,28\n")
    real = prsight.import_study(tmp_path / "real", phenotypes=[tmp_path / "visits.csv"])
    with pytest.raises(StudyError, match="real study"):
        prsight.demo(real.path, replace=True, **size)
    assert prsight.Study.open(real.path) == real


@pytest.mark.parametrize("wrong", [{"preset": "huge"}, {"seed": -1}, {"people": 0}, {"variants": 10**9}])
def test_impossible_requests_are_refused_and_leave_nothing(tmp_path, wrong):
    with pytest.raises(InputError):
        prsight.demo(tmp_path / "demo", **wrong)
    assert not (tmp_path / "demo").exists()
