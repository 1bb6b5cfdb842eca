"""Do people with a higher score reach the outcome sooner?"""

from typing import Any

import streamlit as st

from prsight.ui import kit
from prsight.views import onset, survival, survival_curves

SECTIONS = {
    "curves": ("Curves", survival_curves.kaplan_meier),
    "hazards": ("Hazard ratios", survival.hazards),
    "medians": ("Median age", survival_curves.medians),
    "onset": ("Predicted onset", onset.predicted_onset),
    "check": ("Model check", survival.proportional_hazards),
}
TIME_SCALES = {"age": "By age", "years": "Since baseline"}

scope = kit.open_page("Survival")

options: dict[str, Any] = {}
with (row := st.container(horizontal=True, vertical_alignment="center")):
    section = kit.sections({name: title for name, (title, _) in SECTIONS.items()})
    if section in ("curves", "hazards", "check"):
        options["time_scale"] = kit.choice(
            "Time scale",
            list(TIME_SCALES),
            key="time",
            names=TIME_SCALES.__getitem__,
            buttons=True,
            label_visibility="collapsed",
        )

view = SECTIONS[section][1]
scope = kit.ask(scope, view.asks, needs_a_cut_off=True)
if section in ("hazards", "medians") and not scope.selection.by:
    with row:
        options["every_score"] = kit.switch("All scores", key="all", default=True)

kit.show(scope, view, **options)
