"""A table gives one result however it was saved, or a message that names the cell at fault."""

import csv
import gzip
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from table_files import VISITS, read, visits_frame, write

from prsight.errors import InputError
from prsight.readers import limits, text
from prsight.readers.tables import read_table
from prsight.readers.values import numbers

HEADER, *ROWS = VISITS.splitlines()
EUROPEAN = VISITS.replace(",", ";").replace(".", ",")
SAVED_AS = {
    "tabs": VISITS.replace(",", "\t"),
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1250,5", "1.250,5").replace("1700", "1.700"),
    "thousands commas": VISITS.replace("1250.5", '"1,250.5"').replace("1700", '"1,700"'),
    "sep line": "sep=;\n" + EUROPEAN,
    "title rows": "Memory clinic, export,,,,,,,\nDate:,2024-03-01\n\n" + VISITS,
    "blank rows": "\n".join([HEADER, "", ROWS[0], ",,,,,,,,", "   ", *ROWS[1:], "", ""]),
    "units row": "\n".join([HEADER, ",years,,years,,,,pg/mL,z", *ROWS]),
    "two files pasted together": "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "closing rows": VISITS + "Mean,71,,,,,,1155,0\n\nExported by the data office\n",
    "upper case": VISITS.upper().replace("ZÜRICH", "Zürich").replace("MÁLAGA", "Málaga"),
    "words for names": VISITS.replace("participant_id", "Participant ID").replace(
        "csf_abeta42", "CSF Abeta42"
    ),
    "stray spaces": VISITS.replace(",", " , "),
    "trailing separator": VISITS.replace("\n", ",\n"),
    "Windows line ends": VISITS.replace("\n", "\r\n"),
    "old Mac line ends": VISITS.replace("\n", "\r"),
    "missing values": VISITS.replace("e3/e4,,", "e3/e4,#N/A,").replace("Zürich,,", "Zürich,NA,"),
    "sex": VISITS.replace("female", "2").replace("male", "1.0"),
    "diagnosis": VISITS.replace("dementia", "Alzheimer's disease").replace("CN", "Normal"),
    "APOE": VISITS.replace("e3/e4", "43").replace("e3/e3", "ε3ε3").replace("e2/e3", "2/3"),
    "cohort labels": VISITS.replace("18,Zürich", "18,ZU\u0308RICH"),
    "minus signs": VISITS.replace("-", "−"),
    "rows reversed": "\n".join([HEADER, *reversed(ROWS)]),
    "pandas' index": visits_frame().to_csv(),
    "R's row names": "\n".join([HEADER, *(f'"{n}",{row}' for n, row in enumerate(ROWS, 1))]),
    "R's write.table": visits_frame().to_csv(sep=" ", index=False, na_rep="NA", quoting=csv.QUOTE_NONNUMERIC),
}


@pytest.fixture
def check(tmp_path):
    clean = read(write(tmp_path, "clean.csv", VISITS))

    def same_as_clean(path, map=""):
        result = read(path, map=map)
        assert_frame_equal(result.visits, clean.visits)
        assert_frame_equal(result.reported, clean.reported)

    return same_as_clean


def test_the_clean_file(tmp_path):
    result = read(write(tmp_path, "visits.csv", VISITS))
    assert list(result.visits["participant_id"]) == ["007", "007", "012", "012", "A13"]
    assert list(result.visits["visit"]) == [0, 1, 0, 1, 0]
    assert list(result.visits["diagnosis"]) == ["CN", "MCI", "MCI", "dementia", None]
    np.testing.assert_array_equal(result.visits["csf_abeta42"], [1250.5, np.nan, 880.25, 790, 1700])
    assert result.reported.iloc[1].tolist() == ["012", "female", 12, "Málaga", "e3/e3"]


