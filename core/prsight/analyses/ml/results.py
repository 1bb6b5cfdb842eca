"""The stored comparisons, as pages and reports read them. The latest run of an outcome is the one shown."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from prsight.analyses.ml.design import Design, is_current, make_design
from prsight.analyses.ml.outcomes import outcome_name, outcomes_of, resolve_outcome
from prsight.analyses.selection import Selection
from prsight.errors import NotApplicable, NotComputed
from prsight.folds import FOLDS
from prsight.ml.catalogue import FIRST_MODELS, models_for
from prsight.ml.cohort import Layout, Mask
from prsight.ml.datasets import DATASETS, ENCODINGS
from prsight.ml.plan import Arms
from prsight.ml.results import Results
from prsight.study.results import cached
from prsight.study.scores import sets_under
from prsight.study.store import Study

FIRST_SPLITS = 10
FIRST_COMPARISON: dict[str, Any] = {"splits": FIRST_SPLITS, "models": list(FIRST_MODELS)}


@dataclass(frozen=True)
class Comparison:
    """`splits_wanted` and `arms` are what was asked for; `results` may rest on less while a run goes on."""

    design: Design
    arms: Arms
    splits_wanted: int
    splits_finished: int  # those with every model asked for
    layout: Layout
    panel: pd.DataFrame
    left_out: dict[str, int]
    demographics: pd.DataFrame
    groups: dict[str, Mask]
    notes: tuple[str, ...]
    results: Results

    @property
    def models(self) -> tuple[str, ...]:
        return max(self.arms.values(), key=len)

    @property
    def people(self) -> int:
        return len(self.groups[group_of(Selection())])

    def members(self, selection: Selection) -> Mask:
        if group_of(selection) not in self.groups:
            raise NotApplicable("This study has no APOE genotypes, so it cannot be divided by APOE.")
        return self.groups[group_of(selection)]


def group_of(selection: Selection) -> str:
    """The name under which a selection's people are judged."""
    return f"{selection.subset}/{selection.ancestry}"


@cached(version=1, scores=False, durable=True)
def stored_comparison(study: Study, outcome: str, protocol: str) -> Comparison:
    """Written by `compare`; asked for before that, it says how to make it."""
    raise _not_compared(study, outcome, protocol)


def _not_compared(study: Study, outcome: str, protocol: str) -> NotComputed:
    make_design(study, outcome, protocol)  # What the study lacks is said before a button is offered.
    message = (
        f"PRS and ML-PRS have not been compared for {outcome_name(outcome)} under the {protocol} protocol."
    )
    return NotComputed(message, "compare", outcome=outcome, protocol=protocol, **FIRST_COMPARISON)


def find_comparison(study: Study, outcome: str, protocol: str) -> Comparison | None:
    comparison = stored_comparison.peek(study, outcome, protocol)
    return comparison if comparison and is_current(study, comparison.design) else None


def compared_outcomes(study: Study, protocol: str = "held-out") -> list[str]:
    return [outcome for outcome in outcomes_of(study) if find_comparison(study, outcome, protocol)]


def shown_outcome(study: Study, protocol: str, outcome: str | None = None) -> str:
    """None is the first outcome that has been compared, or failing that the study's first."""
    if outcome is None:
        outcome = next((name for name in outcomes_of(study) if find_comparison(study, name, protocol)), None)
    return resolve_outcome(study, outcome)


def tabled_outcomes(study: Study, protocol: str, outcome: str | None) -> list[str]:
    """For a table, None is every outcome that has been compared."""
    compared = compared_outcomes(study, protocol) if outcome in (None, "all") else []
    return compared or [resolve_outcome(study, None if outcome == "all" else outcome)]


def latest_comparison(study: Study, protocol: str, outcome: str | None = None) -> Comparison:
    outcome = shown_outcome(study, protocol, outcome)
    if comparison := find_comparison(study, outcome, protocol):
        return comparison
    raise _not_compared(study, outcome, protocol)


def scored_outcome(study: Study, protocol: str) -> str | None:
    """The outcome that the stored ML-PRS predicts."""
    return next(
        (stored.details["outcome"] for stored in sets_under(study, protocol) if stored.kind == "ml"), None
    )


def comparison_settings(study: Study, selection: Selection, outcome: str | None = None) -> dict[str, Any]:
    """Everything a methods section must state about the comparison on show, as JSON values."""
    comparison = latest_comparison(study, selection.protocol, outcome)
    design, catalogue = comparison.design, models_for(comparison.results.binary)
    return {
        "outcome": design.outcome,
        "outcome_name": outcome_name(design.outcome),
        "binary": comparison.results.binary,
        "protocol": design.protocol,
        "seed": design.seed,
        "people": comparison.people,
        "splits": comparison.results.splits,
        "splits_with_every_model": comparison.splits_finished,
        "inner_folds": FOLDS,
        "panel": design.panel,
        "variants": list(comparison.layout.variants),
        "covariates": list(comparison.layout.covariates),
        "encoding": ENCODINGS[design.encoding],
        "datasets": [DATASETS[name] for name in comparison.arms if name in DATASETS],
        "models": [catalogue[name].label for name in comparison.models],
        "grids": {
            catalogue[name].label: catalogue[name].fixed | catalogue[name].grid for name in comparison.models
        },
        "notes": list(comparison.notes),
    }
