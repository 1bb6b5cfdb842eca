"""The first line of every page: who may see it, on which study, with which selection."""

from functools import cache
from pathlib import Path

import streamlit as st

from prsight.analyses.selection import Selection
from prsight.bundled import STATIC
from prsight.errors import Damaged, StudyError
from prsight.protocols import HELD_OUT
from prsight.study import library
from prsight.study.manifest import is_study
from prsight.study.store import Study
from prsight.ui import access, words
from prsight.ui.background import start_or_watch, watch_study
from prsight.ui.choices import enter_page, forget_choices, recall, set_choice
from prsight.ui.selectors import select
from prsight.views.panel import Scope


@cache
def static(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def open_page(title: str, *, private: bool = False) -> Scope:
    """`private` pages read the server's files, and are guarded even while the demo is open."""
    enter_page(title)
    st.session_state["drawn"] = []
    st.html(f"<style>{static('pages.css')}</style>")
    st.html(
        f'<i class="prs-hidden"></i><script>{static("save-figure.js")}</script>', unsafe_allow_javascript=True
    )
    st.logo(str(STATIC / "logo.svg"), icon_image=str(STATIC / "icon.svg"), size="large")
    study = _open_study(private)
    try:
        scope = Scope(study, select(study))
    except Damaged as error:
        if not private:
            st.title(words.escape(title), anchor=False)
            words.problem(str(error))
            st.stop()
        words.problem(str(error))
        scope = Scope(study, Selection())  # The page that checks and mends must open.
    with st.sidebar:
        watch_study(study.path)
        access.offer_sign_out()
    with st.container(key="heading", horizontal=True, vertical_alignment="center"):
        st.title(words.escape(title), anchor=False, width="content")
        if study.simulated:
            st.badge(
                "Simulated data", color="orange", icon=":material/science:", help=study.simulated.get("note")
            )
        if scope.selection.protocol != HELD_OUT.name:
            st.badge("As published: optimistic", color="red", icon=":material/warning:")
    return scope


def switch_study(path: Path) -> None:
    """Open one of the known studies, with its own defaults. Follow it with a rerun."""
    forget_choices()
    set_choice("study", {known: name for name, known in library.known_studies().items()}[path])


def _open_study(private: bool) -> Study:
    is_admitted = access.is_admitted()
    studies = library.known_studies()
    name = recall("study") or next(iter(studies))
    if not is_admitted and (private or name not in studies):
        access.turn_away()
    if name not in studies:
        words.notice(f"This server has no study named '{name}'.")
        st.button("Open the first study", on_click=forget_choices)
        st.stop()
    path = studies[name]
    if path == library.demo_path() and not is_study(path):
        st.title("Welcome to PRSight")
        words.text("The first start simulates a teaching study. It takes a few seconds.")
        start_or_watch(path, "Simulate it", "demo", {})
        watch_study(path)
        st.stop()
    if is_admitted and len(studies) > 1:
        _study_list(studies, name)
    try:
        study = Study.open(path)
    except StudyError as error:
        if not is_admitted:
            access.turn_away()
        words.problem(str(error))
        st.stop()
    if not (is_admitted or study.simulated):
        access.turn_away()
    return study


def _study_list(studies: dict[str, Path], current: str) -> None:
    st.session_state["study-list"] = current
    st.sidebar.selectbox(
        "Study",
        list(studies),
        key="study-list",
        on_change=lambda: switch_study(studies[st.session_state["study-list"]]),
    )
