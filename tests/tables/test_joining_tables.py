import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from table_files import VISITS, read, write

from prsight.errors import InputError
from prsight.readers.column_map import ColumnMap, parse_map
from prsight.schema import Marker


def test_files_join_on_visit_code_age_or_person_in_any_order(tmp_path):
    files = [
        write(tmp_path, "clinic.csv", "id,visit,age,dx\na,M12,71,MCI\na,bl,70,CN\nb,bl,60,CN\n"),
        write(tmp_path, "csf.csv", "id,visit,csf_tau\na,m12,300\nb,Baseline,200\nb,m99,1\n"),
        write(tmp_path, "mri.csv", "id,age,icv\na,70.0,1500\na,75,1400\n"),
        write(tmp_path, "once.csv", "id,height\na,170\n"),
        write(tmp_path, "apoe.csv", "id,APOE_1,APOE_2,PC1\na,4,3,0.1\nz,3,3,0.2\n"),
    ]
    result = read(*files)
    expected = [
        [70, np.nan, 1500, 170],
        [71, 300, np.nan, np.nan],
        [75, np.nan, 1400, np.nan],
        [60, 200, np.nan, np.nan],
    ]
    np.testing.assert_array_equal(result.visits[["age", "csf_tau", "icv", "height"]], expected)
    assert result.reported.iloc[0].tolist() == ["a", "e3/e4", 0.1]
    assert list(result.unmatched["id"]) == ["z"]
    left_out = {file["name"]: sum(file["left_out"].values()) for file in result.facts["files"]}
    assert left_out == {"clinic.csv": 0, "csf.csv": 1, "mri.csv": 0, "once.csv": 0, "apoe.csv": 1}
    assert_frame_equal(read(*reversed(files)).visits, result.visits)


def test_the_same_visit_twice(tmp_path):
    twin = VISITS.splitlines()[3]
    assert len(read(write(tmp_path, "v.csv", f"{VISITS}{twin}\n")).visits) == 5
    path = write(tmp_path, "v.csv", f"{VISITS}{twin.replace('880.25', '900')}\n")
    message = 'v.csv, rows 4 and 7: participant "012" has csf_abeta42 880.25 and 900 for the same visit'
    with pytest.raises(InputError, match=re.escape(message)):
        read(path)
    result = read(path, map='repeated_visits = "last"')
    assert result.visits["csf_abeta42"][2] == 900
    assert sum(result.facts["files"][0]["left_out"].values()) == 1


def test_visits_without_ages_follow_their_codes(tmp_path):
    path = write(tmp_path, "v.csv", "id,visit,mmse\na,year 2,25\na,m6,28\na,bl,29\na,m18,26\n")
    assert list(read(path).visits["mmse"]) == [29, 28, 26, 25]


def test_a_baseline_age_on_every_row_is_not_taken_for_the_age_at_each_visit(tmp_path):
    rows = "".join(f"{person},70,{time},29\n" for person in range(10) for time in (0, 2))
    result = read(write(tmp_path, "v.csv", "id,age,years_since_baseline,mmse\n" + rows))
    assert list(result.visits["age"][:2]) == [70, 72]
    with pytest.raises(InputError, match="same age at all of a person's visits"):
        read(write(tmp_path, "v.csv", "id,age,visit,mmse\n" + rows))


def test_a_case_never_becomes_a_control_for_want_of_an_age(tmp_path):
    with pytest.raises(
        InputError, match='row 5: participant "012" has dementia only at a visit without an age'
    ):
        read(write(tmp_path, "v.csv", VISITS.replace("67.5", "")))


def test_rounded_ages_join_where_one_visit_fits(tmp_path):
    clinic = write(tmp_path, "c.csv", "id,age,dx\na,68.5063,CN\na,69.9954,CN\nb,70.48,CN\nb,70.53,CN\n")
    lab = write(tmp_path, "lab.csv", "id,age,mmse\na,68.5,29\na,70.0,28\nb,70.5,27\n")
    visits = read(clinic, lab).visits.dropna(subset="mmse")
    assert visits[["age", "mmse"]].to_numpy().tolist() == [[68.5063, 29], [69.9954, 28], [70.5, 27]]


def test_visits_without_a_label_are_not_repeats(tmp_path):
    path = write(tmp_path, "v.csv", "id,visit,age,mmse\na,0,70,29\na,,71,28\na,,72,27\na,,72,26\n")
    assert list(read(path, map='repeated_visits = "last"').visits["mmse"]) == [29, 28, 26]


def test_an_undated_diagnosis_needs_a_single_visit(tmp_path):
    final = write(tmp_path, "final.csv", "id,diagnosis\na,dementia\n")
    assert read(final, write(tmp_path, "v.csv", "id,age\na,70\n")).visits["diagnosis"][0] == "dementia"
    with pytest.raises(InputError, match="a diagnosis but no age or visit"):
        read(final, write(tmp_path, "v.csv", "id,age\na,70\na,75\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "id,age,dx,dementia_age\na,70,CN,72.5\na,72.5,CN,72.5\n",
            "is unimpaired at 72.5 and never diagnosed",
        ),
        ("id,age,dx,dementia_age\na,70,MCI,0\n", '"0" is not an age'),
        ("id,age\na,0\nb,70\n", '"0" is not an age'),
        ("id,age,mmse\na,70,88\nb,70,29\n", '"88" looks like a code'),
        (
            "ID,Study number,age\n" + "".join(f"{n},{n // 2},{70 + n}\n" for n in range(12)),
            "repeats like a person",
        ),
    ],
)
def test_values_that_would_mislead(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, "v.csv", text))


def test_several_cohorts(tmp_path):
    north = write(tmp_path, "north.csv", "id,age,MMSE,Grip\n1,70,29,30\n")
    south = write(tmp_path, "south.csv", "Subject;Age;mmse;grip\n2;65,5;27;25\n")
    named = '[cohorts]\n"north.csv" = "North"\n"south.csv" = "South"'
    result = read(north, south, map=named)
    assert list(result.reported["cohort"]) == ["North", "South"]
    assert result.visits[["age", "mmse", "Grip"]].to_numpy().tolist() == [[70, 29, 30], [65.5, 27, 25]]
    write(tmp_path, "south.csv", "id,age,mmse\n1,65,27\n")
    with pytest.raises(InputError, match=r"north.csv, row 2 and south.csv, row 2.*different IDs"):
        read(north, south, map=named)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[colums]", 'Did you mean "columns"'),
        ("[columns]\nage: years", "not valid TOML"),
        ('[columns]\nBiochem.Age = "age"', "Put a name that has a dot in quotes"),
        ("[markers]\nhdl = { log10 = true }", "needs a domain"),
        ('[markers]\nhdl = { domain = "L", log10 = "yes" }', "must be true or false"),
        ('[columns]\nonset = "dementia_age"', 'the column "onset", which is not in v.csv'),
        ("[missing]\nMMSE_total = [88]", 'the column "MMSE_total", which is not in v.csv'),
        ('[cohorts]\n"w.csv" = "W"', 'a cohort for "w.csv"'),
    ],
)
def test_slips_in_a_map(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(write(tmp_path, "v.csv", VISITS), map=text)


NAMES = st.text(min_size=1, max_size=12)


@given(columns=st.dictionaries(NAMES, NAMES), measure=NAMES, domain=NAMES, flag=st.booleans())
def test_a_saved_map_reads_back(columns, measure, domain, flag):
    column_map = ColumnMap(
        columns=columns, missing={measure: ()}, markers=(Marker(measure, domain, flag, adjust_for=domain),)
    )
    assert parse_map(column_map.to_toml()) == column_map
