"""A run is named, shown beside another and removed, all on the pages."""

import dashboard
import prsight
from dashboard import answers, choose, exceptions, settle, visit


def test_a_named_run_from_start_to_removal(browser, trained_study, study_copy):
    study = study_copy(trained_study)
    with dashboard.serving(study.path) as server:
        tab = dashboard.new_tab(browser)
        visit(tab, server.link("build"))
        tab.get_by_role("textbox", name="Name of the run").fill("second")
        tab.keyboard.press("Enter")
        tab.get_by_role("button", name="Train the held-out scores").click()
        tab.get_by_text("Trained with these settings").wait_for()

        visit(tab, server.link("odds?score=second:PRS_A"))
        choose(tab, "Shown beside it", "Tau PRS")
        tab.keyboard.press("Escape")
        settle(tab)
        assert "Amyloid PRS (second) multiplies" in answers(tab)[0]
        labels = tab.locator(".ytick").all_text_contents()
        assert [name in "".join(labels) for name in ("(second)", "Tau PRS", "Vascular")] == [
            True,
            True,
            False,
        ]

        visit(tab, server.link("training?view=weights&score=PRS_A"))
        choose(tab, "Run", "Run second")
        assert "(second)" in answers(tab)[0]

        visit(tab, server.link("data?view=runs"))
        choose(tab, "Score or run", "second, held-out")
        tab.get_by_role("button", name="Remove").click()
        tab.get_by_text("all results of the run for good").wait_for()
        tab.get_by_role("button", name="Remove it").click()
        tab.get_by_text("Runs: 2,").wait_for()
        assert not exceptions(tab)
    assert set(prsight.list(study)["run"]) == {"train", "alzheimer"}
