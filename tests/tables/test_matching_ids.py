import pytest
from hypothesis import given
from hypothesis import strategies as st
from table_files import write, write_bed

import prsight
from prsight.errors import InputError
from prsight.importing.identifiers import match_ids


@pytest.mark.parametrize(
    ("participants", "ids", "families", "expected"),
    [
        (["02003", "5"], ["2003", "5"], None, [None, "5"]),
        (["02003", "2003"], ["2003", "02003"], None, ["2003", "02003"]),
        (["7", "HG00096"], ["7_7", "0_HG00096"], None, ["7", "HG00096"]),
        (["7_7", "0_HG00096"], ["7", "HG00096"], None, ["7_7", "0_HG00096"]),
        (["7"], ["7_7", "7"], None, [None, "7"]),
        (["a_1"], ["a_1_a_1"], None, ["a_1"]),
        (["12"], ["A_12", "B_12"], None, [None, None]),
        (["A_12"], ["12"], ["B"], [None]),
        (["A_1", "B_1"], ["1", "1"], ["B", "A"], ["B_1", "A_1"]),
    ],
)
def test_rules(participants, ids, families, expected):
    assert match_ids(participants, ids, families).participant_id == expected


IDS = st.lists(st.text("01_", min_size=1, max_size=4), unique=True, max_size=12)


@given(IDS, IDS, st.booleans())
def test_nobody_is_matched_twice_and_order_does_not_matter(participants, ids, adni):
    found = match_ids(participants, ids, adni=adni).participant_id
    matched = [person for person in found if person is not None]
    assert len(matched) == len(set(matched)) and set(matched) <= set(participants)
    assert all(person == name for name, person in zip(ids, found, strict=True) if name in participants)
    assert match_ids(participants[::-1], ids[::-1], adni=adni).participant_id == found[::-1]


def test_loose_matches_are_reported_and_the_unmatched_listed(tmp_path):
    visits = write(tmp_path, "v.csv", "id,age\n7,70\nHG00096,71\n02003,72\n")
    calls = write_bed(tmp_path, ["2003", "0_HG00096", "7_7"])
    study = prsight.import_study(tmp_path / "study", phenotypes=visits, genotypes=calls, build="GRCh38")
    people = study.participants.set_index("participant_id")
    assert people["sample_index"].dropna().to_dict() == {"7": 2, "HG00096": 1}
    assert people["apoe"].to_dict() == {"02003": None, "7": "e2/e3", "HG00096": "e3/e4"}
    assert set(study.table("unmatched")["id"]) == {"2003", "02003"}
    notes = " ".join(study.facts["linkage"]["sources"][0]["notes"])
    assert "2 IDs matched as FID_IID" in notes and "leading zeros" in notes


def test_files_without_a_person_in_common_are_refused(tmp_path):
    visits = write(tmp_path, "v.csv", "id,age\n001,70\n002,71\n")
    scores = write(tmp_path, "s.csv", "id,prs\n1,0.5\n2,0.7\n")
    with pytest.raises(InputError, match=r"No ID in s.csv matches.*leading zeros"):
        prsight.import_study(tmp_path / "study", phenotypes=visits, scores=scores)
    assert not (tmp_path / "study").exists()
