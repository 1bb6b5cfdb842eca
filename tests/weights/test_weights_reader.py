"""Weights files as tools write them and as people type them."""

import gzip
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from weights_support import HEADER, weights_file

from prsight.errors import InputError
from prsight.readers import weights as reader
from prsight.readers.weights import read_weights

CLEAN = "SNP,A1,BETA\nrs1,T,0.25\nrs2,G,-0.125\n"
UP, DOWN = math.exp(0.25), math.exp(-0.125)
SAME_AS_CLEAN = {
    "semicolons": b"SNP;A1;BETA\r\nrs1;T;0,25\r\nrs2;G;-0,125\r\n",
    "aligned": b"  SNP  A1    BETA\n  rs1   T    0.25\n  rs2   G  -0.125\n",
    "typed": "My score\n\nrsID, Effect allele, Weight\nRS1, t, .25\n\nrs2 , g, −0.125\n,,\n".encode(),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "gzip": gzip.compress(CLEAN.encode()),
    "no header": b"rs1 T 0.25\nrs2 G -0.125\n",
    "PRS-CS": b"1\trs1\t100\tT\tC\t2.5e-01\n1\trs2\t200\tG\tA\t-1.25e-01\n",
    "ratios": f"SNP,A1,OR\nrs1,T,{UP}\nrs2,G,{DOWN}\n".encode(),
    "hazard ratios": f"#weight_type=HR\nSNP,A1,weight\nrs1,T,{UP}\nrs2,G,{DOWN}".encode(),
    "ratios by row": f"SNP,A1,weight,weight_type\nrs1,T,{UP},OR\nrs2,G,-0.125,beta\n".encode(),
    "betas beside ratios": b"#weight_type=OR\nSNP,A1,weight,OR\nrs1,T,0.25,1.28\nrs2,G,-0.125,0.88\n",
    "logarithms": b"#weight_type=log(OR)\nSNP,A1,effect_weight\nrs1,T,0.25\nrs2,G,-0.125\n",
    "REF and ALT": b"ID,REF,ALT,BETA\nrs1,C,T,0.25\nrs2,A,G,-0.125\n",
}


