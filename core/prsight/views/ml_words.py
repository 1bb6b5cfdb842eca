"""Phrases that the ML views share."""

import math

from prsight.analyses.ml.comparison import Comparison
from prsight.analyses.ml.stored import (
    shown_comparison,
)
from prsight.analyses.outcome import outcome_name
from prsight.estimates import Estimate
from prsight.labels import format_p, significant_figures, subset_people
from prsight.ml.catalogue import models_for
from prsight.ml.inference import stars
from prsight.study.records import COMPARE
from prsight.views.panel import Scope

METRIC_MEANINGS = {
    "r2": "r² is the squared correlation of predicted and observed values in held-out people.",
    "explained": "R² is the share of variance explained in held-out people (1 − SSE/SST).",
    "auc": "AUC is the chance that a held-out case outranks a non-case; 0.5 is guessing.",
}


def shown(scope: Scope, outcome: str | None) -> Comparison:
    return shown_comparison(scope.study, scope.selection, outcome)


def predicted_thing(outcome: str) -> str:
    """The outcome within a sentence. Abbreviations and the user's own names keep their capitals."""
    name = outcome_name(outcome)
    first = name.split()[0]
    return name[0].lower() + name[1:] if first.isalpha() and first.istitle() else name


def model_label(comparison: Comparison, model: str) -> str:
    return models_for(comparison.results.binary)[model].label


def number(value: float, sign: str = "") -> str:
    return f"{round(value, 3) + 0.0:{sign}.3f}".replace("-", "−")


def amount(value: float, signed: bool = False) -> str:
    """A figure in the outcome's own unit, however large or small that is."""
    return ("+" if signed and value > 0 else "") + significant_figures(value, 3)


def gain_text(gain: Estimate, level: str = "95% CI ") -> str:
    if math.isnan(gain.low):
        return number(gain.value, "+")
    return f"{number(gain.value, '+')} ({level}{number(gain.low)} to {number(gain.high)})"


def difference_text(comparison: Comparison, gain: Estimate) -> str:
    """A difference with its corrected interval or, as published, with the paper's p and stars."""
    if comparison.results.protocol.corrected_tests or math.isnan(gain.p):
        return gain_text(gain)
    return f"{number(gain.value, '+')} ({format_p(gain.p)}, {stars(gain.p)})"


def difference_meaning(comparison: Comparison) -> str:
    if comparison.results.protocol.corrected_tests:
        return "Intervals allow for splits sharing people (Nadeau-Bengio)."
    return (
        "As published, tests are independent t tests over splits (ns p > 0.05; * to **** for "
        "0.05 to 0.0001). Splits share people, so enough of them make any chance difference significant."
    )


def splits_text(count: int) -> str:
    return "1 split" if count == 1 else f"{count:,} splits"


def basis(scope: Scope, comparison: Comparison) -> list[str]:
    """What the result rests on, and how far the run has got."""
    done, wanted = comparison.results.splits, comparison.splits_wanted
    splits = splits_text(done) if done == wanted else f"{done:,} of {splits_text(wanted)}"
    models = [model_label(comparison, model) for model in comparison.models]
    named = " and ".join(models) if len(models) <= 2 else f"{len(models)} models"
    note = f"Rests on {splits} of {scope.counts.text(comparison.people)} people, with {named}"
    if comparison.splits_finished < done:
        note += f"; {comparison.splits_finished:,} have every model so far, and the others the quick ones"
    if comparison.name != COMPARE:
        note = f"The run '{comparison.name}' r{note[1:]}"
    return [f"{note}.", *comparison.notes]


def for_everyone(scope: Scope, answer: str) -> str:
    """For views that the subset selector does not narrow, so that nobody takes them for the subset's."""
    narrowed = scope.selection.subset != "all" or scope.selection.ancestry != "all"
    return f"{answer} This is for everyone, whatever the subset." if narrowed else answer


def among(scope: Scope) -> str:
    subset = scope.selection.subset
    return "" if subset == "all" else f" among {subset_people(subset)}"
