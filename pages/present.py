"""The pinned views: put them in order, then step through them in large type."""

import streamlit as st

from prsight.labels import score_label
from prsight.ui import kit, slides
from prsight.views.panel import Scope, view_named
from prsight.views.pins import move_pin, read_pins, toggle_pin

scope = kit.open_page("Present")
study = scope.study

with kit.explained(scope):
    pins = read_pins(study)
    slide = kit.recall("slide") or "0"
    if not pins:
        kit.notice("Nothing is pinned yet. Press Pin under any figure, and it becomes a slide here.")
    elif slide.isdecimal() and 1 <= int(slide) <= len(pins):
        slides.present(study, pins, int(slide))
    else:
        kit.answer(
            f"{len(pins)} pinned, each with the choices it was pinned with. Arrow keys step through them."
        )
        st.button(
            "Start", type="primary", icon=":material/play_arrow:", on_click=kit.set_choice, args=("slide", 1)
        )
        for place, pin in enumerate(pins):
            with st.container(border=True, horizontal=True, vertical_alignment="center"):
                with st.container(gap=None), kit.explained(scope):
                    pinned = Scope(study, pin.selection)
                    score = f": {score_label(pin.selection.score)}" if pin.selection.score else ""
                    kit.text(f"{place + 1}. {view_named(pin.view).title_in(pinned)}{score}")
                    kit.caption(pinned.context)
                st.button("Earlier", key=f"up{place}", on_click=move_pin, args=(study, pin, -1))
                st.button("Later", key=f"down{place}", on_click=move_pin, args=(study, pin, 1))
                st.button("Unpin", key=f"unpin{place}", on_click=toggle_pin, args=(study, pin))
