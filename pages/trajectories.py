import streamlit as st

from prsight.analyses.trajectories.repeated import default_measure, followed_measures
from prsight.labels import measure_name
from prsight.ui import kit
from prsight.views import trajectories

scope = kit.open_page("Trajectories")

with kit.explained(scope):
    measures = followed_measures(scope.study)
    with st.container(horizontal=True, vertical_alignment="center"):
        section = kit.sections({"measure": "One measure", "grid": "All scores and measures"})
        if section == "measure":
            measure = kit.choice(
                "Measure",
                measures,
                key="measure",
                default=default_measure(scope.study),
                names=measure_name,
                label_visibility="collapsed",
                width=300,
            )
        else:
            kit.caption("Click a cell to see its trajectories.")

    scope = kit.ask(scope, (trajectories.trajectory if section == "measure" else trajectories.grid).asks)
    if section == "measure":
        kit.show(scope, trajectories.trajectory, measure=measure)
    elif picked := kit.pick(scope, trajectories.grid):
        score, measure = picked[0]["customdata"]
        kit.set_choice("score", score)
        kit.set_choice("measure", measure)
        kit.set_choice("view", "measure")
        st.rerun()
