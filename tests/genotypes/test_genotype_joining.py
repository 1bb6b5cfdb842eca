from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from genotype_files import as_cohort, cohort, imported, notes, stored, write_vcf
from hypothesis import given, settings
from hypothesis import strategies as st

from prsight.errors import InputError
from prsight.genetics import pcs
from prsight.parallel import workers
from prsight.readers.genotypes import formats


@settings(max_examples=10)
@given(st.integers(0, 1000), st.integers(1, 3), st.booleans())
def test_any_split_gives_the_whole(tmp_path_factory, seed, batches, by_chromosome):
    folder, rng = tmp_path_factory.mktemp("split"), np.random.default_rng(seed)
    whole, files = cohort(23, 40, seed=seed, missing=0.05), []
    for people in np.array_split(rng.permutation(23), batches):
        for chromosomes in (["3"], ["1", "4"], ["2"]) if by_chromosome else (list("1234"),):
            piece = whole.people(rng.permutation(people)).swapped(rng.random(40) < 0.5)
            piece, kind = piece.where(whole.variants["chrom"].isin(chromosomes)), rng.choice(["bed", "vcf"])
            files.append(getattr(piece, kind)(folder / f"{len(files)}.{kind}"))
    study = imported(folder, *files, files[0])
    assert study.table("variants")["variant_id"].tolist() == whole.variants["variant_id"].tolist()
    np.testing.assert_array_equal(as_cohort(study, whole), whole.dosages)


def test_an_absent_chromosome_and_an_absent_person_are_reported(tmp_path):
    whole = cohort(60, 880, chromosomes=22)
    files = [
        whole.where(whole.variants["chrom"] == str(chrom))
        .people(slice(chrom == 5, None))
        .bed(tmp_path / f"{chrom}.bed")
        for chrom in range(1, 23)
        if chrom != 17
    ]
    study = imported(tmp_path, *files, build="GRCh38")
    assert "no variants on chromosome 17." in notes(study)
    assert "at least 40 calls" in notes(study)
    assert study.table("variants")["pos"].is_monotonic_increasing
    assert study.query("SELECT sample_id FROM samples WHERE qc = 'call rate'")["sample_id"].tolist() == [
        "P00000"
    ]


def test_files_decoded_in_other_processes(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "_WORTH_PROCESSES_BYTES", 0)
    whole = cohort(missing=0.1)
    files = [whole.where(whole.variants["chrom"] == chrom).vcf(tmp_path / f"{chrom}.vcf") for chrom in "1234"]
    with workers(2):
        np.testing.assert_array_equal(stored(imported(tmp_path, *files)), whole.dosages)
        files[2].write_bytes(files[2].read_bytes()[:-20])
        with pytest.raises(InputError, match=r"3\.vcf is cut short"):
            imported(tmp_path, *files)


def test_batches_on_different_arrays_lose_variants_and_no_people(tmp_path):
    whole = cohort(40, 700)
    first = whole.people(slice(20)).where(np.arange(700) >= 50).bed(tmp_path / "a.bed")
    second = whole.people(slice(20, 40)).where(np.arange(700) < 670).bed(tmp_path / "b.bed")
    facts = imported(tmp_path, first, second).facts["genotypes"]
    assert facts["variant_qc"]["call rate"] == 80
    assert facts["sample_qc"] == {"call rate": 0, "pass": 40}


def test_dosages_hard_calls_indels_and_unnamed_alleles_join(tmp_path):
    first = ["1 5 . A AA . . R2=0.9 DS 0.5", "1 7 . C . . . . GT 0/0", "1 9 . G T . . R2=0.9 DS 1"]
    second = ["1 5 . AA A . . . GT 0/1", "1 7 rs7 T C . . . GT 0/0", "1 9 . G T . . R2=0.5 GT 1/1"]
    study = imported(
        tmp_path, write_vcf(tmp_path / "a.vcf", "p", first), write_vcf(tmp_path / "b.vcf", "q", second)
    )
    variants = study.table("variants")
    expected = [[".", "A", "AA"], [".", "AA", "A"], ["rs7", "C", "T"], [".", "G", "T"]]
    assert variants[["variant_id", "ref", "alt"]].to_numpy().tolist() == expected
    assert variants["imputation_r2"].iloc[-1] == 0.5
    np.testing.assert_allclose(stored(study), [[0.5, np.nan, 0, 1], [np.nan, 1, 2, 2]], atol=0.004)


def test_a_person_typed_twice_is_merged(tmp_path):
    whole = cohort(10, 100)
    again = whole.people([0])
    again.dosages[0, 0] = (again.dosages[0, 0] + 1) % 3
    again.dosages[0, 1] = np.nan
    study = imported(tmp_path, whole.bed(tmp_path / "a.bed"), again.bed(tmp_path / "b.bed"))
    whole.dosages[0, 0] = np.nan
    np.testing.assert_array_equal(stored(study), whole.dosages)
    assert "1 calls disagreed" in notes(study)


def test_files_that_cannot_be_joined_are_refused(tmp_path):
    whole = cohort(10, 100)
    first, others = whole.bed(tmp_path / "a.bed"), replace(whole, ids="x" + whole.ids)
    other_strand = whole.variants.replace({"A": "T", "C": "G", "G": "C", "T": "A"})
    for second, message in (
        (cohort(10, 100, seed=1), "different people"),
        (replace(others, variants=other_strand), "opposite strands"),
        (replace(others, variants=whole.variants.assign(chrom="9")), "shares no person and no variant"),
    ):
        with pytest.raises(InputError, match=message):
            imported(tmp_path, first, second.bed(tmp_path / "b.bed"))


@pytest.mark.parametrize("exact_up_to", [0, 1_000])
def test_nothing_depends_on_sample_order_or_which_allele_is_alt(tmp_path, monkeypatch, exact_up_to):
    monkeypatch.setattr(pcs, "_EXACT_PEOPLE", exact_up_to)
    rng, people = np.random.default_rng(1), 601
    whole = cohort(people, 1_000, missing=0.005, populations=(0.7, 0.3))
    whole.dosages[1] = whole.dosages[0]
    other = whole.people(rng.permutation(people)).swapped(rng.random(1_000) < 0.5)
    studies = [
        imported(tmp_path, each.bed(tmp_path / f"{name}.bed")) for name, each in (("a", whole), ("b", other))
    ]
    samples = [
        study.table("samples").drop(columns="sample_index").set_index("sample_id") for study in studies
    ]
    assert "pc10" in samples[0]
    assert samples[0].loc["P00001", "family"] == "P00000"
    pd.testing.assert_frame_equal(samples[0], samples[1].sort_index(), check_exact=True)
    for query in ("SELECT * FROM relatives", "SELECT call_rate, hwe_p, qc FROM variants"):
        pd.testing.assert_frame_equal(*(study.query(query) for study in studies), check_exact=True)
