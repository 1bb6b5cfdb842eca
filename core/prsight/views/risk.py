"""How many in a hundred reached the outcome, in each third of a score and without the score."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prsight.analyses.dementia.clinic import Patients
from prsight.analyses.dementia.risk import GroupRisk, RiskGroups, added_value, risk_groups
from prsight.analyses.outcome import Wording
from prsight.analyses.selection import MODELLED
from prsight.counts import Counts
from prsight.errors import NotEstimable
from prsight.figures.icon_arrays import IconArray, icon_figure
from prsight.figures.style import GROUP_NAMES
from prsight.labels import opening, score_label
from prsight.views.clinic import describe_patients
from prsight.views.from_counts import proportion
from prsight.views.panel import Panel, Scope, view
from prsight.views.risk_value import verdict_sentence

_WITHHELD = "Too few events to share"


@view("risk-groups", "Risk of {outcome} by score group", asks=MODELLED)
def groups(
    scope: Scope, *, stage: str = "all", age_band: str = "all", sex: str = "all", years: int = 5
) -> Panel:
    patients = Patients(stage, age_band, sex)
    result = risk_groups(scope.study, scope.selection, patients, years)
    counts, rounding = scope.counts.beside(
        cell for third in result.thirds for cell in (third.events, third.deaths, third.n - third.events)
    )
    result = _shareable(counts, result)
    try:
        verdict = verdict_sentence(added_value(scope.study, scope.selection, patients, years))
    except NotEstimable as error:
        verdict = str(error)
    shown = (result.everyone, *result.thirds)
    words = scope.outcome.words
    fates = (
        opening(words.reached),
        f"Died without {words.noun}",
        "Neither" if result.has_deaths else "Did not",
    )
    method = f"allow for dropout and for death before {words.noun}"
    if scope.outcome.is_death:
        method = "allow for dropout"
    elif not result.has_deaths:
        method = "allow for dropout; with no deaths on record, they overstate the risk in the old"
    return Panel(
        answer=f"{_risks(result, describe_patients(scope, patients), words, years)} {verdict}",
        figure=icon_figure([_icons(counts, group, words, result.has_deaths) for group in shown], fates),
        table=_table(counts, shown, words, result.has_deaths),
        caption=(
            f"Each dot is 1 in 100 people, {years} years after their first visit. Thirds are the whole "
            f"cohort's, and can differ in age and APOE too. Ranges are 95% intervals. Risks {method}. A "
            "clinic's patients may differ from this cohort."
        ),
        notes=(*result.notes, *rounding),
    )


def _shareable(counts: Counts, result: RiskGroups) -> RiskGroups:
    def shown(group: GroupRisk, size: int) -> GroupRisk:
        dementia = proportion(counts, group.dementia, group.n, group.events, size)
        death = proportion(counts, group.death, group.n, group.deaths, size)
        problem = group.problem or (_WITHHELD if np.isnan(dementia.value) else "")
        return replace(group, n=size, dementia=dementia, death=death, problem=problem)

    everyone = shown(result.everyone, result.everyone.n)
    if everyone.problem:
        raise NotEstimable("Too few of these people had the outcome for their risk to be shared.")
    thirds = map(shown, result.thirds, counts.evened(third.n for third in result.thirds))
    return replace(result, everyone=everyone, thirds=tuple(thirds))


def _in_100(risk: float) -> str:
    return "under 1" if 0 < risk < 0.005 else f"{100 * risk:.0f}"


def _title(group: GroupRisk) -> str:
    return "Without the score" if group.group is None else GROUP_NAMES[group.group]


def _risks(result: RiskGroups, who: str, words: Wording, years: int) -> str:
    overall = (
        f"In this cohort, {_in_100(result.everyone.dementia.value)} in 100 {who} {words.reached} within "
        f"{years} years"
    )
    known = [third for third in result.thirds if not third.problem]
    if len(known) < 2:
        return f"{overall}."
    low, high = (
        f"{_in_100(end.dementia.value)} in the {_title(end).lower()}" for end in (known[0], known[-1])
    )
    return f"{overall}: {low} of {score_label(result.score)} and {high}."


def _icons(counts: Counts, group: GroupRisk, words: Wording, has_deaths: bool) -> IconArray:
    people = f"{counts.text(group.n)} people"
    if group.problem:
        return IconArray(_title(group), "No estimate", (group.problem, people))
    risk, deaths = group.dementia, np.nan_to_num(group.death.value)
    diagnosed = f"{people}, {counts.text(group.events)} {words.marked}"
    lines = [f"range {100 * risk.low:.0f} to {100 * risk.high:.0f}", diagnosed]
    if has_deaths and not np.isnan(group.death.value):
        lines.insert(1, f"{_in_100(deaths)} in 100 died first")
    headline = f"{_in_100(risk.value)} in 100"
    return IconArray(_title(group), headline, tuple(lines), round(100 * risk.value), round(100 * deaths))


def _table(counts: Counts, shown: tuple[GroupRisk, ...], words: Wording, has_deaths: bool) -> pd.DataFrame:
    rows = []
    for group in shown:
        row = {
            "Group": _title(group),
            f"{opening(words.noun)}, in 100": 100 * group.dementia.value,
            "95% CI from": 100 * group.dementia.low,
            "95% CI to": 100 * group.dementia.high,
            "People": group.n,
            opening(words.marked): group.events,
        }
        deaths = {"Died first, in 100": 100 * group.death.value, "Deaths": group.deaths}
        rows.append({**row, **deaths} if has_deaths else row)
    return counts.table(pd.DataFrame(rows), ["People", opening(words.marked), *["Deaths"] * has_deaths])
