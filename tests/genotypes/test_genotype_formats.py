import gzip

import numpy as np
import pandas as pd
import pytest
from bgen import BgenWriter
from genotype_files import cohort, imported, notes, stored, write_vcf
from hypothesis import given, settings
from hypothesis import strategies as st

from prsight.readers.genotypes.formats import read_genotypes

NAN = np.nan
APOE_COUNTS = {"e3/e3": 1941, "e3/e4": 698, "e2/e3": 362, "e2/e4": 94, "e4/e4": 88, "e2/e2": 19}
APOE_LINES = ["chr19 44908684 . t c . . . GT:DS", "chr19 44908822 . c t . . . GT:DS"]


@pytest.mark.parametrize(
    "name",
    ["ad68.bed", "ad68.pgen", "ad68.vcf.gz", "ad68.bgen", "no-rsids-ref-swapped.vcf.gz", "wrong-rsids.bed"],
)
def test_1000_genomes_gives_the_same_apoe_and_calls_in_every_form(shared, tmp_path, name):
    from bed_reader import open_bed

    study = imported(tmp_path, shared / "data/1000g-ad" / name, build=None)
    assert study.build == "GRCh38"
    assert study.table("samples")["apoe"].value_counts().to_dict() == APOE_COUNTS
    assert ("APOE is called by position" in notes(study)) == name.startswith("wrong")
    with open_bed(shared / "data/1000g-ad/ad68.bed") as bed:
        same_allele = study.table("variants")["alt"].to_numpy() == bed.allele_1
        np.testing.assert_array_equal(np.where(same_allele, stored(study), 2 - stored(study)), bed.read())


@settings(max_examples=12)
@given(st.integers(1, 18), st.integers(1, 30), st.integers(0, 100), st.sampled_from(["bed", "vcf"]))
def test_any_shape_is_read_back(tmp_path_factory, people, variants, seed, kind):
    folder, written = tmp_path_factory.mktemp("shape"), cohort(people, variants, seed=seed, missing=0.2)
    study = imported(folder, getattr(written, kind)(folder / f"a.{kind}"))
    np.testing.assert_array_equal(stored(study), written.dosages)
    assert study.table("samples")["sample_id"].tolist() == list(written.ids)
    pd.testing.assert_frame_equal(study.table("variants")[written.variants.columns], written.variants)


def test_bcf_and_gzipped_vcf_equal_plain_vcf(tmp_path):
    import cyvcf2

    people = cohort(missing=0.1)
    plain = people.vcf(tmp_path / "a.vcf")
    retyped = (plain.read_bytes() + b"\n").replace(b"\n", b"\r\n")
    (tmp_path / "a.vcf.gz").write_bytes(gzip.compress(retyped))
    reader = cyvcf2.VCF(plain)
    writer = cyvcf2.Writer(tmp_path / "a.bcf", reader, mode="wb")
    for variant in reader:
        writer.write_record(variant)
    writer.close()
    for name in ("a.bcf", "a.vcf.gz"):
        np.testing.assert_array_equal(stored(imported(tmp_path, tmp_path / name)), people.dosages)


def test_ds_is_used_where_present_and_gt_elsewhere(tmp_path):
    lines = [
        "1 10 a A G . . R2=0.8 GT 0/1 1|1 ./1 ./.",
        "1 20 b A G . . R2=0.79 GT:DS 0/1:0.83 0/0 1/1:. ./.:1.5",
        "1 30 c A G . . . DS 0.2 . 2.001 0",
        "X 40 d A G . . . GT:DS 1:0.9 0 0/1:1.2 .",
    ]
    study = imported(tmp_path, write_vcf(tmp_path / "a.vcf", "pqrs", lines))
    expected = [[1, 2, NAN, NAN], [0.83, 0, 2, 1.5], [0.2, NAN, 2, 0], [1.8, 0, 1.2, NAN]]
    np.testing.assert_allclose(stored(study).T, expected, atol=0.004)
    variants = study.table("variants")
    assert variants["imputation_r2"][:2].tolist() == [0.8, 0.79]
    assert variants["qc"].tolist() == ["call rate", "imputation quality", "call rate", "not autosomal"]


def test_dosages_that_first_appear_late_in_a_file_are_kept(tmp_path):
    lines = [f"1 {pos + 1} . A G . . . DS {pos % 3} 1" for pos in range(17_000)] + [
        "2 5 . A G . . . DS 0.4 ."
    ]
    dosages = stored(imported(tmp_path, write_vcf(tmp_path / "a.vcf", "pq", lines)))
    np.testing.assert_allclose(dosages[0], [*(np.arange(17_000) % 3), 0.4], atol=0.004)