def read(folder, content, build=None):
    (folder / "w.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_weights(folder / "w.txt", build)


def assert_clean(rows):
    assert list(rows["variant_id"]) == ["rs1", "rs2"]
    assert list(rows["effect_allele"]) == ["T", "G"]
    assert_allclose(rows["weight"], [0.25, -0.125])


@pytest.mark.parametrize("spelling", SAME_AS_CLEAN)
def test_spellings_give_the_clean_files_weights(tmp_path, spelling):
    assert_clean(read(tmp_path, SAME_AS_CLEAN[spelling]).rows)


def test_a_workbook_is_read_too(tmp_path):
    table = pd.DataFrame({"SNP": ["rs1", "rs2"], "Effect allele": ["T", "G"], "Beta": [0.25, -0.125]})
    table.to_excel(tmp_path / "w.xlsx", index=False, startrow=2)
    assert_clean(read_weights(tmp_path / "w.xlsx").rows)


def column_of(name, values, top=""):
    return (
        top + f"SNP,A1,{name}\n" + "".join(f"rs{number},A,{value}\n" for number, value in enumerate(values))
    )


RATIOS, BETAS = [1.1, 0.93, 1.38, 1.06, 3.3, 0.9], [0.1, 0.07, 0.32, 0.06, 1.2, 0.11]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (column_of("OR", [1.2, -0.1]), r'row 3: "-0.1" cannot be a ratio.*name the column beta'),
        (column_of("OR", [1.2, 0]), "cannot be a ratio"),
        (column_of("weight", [0.2, -0.1], "#weight_type=OR\n"), "cannot be a ratio.*set weight_type"),
        (column_of("OR", BETAS), "below 0.5, as their logarithms would be"),
        (column_of("effect_weight", RATIOS), "close to 1, as odds ratios are"),
        (column_of("beta", [0.1, "big"]), r'column "beta", row 3: "big" is not a number'),
        (column_of("beta", [1e300]), "too large"),
        (column_of("beta", []), "has no weights"),
        (column_of("size", [0.1]), "no column for the weights.*SNP, A1, size"),
        (column_of("dosage_1_weight", [0.1]), "three dosage weights"),
        ("SNP,beta\nrs1,0.1\n", "no column for the allele"),
        ("chr,A1,beta\n1,A,0.1\n", "no column for variant IDs or positions"),
        ("chr,pos,A1,beta\n1,10.5,A,0.1\n", "not a position"),
        ("SNP,A1,beta,is_dominant,is_recessive\nrs1,A,1,TRUE,TRUE\n", "both dominant and recessive"),
        ("SNP,A1,beta,is_dominant\nrs1,A,1,maybe\n", "neither TRUE nor FALSE"),
        ("SNP,A1,beta,is_interaction\nrs1_x_rs2,A_x_G,1,True\n", r"1 interaction rows \(row 2, rs1_x_rs2"),
        ("SNP,A1,beta\n.,HLA-DRB1*15:01,1\n", "HLA rows"),
        ("SNP,A1,beta,inclusion_criteria\nrs1,A,1,women only\n", "conditional rows"),
        ("", "empty"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("values", "top"), [(BETAS, ""), (RATIOS, "#weight_type=beta\n"), ([1] * 9, ""), ([1, 2, 3, 4, 5], "")]
)
def test_positive_weights_that_are_not_ratios_stay_as_they_are(tmp_path, values, top):
    assert list(read(tmp_path, column_of("weight", values, top)).rows["weight"]) == values


def test_ratios_with_three_decimals_are_not_thousands(tmp_path):
    rows = read(tmp_path, "SNP;A1;OR\nrs1;T;1,176\nrs2;G;1,024\n").rows
    assert_allclose(rows["weight"], np.log([1.176, 1.024]))


def test_a_file_read_in_many_parts_equals_one_read_whole(tmp_path, monkeypatch):
    lines = [f"rs{n}\t{1 + n // 100}\t{n + 1}\t{'ACGT'[n // 150]}\tAT\t{n / 7 - 9}\n" for n in range(600)]
    content = HEADER.replace(" ", "\t") + "\n" + "".join(lines)
    whole = read(tmp_path, content).rows
    monkeypatch.setattr("prsight.readers.text._PART_BYTES", 2000)
    pd.testing.assert_frame_equal(read(tmp_path, content).rows, whole)


def test_positions_come_from_ids_or_from_the_column_in_the_studys_build(tmp_path):
    by_id = read(tmp_path, "ID,A1,beta\nchr19:44908684:T:C,C,1\n23_5_A_G,G,2\nrs3,A,3\n").rows
    assert list(zip(by_id["chrom"], by_id["pos"], strict=True)) == [("19", 44908684), ("X", 5), ("", 0)]
    for build, pos in (("GRCh37", 7), ("GRCh38", 8)):
        weights = read(tmp_path, "chr,pos_hg19,pos_hg38,A1,beta\n1,7,8,A,1\n", build)
        assert (weights.build, weights.rows["pos"][0]) == (build, pos)


def test_a_file_shorter_than_its_header_says_is_pointed_out(tmp_path):
    assert "promises 3 variants, but it has 2" in read(tmp_path, "#variants_number=3\n" + CLEAN).notes[0]


def test_too_many_weights_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_WEIGHTS", 1)
    with pytest.raises(InputError, match="limit of 1 weights"):
        read(tmp_path, CLEAN)


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(tmp_path):
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(tmp_path, gzip.compress(CLEAN.encode()) + gzip.compress(b" " * 10**6) * 1000)


_CELLS = st.sampled_from(
    ["rs1", "1", "X", "A", "e4", "0.5", "-1", "1e999", "1e-999", "_", "NA", '"', "=1", "TRUE"]
)
_EXTRA = st.sampled_from(["p", "OR", "is_dominant", "weight_type", "hm_pos", "eaf", "REF", "log10p", "note"])


@given(st.lists(st.lists(_CELLS, min_size=7, max_size=7), max_size=4), _EXTRA, st.booleans())
def test_any_cells_give_weights_or_a_message(tmp_path_factory, rows, extra, as_beta):
    header = f"{HEADER.replace('effect_weight', 'beta') if as_beta else HEADER} {extra}"
    file = weights_file(tmp_path_factory.mktemp("any"), *map(" ".join, rows), header=header)
    try:
        weights = read_weights(file, "GRCh38")
    except InputError as error:
        assert file.name in str(error)
    else:
        assert weights.file_rows <= len(rows)
        assert not np.isinf(weights.rows["weight"]).any()


@given(
    st.lists(st.floats(-5, 5).map(lambda value: round(value, 4)), min_size=1, max_size=8),
    st.sampled_from(["\t", ",", ";", " "]),
    st.permutations(range(4)),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_layout_and_encoding_change_nothing(tmp_path_factory, values, delimiter, order, encoding):
    table = [["rsID", "effect_allele", "other_allele", "effect_weight"]]
    table += [[f"rs{number}", "T", "C", f"{value:.4f}"] for number, value in enumerate(values)]
    text = "#weight_type=beta\n" + "\r\n".join(delimiter.join(row[i] for i in order) for row in table)
    rows = read(tmp_path_factory.mktemp("layout"), text.encode(encoding)).rows
    assert list(rows["weight"]) == values
    assert set(rows["effect_allele"]) == {"T"}
