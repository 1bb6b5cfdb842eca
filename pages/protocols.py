import streamlit as st

from prsight.analyses.training_results import trained_run
from prsight.labels import domain_label
from prsight.protocols import HELD_OUT
from prsight.ui import kit
from prsight.views import protocols, scan

scope = kit.open_page("Held-out or as published")

controls = st.container(horizontal=True)
with controls:
    section = kit.sections({"markers": "Biomarkers", "odds": "Dementia", "steps": "What differs"})

if section == "steps":
    kit.show(scope, protocols.differences)
elif section == "odds":
    kit.show(scope, protocols.odds)
else:
    with kit.explained(scope):
        run = trained_run(scope.study, HELD_OUT.name)
        with controls:
            component = kit.choice(
                "Component",
                run.settings.domains,
                key="component",
                default=scan.default_component(scope, run),
                names=domain_label,
                label_visibility="collapsed",
                width=185,
            )
        kit.show(scope, protocols.side_by_side, component=component)
