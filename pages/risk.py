"""Does a score add anything to age and APOE, and how do its groups differ?"""

from typing import Any

import streamlit as st

from prsight.analyses.dementia.risk import HORIZONS
from prsight.analyses.outcome import POSITIVE_FROM
from prsight.analyses.selection import has_apoe
from prsight.labels import SUBSETS
from prsight.ui import kit
from prsight.views import amyloid, risk, risk_value
from prsight.views.clinic import AGE_NAMES, SEX_NAMES, STAGE_NAMES

SECTIONS = {
    "groups": ("Risk by group", risk.groups),
    "gain": ("What the score adds", risk_value.gain),
    "calibration": ("Calibration", risk_value.calibration),
    "decisions": ("Decision curve", risk_value.decision_curve),
    "amyloid": ("Amyloid", amyloid.accuracy),
}


def pick(label: str, names: dict[Any, str], key: str, default: Any = None) -> Any:
    return kit.choice(label, list(names), key=key, default=default, names=names.__getitem__, width=165)


def pick_apoe(current: str) -> None:
    """The sidebar's choice of people, repeated where a clinician will look for it."""
    st.session_state["apoe-filter"] = current
    st.selectbox(
        "APOE",
        list(SUBSETS),
        key="apoe-filter",
        format_func={**SUBSETS, "all": "Any genotype"}.__getitem__,
        on_change=lambda: kit.set_choice("subset", st.session_state["apoe-filter"]),
        width=165,
    )


scope = kit.open_page("Risk groups")
section = kit.sections({name: title for name, (title, _) in SECTIONS.items()})
view = SECTIONS[section][1]
scope = kit.ask(scope, view.asks, needs_a_cut_off=True)

with st.container(horizontal=True, vertical_alignment="bottom"):
    options = {
        "stage": pick("At the first visit", STAGE_NAMES, "stage"),
        "age_band": pick("Age", AGE_NAMES, "age"),
        "sex": pick("Sex", SEX_NAMES, "sex"),
    }
    if has_apoe(scope.study):
        pick_apoe(scope.selection.subset)
    if section != "amyloid":
        options["years"] = pick("Within", {years: f"{years} years" for years in HORIZONS}, "years", 5)

if section == "amyloid":
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        options["top_percent"] = kit.number("Flag the top % of scores", 1, 99, key="top", default=33)
        options["centiloids"] = kit.number(
            "Positive from (Centiloids)", 5, 60, key="centiloids", default=POSITIVE_FROM
        )
        if kit.switch("Set the prevalence", key="own"):
            options["prevalence_percent"] = kit.number(
                "Positive, in 100", 1, 99, key="prevalence", default=30
            )

kit.show(scope, view, **options)
