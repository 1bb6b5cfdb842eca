"""Do people with a higher score reach the outcome sooner, and is that so at every age?"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from prsight.analyses.dementia.survival import HazardCheck, hazard_check, hazard_ratios
from prsight.analyses.outcome import Wording
from prsight.analyses.selection import MODELLED, QUESTION
from prsight.counts import Counts
from prsight.figures.survival import TIME_LABELS, residuals_figure
from prsight.labels import format_p, opening, score_label
from prsight.protocols import protocol_named
from prsight.views.effects import Effects
from prsight.views.panel import Panel, Scope, view
from prsight.views.ratios import ratio_panel


@view("hazard", "Hazard of {outcome}", asks=QUESTION)
def hazards(scope: Scope, *, time_scale: str = "age", every_score: bool = True) -> Panel:
    return ratio_panel(scope, hazard_effects(scope, time_scale), every_score=every_score)


def hazard_effects(scope: Scope, time_scale: str) -> Effects:
    outcome = scope.outcome.over_time(time_scale)
    clock = "at each age, from the age at which people joined"
    if time_scale == "years":
        clock = "by years since baseline"
    elif outcome.is_from_birth(protocol_named(scope.selection.protocol)):
        clock = "at each age, as if people were followed from birth"
    method = f"Cox regression of the rate of {'' if outcome.is_death else 'new '}{outcome.words.noun} {clock}"
    return Effects(partial(hazard_ratios, time_scale=time_scale), outcome.words, method, of="hazard")


@view("hazard-check", "Does the hazard ratio for {outcome} hold over time?", asks=MODELLED)
def proportional_hazards(scope: Scope, *, time_scale: str = "age") -> Panel:
    check, counts = hazard_check(scope.study, scope.selection, time_scale), scope.counts
    words = scope.outcome.words
    if counts.are_rounded:
        check = replace(check, bins=_rounded_bins(counts, check))
    table = pd.DataFrame(
        {
            TIME_LABELS[time_scale]: check.bins["time"],
            "Log hazard ratio": check.bins["log_ratio"],
            "95% CI from": check.bins["low"],
            "95% CI to": check.bins["high"],
            opening(words.events): check.bins["events"],
        }
    )
    return Panel(
        answer=_drift(check, words, "age" if time_scale == "age" else "time since baseline"),
        figure=residuals_figure(check, time_scale, words, with_points=not scope.min_cell),
        table=table,
        caption=(
            f"Scaled Schoenfeld residuals per {check.unit}, in {counts.text(check.n)} people with "
            f"{counts.text(check.events)} {words.events}. A Cox model assumes that their mean stays level. "
            "The test is that of R's cox.zph; for the score and covariates together, "
            f"{format_p(check.global_p)}."
        ),
        notes=check.notes,
    )


def _rounded_bins(counts: Counts, check: HazardCheck) -> pd.DataFrame:
    """An interval's width goes with the root of its bin's count, so it follows the rounded one."""
    bins, times = check.bins, check.residuals["time"]
    sizes = [counts.rounded(size) for size in counts.evened(bins["events"])]
    margin = (bins["high"] - bins["log_ratio"]) * np.sqrt(bins["events"] / sizes)
    return bins.assign(
        time=[counts.mean(time, size, of=times) for time, size in zip(bins["time"], sizes, strict=True)],
        low=bins["log_ratio"] - margin,
        high=bins["log_ratio"] + margin,
        events=sizes,
    )


def _drift(check: HazardCheck, words: Wording, clock: str) -> str:
    subject = (
        f"The hazard ratio of {score_label(check.score)} for {words.noun}, {check.effect.ratio:.2f} overall,"
    )
    if np.isnan(check.p):
        return f"{subject} cannot be tested over time: the {words.events} all fall at one time."
    if check.p >= 0.05:
        return f"{subject} shows no sign of changing with {clock} ({format_p(check.p)})."
    trend = "rises" if check.rises else "falls"
    return f"{subject} {trend} with {clock} ({format_p(check.p)}), so read it as an average."
