"""Which features drive ML-PRS, and do any act together?"""

import streamlit as st

from prsight.analyses.ml.explain import stored_explanation
from prsight.analyses.ml.importance import KINDS
from prsight.analyses.ml.stored import (
    find_comparison,
    shown_run,
)
from prsight.protocols import protocol_named
from prsight.ui import kit
from prsight.ui.runs import choose_comparison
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
    study = scope.study
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        scope, outcome = choose_comparison(scope)
        name, protocol = shown_run(study, scope.selection)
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
        explanation = stored_explanation(study, scope.selection, outcome)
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
        comparison = find_comparison(study, name, protocol, outcome)
        if comparison and panel.table["Splits"].max() < comparison.results.splits:
            label = f"Extend to all {comparison.results.splits} splits"
            kit.job_control(
                scope,
                label,
                "importance",
                name=name,
                outcome=outcome,
                protocol=protocol,
                grouped=options["grouped"],
            )
