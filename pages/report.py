"""One HTML file to share."""

from functools import partial

import streamlit as st

from prsight.analyses.selection import QUESTION
from prsight.exports import file_stem
from prsight.report.contents import MIN_CELL, check_question, main_pins
from prsight.report.document import render_report
from prsight.ui import access, kit
from prsight.views.panel import Scope, view_named
from prsight.views.pins import read_pins

scope = kit.open_page("Report")
study = scope.study

kit.answer(
    "One HTML file that works offline and prints well, with figures, methods, scoring files and a "
    "workbook of its tables. "
    f"It holds no ID and no single person's data, withholds counts below {MIN_CELL} and by default rounds "
    f"the others to {MIN_CELL}."
)
with kit.explained(scope):
    pins = read_pins(study)
    sources = {"pinned": f"The {len(pins)} pinned views", "main": "The main figures"}
    if not pins or kit.sections(sources, key="figures") == "main":
        selection = kit.ask(scope, QUESTION).selection
        check_question(study, selection)
        pins = main_pins(study, selection)
        kit.caption("The main figures follow these choices and the sidebar's. Pin views to choose your own.")
    # Not kept in the URL, so that no link turns it on.
    exact_counts = access.is_owner() and st.toggle("Exact counts")
    if exact_counts:
        kit.notice(f"A reader can find counts below {MIN_CELL} by subtracting one figure from another.")
    st.download_button(
        "Download the report",
        partial(render_report, study, pins, exact_counts=exact_counts),
        f"{file_stem(study.name)}-report{'-exact-counts' * exact_counts}.html",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
    with st.container(border=True, gap="xsmall"):
        for number, pin in enumerate(pins, start=1):
            kit.text(f"{number}. {view_named(pin.view).title_in(Scope(study, pin.selection))}")
    kit.caption("A figure that this study cannot give, or that is not yet computed, is named and left out.")
