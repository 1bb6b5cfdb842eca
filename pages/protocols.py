import streamlit as st

from prsight.analyses.training.results import trained_run
from prsight.protocols import HELD_OUT
from prsight.ui import kit
from prsight.ui.components import choose_component
from prsight.views import protocols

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
            component = choose_component(scope, run)
        kit.show(scope, protocols.side_by_side, component=component)
