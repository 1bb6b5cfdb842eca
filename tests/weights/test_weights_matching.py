"""Which study variant a row of weights means, and what happens when there is none."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from weights_support import HEADER, random_calls, scored, study_of, weights_file

from prsight.analyses.scoring.match import at_position
from prsight.errors import InputError
from prsight.study.draft import Draft

A, B, C, D = CALLS = random_calls(0, 4, 12)
SITES = ["1 100 rs1 A G", "1 200 rs2 C T", "2 300 rs3 A T", "19 400 rs4 G T"]
ROWS = ["rs1 1 100 G A 0.1", "rs2 1 200 C T 0.2", "rs3 2 300 T A -0.4", "rs4 19 400 T G 0.8"]
EXPECTED = 0.1 * A + 0.2 * (2 - B) - 0.4 * C + 0.8 * D


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return study_of(tmp_path_factory.mktemp("four"), list(zip(SITES, CALLS, strict=True)))


def moved(rows, by=5000):
    return [" ".join([*cells[:2], str(int(cells[2]) + by), *cells[3:]]) for cells in map(str.split, rows)]


def unnamed(rows):
    return [". " + row.split(" ", 1)[1] for row in rows]


def test_either_allele_may_be_the_effect_allele(study, tmp_path):
    result = scored(study, weights_file(tmp_path, *ROWS))
    assert_allclose(result.raw(), EXPECTED, atol=1e-12)
    assert list(result.log["variant_index"]) == [0, 1, 2, 3]
    assert "4 of 4 variants" in result.summary


def test_chr_prefix_and_lower_case_change_nothing(study, tmp_path):
    rows = [row.lower().replace(" ", " chr", 1) for row in unnamed(ROWS)]
    assert_allclose(scored(study, weights_file(tmp_path, *rows)).raw(), EXPECTED, atol=1e-12)


def test_a_strand_flip_is_resolved_and_makes_palindromes_doubtful(study, tmp_path):
    result = scored(study, weights_file(tmp_path, "rs1 1 100 C T 0.1", *ROWS[1:]))
    assert result.fates == [
        "matched on the other strand",
        "matched",
        "A/T or C/G of unknown strand",
        "matched",
    ]
    assert_allclose(result.raw(), EXPECTED + 0.4 * C, atol=1e-12)


@pytest.mark.parametrize("top", ["#genome_build=hg19", "#genome_build=NR", ""])
def test_another_build_is_matched_by_rsid(study, tmp_path, top):
    result = scored(study, weights_file(tmp_path, *moved(ROWS), top=top))
    assert_allclose(result.raw(), EXPECTED, atol=1e-12)
    assert "by rsID" in result.summary


def test_another_build_without_rsids_is_refused_even_where_positions_coincide(study, tmp_path):
    with pytest.raises(InputError, match="weights are in GRCh37 and the study is in GRCh38"):
        scored(study, weights_file(tmp_path, *unnamed(ROWS), top="#genome_build=GRCh37"))


def test_a_wrongly_stated_build_is_named_as_the_cause(study, tmp_path):
    with pytest.raises(InputError, match="rsIDs are in the study, but at other positions"):
        scored(study, weights_file(tmp_path, *moved(ROWS)))


@pytest.mark.parametrize("top", ["#genome_build=GRCh38", ""])
def test_position_wins_over_a_contradicting_rsid(study, tmp_path, top):
    result = scored(study, weights_file(tmp_path, "rs4 1 100 G A 0.1", *ROWS[1:], "rs1 7 5 G A 9", top=top))
    assert_allclose(result.raw(), EXPECTED, atol=1e-12)
    assert list(result.log["rsid_conflict"]) == [True, False, False, False, False]
    assert result.fates[-1] == "rsID at another position"


def test_rows_without_a_position_fall_back_on_their_rsid(study, tmp_path):
    result = scored(study, weights_file(tmp_path, "rs1 _ _ G A 0.1", *ROWS[1:]))
    assert_allclose(result.raw(), EXPECTED, atol=1e-12)


def test_a_study_in_no_human_build_is_matched_by_id_alone(tmp_path):
    study = study_of(tmp_path, [("1 100 m2 A G", A), ("1 200 m1 A G", B)], build="other")
    result = scored(study, weights_file(tmp_path, "m1 1 100 G A 0.5", top=""))
    assert_allclose(result.raw(), 0.5 * B)


def test_the_harmonised_position_is_in_the_harmonised_build(study, tmp_path):
    rows = [
        f"{old} {' '.join(new.split()[1:3])}" for old, new in zip(unnamed(moved(ROWS)), ROWS, strict=True)
    ]
    top = "#genome_build=GRCh37\n#HmPOS_build=GRCh38"
    file = weights_file(tmp_path, *rows, header=f"{HEADER} hm_chr hm_pos", top=top)
    assert_allclose(scored(study, file).raw(), EXPECTED, atol=1e-12)


def test_an_inferred_other_allele_may_be_a_list(study, tmp_path):
    header = "rsID effect_allele effect_weight hm_inferOtherAllele"
    file = weights_file(tmp_path, "rs1 G 0.1 A/T", "rs2 C 0.2 A/G/T", "rs4 T 0.8 A/C/AT", header=header)
    result = scored(study, file, min_match=0.1)
    assert result.fates == ["matched", "matched", "different alleles in the study"]
    assert_allclose(result.raw(), 0.1 * A + 0.2 * (2 - B), atol=1e-12)


def test_no_weight_counts_twice(study, tmp_path):
    result = scored(study, weights_file(tmp_path, *ROWS, ROWS[0], "rs4 19 400 G T -0.8"))
    assert result.fates[4:] == ["repeated row"] * 2
    assert_allclose(result.raw(), EXPECTED, atol=1e-12)


def test_a_variant_given_two_different_weights_gets_neither(study, tmp_path):
    result = scored(study, weights_file(tmp_path, *ROWS, "rs1 1 100 G A 0.15"))
    assert result.details["fates"]["repeated with different weights"] == 2
    assert_allclose(result.raw(), EXPECTED - 0.1 * A, atol=1e-12)


def test_dominant_and_recessive_rows_for_one_variant_both_count(study, tmp_path):
    rows = ["rs2 1 200 C T 0.3 True False", "rs2 1 200 C T 0.5 False True"]
    result = scored(study, weights_file(tmp_path, *rows, header=f"{HEADER} is_dominant is_recessive"))
    assert_allclose(result.raw(), 0.3 * (B < 2) + 0.5 * (B == 0), atol=1e-12)


@pytest.mark.parametrize("top", ["#genome_build=GRCh38", "#genome_build=GRCh37"])
def test_one_rsid_on_two_rows_and_mirrored_indels_are_told_apart(tmp_path, top):
    sites = ["1 100 rs1 A G", "1 100 rs1 A C", "1 200 rs2 A AA", "1 200 rs2 AA A"]
    study = study_of(tmp_path, list(zip(sites, CALLS, strict=True)))
    rows = ["rs1 1 100 C A 0.1", "rs1 1 100 G A 0.2", "rs2 1 200 A AA -0.4", "rs2 1 200 AA A 0.8"]
    result = scored(study, weights_file(tmp_path, *rows, top=top))
    assert_allclose(result.raw(), 0.2 * A + 0.1 * B + 0.8 * C - 0.4 * D, atol=1e-12)


def test_a_variant_that_the_study_has_twice_counts_once(tmp_path):
    study = study_of(tmp_path, [("1 100 . A G", [-1, *A[1:]]), ("1 100 . A G", A)])
    assert_allclose(scored(study, weights_file(tmp_path, ROWS[0])).raw(), 0.1 * A)


def test_an_rsid_at_two_positions_is_not_guessed(tmp_path):
    study = study_of(tmp_path, [("1 100 rs1 A G", A), ("1 900 rs1 A G", B), ("1 950 rs2 A G", C)])
    file = weights_file(tmp_path, "rs1 G 0.1", "rs2 G 0.5", header="SNP A1 BETA")
    assert scored(study, file).fates == ["fits several variants", "matched"]


def test_an_indel_may_be_anchored_a_little_differently(tmp_path):
    study = study_of(tmp_path, [("1 100 rs1 GC G", A), ("1 200 rs2 A G", B)])
    result = scored(study, weights_file(tmp_path, "rs1 1 101 G GC 0.9", "rs2 1 201 G A 0.1"))
    assert result.fates == ["matched", "rsID at another position"]


@pytest.mark.parametrize(
    ("alleles", "copies"), [("C G", [0, 0, 1, 2, 0]), ("G A", [2, 1, 0, 0, 1]), ("G _", [2, 1, 0, 0, 1])]
)
def test_only_the_named_allele_of_several_counts(tmp_path, alleles, copies):
    study = study_of(tmp_path, [("1 100 rs1 G A,C,T", ["0/0", "0/1", "1/2", "2/2", "0/3"])])
    assert_allclose(scored(study, weights_file(tmp_path, f"rs1 1 100 {alleles} 1")).raw(), copies)


def test_a_variant_without_its_second_allele_still_matches(tmp_path):
    study = study_of(
        tmp_path, [("1 100 rs1 A .", [0, 0, 0]), ("1 200 rs2 C .", [0, 0, 0]), ("1 300 rs3 A G", [0, 1, 2])]
    )
    result = scored(study, weights_file(tmp_path, *ROWS[:2], "rs3 1 300 G A 1"))
    assert_allclose(result.raw(), [0.4, 1.4, 2.4])


def test_every_row_gets_a_fate(study, tmp_path):
    extra = ["rs9 3 1 A G 0.01", "rs1 1 100 AT A 0.01", "_ _ _ A G 0.01", "rs8 3 2 A G NA"]
    result = scored(study, weights_file(tmp_path, *ROWS, *extra))
    assert result.fates[4:] == [
        "not in the study",
        "different alleles in the study",
        "no rsID or position",
        "no weight or effect allele",
    ]
    assert list(result.log["row"]) == list(range(3, 11))


def test_the_share_of_weight_is_variance_or_else_size(study, tmp_path):
    rows = ["rs1 1 100 G A 0.3 0.5", "rs9 5 5 G A -0.1 0.1"]
    by_variance = scored(study, weights_file(tmp_path, *rows, header=f"{HEADER} allelefrequency_effect"))
    by_size = scored(study, weights_file(tmp_path, *rows, header=f"{HEADER} comment"), min_match=0.7)
    assert by_variance.details["shares"]["with_apoe"]["weight"] == pytest.approx(0.045 / (0.045 + 0.0018))
    assert by_size.details["shares"]["with_apoe"]["weight"] == pytest.approx(0.75)


def test_a_poor_match_by_both_measures_is_refused_unless_the_limit_is_lowered(study, tmp_path):
    file = weights_file(tmp_path, ROWS[0], "rs9 5 5 G A 0.1")
    with pytest.raises(InputError, match=r"1 of 2 variants \(50.0%\) and 50.0% of the weight.*--min-match"):
        scored(study, file)
    assert_allclose(scored(study, file, min_match=0.5).raw(), 0.1 * A)
    with pytest.raises(InputError, match="none of its variants"):
        scored(study, weights_file(tmp_path, "rs9 5 5 G A 0.1"), min_match=0)


def test_a_missing_chromosome_is_named(study, tmp_path):
    with pytest.raises(InputError, match=r"Nothing was found on chromosome 7\."):
        scored(study, weights_file(tmp_path, *ROWS, *(f". 7 {pos} G A 0.5" for pos in range(1, 6))))


def test_variants_are_found_across_row_groups_in_any_order(tmp_path):
    rng = np.random.default_rng(0)
    sites = pd.DataFrame({"chrom": rng.choice(["1", "2", "X"], 300), "pos": rng.integers(1, 80, 300)})
    variants = sites.assign(
        variant_index=range(300), variant_id=".", ref="A", alt="G", alt_frequency=0.5, call_rate=1.0
    )
    variants.to_parquet(tmp_path / "variants.parquet", row_group_size=7)
    with Draft(tmp_path / "study") as draft:
        draft.put_file("variants", (tmp_path / "variants.parquet").rename(draft.scratch("variants")))
    study = draft.study
    rows = sites.sample(40, replace=True, random_state=1).query("chrom != '2'").reset_index(drop=True)[3:]
    pairs = at_position(study, rows.assign(variant_id="").astype({"chrom": "category"}))
    expected = rows.reset_index(names="at").merge(variants, on=["chrom", "pos"])
    columns = ["at", "variant_index"]
    assert sorted(pairs[columns].to_numpy().tolist()) == sorted(expected[columns].to_numpy().tolist())


def test_a_missing_call_takes_the_stored_mean(tmp_path):
    study = study_of(tmp_path, [("1 100 rs1 A G", [0, 1, 1, 2, 2, -1]), ("1 200 rs2 C T", [-1] * 6)])
    result = scored(study, weights_file(tmp_path, "rs1 1 100 A G 1", "rs2 1 200 T C 0.1"))
    assert_allclose(result.raw(), [2, 1, 1, 0, 0, 0.8], atol=1e-6)
    assert result.fates[1] == "no calls in the study"


def test_dosages_are_used_where_a_cell_has_one(tmp_path):
    study = study_of(tmp_path, [("1 100 rs1 A G", ["0/0", "0/1:0.8", "1/1:1.7", "1/1"])], fields="GT:DS")
    result = scored(study, weights_file(tmp_path, "rs1 1 100 G A 1"))
    assert np.abs(result.raw() - [0, 0.8, 1.7, 2]).max() < 0.005