@pytest.mark.parametrize("form", SAVED_AS)
def test_everyday_forms(tmp_path, check, form):
    check(write(tmp_path, "visits.csv", SAVED_AS[form]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_plain_and_gzipped(tmp_path, check, encoding):
    check(write(tmp_path, "visits.csv", EUROPEAN, encoding))
    (tmp_path / "visits.gz").write_bytes(gzip.compress(VISITS.encode(encoding)))
    check(tmp_path / "visits.gz")


def test_parquet_and_excel(tmp_path, check):
    visits_frame().to_parquet(tmp_path / "visits.parquet")
    check(tmp_path / "visits.parquet")
    with pd.ExcelWriter(tmp_path / "visits.xlsx", engine="openpyxl") as workbook:
        pd.DataFrame({"About": ["Read me first"]}).to_excel(workbook, sheet_name="Notes", index=False)
        visits_frame().to_excel(workbook, sheet_name="Data", index=False, startrow=3, startcol=1)
        workbook.sheets["Data"]["B1"] = "Memory clinic"
    check(tmp_path / "visits.xlsx")


def test_numbers_typed_as_text_in_a_european_workbook(tmp_path):
    typed = pd.read_csv(io.StringIO(EUROPEAN), sep=";", dtype=str)
    typed.assign(csf_abeta42=["1.250", None, "880", "790", "1.700"]).to_excel(
        tmp_path / "v.xlsx", index=False
    )
    assert list(read(tmp_path / "v.xlsx").visits["csf_abeta42"].dropna()) == [1250, 880, 790, 1700]


def test_two_sheets_of_data_need_a_choice(tmp_path, check):
    with pd.ExcelWriter(tmp_path / "visits.xlsx", engine="openpyxl") as workbook:
        visits_frame().head(2).to_excel(workbook, sheet_name="Old", index=False)
        visits_frame().to_excel(workbook, sheet_name="New", index=False)
    with pytest.raises(InputError, match="several sheets of data: Old, New"):
        read(tmp_path / "visits.xlsx")
    check(tmp_path / "visits.xlsx", map='[sheets]\n"visits.xlsx" = "New"')


def test_ids_stored_as_numbers_gain_no_decimals(tmp_path):
    frame = pd.DataFrame({"id": [12345678901.0, 7.0], "mmse": [29, 28]})
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    for name in ("a.parquet", "a.xlsx"):
        assert list(read(tmp_path / name).visits["participant_id"]) == ["12345678901", "7"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (VISITS.replace("880.25", "88O"), 'visits.csv, column "csf_abeta42", row 4: "88O" is not a number'),
        ("Title\n\n" + VISITS.replace("dementia", "FTD"), 'column "diagnosis", row 7: "FTD" is not a known'),
        (VISITS.replace("female", "0").replace("male", "1"), 'column "sex", row 4: "0" could be either sex'),
        (VISITS.replace("e2/e3", "02-Mar"), 'row 6: "02-Mar" is not an APOE genotype'),
        (VISITS.replace("80.1", "801"), '"801" is not an age in years'),
        (VISITS.replace("790", "-9"), 'row 5: "-9" looks like a code'),
        (VISITS.replace("1.2\n", "-999\n"), 'row 6: "-999" looks like a code'),
        (VISITS.replace("A13", ""), "row 6: the participant ID is blank"),
        (VISITS[:-20], "row 6: 5 cells where the header has 9"),
        (VISITS.replace("880.25", "880,25"), "row 4: 10 cells where the header has 9"),
        (VISITS.replace("0.52", '"0.52'), "row 2: a quote opens and is not closed"),
        (VISITS.replace("adni_mem", "age"), 'two different columns named "age"'),
        (VISITS.replace("participant_id", "who"), "has no participant_id column"),
        ("id;icv\n1;1.234\n2;980\n", 'row 2: "1.234" could have a decimal mark or a thousands separator'),
        ('id,icv\n1,"1,234"\n2,980\n', 'row 2: "1,234" could have a decimal mark or a thousands separator'),
        (HEADER, "has no rows below its header"),
        ("", "is empty"),
    ],
)
def test_faults_name_their_place(tmp_path, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(write(tmp_path, "visits.csv", content))


def test_the_map_settles_what_is_ambiguous(tmp_path):
    path = write(tmp_path, "v.csv", "Nr;male;icv;change;stage\n1;0;1.234;-9;0\n2;1;-9.0;2;1\n")
    result = read(
        path,
        map="""decimal = ","
        columns = { Nr = "participant_id", male = "sex", stage = "diagnosis" }
        codes = { sex = { 0 = "female", 1 = "male" }, diagnosis = { 0 = "CN", 1 = "dementia" } }
        missing = { icv = [-9], change = [] }""",
    )
    assert list(result.reported["sex"]) == ["female", "male"]
    assert list(result.visits["diagnosis"]) == ["CN", "dementia"]
    np.testing.assert_array_equal(result.visits[["icv", "change"]], [[1234, -9], [np.nan, 2]])


def test_size_limits(tmp_path):
    (tmp_path / "packed.gz").write_bytes(gzip.compress(b"1,2\n" * 1_000_000) * 300)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_TABLE_BYTES + 1)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(101_000_000))
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["ZZ1000000"] = "id", "stray"
    workbook.save(tmp_path / "stray.xlsx")
    write(tmp_path, "wide.csv", "id" + ",x" * limits.MAX_COLUMNS + "\n")
    pd.DataFrame({"id": np.zeros(limits.MAX_ROWS + 1, "int8")}).to_parquet(tmp_path / "long.parquet")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="limit"):
            read_table(path)


