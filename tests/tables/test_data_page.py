from pandas.testing import assert_frame_equal
from table_files import VISITS, read, write, write_bed
from test_adni_tables import TABLES

import prsight
from prsight.importing import preview
from prsight.readers.column_map import ColumnMap
from prsight.readers.tables import read_table
from prsight.schema import Marker


def test_a_confirmed_proposal_reads_the_tables_as_no_map_does(tmp_path):
    paths = [write(tmp_path, name, text) for name, text in TABLES.items()]
    proposed = preview.proposed_columns([read_table(path) for path in paths], ColumnMap())
    saved = preview.with_columns(ColumnMap(), proposed, proposed).to_toml()
    assert_frame_equal(read(*paths, map=saved).visits, read(*paths).visits)
    assert_frame_equal(read(*paths, map=saved).reported, read(*paths).reported)


def test_edits_reach_the_study_through_the_saved_map(tmp_path):
    path = write(tmp_path, "v.csv", "Nr,Alter,hdl,litter\n1,70,1.5,3\n")
    proposed = preview.proposed_columns([read_table(path)], ColumnMap())
    edited = proposed.assign(role=["participant_id", "age", "measure", "ignore"])
    column_map = preview.with_columns(ColumnMap(), proposed, edited)
    markers = preview.proposed_markers(["hdl"], column_map).assign(domain="Lipids", log10=True)
    saved = write(tmp_path, "map.toml", preview.with_markers(column_map, markers).to_toml())
    study = prsight.import_study(tmp_path / "study", phenotypes=path, map=saved)
    assert study.measures == ("hdl",) and study.markers == (Marker("hdl", "Lipids", log10=True),)
    assert study.participants["baseline_age"][0] == 70


def test_import_and_score_in_a_browser(tmp_path, browser, small_study):
    from dashboard import exceptions, new_tab, serving, settle, visit

    weights = "rsID\teffect_allele\tother_allele\teffect_weight\nrs6733839\tT\tC\t0.2\n"
    home = tmp_path / "home"
    with serving(small_study.path, home=home) as server:
        tab = new_tab(browser)
        visit(tab, server.link("data"))
        tab.locator("input[type=file]").first.set_input_files(write(tmp_path, "visits.csv", VISITS))
        tab.get_by_text("Ready to import: 3 people, 5 visits and 2 measures. Domains: A.").wait_for()
        calls = write_bed(tmp_path, ["007", "012", "A13"])
        for label, typed in (
            ("Genotypes on this server", str(calls)),
            ("Name of the new study", "<b>Clinic</b>"),
        ):
            tab.get_by_label(label).fill(typed)
            tab.get_by_label(label).blur()
            settle(tab)
        with tab.expect_download() as saving:
            tab.get_by_role("button", name="Save the map").click()
        assert 'csf_abeta42 = "csf_abeta42"' in saving.value.path().read_text()
        tab.get_by_role("button", name="Import", exact=True).click()
        tab.get_by_role("heading", name="Data quality").wait_for()

        visit(tab, server.link("data?view=weights&study=b-clinic-b"))
        tab.locator("input[type=file]").first.set_input_files(write(tmp_path, "bin1.txt", weights))
        tab.locator("input[value=bin1]").wait_for()
        tab.get_by_role("button", name="Score", exact=True).click()
        tab.get_by_text("bin1 is ready. Matched 1 of 1").wait_for()
        assert not exceptions(tab)
    study = prsight.Study.open(home / "studies" / "b-clinic-b")
    assert study.name == "<b>Clinic</b>" and study.participants["sample_index"].count() == 3
    assert not list((home / "uploads").iterdir())
