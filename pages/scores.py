"""Which score adds most, and how far do the scores agree?"""

from typing import Any

import streamlit as st

from prsight.analyses.agreement import TOP_PERCENTS
from prsight.analyses.league import AUC, metrics_for
from prsight.errors import InputError
from prsight.ui import kit
from prsight.views import agreement, league
from prsight.views.panel import Scope

SECTIONS = {
    "league": ("League table", league.league),
    "diagnosis": ("By diagnosis", agreement.distributions),
    "correlations": ("Correlations", agreement.correlations),
    "top": ("Top group", agreement.top_group),
}


def league_options(scope: Scope) -> dict[str, Any]:
    metrics = metrics_for(scope.outcome)
    metric = metrics[0]
    if len(metrics) > 1:
        names = league.METRIC_NAMES.__getitem__
        metric = kit.choice(
            "Metric", metrics, key="metric", names=names, buttons=True, label_visibility="collapsed"
        )
    if metric != AUC:
        return {"metric": metric}
    share = kit.typed(
        "Prevalence",
        key="prevalence",
        placeholder="Prevalence, such as 0.1",
        label_visibility="collapsed",
        width=190,
    )
    try:
        return {"metric": metric, "prevalence": float(share) if share else None}
    except ValueError as error:
        raise InputError("A prevalence is a share between 0 and 1, with a decimal point.") from error


scope = kit.open_page("Compare scores")

options: dict[str, Any] = {}
with (row := st.container(horizontal=True, vertical_alignment="center")):
    section = kit.sections({name: title for name, (title, _) in SECTIONS.items()})
view = SECTIONS[section][1]
scope = kit.ask(scope, view.asks)

with kit.explained(scope):
    with row:
        if section == "league":
            options = league_options(scope)
        elif section == "top":
            options["percent"] = kit.choice(
                "Top group",
                TOP_PERCENTS,
                key="top",
                default=10,
                names=agreement.top_label,
                label_visibility="collapsed",
                width=160,
            )
    kit.show(scope, view, **options)
