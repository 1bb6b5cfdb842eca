import streamlit as st

from prsight.analyses.participant import find_people
from prsight.analyses.trajectories.repeated import default_measure, followed_measures
from prsight.labels import measure_name
from prsight.ui import kit
from prsight.views import participant
from prsight.views.ml_explanations import waterfall

SECTIONS = {
    "profile": "Profile",
    "variants": "Top variants",
    "shap": "ML explanation",
    "measures": "Measures",
}

scope = kit.open_page("Participant")

# Plain widgets, not the kit's: an ID must never enter the URL.
with st.container(horizontal=True, vertical_alignment="center"):
    search = st.text_input(
        "Search IDs",
        key="participant-search",
        placeholder="Search IDs",
        icon=":material/search:",
        label_visibility="collapsed",
        autocomplete="off",
        width=180,
    )
    offered, matches = find_people(scope.study, search)
    participant_id = st.selectbox(
        "Participant",
        offered,
        # A real person is shown only when asked for, as the screen may be a projector.
        index=0 if search.strip() or scope.study.simulated else None,
        placeholder="Choose a person",
        label_visibility="collapsed",
        width=200,
    )
    section = kit.sections(SECTIONS)

if not matches:
    kit.notice("No participant's ID contains that text.")
elif participant_id is None:
    kit.notice(f"Search the {matches:,} participants by any part of an ID, or choose one from the list.")
elif section == "profile":
    kit.show(scope, participant.profile, participant_id=participant_id)
elif section == "variants":
    kit.show(scope, participant.variants, participant_id=participant_id)
elif section == "shap":
    kit.show(scope, waterfall, participant_id=participant_id)
else:
    with kit.explained(scope):
        measure = kit.choice(
            "Measure",
            followed_measures(scope.study),
            key="measure",
            default=default_measure(scope.study),
            names=measure_name,
            label_visibility="collapsed",
            width=396,
        )
        kit.show(scope, participant.measures, participant_id=participant_id, measure=measure)
