"""What the user has chosen: a score, one of its forms, and a group of people."""

from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from prsight.errors import InputError, NotApplicable, NotComputed, NotEstimable
from prsight.labels import SUBSETS, format_threshold, score_label
from prsight.protocols import protocol_named
from prsight.study.scores import (
    APOE_ALONE,
    Form,
    StoredSet,
    score_names,
    set_of,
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
    return bool(people_by_id(study)["apoe"].notna().any())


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


@lru_cache(maxsize=4)
def people_by_id(study: Study) -> pd.DataFrame:
    return study.participants.set_index("participant_id")
