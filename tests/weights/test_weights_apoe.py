"""The two forms of a score, and weights that go through the APOE genotype."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from weights_support import HEADER, Scored, people, scored, study_of, weights_file

import prsight
from prsight.errors import InputError
from prsight.genetics.published import alzheimer_variants
from prsight.study.scores import score_names

E4, E2 = np.array([0, 1, 2, 0, 1, 0]), np.array([0, 0, 0, 1, 1, 2])
TYPED = ["e3/e3", "e3/e4", "e4/e4", "e2/e3", "e2/e4", "e2/e2"]
OTHER = np.array([0, 1, 2, 2, 1, 0])
SNP, ROW = ("1 100 rs1 A G", OTHER), "rs1 1 100 G A 0.1"
APOE = [("19 44908684 rs429358 T C", E4), ("19 44908822 rs7412 C T", E2)]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    edges = [(f"19 {pos} . A G", OTHER) for pos in (43905781, 43905782, 45909393, 45909394)]
    return study_of(tmp_path_factory.mktemp("apoe"), [SNP, *edges[:2], *APOE, *edges[2:]])


def typed_table(folder, genotypes):
    rows = (f"{person},{genotype}\n" for person, genotype in zip(people(6), genotypes, strict=True))
    (folder / "apoe.csv").write_text("participant_id,apoe\n" + "".join(rows))
    return folder / "apoe.csv"


def test_the_region_ends_where_it_is_said_to(study, tmp_path):
    weights = {43905781: 1, 43905782: 10, 45909393: 100, 45909394: 1000}
    result = scored(study, weights_file(tmp_path, *(f". 19 {pos} G A {w}" for pos, w in weights.items())))
    assert_allclose(result.raw(), 1111 * OTHER)
    assert_allclose(result.raw(with_apoe=False), 1001 * OTHER)


@pytest.mark.parametrize(("e2", "e4"), [("e2", "e4"), ("APOE_e2", "APOE_e4"), ("ε2", "APOE-E4")])
def test_allele_rows_are_applied_through_the_apoe_call(study, tmp_path, e2, e4):
    rows = [f"_ 19 _ {e2} _ -0.47 TRUE", f"_ 19 _ {e4} _ 1.03 TRUE", f"{ROW} FALSE"]
    result = scored(study, weights_file(tmp_path, *rows, header=f"{HEADER} is_haplotype"))
    assert result.fates == ["applied through the APOE genotype"] * 2 + ["matched"]
    assert_allclose(result.raw(), -0.47 * E2 + 1.03 * E4 + 0.1 * OTHER, atol=1e-12)
    assert_allclose(result.raw(with_apoe=False), 0.1 * OTHER)


def test_genotype_rows_count_once_for_those_who_have_them(study, tmp_path):
    rows = ["_ _ _ APOE_e4/e3 _ 1.1 TRUE", "_ _ _ e4/e4 _ 2.7 TRUE", "_ _ _ e4/e4 _ 2.7 TRUE"]
    result = scored(study, weights_file(tmp_path, *rows, header=f"{HEADER} is_diplotype"))
    assert_allclose(result.raw(), [0, 1.1, 2.7, 0, 0, 0])


def test_typed_apoe_stands_in_for_snps_that_the_array_lacks(tmp_path):
    study = study_of(tmp_path, [SNP], phenotypes=[typed_table(tmp_path, [*TYPED[:5], ""])])
    file = weights_file(tmp_path, ROW, "rs429358 19 44908684 T C -1.2", "rs7412 19 44908822 T C -0.5")
    e4, e2 = (np.append(copies[:5], copies[:5].mean()) for copies in (E4, E2))
    assert_allclose(scored(study, file).raw(), 0.1 * OTHER - 1.2 * (2 - e4) - 0.5 * e2)


def test_apoe_typed_later_reaches_a_score_made_earlier(tmp_path):
    study = study_of(tmp_path, [SNP])
    before = scored(study, weights_file(tmp_path, ROW, "_ _ _ e4 _ 1.03"), min_match=0.5)
    assert "Nothing in the APOE region matched" in before.summary
    after = Scored(prsight.import_study(study.path, phenotypes=[typed_table(tmp_path, TYPED)]))
    assert_allclose(after.raw(), 0.1 * OTHER + 1.03 * E4)


def test_apoe_alone_cannot_carry_a_score_past_the_limit(study, tmp_path):
    assert score_names(study).count("alzheimer") == 0
    with pytest.raises(InputError, match="outside APOE only 0 of 83"):
        scored(study, "alzheimer")


@pytest.mark.parametrize("build", ["GRCh37", "GRCh38", "other"])
def test_the_bundled_score_is_applied_on_import_in_any_build(tmp_path, build):
    table = alzheimer_variants()
    table["pos"] = table["pos_grch37"] if build == "GRCh37" else table["pos_grch38"]
    table["name"] = table["rsid"] if build == "other" else "."
    records = [
        (f"{row.chrom} {row.pos} {row.name} {row.other_allele} {row.effect_allele}", OTHER)
        for row in table.itertuples()
    ]
    result = Scored(study_of(tmp_path, records, build), "alzheimer")
    assert_allclose(result.raw(), table["beta"].sum() * OTHER)
    assert_allclose(result.raw(with_apoe=False), table.loc[table["gene"] != "APOE", "beta"].sum() * OTHER)
