from dashboard import answers, choose, exceptions, new_tab, serving, settle, visit


def test_the_apoe_filter_of_the_risk_page_is_the_sidebars_choice(browser, small_study, study_copy):
    with serving(study_copy(small_study).path) as server:
        tab = new_tab(browser)
        visit(tab, server.link("risk"))
        tab.locator(".st-key-apoe-filter").get_by_role("combobox").click()
        tab.get_by_role("option", name="ε3/ε3").click()
        tab.wait_for_url("**subset=e3e3**")
        settle(tab)
        assert "in 100 ε3/ε3 people" in answers(tab)[0]

        choose(tab, "People", "ε4 carriers")
        assert "in 100 ε4-carrying people" in answers(tab)[0]
        assert tab.locator(".st-key-apoe-filter").get_by_role("combobox").input_value() == "ε4 carriers"
        assert not exceptions(tab)
