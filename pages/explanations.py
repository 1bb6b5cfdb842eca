"""Which features drive ML-PRS, and do any act together?"""

from typing import Any

import streamlit as st

from prsight.analyses.ml.explain import stored_explanation
from prsight.analyses.ml.importance import KINDS
from prsight.analyses.ml.outcomes import outcome_name, outcomes_of
from prsight.analyses.ml.results import find_comparison, shown_outcome
from prsight.protocols import protocol_named
from prsight.ui import kit
from prsight.views import ml_explanations as views

VIEWS = {
    "importance": ("Importance", views.importance),
    "shap": ("SHAP summary", views.shap_summary),
    "dependence": ("Dependence", views.shap_dependence),
    "pairs": ("Interactions", views.shap_interactions),
    "tests": ("ε4 × variant tests", views.interaction_tests),
}

scope = kit.open_page("What drives ML-PRS")
with kit.explained(scope):
    study, protocol = scope.study, scope.selection.protocol
    default = shown_outcome(study, protocol)
    compact: dict[str, Any] = {"label_visibility": "collapsed", "width": 190}
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        outcome = kit.choice(
            "Outcome", outcomes_of(study), key="outcome", default=default, names=outcome_name, **compact
        )
        section = kit.sections({key: title for key, (title, _) in VIEWS.items()})
    options: dict[str, object] = {"outcome": outcome}
    if section == "importance":
        with row, st.popover("Method"):
            options["kind"] = kit.choice(
                "Kind", list(KINDS), key="kind", names=KINDS.__getitem__, buttons=True
            )
            usual = protocol_named(protocol).grouped_importance
            label = "Shuffle a variant with its interaction terms"
            options["grouped"] = kit.switch(label, key=f"grouped-{protocol}", default=usual)
    if section == "dependence":
        explanation = stored_explanation(study, protocol, outcome)
        with row:
            first = views.telling_feature(explanation)
            options["feature"] = kit.choice(
                "Feature",
                explanation.layout.names,
                key="feature",
                default=first,
                label_visibility="collapsed",
                width=150,
            )
    panel = kit.show(scope, VIEWS[section][1], **options)
    if panel and panel.table is not None and section == "importance":
        comparison = find_comparison(study, outcome, protocol)
        if comparison and panel.table["Splits"].max() < comparison.results.splits:
            label = f"Extend to all {comparison.results.splits} splits"
            kit.job_control(
                scope, label, "importance", outcome=outcome, protocol=protocol, grouped=options["grouped"]
            )
