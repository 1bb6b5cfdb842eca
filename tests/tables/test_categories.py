import pandas as pd
import pytest
from table_files import write

import prsight

ROWS = pd.DataFrame(
    {
        "id": [f"p{number}" for number in range(8)],
        "age": range(70, 78),
        "Site": [11, 11, 12, 12, 13, 13, 11, 12],
        "arm": ["None", "drug", "Drug ", "NA", "none", "drug", "drug", ""],
        "note": list("abcdefgh"),
        "surname": list("aaaabbbb"),
        "since": ["Mar 1941", "Apr 1941"] * 4,
        "ARM": ["x", "y"] * 4,
        "seen": ["2020-01-05"] * 4 + ["2021-03-01"] * 4,
        "proband": ["p0"] * 4 + ["p4"] * 4,
        "ward": [1, 2] * 4,
    }
)


@pytest.fixture
def study(tmp_path):
    visits = write(tmp_path, "visits.csv", ROWS.to_csv(index=False))
    column_map = write(tmp_path, "map.toml", '[columns]\nward = "category"')
    return prsight.import_study(tmp_path / "study", phenotypes=visits, map=column_map)


def test_shared_text_is_kept_and_what_points_to_a_person_is_not(study):
    assert (study.categories, study.measures) == (("Site", "arm", "ward"), ())
    people = prsight.table(study, "participants")
    assert people["Site"].tolist() == list(map(str, ROWS["Site"]))
    assert people["arm"].fillna("").tolist() == ["none", "drug", "drug", "", "none", "drug", "drug", ""]


def test_a_table_of_people_adds_a_category(study, tmp_path):
    arrays = write(tmp_path, "arrays.csv", "id,array\np1,omni\np2,gsa\np5,omni\n")
    study = prsight.import_study(study, phenotypes=arrays)
    assert prsight.table(study, "participants", where="array=omni")["participant_id"].tolist() == ["p1", "p5"]
    assert "array" not in prsight.remove(study, table="arrays.csv").categories


def test_a_screening_table_with_a_visit_label_is_still_one_of_people(study, tmp_path):
    rows = ROWS[["id"]].assign(visit="sc", sex="female", hand=["left", "right"] * 4)
    study = prsight.import_study(study, phenotypes=write(tmp_path, "screening.csv", rows.to_csv(index=False)))
    assert prsight.table(study, "participants")[["sex", "hand"]].equals(rows[["sex", "hand"]])
