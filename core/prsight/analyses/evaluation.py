"""Who may be judged on which scores, with their values and covariates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.analyses.score_values import in_own_gwas, roles_in, score_values
from prsight.analyses.selection import Selection, form_of, in_subset, people_by_id, selected_score
from prsight.errors import NotEstimable
from prsight.labels import about, format_threshold, score_label
from prsight.protocols import protocol_named
from prsight.study.scores import (
    APOE_ALONE,
    set_of,
)
from prsight.study.store import Study


@dataclass(frozen=True)
class Evaluation:
    """The people who may be judged on all the named scores. Every frame is indexed by participant ID."""

    people: pd.DataFrame
    values: pd.DataFrame  # a column a score, in `unit`
    z: pd.DataFrame
    percentiles: pd.DataFrame
    groups: pd.DataFrame  # tertile 0, 1 or 2
    unit: str
    notes: tuple[str, ...]


def evaluate(study: Study, selection: Selection, scores: Sequence[str] | None = None) -> Evaluation:
    names = list(scores or [selected_score(study, selection)])
    everyone = people_by_id(study)
    scaled = {name: score_values(study, selection, name) for name in names}
    notes = _form_notes(study, selection, names)
    keep = in_subset(everyone, selection).to_numpy()
    if selection.subset != "all" and (unknown := int(everyone["apoe"].isna().sum())):
        notes.append(f"Left out: {about(unknown)} whose APOE genotype is unknown.")
    for reason, allowed in _restrictions(study, selection, scaled):
        if left_out := int((keep & ~allowed).sum()):
            notes.append(reason.format(n=about(left_out)))
        keep = keep & allowed
    if not keep.any():
        raise NotEstimable("Nobody is left in this selection.")
    people = everyone[keep]

    def column(field: str) -> pd.DataFrame:
        return pd.DataFrame(
            {name: scaled[name][field].to_numpy()[keep] for name in names}, index=people.index
        )

    unit = "SD" if protocol_named(selection.protocol).unit_is_sd else "tenth of the score's range"
    return Evaluation(
        people,
        column("value"),
        column("z"),
        column("percentile"),
        column("group").astype(int),
        unit,
        (*notes,),
    )


def covariates(
    study: Study, people: pd.DataFrame, names: Sequence[str], pcs: int = 5
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Numeric columns for those of `names` that the study has (sex: 1 is male), then up to `pcs` PCs.

    A covariate that does not vary among these people is left out. Gaps stay as NaN, for the caller to count.
    """
    wanted = [*names, *(f"pc{i}" for i in range(1, pcs + 1) if f"pc{i}" in people)]
    frame = people[wanted].copy()
    if "sex" in frame:
        frame["sex"] = frame["sex"].map({"male": 1.0, "female": 0.0})
    frame = frame.astype(float)
    lacking = [name.replace("_", " ") for name in names if people_by_id(study)[name].isna().all()]
    notes = (f"Not adjusted for {' or '.join(lacking)}, which the study lacks.",) if lacking else ()
    return frame.loc[:, frame.max() > frame.min()], notes


def _restrictions(
    study: Study, selection: Selection, scaled: dict[str, pd.DataFrame]
) -> list[tuple[str, np.ndarray]]:
    """Each reason to leave people out, with who it lets through."""
    sets = [set_of(study, name, selection.protocol) for name in scaled if name != APOE_ALONE]
    splits = [roles_in(study, stored.key)["split"] for stored in sets if stored.is_fitted_here]
    has_values = np.all([values["raw"].notna() for values in scaled.values()], axis=0)
    outside_gwas = ~np.any([in_own_gwas(study, name) for name in scaled], axis=0)
    restrictions = [
        ("Left out: {n} who lack a score.", has_values),
        ("Left out: {n} who were in a score's own GWAS.", outside_gwas),
    ]
    if splits and selection.in_discovery:
        discovery = np.all([split.isin(["training", "validation"]) for split in splits], axis=0)
        restrictions.append(("Judged in the people the score was built on, which flatters it.", discovery))
    elif splits:
        test = np.all([split == "test" for split in splits], axis=0)
        restrictions.append(("Judged in test people only: {n} who helped build a score are left out.", test))
    return restrictions


def _form_notes(study: Study, selection: Selection, names: Sequence[str]) -> list[str]:
    notes = []
    for name in names:
        if name == APOE_ALONE:
            continue
        stored = set_of(study, name, selection.protocol)
        form = form_of(stored, name, selection)
        if form.threshold != stored.chosen_threshold:
            notes.append(
                f"Exploratory: p ≤ {format_threshold(form.threshold or 0)} is not the chosen threshold."
            )
        if form.with_apoe and not selection.uses_apoe and stored.kind == "supplied":
            notes.append(f"{score_label(name)} is used as supplied, and may include the APOE region.")
    return list(dict.fromkeys(notes))