def test_imputation_server_output(shared, tmp_path):
    path = shared / "data/imputed-vcf/minimac4_small.vcf"
    rows = [line.split("\t") for line in path.read_text().splitlines() if not line.startswith("#")]
    study = imported(tmp_path, path, build="GRCh37")
    expected = [[float(cell.split(":")[1]) for cell in row[9:]] for row in rows]
    np.testing.assert_allclose(stored(study).T, expected, atol=0.004)
    assert study.table("variants")["imputation_r2"].tolist() == [0.54658, 0.67736, 0.49907, 0.49907]


def test_pgen_and_bgen_keep_dosages(tmp_path, plink2):
    rng = np.random.default_rng(0)
    dosages = rng.uniform(0, 2, (3, 9)).round(3)
    dosages[1, 4] = NAN
    lines = [
        f"1 {row + 1} v{row} A G . . R2=0.{row + 7} DS " + " ".join(map(str, values)).replace("nan", ".")
        for row, values in enumerate(dosages)
    ]
    vcf = write_vcf(tmp_path / "a.vcf", "pqrstuvwx", lines)
    export = ["--make-pgen", "vzs", "--export", "bgen-1.2", "ref-first"]
    plink2("--vcf", vcf, "dosage=DS", *export, "--out", tmp_path / "a")
    pgen, bgen = (imported(tmp_path, tmp_path / name) for name in ("a.pgen", "a.bgen"))
    np.testing.assert_allclose(stored(pgen).T, dosages, atol=0.005)
    np.testing.assert_allclose(stored(bgen).T, dosages, atol=0.005)
    assert pgen.table("variants")["imputation_r2"].tolist() == [0.7, 0.8, 0.9]
    p = np.nanmean(dosages, axis=1) / 2
    estimate = np.minimum(np.nanvar(dosages, axis=1) / (2 * p * (1 - p)), 1)
    np.testing.assert_allclose(bgen.table("variants")["imputation_r2"], estimate, atol=0.01)


MULTI_ALLELIC = ["1 5 m G A,C,T . . . GT 0/1 2/2 1/3 ./. 0/0", "1 9 b A C . . . GT 0/1 1/1 0/0 0/0 0/1"]
EACH_ALLELE = [[1, 0, 1, NAN, 0], [0, 2, 0, NAN, 0], [0, 0, 1, NAN, 0], [1, 2, 0, 0, 1]]


def test_each_alt_allele_counts_alone_in_vcf(tmp_path):
    study = imported(tmp_path, write_vcf(tmp_path / "a.vcf", "pqrst", MULTI_ALLELIC))
    assert study.table("variants")["alt"].tolist() == ["A", "C", "T", "C"]
    np.testing.assert_array_equal(stored(study).T, EACH_ALLELE)


def test_each_alt_allele_counts_alone_in_pgen(tmp_path, plink2):
    plink2(
        "--vcf", write_vcf(tmp_path / "a.vcf", "pqrst", MULTI_ALLELIC), "--make-pgen", "--out", tmp_path / "a"
    )
    study = imported(tmp_path, tmp_path / "a.pgen")
    assert study.table("variants")["alt"].tolist() == ["A", "C", "T", "C"]
    np.testing.assert_array_equal(stored(study).T, EACH_ALLELE)


def test_bgen_phased_haploid_and_multi_allelic(tmp_path):
    with BgenWriter(tmp_path / "a.bgen", 2, samples=["p", "q"]) as writer:
        phased = np.array([[0, 1, 0.2, 0.8], [1, 0, 0, 1]])
        writer.add_variant("a", "a", "01", 1, ["A", "G"], phased, phased=True, bit_depth=16)
        three = np.array([[0, 0, 0, 0, 1.0, 0], [0, 0, 0, 0.5, 0, 0.5]])
        writer.add_variant("b", "b", "01", 2, ["A", "G", "T"], three, bit_depth=16)
        mixed = np.array([[0, 1, NAN], [0, 1, 0]])
        writer.add_variant("c", ".", "23", 3, ["A", "G"], mixed, ploidy=np.array([1, 2], np.uint8))
        writer.add_variant("d", "d", "01", 4, ["A", "G"], np.array([[NAN] * 3, [0, 0, 1]]))
    study = imported(tmp_path, tmp_path / "a.bgen")
    np.testing.assert_allclose(stored(study).T, [[1.8, 1], [1, 0], [1, 1.5], [2, 1], [NAN, 2]], atol=0.005)
    assert study.table("variants")["chrom"].tolist() == ["1", "1", "1", "X", "1"]
    assert study.table("variants")["variant_id"].tolist() == ["a", "b", "b", "c", "d"]


