"""The headline: does machine learning beat the standard score, and by how much?"""

import pandas as pd

from prsight.analyses.ml.comparison import Comparison
from prsight.analyses.ml.ladder import ladder_for
from prsight.analyses.ml.stored import (
    FIRST_SPLITS,
)
from prsight.estimates import Estimate
from prsight.figures.ml_performance import Rung, ladder_figure
from prsight.ml.inference import BETTER, NO_GAIN, WORTHWHILE_GAIN, stars
from prsight.ml.ladder import STEPS
from prsight.ml.metrics import METRIC_LABELS
from prsight.ml.results import Ladder
from prsight.views import ml_words as words
from prsight.views.panel import Panel, Scope, view


@view("ladder", "Machine learning against the standard PRS")
def ladder(scope: Scope, *, outcome: str | None = None) -> Panel:
    comparison = words.shown(scope, outcome)
    result, results = ladder_for(comparison, scope.selection), comparison.results
    metric, names = METRIC_LABELS[results.ladder_metric], _names(comparison)
    rungs = [_rung(comparison, result, step, names[step]) for step in STEPS if step in result.means]
    if results.protocol.ml_ladder:
        answer = _verdict(scope, comparison, result)
        rule = (
            f"“Better” needs a gain over the PRS, the refitted model and the same {names['control']}; "
            f"“no detectable gain” means that an interval rules out {WORTHWHILE_GAIN}."
        )
    else:
        answer, rule = _published(scope, comparison, result), "Age is a straight line in the linear steps."
    caption = [words.METRIC_MEANINGS[results.ladder_metric], words.difference_meaning(comparison), rule]
    if words.among(scope):
        caption.append("The models are trained on everyone, and judged in this subset.")
    return Panel(
        answer,
        ladder_figure(rungs, metric, floor=0.5 if results.binary else 0.0),
        _table(result, names, metric),
        " ".join(caption),
        words.basis(scope, comparison),
    )


def _names(comparison: Comparison) -> dict[str, str]:
    has_apoe = comparison.layout.has_apoe
    return STEPS | {
        "prs": STEPS["prs"] if has_apoe else "+ PRS",
        "standard": "Covariates and PRS",
        "control": f"ML on covariates {'and APOE ' if has_apoe else ''}alone",
    }


def _rung(comparison: Comparison, result: Ladder, step: str, label: str) -> Rung:
    gain, text = result.gains.get(step), ""
    if gain:
        starred = "" if comparison.results.protocol.corrected_tests else f" {stars(gain.p)}"
        text = words.gain_text(gain, level="") + starred
    return Rung(step, label, result.means[step].value, gain, text)


def _verdict(scope: Scope, comparison: Comparison, result: Ladder) -> str:
    subject = f"for {words.predicted_thing(comparison.settings.outcome)}{words.among(scope)}"
    over_prs, over_linear = result.rivals["prs"], result.rivals["linear"]
    figures = f"{_against(comparison, result, 'prs')}, a difference of {words.gain_text(over_prs)}"
    if result.splits < 2:
        return f"One split is too few to tell whether machine learning helps {subject}: {figures}."
    if result.verdicts["ml"] == BETTER:
        beyond = f"{words.number(over_linear.value, '+')} over a refitted linear model"
        return f"Machine learning is better {subject}: {figures}, and {beyond}."
    opening = f"Too few people to tell whether machine learning helps {subject}"
    if result.splits < FIRST_SPLITS:
        opening += f", on only {result.splits} splits"
    if result.verdicts["ml"] == NO_GAIN:
        opening = f"No detectable gain from machine learning {subject}"
    if over_prs.low > 0:
        rival = "linear" if over_linear.low <= 0 else "control"
        name = "a refitted linear model" if rival == "linear" else _names(comparison)["control"]
        return (
            f"{opening}: it leads with {figures}, but over {name} only "
            f"{words.gain_text(result.rivals[rival])}."
        )
    return f"{opening}: {figures}."


def _published(scope: Scope, comparison: Comparison, result: Ladder) -> str:
    return (
        f"As published, machine learning predicts {words.predicted_thing(comparison.settings.outcome)}"
        f"{words.among(scope)} with {_against(comparison, result, 'standard')}, "
        f"a difference of {words.difference_text(comparison, result.rivals['standard'])}."
    )


def _against(comparison: Comparison, result: Ladder, rival: str) -> str:
    ours, theirs = (words.number(result.means[step].value) for step in ("ml", rival))
    return f"{METRIC_LABELS[comparison.results.ladder_metric]} {ours} against the standard PRS’s {theirs}"


def _table(result: Ladder, names: dict[str, str], metric: str) -> pd.DataFrame:
    def row(step: str, rival: str | None, gain: Estimate | None) -> dict[str, object]:
        cells: dict[str, object] = {"Step": names[step], metric: result.means[step].value}
        if rival and gain:
            cells |= {"Against": names[rival], "Gain": gain.value, "95% CI low": gain.low}
            cells |= {"95% CI high": gain.high, "p": gain.p, "Verdict of the step": result.verdicts[step]}
        return cells

    steps = [step for step in STEPS if step in result.means]
    rows = [
        row(step, before, result.gains.get(step)) for step, before in zip(steps, [None, *steps], strict=False)
    ]
    rows += [row("ml", rival, gain) for rival, gain in result.rivals.items() if rival != "linear"]
    return pd.DataFrame(rows).dropna(axis=1, how="all")
