"""Does machine learning beat the standard score?"""

import streamlit as st

from prsight import jobs
from prsight.analyses.ml.design import LARGEST_PANEL, make_design, panel_choices
from prsight.analyses.ml.outcomes import AMYLOID, POSITIVE, outcome_name, outcomes_of
from prsight.analyses.ml.results import FIRST_COMPARISON, find_comparison, scored_outcome, shown_outcome
from prsight.labels import score_label
from prsight.ml.datasets import ENCODINGS
from prsight.ui import kit
from prsight.views import ml_checks, ml_ladder, ml_paper
from prsight.views.panel import Scope

VIEWS = {
    "ladder": ("Ladder", ml_ladder.ladder),
    "datasets": ("By data set", ml_paper.by_dataset),
    "models": ("By model", ml_paper.by_model),
    "roc": ("ROC", ml_paper.roc),
    "calibration": ("Calibration", ml_checks.calibration),
    "movement": ("Risk groups", ml_checks.reclassification),
    "subgroups": ("Subgroups", ml_checks.subgroups),
    "people": ("People", ml_paper.cohort),
    "panel": ("Panel", ml_paper.flow),
}


def run_controls(scope: Scope, outcome: str) -> None:
    study, protocol = scope.study, scope.selection.protocol
    latest = find_comparison(study, outcome, protocol)
    before = latest.design if latest else make_design(study, outcome, protocol)
    kit.answer("Run more splits or models. Whatever has been fitted already is kept.")
    with st.container(horizontal=True):
        splits = kit.choice("Splits", (10, 25, 50, 100), key="splits", default=100)
        every_model = kit.choice(
            "Models",
            (True, False),
            key="every-model",
            names={True: "All", False: "Linear and XGBoost"}.__getitem__,
        )
        panel = kit.choice(
            "Panel", panel_choices(study, protocol), key="panel", default=before.panel, names=score_label
        )
        encoding = kit.choice(
            "Interaction terms",
            list(ENCODINGS),
            key="encoding",
            default=before.encoding,
            names=ENCODINGS.__getitem__,
        )
    size = kit.number(
        "Variants in the panel, at most", 3, LARGEST_PANEL, key="size", default=before.panel_size
    )
    models = None if every_model else FIRST_COMPARISON["models"]
    design = {"panel": panel, "panel_size": size, "encoding": encoding, "seed": before.seed}
    kit.job_control(
        scope,
        "Compare",
        "compare",
        live=True,
        outcome=outcome,
        protocol=protocol,
        splits=splits,
        models=models,
        **design,
    )
    if scored := scored_outcome(study, protocol):
        kit.caption(f"The ML-PRS that other pages use was trained for {outcome_name(scored)}.")
    kit.job_control(
        scope, "Train ML-PRS for this outcome", "train_ml_score", outcome=outcome, protocol=protocol
    )


scope = kit.open_page("PRS against ML-PRS")
with kit.explained(scope):
    protocol = scope.selection.protocol
    default = shown_outcome(scope.study, protocol)
    with st.container(horizontal=True):
        outcome = kit.choice(
            "Outcome",
            outcomes_of(scope.study),
            key="outcome",
            default=default,
            names=outcome_name,
            label_visibility="collapsed",
            width=190,
        )
        section = kit.sections({key: title for key, (title, _) in VIEWS.items()} | {"run": "Run"})
    if section == "run":
        run_controls(scope, outcome)
    else:
        if section == "roc" and outcome == AMYLOID:
            outcome = POSITIVE  # A curve needs a yes or no, and this is amyloid PET's.
        running = [job for job in jobs.running(scope.study.path) if job.verb == "compare"]
        if running:
            kit.job_control(scope, "Compare", "compare", live=True, **running[0].params)
        if not running or find_comparison(scope.study, outcome, protocol):
            kit.show(scope, VIEWS[section][1], outcome=outcome)
