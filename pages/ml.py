"""Does machine learning beat the standard score?"""

import streamlit as st

from prsight import jobs
from prsight.analyses.ml.panel import panel_choices
from prsight.analyses.ml.settings import LARGEST_PANEL, make_settings
from prsight.analyses.ml.stored import (
    FIRST_COMPARISON,
    find_comparison,
    scored_outcome,
    shown_run,
)
from prsight.analyses.outcome import AMYLOID, AMYLOID_POSITIVE, outcome_name
from prsight.labels import score_label
from prsight.ml.datasets import ENCODINGS
from prsight.study.records import COMPARE
from prsight.ui import kit
from prsight.ui.question import further_covariates
from prsight.ui.runs import choose_comparison, name_run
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
    latest = find_comparison(study, *shown_run(study, scope.selection), outcome)
    before = latest.settings if latest else make_settings(study, outcome, protocol)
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
        name = name_run(scope, COMPARE, scope.selection.run)
    covariates = further_covariates(study, before.covariates)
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
        name=name,
        outcome=outcome,
        protocol=protocol,
        splits=splits,
        models=models,
        covariates=covariates,
        **design,
    )
    if scored := scored_outcome(study, name, protocol):
        kit.caption(f"This run's ML-PRS, which other pages use, was trained for {outcome_name(scored)}.")
    kit.job_control(
        scope,
        "Train ML-PRS for this outcome",
        "train_ml_score",
        name=name,
        outcome=outcome,
        protocol=protocol,
    )


scope = kit.open_page("PRS against ML-PRS")
with kit.explained(scope):
    with st.container(horizontal=True):
        scope, outcome = choose_comparison(scope)
        section = kit.sections({key: title for key, (title, _) in VIEWS.items()} | {"run": "Run"})
    if section == "run":
        run_controls(scope, outcome)
    else:
        if section == "roc" and outcome == AMYLOID.name:
            outcome = AMYLOID_POSITIVE.name  # A curve needs a yes or no, and this is amyloid PET's.
        running = [job for job in jobs.running(scope.study.path) if job.verb == "compare"]
        if running:
            kit.job_control(scope, "Compare", "compare", live=True, **running[0].params)
        if not running or find_comparison(scope.study, *shown_run(scope.study, scope.selection), outcome):
            kit.show(scope, VIEWS[section][1], outcome=outcome)
