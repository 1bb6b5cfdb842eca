from dataclasses import replace

import streamlit as st

import prsight
from prsight.analyses.training.results import shown_run, training_names
from prsight.exports import file_stem
from prsight.study.records import TRAIN
from prsight.ui import kit
from prsight.ui.runs import choose_component, choose_run
from prsight.views import scan, split, training

WHOLE_RUN = {
    "summary": training.summary,
    "people": split.cohort,
    "loadings": training.loadings,
    "thresholds": training.thresholds,
}
ONE_COMPONENT = {"manhattan": scan.manhattan, "qq": scan.qq, "filters": scan.funnel, "lasso": scan.selection}
TITLES = {
    "summary": "Summary",
    "people": "People",
    "loadings": "Loadings",
    "manhattan": "Manhattan",
    "qq": "QQ",
    "filters": "Filters",
    "lasso": "Lasso",
    "thresholds": "Thresholds",
    "weights": "Weights",
}

scope = kit.open_page("Training results")

with kit.explained(scope):
    shown_run(scope.study, scope.selection)  # Without one, there is nothing to choose among.
    with st.container(horizontal=True):
        scope = choose_run(scope, training_names(scope.study, scope.selection.protocol), TRAIN)
        run = shown_run(scope.study, scope.selection)
        section = kit.sections(TITLES)
        if section in ONE_COMPONENT:
            component = choose_component(scope, run)
        place = st.container(width="content")

    if section in WHOLE_RUN:
        kit.show(scope, WHOLE_RUN[section])
    elif section in ONE_COMPONENT:
        kit.show(scope, ONE_COMPONENT[section], component=component)
    elif kit.show(scope, training.weights):
        form = run.form(scope.selection)
        selection = replace(scope.selection, score=form.score, threshold=form.threshold)
        name = file_stem(
            f"{'simulated' if scope.study.simulated else ''} {selection.score} {selection.protocol}"
        )
        with place:
            kit.download(
                "Scoring file",
                lambda: prsight.scoring_file(scope.study, selection),
                f"{name}.txt",
                key="scoring-file",
            )
