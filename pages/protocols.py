import streamlit as st

from prsight.analyses.training.results import training_names
from prsight.protocols import HELD_OUT
from prsight.study.records import TRAIN
from prsight.ui import kit
from prsight.ui.runs import choose_component, choose_run
from prsight.views import protocols

scope = kit.open_page("Held-out or as published")

controls = st.container(horizontal=True)
with controls:
    scope = choose_run(scope, training_names(scope.study, scope.selection.protocol), TRAIN)
    section = kit.sections({"markers": "Biomarkers", "odds": "Dementia", "steps": "What differs"})

if section == "steps":
    kit.show(scope, protocols.differences)
elif section == "odds":
    kit.show(scope, protocols.odds)
else:
    with kit.explained(scope):
        run = protocols.both_runs(scope)[HELD_OUT.name]
        with controls:
            component = choose_component(scope, run)
        kit.show(scope, protocols.side_by_side, component=component)
