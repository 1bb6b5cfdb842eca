import gzip
import shutil
from dataclasses import replace

import pyarrow as pa
import pytest
from genotype_files import cohort, imported, write_vcf

from prsight.errors import InputError
from prsight.genetics.published import alzheimer_variants
from prsight.readers import limits
from prsight.readers.genotypes import source, vcf


def refusal(folder, *paths, **options):
    with pytest.raises(InputError) as caught:
        imported(folder, *paths, **options)
    assert not list(folder.glob("study-*"))
    return str(caught.value)


def edit_lines(path, edit):
    path.write_text("".join(edit(path.read_text().splitlines(keepends=True))))


@pytest.mark.parametrize("name", ["ad68.bed", "ad68.pgen", "ad68.vcf.gz", "ad68.bgen"])
@pytest.mark.parametrize("kept", [0, 2, 30, 20_000, -40, -1])
def test_a_truncated_file_gets_one_message(shared, tmp_path, capfd, name, kept):
    for file in (shared / "data/1000g-ad").glob("ad68.*"):
        shutil.copyfile(file, tmp_path / file.name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:kept])
    assert name in refusal(tmp_path, tmp_path / name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "companion"),
    [("bed", "bim"), ("bed", "fam"), ("pgen", "pvar"), ("pgen", "psam"), ("bgen", "sample")],
)
@pytest.mark.parametrize(
    "edit", [lambda lines: lines[:-1], lambda lines: [*lines, lines[-1].replace("NA", "X")]]
)
def test_a_companion_with_a_line_too_few_or_too_many(shared, tmp_path, name, companion, edit):
    for file in (shared / "data/1000g-ad").glob("ad68.*"):
        shutil.copyfile(file, tmp_path / file.name)
    edit_lines(tmp_path / f"ad68.{companion}", edit)
    assert f"ad68.{companion}" in refusal(tmp_path, tmp_path / f"ad68.{name}")


