import streamlit as st

from prsight.analyses.agreement import TOP_PERCENTS
from prsight.ui import kit
from prsight.views import agreement

scope = kit.open_page("Compare scores")

with st.container(horizontal=True, vertical_alignment="center"):
    section = kit.sections({"diagnosis": "By diagnosis", "correlations": "Correlations", "top": "Top group"})
    if section == "top":
        percent = kit.choice(
            "Top group",
            TOP_PERCENTS,
            key="top",
            default=10,
            names=agreement.top_label,
            label_visibility="collapsed",
            width=160,
        )

if section == "diagnosis":
    kit.show(scope, agreement.distributions)
elif section == "correlations":
    kit.show(scope, agreement.correlations)
else:
    kit.show(scope, agreement.top_group, percent=percent)
