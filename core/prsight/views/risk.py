"""How many in a hundred developed dementia, in each third of a score and without the score."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prsight.analyses.dementia.clinic import Patients
from prsight.analyses.dementia.risk import GroupRisk, RiskGroups, added_value, risk_groups
from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.figures.icon_arrays import IconArray, icon_figure
from prsight.figures.style import GROUP_NAMES
from prsight.labels import score_label
from prsight.views.clinic import describe_patients
from prsight.views.panel import Panel, Scope, view
from prsight.views.risk_value import verdict_sentence

_WITHHELD = "Too few events to share"


@view("risk-groups", "Risk of dementia by score group")
def groups(
    scope: Scope, *, stage: str = "all", age_band: str = "all", sex: str = "all", years: int = 5
) -> Panel:
    patients = Patients(stage, age_band, sex)
    result = _shareable(scope, risk_groups(scope.study, scope.selection, patients, years))
    try:
        verdict = verdict_sentence(added_value(scope.study, scope.selection, patients, years))
    except NotEstimable as error:
        verdict = str(error)
    shown = (result.everyone, *result.thirds)
    method = "allow for dropout and for death before dementia"
    if not result.has_deaths:
        method = "allow for dropout; with no deaths on record, they overstate the risk in the old"
    return Panel(
        answer=f"{_risks(result, describe_patients(scope, patients), years)} {verdict}",
        figure=icon_figure([_icons(scope, group, result.has_deaths) for group in shown]),
        table=scope.suppress(_table(shown, result.has_deaths), ["People"]),
        caption=(
            f"Each dot is 1 in 100 people, {years} years after their first visit. Thirds are the whole "
            f"cohort's, and can differ in age and APOE too. Ranges are 95% intervals. Risks {method}. A "
            "clinic's patients may differ from this cohort."
        ),
        notes=result.notes,
    )


def _shareable(scope: Scope, result: RiskGroups) -> RiskGroups:
    """A small count can be had from its risk, or from the total less the other thirds, so all thirds go."""

    def is_small(group: GroupRisk) -> bool:
        return any(map(scope.is_small, (group.n, group.events or 0, group.n - (group.events or 0))))

    if is_small(result.everyone):
        raise NotEstimable("Too few of these people developed dementia for their risk to be shared.")
    shown = (result.everyone, *result.thirds)
    if any(scope.is_small(group.deaths or 0) for group in shown):
        shown = tuple(replace(group, deaths=None, death=Estimate()) for group in shown)
    everyone, *thirds = shown
    if any(map(is_small, thirds)):
        thirds = [
            GroupRisk(third.group, third.n, None, None, Estimate(), Estimate(), _WITHHELD) for third in thirds
        ]
    return replace(result, everyone=everyone, thirds=tuple(thirds))


def _in_100(risk: float) -> str:
    return "under 1" if 0 < risk < 0.005 else f"{100 * risk:.0f}"


def _title(group: GroupRisk) -> str:
    return "Without the score" if group.group is None else GROUP_NAMES[group.group]


def _risks(result: RiskGroups, who: str, years: int) -> str:
    overall = (
        f"In this cohort, {_in_100(result.everyone.dementia.value)} in 100 {who} developed dementia within "
        f"{years} years"
    )
    known = [third for third in result.thirds if not third.problem]
    if len(known) < 2:
        return f"{overall}."
    low, high = (
        f"{_in_100(end.dementia.value)} in the {_title(end).lower()}" for end in (known[0], known[-1])
    )
    return f"{overall}: {low} of {score_label(result.score)} and {high}."


def _icons(scope: Scope, group: GroupRisk, has_deaths: bool) -> IconArray:
    people = f"{scope.count(group.n)} people"
    if group.problem:
        return IconArray(_title(group), "No estimate", (group.problem, people))
    risk, deaths = group.dementia, np.nan_to_num(group.death.value)
    lines = [f"range {100 * risk.low:.0f} to {100 * risk.high:.0f}", f"{people}, {group.events:,} diagnosed"]
    if has_deaths and group.deaths is not None:
        lines.insert(1, f"{_in_100(deaths)} in 100 died first")
    headline = f"{_in_100(risk.value)} in 100"
    return IconArray(_title(group), headline, tuple(lines), round(100 * risk.value), round(100 * deaths))


def _table(shown: tuple[GroupRisk, ...], has_deaths: bool) -> pd.DataFrame:
    rows = []
    for group in shown:
        row = {
            "Group": _title(group),
            "Dementia, in 100": 100 * group.dementia.value,
            "95% CI from": 100 * group.dementia.low,
            "95% CI to": 100 * group.dementia.high,
            "People": group.n,
            "Diagnosed": group.events,
        }
        deaths = {"Died first, in 100": 100 * group.death.value, "Deaths": group.deaths}
        rows.append({**row, **deaths} if has_deaths else row)
    return pd.DataFrame(rows)
