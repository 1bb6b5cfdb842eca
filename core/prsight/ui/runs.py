"""Runs on a page: choosing whose results to show, naming a new one, listing and removing them."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

import prsight
from prsight.analyses.ml.settings import outcomes_of
from prsight.analyses.ml.stored import compared_outcomes, comparison_names, shown_outcome, shown_run
from prsight.analyses.outcome import outcome_name
from prsight.analyses.training.results import TrainedRun
from prsight.errors import PRSightError
from prsight.labels import domain_label, listed, score_label
from prsight.study.records import CLUMP, COMPARE, COMPARISON, LASSO, ML_SCORE, SHAP, SUPPLIED, TRAIN, WEIGHTS
from prsight.study.runs import runs_of
from prsight.study.saving import MAX_NAME_LENGTH, run_name
from prsight.ui import words
from prsight.ui.choices import choice
from prsight.ui.panels import download, table
from prsight.views.panel import Scope
from prsight.views.scan import default_component

_METHODS = {
    LASSO: "Biomarker scores",
    ML_SCORE: "ML-PRS",
    COMPARISON: "ML comparison",
    SHAP: "SHAP values",
    WEIGHTS: "Weights",
    CLUMP: "Clumped GWAS",
    SUPPLIED: "Supplied score",
}


def _run_label(name: str) -> str:
    return "Run without a name" if name in (TRAIN, COMPARE) else f"Run {name}"


def choose_run(scope: Scope, names: Sequence[str], unnamed: str) -> Scope:
    """The scope with its run settled. A list is offered only where there is a choice."""
    name = scope.selection.run_among(names, unnamed)
    if len(names) > 1:
        name = choice(
            "Run", names, key="run", default=name, names=_run_label, label_visibility="collapsed", width=190
        )
    return replace(scope, selection=replace(scope.selection, run=name))


def choose_comparison(scope: Scope) -> tuple[Scope, str]:
    """The scope with its ML run settled, and an outcome."""
    study = scope.study
    scope = choose_run(scope, comparison_names(study, scope.selection.protocol), COMPARE)
    run = shown_run(study, scope.selection)
    default = shown_outcome(study, *run)
    outcomes = list(dict.fromkeys([*outcomes_of(study), *compared_outcomes(study, *run)]))
    return scope, choice(
        "Outcome",
        outcomes,
        key="outcome",
        default=default,
        names=outcome_name,
        label_visibility="collapsed",
        width=190,
    )


def choose_component(scope: Scope, run: TrainedRun) -> str:
    return choice(
        "Component",
        run.settings.domains,
        key="component",
        default=default_component(scope, run),
        names=domain_label,
        label_visibility="collapsed",
        width=185,
    )


def name_run(scope: Scope, command: str, current: str | None = None) -> str:
    typed = st.text_input(
        "Name of the run",
        "" if current in (None, command) else current,
        max_chars=MAX_NAME_LENGTH,
        placeholder="None",
        width=220,
        help="A run with a new name is kept beside the others. One of the same name is replaced at the end.",
    )
    return run_name(scope.study, (typed or "").strip() or None, command)


def run_list(scope: Scope) -> None:
    study = scope.study
    rows = prsight.list(study)
    if rows.empty:
        words.notice("This study has no scores or runs yet.")
        return
    runs = rows[rows["name"] == rows["run"]]
    changed = runs["name"][runs["status"].isin(["data changed", "not scored"])].nunique()
    scores = rows["name"][rows["kind"] == "score"].nunique()
    words.answer(
        f"Scores: {scores:,}. Runs: {runs['name'].nunique():,}, "
        + (
            f"of which {changed:,} made before the data changed."
            if changed
            else "all made from the present data."
        )
    )
    readable = {
        "Name": runs["name"],
        "What": runs["method"].map(_METHODS),
        "Protocol": runs["protocol"],
        "Outcome": runs["outcome"].map(outcome_name),
        "Finished": runs["finished"],
        "Status": (runs["status"].str.capitalize() + ": " + runs["why"]).str.removesuffix(": "),
    }
    table(pd.DataFrame(readable).sort_values("Name", kind="stable"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        targets = list(dict.fromkeys(zip(rows["name"], rows["protocol"], strict=True)))
        target = st.selectbox(
            "Score or run",
            targets,
            index=None,
            format_func=lambda pair: ", ".join(filter(None, pair)),
            placeholder="Choose one to remove",
            width=320,
        )
        with st.popover("Remove", icon=":material/delete:", disabled=target is None):
            if target:
                _confirm_removal(scope, target[0], target[1] or None)
        download("List as CSV", lambda: scope.as_csv(rows), "runs.csv", key="runs-csv")


def _confirm_removal(scope: Scope, name: str, protocol: str | None) -> None:
    whole = [run for run in runs_of(scope.study) if (run.name, run.protocol) == (name, protocol)]
    scores = [score_label(score) for run in whole for score in run.scores] or [score_label(name)]
    results = " and all results of the run" if whole and protocol else ""
    words.text(f"This removes {listed(scores)}{results} for good.")
    if st.button("Remove it", type="primary"):
        try:
            prsight.remove(scope.study, name, protocol=protocol)
        except PRSightError as error:
            words.problem(str(error))
        else:
            st.rerun()