def test_unnamed_and_repeated_variants_keep_their_own_rows(tmp_path):
    lines = [
        "1 5 . A AA . . . GT 0/1",
        "1 5 . AA A . . . GT 1/1",
        "1 7 rs1 C T . . . GT 0/0",
        "1 8 rs1 C T . . . GT 0/1",
    ]
    study = imported(tmp_path, write_vcf(tmp_path / "a.vcf", "p", lines))
    assert study.table("variants")["variant_id"].tolist() == [".", ".", "rs1", "rs1"]
    assert stored(study).tolist() == [[1, 2, 0, 1]]


def test_apoe_is_unknown_when_uncertain_whatever_the_spelling(tmp_path):
    e4 = "0/0:0.1 0/0:0.11 ./. 0/1:1 1/1:1.9 1/1:2"
    e2 = "0/0:0 0/0:0 0/0:0 0/1:1.05 0/0:0 0/1:1"
    lines = [f"{line} {cells}" for line, cells in zip(APOE_LINES, (e4, e2), strict=True)]
    study = imported(tmp_path, write_vcf(tmp_path / "a.vcf", "pqrstu", lines), build=None)
    assert study.table("samples")["apoe"].tolist() == ["e3/e3", None, None, "e2/e4", "e4/e4", None]
    variants = study.table("variants")[["chrom", "ref", "alt", "qc"]]
    assert variants.to_numpy().tolist() == [["19", "T", "C", "pass"], ["19", "C", "T", "pass"]]


@pytest.mark.parametrize(
    ("e4", "e2", "expected"),
    [
        ("A G . . . GT 0/1", "G A . . . GT 0/0", "e3/e4"),
        ("C T . . . GT 1/1", "T C . . . GT 0/1", "e2/e3"),
        ("T C . . . GT 1/1", "C . . . . GT 0/0", "e4/e4"),
        ("T A,C . . . GT 0/2", "C T . . . GT 0/0", "e3/e4"),
        ("T A . . . GT 0/0", "C T . . . GT 0/0", None),
    ],
)
def test_apoe_on_the_other_strand_swapped_or_monomorphic(tmp_path, e4, e2, expected):
    vcf = write_vcf(tmp_path / "a.vcf", "p", [f"19 1 rs429358 {e4}", f"19 2 rs7412 {e2}"])
    assert imported(tmp_path, vcf).table("samples")["apoe"].tolist() == [expected]


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\t", " ").replace(" ", "   ").replace("\n", " \n ") + "\n\n",
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("\t1000\t", "\t1e+03\t"),
    ],
)
def test_bim_and_fam_as_editors_and_r_save_them(tmp_path, retype):
    bed = cohort().bed(tmp_path / "a.bed")
    clean = read_genotypes(bed, tmp_path / "scratch")
    for ending in (".bim", ".fam"):
        bed.with_suffix(ending).write_bytes(retype(bed.with_suffix(ending).read_text()).encode())
    retyped = read_genotypes(bed, tmp_path / "scratch")
    assert retyped.variants.equals(clean.variants)
    pd.testing.assert_frame_equal(retyped.samples, clean.samples)


@pytest.mark.parametrize(
    ("fam", "expected"),
    [
        (["0 02003", "0 2003", "0 NA", "0 =1+'x"], ["02003", "2003", "NA", "=1+'x"]),
        (["A 1", "A 2", "B 1", "B 2"], ["A_1", "A_2", "B_1", "B_2"]),
    ],
)
def test_sample_ids_stay_text_and_take_the_family_only_when_needed(tmp_path, fam, expected):
    bed = cohort(4).bed(tmp_path / "a.bed")
    bed.with_suffix(".fam").write_text("".join(f"{ids} 0 0 2 -9\n" for ids in fam))
    samples = imported(tmp_path, bed).table("samples")
    assert samples["sample_id"].tolist() == samples["family"].tolist() == expected
    assert set(samples["sex"]) == {"female"}
