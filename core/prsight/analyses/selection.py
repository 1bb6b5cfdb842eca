"""What the user has chosen, and so which people are judged on which values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from prsight.errors import InputError, NotApplicable, NotComputed, NotEstimable
from prsight.genetics.published import alzheimer_variants
from prsight.labels import SUBSETS, about, format_threshold, score_label
from prsight.outcomes.scaling import scale_score
from prsight.protocols import protocol_named
from prsight.study.scores import (
    APOE_ALONE,
    ML_PRS,
    Form,
    StoredSet,
    raw_values,
    score_names,
    score_sets,
    set_of,
    set_table,
    trainable_names,
)
from prsight.study.store import Study

SAMPLES = ("test", "discovery")
ANCESTRIES = ("all", "main")


@dataclass(frozen=True)
class Selection:
    """`score` None is the study's default score, and `threshold` None the one that training chose."""

    score: str | None = None
    threshold: float | None = None
    with_apoe: bool = True
    subset: str = "all"
    protocol: str = "held-out"
    sample: str = "test"  # "discovery" counts only under the as-published protocol
    ancestry: str = "all"

    def __post_init__(self) -> None:
        protocol_named(self.protocol)
        for name, allowed in (("subset", SUBSETS), ("sample", SAMPLES), ("ancestry", ANCESTRIES)):
            if getattr(self, name) not in allowed:
                raise InputError(f"The {name} must be one of {', '.join(allowed)}.")

    @property
    def uses_apoe(self) -> bool:
        return self.with_apoe and self.subset != "e3e3"

    @property
    def in_discovery(self) -> bool:
        return self.sample == "discovery" and not protocol_named(self.protocol).evaluate_test_only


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


def default_score(study: Study, protocol: str = "held-out") -> str:
    names = score_names(study, protocol)
    if names:
        trained = [name for name in names if set_of(study, name, protocol).kind == "trained"]
        return trained[-1] if trained else names[0]  # the last trained score combines the others
    if trainable_names(study):
        raise NotComputed("This study has no scores yet.", "train", protocol=protocol)
    if has_apoe(study):
        return APOE_ALONE
    raise NotApplicable("This study has no scores. Import some, or import genotypes and score them.")


def selected_score(study: Study, selection: Selection) -> str:
    return selection.score or default_score(study, selection.protocol)


def has_apoe(study: Study) -> bool:
    return bool(_people(study)["apoe"].notna().any())


def form_of(stored: StoredSet, name: str, selection: Selection) -> Form:
    """The version of a score that a selection means. A score with one APOE form only keeps that one."""
    threshold = None
    if stored.thresholds:
        threshold = selection.threshold or stored.chosen_threshold
        if threshold not in stored.thresholds:
            known = ", ".join(map(format_threshold, stored.thresholds))
            raise InputError(f"{score_label(name)} was not made at p ≤ {threshold}. It has {known}.")
    for with_apoe in (selection.uses_apoe, not selection.uses_apoe):
        if (form := Form(name, threshold, with_apoe)) in stored.forms:
            return form
    raise NotEstimable(f"{score_label(name)} has no variants at this threshold.")


def score_values(study: Study, selection: Selection, name: str) -> pd.DataFrame:
    """Everyone's raw, z, value, percentile and group, on a scale that no choice of people changes."""
    unit_is_sd = protocol_named(selection.protocol).unit_is_sd
    if name == APOE_ALONE:
        return _scaled(study, None, Form(name), unit_is_sd)
    stored = set_of(study, name, selection.protocol)
    return _scaled(study, stored.key, form_of(stored, name, selection), unit_is_sd)


def evaluate(study: Study, selection: Selection, scores: Sequence[str] | None = None) -> Evaluation:
    names = list(scores or [selected_score(study, selection)])
    everyone = _people(study)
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


def in_subset(people: pd.DataFrame, selection: Selection) -> pd.Series:
    """Who is in the chosen APOE and ancestry group. Unknown APOE is in no APOE subset."""
    keep = people["main_ancestry"] | (selection.ancestry == "all")
    if selection.subset == "all":
        return keep
    if people["apoe"].isna().all():
        raise NotApplicable("This study has no APOE genotypes, so it cannot be divided by APOE.")
    genotypes = {
        "e3e3": ["e3/e3"],
        "e4": ["e2/e4", "e3/e4", "e4/e4"],
        "non-e4": ["e2/e2", "e2/e3", "e3/e3"],
    }
    return keep & people["apoe"].isin(genotypes[selection.subset])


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
    lacking = [name.replace("_", " ") for name in names if _people(study)[name].isna().all()]
    notes = (f"Not adjusted for {' or '.join(lacking)}, which the study lacks.",) if lacking else ()
    return frame.loc[:, frame.max() > frame.min()], notes


@lru_cache(maxsize=4)
def _people(study: Study) -> pd.DataFrame:
    return study.participants.set_index("participant_id")


@lru_cache(maxsize=8)
def _splits(study: Study, key: str) -> pd.DataFrame:
    roles = set_table(study, key, "roles").set_index("participant_id").reindex(_people(study).index)
    return pd.DataFrame({"split": roles["split"].astype("category"), "fitted": roles["fitted"].eq(True)})


def _gwas_members(study: Study, name: str) -> np.ndarray:
    """Who was in the GWAS behind this score or, for ML-PRS, behind the score that gave it its variants."""
    listed = []
    if study.has("gwas_members"):
        panels = [stored.details["panel"] for stored in score_sets(study) if stored.kind == "ml"]
        names = panels if name == ML_PRS else [name]
        listed = study.query("SELECT participant_id FROM gwas_members WHERE score IN ?", [names]).iloc[:, 0]
    return np.asarray(_people(study).index.isin(listed))


def _restrictions(
    study: Study, selection: Selection, scaled: dict[str, pd.DataFrame]
) -> list[tuple[str, np.ndarray]]:
    """Each reason to leave people out, with who it lets through."""
    sets = [set_of(study, name, selection.protocol) for name in scaled if name != APOE_ALONE]
    splits = [_splits(study, stored.key)["split"] for stored in sets if stored.is_fitted_here]
    has_values = np.all([values["raw"].notna() for values in scaled.values()], axis=0)
    outside_gwas = ~np.any([_gwas_members(study, name) for name in scaled], axis=0)
    restrictions = [
        ("Left out: {n} without a value on every score shown.", has_values),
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


def _apoe_alone(people: pd.DataFrame) -> pd.Series:
    if people["apoe"].isna().all():
        raise NotApplicable("This study has no APOE genotypes.")
    beta = alzheimer_variants().set_index("rsid")["beta"]
    weights = {
        genotype: genotype.count("4") * beta["rs429358"] + genotype.count("2") * beta["rs7412"]
        for genotype in people["apoe"].dropna().unique()
    }
    return people["apoe"].map(weights).astype(float)


@lru_cache(maxsize=32)
def _scaled(study: Study, key: str | None, form: Form, unit_is_sd: bool) -> pd.DataFrame:
    people = _people(study)
    if key is None:
        raw = _apoe_alone(people)
        return scale_score(raw, raw, None if unit_is_sd else raw)
    stored = next(stored for stored in score_sets(study) if stored.key == key)
    raw = raw_values(study, stored, form).reindex(people.index)
    reference, training = raw[~_gwas_members(study, form.score)], raw
    if stored.is_fitted_here:
        roles = _splits(study, key)
        reference, training = raw[~roles["fitted"]], raw[roles["split"] == "training"]
    return scale_score(raw, reference, None if unit_is_sd else training)