def test_a_vcf_cut_between_blocks_or_within_a_line(shared, tmp_path):
    whole = (shared / "data/1000g-ad/ad68.vcf.gz").read_bytes()
    (tmp_path / "a.vcf.gz").write_bytes(whole[: whole.index(whole[:12], len(whole) // 2)])
    assert "cut short" in refusal(tmp_path, tmp_path / "a.vcf.gz")
    text = gzip.decompress(whole)
    (tmp_path / "b.vcf.gz").write_bytes(gzip.compress(text)[:-3000])
    assert "cut short" in refusal(tmp_path, tmp_path / "b.vcf.gz")
    last_line = text.rindex(b"\n", 0, -1)
    for end in (-100, last_line + 6, last_line + 30):
        (tmp_path / "c.vcf").write_bytes(text[:end])
        assert "c.vcf" in refusal(tmp_path, tmp_path / "c.vcf")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 5 . A G . . . DS 2.5", "between 0 and 2"),
        ("1 5 . A G . . . GT 0/2", "ALT does not list"),
        ("1 5 . A G . . . GT 0/1/1", "more than two alleles"),
        ("1 5 . A G,T . . . DS 1", "one value for each ALT"),
        ("1 5 . A G . . . GQ 30", "neither GT nor DS"),
    ],
)
def test_vcf_values_that_cannot_be_right(tmp_path, line, message):
    assert message in refusal(tmp_path, write_vcf(tmp_path / "a.vcf", "p", [line]))


def test_a_vcf_in_a_windows_encoding(tmp_path):
    path = write_vcf(tmp_path / "a.vcf", ["Zoe"], ["1 5 . A G . . . GT 0/1"])
    path.write_bytes(path.read_bytes().replace(b"Zoe", b"Zo\xeb"))
    assert "UTF-8" in refusal(tmp_path, path)


def test_files_that_are_absent_or_something_else(tmp_path):
    bed = cohort().bed(tmp_path / "a.bed")
    assert "There is no file" in refusal(tmp_path, tmp_path / "b.bed")
    assert "Name the .bed" in refusal(tmp_path, bed.with_suffix(".bim"))
    assert "has no variants" in refusal(tmp_path, write_vcf(tmp_path / "a.vcf", "p", []))
    assert "name each sample once" in refusal(tmp_path, write_vcf(tmp_path / "a.vcf", "pp", []))
    edit_lines(bed.with_suffix(".bim"), lambda lines: [lines[0].replace("1000", "1,000"), *lines[1:]])
    assert "1,000" in refusal(tmp_path, bed)
    edit_lines(bed.with_suffix(".fam"), lambda lines: [*lines[:-1], lines[0]])
    assert '"P00000" twice' in refusal(tmp_path, bed)
    bed.write_text("chr1\t100\t200\n")
    assert "not a PLINK bed" in refusal(tmp_path, bed)
    bed.with_suffix(".fam").unlink()
    assert "needs a.fam" in refusal(tmp_path, bed)


@pytest.mark.parametrize("kind", ["bed", "vcf"])
@pytest.mark.parametrize(("limit", "unit"), [("MAX_PEOPLE", "people"), ("MAX_VARIANTS", "variants")])
def test_limits(tmp_path, monkeypatch, kind, limit, unit):
    monkeypatch.setattr(source, limit, 20)
    assert f"limit of 20 {unit}" in refusal(tmp_path, getattr(cohort(), kind)(tmp_path / f"a.{kind}"))


def test_a_compressed_file_that_is_all_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(vcf, "MAX_HEADER_BYTES", 1_000_000)
    (tmp_path / "a.vcf.gz").write_bytes(gzip.compress(b"#" * 5_000_000))
    assert "limit of 1 MB" in refusal(tmp_path, tmp_path / "a.vcf.gz")


def test_a_pvar_that_unpacks_too_far(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1_000_000)
    cohort().bed(tmp_path / "a.bed").rename(tmp_path / "a.pgen")
    with pa.output_stream(tmp_path / "a.pvar.zst") as file:
        file.write(b"1 v 0 1 A G\n" * 1_000_000)
    assert "unpacks to more than the limit" in refusal(tmp_path, tmp_path / "a.pgen")


def test_a_cohort_in_which_nobody_passes(tmp_path):
    assert "call rate below 98%" in refusal(tmp_path, cohort(100, 3000, missing=0.04).bed(tmp_path / "a.bed"))


def known(build, count=10):
    published = alzheimer_variants()[:count]
    columns = {
        f"pos_{build.lower()}": "pos",
        "rsid": "variant_id",
        "other_allele": "ref",
        "effect_allele": "alt",
    }
    return replace(
        cohort(variants=count), variants=published.rename(columns=columns)[["chrom", *columns.values()]]
    )


@pytest.mark.parametrize("build", ["GRCh37", "GRCh38"])
def test_the_build_is_inferred_without_rsids(tmp_path, build):
    people = known(build)
    people.variants["variant_id"] = "."
    assert imported(tmp_path, people.bed(tmp_path / "a.bed"), build=None).build == build


def test_the_build_is_asked_for_or_contradicted(tmp_path):
    unknown, old, new = cohort().bed(tmp_path / "a.bed"), known("GRCh37"), known("GRCh38")
    assert "--build GRCh37, GRCh38 or other" in refusal(tmp_path, unknown, build=None)
    assert "is not known" in refusal(tmp_path, unknown, build="hg17")
    assert "Use --build GRCh37" in refusal(tmp_path, old.bed(tmp_path / "old.bed"), build="GRCh38")
    message = refusal(tmp_path, tmp_path / "old.bed", new.bed(tmp_path / "new.bed"))
    assert "old.bed is in GRCh37 but new.bed is in GRCh38" in message
    old.variants["pos"] += 500
    assert "Use --build other" in refusal(tmp_path, old.bed(tmp_path / "older.bed"), build="GRCh37")
    assert imported(tmp_path, unknown, build="grch37").build == "GRCh37"
