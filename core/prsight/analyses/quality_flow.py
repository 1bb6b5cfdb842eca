"""Who is left at each step from the imported files to an analysis, and why the others are not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection, in_subset, selected_score
from prsight.errors import NotApplicable, NotComputed, NotEstimable
from prsight.importing.identifiers import NO_SAMPLE, NO_VISITS
from prsight.labels import score_label, subset_label
from prsight.study.scores import APOE_ALONE, set_of, set_table
from prsight.study.store import Study

Reasons = dict[str, np.ndarray]


@dataclass(frozen=True)
class Step:
    """`count` is the step before's, less `excluded`."""

    label: str
    count: int
    excluded: dict[str, int]


def participant_flow(study: Study, selection: Selection) -> list[Step]:
    people = study.participants.set_index("participant_id")
    steps = _into_study(study, len(people))
    keep = np.ones(len(people), dtype=bool)
    for label, reasons in _stages(study, selection, people).items():
        excluded = {}
        for reason, applies in reasons.items():
            if count := int((keep & applies).sum()):
                excluded[reason] = count
            keep &= ~applies
        steps.append(Step(label, int(keep.sum()), excluded))
    return steps


def _into_study(study: Study, size: int) -> list[Step]:
    strangers = study.query(
        "SELECT min(source) AS source FROM unmatched WHERE reason = ? GROUP BY id", [NO_VISITS]
    )
    excluded = {
        f"in {source} but without visits": int(n) for source, n in strangers.groupby("source").size().items()
    }
    return [
        Step("IDs in the imported files", size + len(strangers), {}),
        Step("in the study", size, excluded),
    ]


def _stages(study: Study, selection: Selection, people: pd.DataFrame) -> dict[str, Reasons]:
    genotyped = {"with usable genotypes": _without_genotypes(study, people)} if study.has("genotypes") else {}
    try:
        name = selected_score(study, selection)
        has_value = score_values(study, selection, name)["raw"].notna().to_numpy()
    except (NotApplicable, NotComputed, NotEstimable):
        return genotyped
    causes = {reason: lacks & ~has_value for stage in genotyped.values() for reason, lacks in stage.items()}
    unknown = "APOE unknown" if name == APOE_ALONE else "no value of this score"
    return {
        f"scored on {score_label(name)}": {**causes, unknown: ~has_value},
        "in its analyses": {**_not_judged(study, selection, name, people), **_outside(selection, people)},
    }


def _without_genotypes(study: Study, people: pd.DataFrame) -> Reasons:
    absent = study.query("SELECT id FROM unmatched WHERE reason = ?", [NO_SAMPLE])["id"]
    return {
        "no genotype sample": np.asarray(people.index.isin(absent)),
        "genotype call rate too low": people["sample_index"].isna().to_numpy(),
    }


def _not_judged(study: Study, selection: Selection, name: str, people: pd.DataFrame) -> Reasons:
    reasons = {}
    if name != APOE_ALONE and (stored := set_of(study, name, selection.protocol)).is_fitted_here:
        split = (
            set_table(study, stored.key, "roles").set_index("participant_id")["split"].reindex(people.index)
        )
        if selection.in_discovery:
            reasons["in the test set"] = ~split.isin(["training", "validation"]).to_numpy()
        else:
            reasons["trained the score"] = (split == "training").to_numpy()
            reasons["tuned the score (validation)"] = (split == "validation").to_numpy()
            reasons["not in the test set"] = (split != "test").to_numpy()
    if study.has("gwas_members"):
        members = study.query("SELECT participant_id FROM gwas_members WHERE score = ?", [name]).iloc[:, 0]
        reasons["in the score's own GWAS"] = np.asarray(people.index.isin(members))
    return reasons


def _outside(selection: Selection, people: pd.DataFrame) -> Reasons:
    return {
        "outside the main ancestry cluster": ~people["main_ancestry"].to_numpy()
        & (selection.ancestry == "main"),
        "APOE unknown": people["apoe"].isna().to_numpy() & (selection.subset != "all"),
        f"outside the {subset_label(selection.subset)} subset": ~in_subset(people, selection).to_numpy(),
    }
