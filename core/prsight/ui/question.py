"""The row in which a researcher asks their own question. It offers only what the view takes."""

from collections.abc import Collection
from typing import Any

import streamlit as st

from prsight.analyses.conditions import any_of, value_words
from prsight.analyses.outcome import DEMENTIA, Outcome, asked_outcome, recorded_events
from prsight.analyses.selection import people_by_id
from prsight.analyses.variables import column_names, column_words, first_values
from prsight.covariates import DEFAULT_COVARIATES
from prsight.labels import opening
from prsight.schema import is_pc
from prsight.study.store import Study
from prsight.ui.choices import choice, several, typed
from prsight.ui.words import caption, escape
from prsight.views.panel import Scope

_SIGNS = {"value": "As a measure", ">=": "At or above", "<=": "At or below"}
_MOST_LEVELS = 100
# They follow from the outcome, or repeat another column.
_NOT_OFFERED = (
    "baseline_age",
    "baseline_diagnosis",
    "last_diagnosis",
    "dementia_age",
    "last_contact_age",
    "death_age",
)


def ask(scope: Scope, asks: Collection[str], *, needs_a_cut_off: bool = False) -> Scope:
    study, question = scope.study, dict[str, Any]()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        if "outcome" in asks:
            question["outcome"] = _outcome(study, needs_a_cut_off)
        if "where" in asks:
            question["where"] = typed(
                "Only people with",
                key="where",
                placeholder="age>=70 and sex=female",
                help=escape(
                    "Conditions with =, !=, <, <=, > or >=, joined by 'and'. site=A,B means either. "
                    f"Columns: {', '.join(column_names(study)[:80])}."
                ),
                width=190,
            )
        if "by" in asks:
            names = dict[str | None, str]({None: "Nothing"}) | column_options(study)
            question["by"] = choice("Split by", list(names), key="by", names=names.__getitem__, width=135)
        if "covariates" in asks:
            question |= _covariates(study)
    return scope.choosing(**question)


def column_options(study: Study) -> dict[str, str]:
    names = (name for name in column_names(study) if name not in _NOT_OFFERED and not is_pc(name))
    return {name: opening(column_words(name)) for name in names}


def covariate_options(study: Study) -> dict[str, str]:
    return {
        name: words for name, words in column_options(study).items() if name not in DEFAULT_COVARIATES.columns
    }


def further_covariates(study: Study, before: Collection[str]) -> list[str]:
    """For a run, starting from those of the last one."""
    options = covariate_options(study)
    chosen = [name for name in before if name in options]
    return st.multiselect("Also adjust for", list(options), chosen, format_func=options.__getitem__)


def _outcome(study: Study, needs_a_cut_off: bool) -> str | None:
    names = {name: opening(asked_outcome(study, name).words.noun) for name in recorded_events(study)}
    columns = [name for name in (*study.measures, *study.categories) if name not in names]
    if not names and not columns:
        return None
    names |= {name: opening(column_words(name)) for name in columns}
    about = choice(
        "Outcome", list(names), key="about", names=names.__getitem__, resets=("sign", "cut"), width=170
    )
    if about not in columns:
        return None if about == DEMENTIA.name else about
    values = first_values(study, about).dropna()
    if values.dtype == object:
        levels = sorted(values.unique())[:_MOST_LEVELS]
        case = Outcome.named(study, about).case if values.nunique() == 2 else None
        return any_of(
            about, [choice("Is", levels, key="cut", default=str(case.values[0]) if case else None, width=135)]
        )
    signs = list(_SIGNS)[needs_a_cut_off:]
    names = _SIGNS | ({"value": "Yes or no"} if values.nunique() == 2 else {})
    if (sign := choice("Taken", signs, key="sign", names=names.__getitem__, width=135)) == "value":
        return about
    usual = values.max() if values.nunique() <= 2 else float(f"{values.median():.3g}")
    return f"{about}{sign}{typed('Cut-off', key='cut', default=value_words(usual), width=75)}"


def _covariates(study: Study) -> dict[str, Any]:
    options, available = covariate_options(study), sum(map(is_pc, people_by_id(study)))
    with st.popover("Covariates", icon=":material/tune:"), st.container(width=380):
        caption("Age, sex, education and cohort are adjusted for already, as far as the study has them.")
        added = several("Also adjust for", list(options), key="covariates", names=options.__getitem__)
        usual = pcs = min(DEFAULT_COVARIATES.pcs, available)
        if available:
            pcs = choice("Genetic PCs", range(available + 1), key="pcs", default=usual)
    return {"covariates": added, "pcs": None if pcs == usual else pcs}
