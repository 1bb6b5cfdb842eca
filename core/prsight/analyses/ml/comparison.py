"""A comparison's results, and how a run holds them: as plain tables, which outlast any change of the code."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from prsight.analyses.ml.inputs import Assembled, assemble, group_of
from prsight.analyses.ml.settings import ComparisonSettings
from prsight.analyses.selection import Selection
from prsight.errors import NotApplicable
from prsight.exclusions import Exclusion
from prsight.ml.cohort import Layout, Mask
from prsight.ml.plan import Arms
from prsight.ml.results import Results
from prsight.protocols import protocol_named
from prsight.study.records import Run
from prsight.study.runs import changed_inputs
from prsight.study.store import Study


@dataclass(frozen=True)
class Comparison:
    """`splits_wanted` and `arms` are what was asked for; `results` may rest on less while a run goes on."""

    name: str
    settings: ComparisonSettings
    arms: Arms
    splits_wanted: int
    splits_finished: int  # those with every model asked for
    layout: Layout
    panel: pd.DataFrame
    exclusions: tuple[Exclusion, ...]
    demographics: pd.DataFrame
    groups: pd.DataFrame  # who is in each judged group, by participant ID
    sizes: dict[str, int]  # of those groups, counting people who have left the study since
    notes: tuple[str, ...]
    results: Results

    @property
    def models(self) -> tuple[str, ...]:
        return max(self.arms.values(), key=len)

    @property
    def people(self) -> int:
        return self.size(Selection())

    def size(self, selection: Selection) -> int:
        if group_of(selection) not in self.sizes:
            raise NotApplicable("This study has no APOE genotypes, so it cannot be divided by APOE.")
        return self.sizes[group_of(selection)]

    def members(self, selection: Selection) -> Mask:
        self.size(selection)  # refuses a subset that the study cannot have
        return np.asarray(self.groups[group_of(selection)], dtype=bool)


def settings_of(run: Run) -> ComparisonSettings:
    recorded = {field.name: run.settings[field.name] for field in fields(ComparisonSettings)}
    return ComparisonSettings(**{**recorded, "covariates": tuple(recorded["covariates"])})


def layout_of(recorded: Mapping[str, Any]) -> Layout:
    covariates, variants, weights = (tuple(recorded[name]) for name in ("covariates", "variants", "weights"))
    return Layout(covariates, variants, weights, recorded["encoding"])


def details_and_tables(comparison: Comparison) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    results = comparison.results
    details = {
        "arms": comparison.arms,
        "layout": asdict(comparison.layout),
        "people": comparison.people,
        "exclusions": [(each.reason, each.count) for each in comparison.exclusions],
        "groups": comparison.sizes,
        "notes": comparison.notes,
        "binary": results.binary,
        "splits": results.splits,
        "splits_finished": comparison.splits_finished,
        "test_to_train": results.test_to_train,
        "normality": [(*arm, p) for arm, p in results.normality.items()],
    }
    # Groups go by number, as DuckDB would take two cohorts' names that differ in case alone for one.
    people = comparison.groups.set_axis(
        [f"in_{number}" for number in range(comparison.groups.shape[1])], axis=1
    )
    curves = [(name, *split) for name, each in results.curves.items() for split in zip(*each, strict=True)]
    return details, {
        "panel": comparison.panel,
        "demographics": comparison.demographics,
        "people": people.reset_index(names="participant_id").join(results.predictions),
        "scores": results.scores,
        "steps": results.steps,
        "curves": pd.DataFrame(curves, columns=["name", "auc", "curve"]),
    }


def comparison_from(run: Run, table: Callable[[str], pd.DataFrame], notes: tuple[str, ...]) -> Comparison:
    details, people = run.details, table("people")
    curves = table("curves").groupby("name", sort=False) if details["binary"] else ()
    results = Results(
        protocol=protocol_named(str(run.protocol)),
        binary=details["binary"],
        splits=details["splits"],
        test_to_train=details["test_to_train"],
        scores=table("scores"),
        steps=table("steps"),
        curves={name: (rows["auc"].to_numpy(), np.stack(rows["curve"])) for name, rows in curves},
        predictions=people[["observed", "prs", "ml"]].dropna(),
        normality={(dataset, model): p for dataset, model, p in details["normality"]},
    )
    return Comparison(
        name=run.name,
        settings=settings_of(run),
        arms={dataset: tuple(models) for dataset, models in details["arms"].items()},
        splits_wanted=run.settings["splits"],
        splits_finished=details["splits_finished"],
        layout=layout_of(details["layout"]),
        panel=table("panel"),
        exclusions=tuple(Exclusion(*each) for each in details["exclusions"]),
        demographics=table("demographics"),
        groups=people.set_index("participant_id")
        .filter(regex="^in_")
        .set_axis(list(details["groups"]), axis=1),
        sizes=details["groups"],
        notes=(*details["notes"], *notes),
        results=results,
    )


def assembled_again(study: Study, run: Run) -> Assembled:
    """More can be measured on a comparison's splits only while its very people and variants can be had."""
    if not changed_inputs(study, run):
        assembled = assemble(study, settings_of(run))
        cohort, recorded = assembled.cohort, run.details["layout"]
        if (len(cohort.outcome), list(cohort.layout.weights)) == (run.details["people"], recorded["weights"]):
            return assembled
    raise NotApplicable(
        "This comparison's data or panel have changed. Run it again before measuring more on it."
    )