def test_damaged_and_absent_files(tmp_path):
    visits_frame().to_parquet(tmp_path / "whole.parquet")
    visits_frame().to_excel(tmp_path / "whole.xlsx")
    (tmp_path / "whole.gz").write_bytes(gzip.compress(VISITS.encode()))
    for whole in list(tmp_path.iterdir()):
        (tmp_path / "cut").write_bytes(whole.read_bytes()[:-30])
        with pytest.raises(InputError, match=r"cut short|not a workbook"):
            read_table(tmp_path / "cut")
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match=re.escape(str(path))):
            read_table(path)


def test_parts_add_up_to_the_whole(tmp_path, monkeypatch):
    path = write(
        tmp_path, "long.tsv", "#about\nid\tx\n" + "".join(f"é{n}\t{n}\n" for n in range(500)), "utf-16"
    )
    monkeypatch.setattr(text, "_PART_BYTES", 300)
    parts = [part.cells for part in text.read_in_parts(path)]
    assert len(parts) > 10
    assert_frame_equal(pd.concat(parts), text.read_delimited(path).cells)


CELLS = st.text("ab1é€ \"',;\t|=<>#", max_size=8).map(str.strip)


@given(
    rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_cells_come_back_as_written(tmp_path_factory, rows, delimiter, encoding, quoting):
    rows = [[f"p{number}", *row] for number, row in enumerate(rows)]
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter, quoting=quoting).writerows([["id", "a", "b"], *rows])
    table = read_table(write(tmp_path_factory.mktemp("any"), "t.csv", content.getvalue(), encoding))
    assert table.cells.to_numpy().tolist() == rows


@given(
    values=st.lists(st.floats(-1e7, 1e7).map(lambda value: round(value, 2)), min_size=1, max_size=10),
    marks=st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), ("\u00a0", ","), ("'", ".")]),
)
def test_numbers_in_any_locale(tmp_path_factory, values, marks):
    spelled = [f"{value:,.2f}".translate({44: marks[0], 46: marks[1]}) for value in values]
    path = write(
        tmp_path_factory.mktemp("any"), "t.csv", "id;x\n" + "".join(f"a;{cell}\n" for cell in spelled)
    )
    assert list(numbers(read_table(path), "x")) == values


@given(st.data())
def test_a_mangled_file_is_read_or_refused(tmp_path_factory, data):
    content = bytearray(VISITS.encode())
    for _ in range(3):
        start = data.draw(st.integers(0, len(content)))
        content[start : start + data.draw(st.integers(0, 30))] = data.draw(st.binary(max_size=4))
    path = tmp_path_factory.mktemp("any") / "visits.csv"
    path.write_bytes(content)
    try:
        assert len(read(path).reported) >= 1
    except InputError as error:
        assert "visits.csv" in str(error)
