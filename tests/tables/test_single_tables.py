"""Tables are added, replaced and removed one at a time, and nothing is lost unasked."""

import pytest
from pandas.testing import assert_frame_equal
from table_files import write, write_bed
from test_adni_tables import TABLES

import prsight
from prsight.errors import InputError, WouldLoseData
from small_lab import files_naming

NEWER = TABLES["UWNPSYCHSUM.csv"].replace("-1.5", "-2.5")


@pytest.fixture
def paths(tmp_path):
    return {name: write(tmp_path, name, text) for name, text in TABLES.items()}


def imported(folder, paths, *names, **options):
    return prsight.import_study(folder, phenotypes=[paths[name] for name in names or paths], **options)


def assert_same_tables(study, other):
    assert_frame_equal(study.table("visits"), other.table("visits"), check_like=True)
    assert_frame_equal(study.participants, other.participants)


@pytest.mark.parametrize("replace", [False, True])
def test_one_at_a_time_equals_all_at_once(tmp_path, paths, replace):
    for name in paths:
        study = imported(tmp_path / "singly", paths, name, replace=replace)
    assert_same_tables(study, imported(tmp_path / "together", paths))


def test_removing_a_table_equals_never_having_had_it(tmp_path, paths):
    study = prsight.remove(imported(tmp_path / "study", paths), table="UWNPSYCHSUM.csv")
    assert_same_tables(study, imported(tmp_path / "without", paths, *(paths.keys() - {"UWNPSYCHSUM.csv"})))
    with pytest.raises(InputError, match=r"Its tables: .*ADNIMERGE\.csv"):
        prsight.remove(study, table="UWNPSYCHSUM.csv")


@pytest.mark.parametrize("name", ["UWNPSYCHSUM.csv", "UWNPSYCHSUM_01Jan2027.csv"])
def test_a_newer_download_names_what_it_would_replace_and_replaces_only_that(tmp_path, paths, name):
    study = imported(tmp_path / "study", paths)
    newer = write(tmp_path, name, NEWER)
    with pytest.raises(WouldLoseData, match=r"in UWNPSYCHSUM\.csv") as refusal:
        prsight.import_study(study.path, phenotypes=newer)
    assert prsight.Study.open(study.path) == study
    after = prsight.import_study(study.path, phenotypes=newer, replace=refusal.value.parts)
    assert set(after.measures) == set(prsight.Study.open(study.path).measures) > {"wmh", "faq"}
    assert after.table("visits")["adni_mem"].min() == -2.5


@pytest.mark.parametrize("typed", ["10001", "941_S_10001"])
def test_an_adni_participant_is_withdrawn_under_every_form_of_their_id(tmp_path, paths, typed):
    calls = write_bed(tmp_path, ["011_S_0002", "941_S_10001"], apoe=["e3/e4", "e4/e4"])
    study = prsight.remove(imported(tmp_path / "study", paths, genotypes=calls), participants=[typed])
    assert files_naming(study.path, "10001") == []
    study = imported(study.path, paths, genotypes=calls, replace=True)
    assert files_naming(study.path, "10001") == [] and list(study.participants["participant_id"]) == ["2"]


def test_tables_withdrawal_and_check_in_a_browser(tmp_path, paths, browser):
    from dashboard import choose, exceptions, new_tab, press, serving, visit

    path = imported(tmp_path / "study", paths, "ADNIMERGE.csv", "UCD_WMH.csv").path

    def add(file):
        visit(tab, server.link("data"))
        choose(tab, "Import into", "The open study, study")
        tab.locator("input[type=file]").first.set_input_files(file)
        tab.get_by_text("With these tables, the study will have").wait_for()
        tab.get_by_role("button", name="Import", exact=True).click()

    with serving(path, home=tmp_path / "home") as server:
        tab = new_tab(browser)
        add(paths["UWNPSYCHSUM.csv"])
        tab.get_by_role("heading", name="Data quality").wait_for()
        assert {"adni_mem", "wmh", "faq"} < set(prsight.Study.open(path).measures)

        add(write(tmp_path, "UWNPSYCHSUM.csv", NEWER))
        tab.get_by_text("already has other phenotypes in UWNPSYCHSUM.csv").wait_for()
        assert prsight.Study.open(path).table("visits")["adni_mem"].min() == -1.5
        tab.get_by_role("button", name="Replace it and import").click()
        tab.get_by_role("heading", name="Data quality").wait_for()
        assert prsight.Study.open(path).table("visits")["adni_mem"].min() == -2.5

        visit(tab, server.link("data?view=tables"))
        choose(tab, "Table", "UCD_WMH.csv")
        press(tab, "Remove")
        tab.get_by_text("This removes UCD_WMH.csv for good: 5 rows").wait_for()
        tab.get_by_role("button", name="Remove it").click()
        tab.get_by_text("A study of 2 people, with 4 visits").wait_for()

        visit(tab, server.link("data?view=withdrawal"))
        tab.get_by_label("Their IDs").fill("941_S_10001")
        tab.get_by_label("Their IDs").blur()
        tab.get_by_text("People to withdraw: 1.").wait_for()
        tab.get_by_test_id("stPopoverButton").get_by_text("Withdraw").click()
        tab.get_by_role("button", name="Erase them").click()
        tab.get_by_text("People withdrawn: 1.").wait_for()
        assert files_naming(tmp_path / "study", "10001") == files_naming(tmp_path / "home", "10001") == []

        visit(tab, server.link("data?view=check"))
        press(tab, "Check the study")
        tab.get_by_text("Damaged: none.").wait_for()
        assert not exceptions(tab)


def cohort(tmp_path, name, ids, value=1, visit="bl"):
    rows = "".join(f"{each},{visit},{70 + (visit != 'bl')},{value}\n" for each in ids)
    return write(tmp_path, name, f"participant_id,visit,age,hdl\n{rows}")


def test_replace_takes_only_what_the_refusal_named(tmp_path):
    others = [cohort(tmp_path, "north.csv", "abc"), cohort(tmp_path, "later.csv", "xyz", visit="m12")]
    calls = write_bed(tmp_path, list("abcxyz"))
    path = tmp_path / "study"
    prsight.import_study(path, phenotypes=[*others, cohort(tmp_path, "south.csv", "xyz")], genotypes=calls)
    corrected = {
        "phenotypes": cohort(tmp_path, "south.csv", "xyz", 2),
        "genotypes": write_bed(tmp_path, list("abxyz")),
    }
    with pytest.raises(WouldLoseData) as refusal:
        prsight.import_study(path, **corrected)
    assert refusal.value.parts == ["south.csv", "genotypes"]
    assert len(prsight.import_study(path, **corrected, replace=True).table("visits")) == 9
    further = cohort(tmp_path, "latest.csv", "abc", visit="m12")
    assert len(prsight.import_study(path, phenotypes=further, replace=True).table("visits")) == 12
