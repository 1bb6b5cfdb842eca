"""What the study is, what was found, and where to go next."""

import streamlit as st

from prsight.errors import NotApplicable, PRSightError
from prsight.ui import kit
from prsight.views import overview
from prsight.views.panel import view_named

# The first three that apply to the study are shown: the question, its page, its view and that view's options.
FINDINGS: tuple[tuple[str, str, str, dict[str, bool]], ...] = (
    ("Does the score add to age and APOE?", "risk", "risk-gain", {}),
    ("Do higher scores go with dementia?", "odds", "odds", {"every_score": False}),
    ("Does machine learning do better?", "ml", "ladder", {}),
    ("What did training find?", "training", "training-summary", {}),
    ("Do the score's groups change differently?", "trajectories", "trajectory", {}),
)

scope = kit.open_page("Overview")
about, found = st.columns([3, 2], gap="large")

with about:
    kit.show(scope, overview.study)
    st.page_link(kit.page("data"), label="Bring your own cohort", icon=":material/upload_file:")

with found:
    kit.caption(
        "For research use only. PRSight is not a diagnostic test, and gives no advice on anyone's care."
    )
    shown = 0
    for question, page, view, options in FINDINGS:
        try:
            answer = view_named(view)(scope, **options).answer
        except NotApplicable:
            continue
        except PRSightError as error:
            answer = str(error)
        with st.container(border=True, gap="xsmall"):
            st.page_link(
                kit.page(page),
                label=f"**{question}**",
                icon=":material/arrow_forward:",
                icon_position="right",
            )
            kit.text(answer)
        if (shown := shown + 1) == 3:
            break
    if not shown:
        kit.notice("There is nothing to analyse yet: that takes a score and a table of visits.")
