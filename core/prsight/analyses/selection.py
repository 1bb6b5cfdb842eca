"""What the user has chosen: a score, one of its forms, and a group of people."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from prsight.errors import InputError, NotApplicable, NotComputed, NotEstimable
from prsight.exclusions import Rule, apply_rules
from prsight.labels import SUBSETS, format_threshold, score_label, split_score_name, subset_label
from prsight.protocols import protocol_named
from prsight.study.records import LASSO, Form, Model
from prsight.study.scores import APOE_ALONE, model_named, models_under, trainable_names
from prsight.study.store import Study

# The fields of a selection that only some results take.
QUESTION = {
    "outcome": "an outcome",
    "covariates": "covariates",
    "pcs": "a number of PCs",
    "where": "a filter",
    "by": "a split into groups",
}
MODELLED = ("outcome", "covariates", "pcs", "where")
SAMPLES = ("test", "discovery")
ANCESTRIES = ("all", "main")
_GENOTYPES = {"e3e3": ["e3/e3"], "e4": ["e2/e4", "e3/e4", "e4/e4"], "non-e4": ["e2/e2", "e2/e3", "e3/e3"]}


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
    beside: tuple[str, ...] = ()  # where several scores are shown, these with `score`; by default all
    run: str | None = None  # whose training or comparison is shown; by default that of `score`
    outcome: str | None = None  # such as "mci", "mmse" or "mmse<=23"; by default dementia
    covariates: tuple[str, ...] = ()  # beside the usual ones
    pcs: int | None = None
    where: tuple[str, ...] = ()  # conditions such as "age>=70", all of which must hold
    by: str | None = None  # a column or a condition that splits people into groups
    group: str | None = None  # only this one of them

    def __post_init__(self) -> None:
        protocol_named(self.protocol)
        for name in ("beside", "covariates", "where"):
            given = getattr(self, name) or ()
            if isinstance(given, str):
                given = [given]
            object.__setattr__(self, name, tuple(text for text in given if name == "beside" or text.strip()))
        if not all(isinstance(text, str | None) for text in (self.outcome, self.by)):
            raise InputError("Give one outcome and one split, as text. Ask again for another.")
        if self.pcs is not None and not (isinstance(self.pcs, Integral) and self.pcs >= 0):
            raise InputError("The number of PCs must be a whole number, 0 or more.")
        for name, allowed in (("subset", SUBSETS), ("sample", SAMPLES), ("ancestry", ANCESTRIES)):
            if getattr(self, name) not in allowed:
                raise InputError(f"The {name} must be one of {', '.join(allowed)}.")

    @classmethod
    def of(cls, score: str | Sequence[str] | None = None, **choices: Any) -> "Selection":
        """From a user's keywords, among which `score` can be a list."""
        if unknown := sorted(choices.keys() - CHOICES):
            raise InputError(f"There is no choice '{unknown[0]}' here.")
        names = [score] if isinstance(score, str) else list(score or ())
        choices.setdefault("beside", names[1:])
        return cls(names[0] if names else None, **choices)

    def asking(self, parts: Collection[str]) -> "Selection":
        """With only these parts of the question."""
        return replace(self, **{part: getattr(Selection, part) for part in QUESTION if part not in parts})

    def require_only(self, parts: Collection[str], of: str) -> None:
        """A part of the question that would be passed over is refused."""
        for part, words in QUESTION.items():
            if part not in parts and getattr(self, part) != getattr(Selection, part):
                raise InputError(f"{of} does not take {words}.")

    @property
    def named_scores(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*([self.score] if self.score else []), *self.beside]))

    @property
    def uses_apoe(self) -> bool:
        return self.with_apoe and self.subset != "e3e3"

    @property
    def in_discovery(self) -> bool:
        return self.sample == "discovery" and not protocol_named(self.protocol).evaluate_test_only

    @property
    def sets(self) -> tuple[str, ...]:
        """The parts of a trained score's split in which it is judged."""
        return ("training", "validation") if self.in_discovery else ("test",)

    def run_among(self, names: Sequence[str], unnamed: str) -> str:
        """The run asked for or else, of those that there are, the score's own or the first."""
        own = split_score_name(self.score or "")[0] or unnamed
        return self.run or (own if own in names or not names else names[0])


CHOICES = frozenset(field.name for field in fields(Selection)) - {"group"}


def default_score(study: Study, protocol: str = "held-out") -> str:
    if models := models_under(study, protocol):
        first = models[0]
        # The last score of a training run combines the others.
        return first.run.scores[-1] if first.run.method == LASSO else first.name
    if trainable_names(study):
        raise NotComputed("This study has no scores yet.", "train", protocol=protocol)
    if has_apoe(study):
        return APOE_ALONE
    raise NotApplicable("This study has no scores. Import some, or import genotypes and score them.")


def selected_score(study: Study, selection: Selection) -> str:
    return selection.score or default_score(study, selection.protocol)


def models_named(study: Study, selection: Selection, names: Sequence[str]) -> list[Model]:
    """APOE alone has none."""
    return [model_named(study, name, selection.protocol) for name in names if name != APOE_ALONE]


def has_apoe(study: Study) -> bool:
    return bool(people_by_id(study)["apoe"].notna().any())


def form_of(model: Model, selection: Selection) -> Form:
    """The version of a score that a selection means. A score with one APOE form only keeps that one."""
    run, threshold = model.run, None
    if run.thresholds:
        threshold = selection.threshold or run.chosen_threshold
        if threshold not in run.thresholds:
            known = ", ".join(map(format_threshold, run.thresholds))
            raise InputError(f"{score_label(model.name)} was not made at p ≤ {threshold}. It has {known}.")
    for with_apoe in (selection.uses_apoe, not selection.uses_apoe):
        if (form := Form(model.name, threshold, with_apoe)) in run.forms:
            return form
    raise NotEstimable(f"{score_label(model.name)} has no variants at this threshold.")


def subset_rules(people: pd.DataFrame, selection: Selection) -> list[Rule]:
    """Who is outside the chosen APOE and ancestry group. Unknown APOE is in no APOE subset."""
    rules = []
    if selection.ancestry == "main":
        rules.append(Rule("outside the main ancestry cluster", ~people["main_ancestry"], is_filter=True))
    if selection.subset != "all":
        if people["apoe"].isna().all():
            raise NotApplicable("This study has no APOE genotypes, so it cannot be divided by APOE.")
        others = ~people["apoe"].isin(_GENOTYPES[selection.subset])
        rules.append(Rule("whose APOE genotype is unknown", people["apoe"].isna()))
        rules.append(Rule(f"outside the {subset_label(selection.subset)} subset", others, is_filter=True))
    return rules


def in_subset(people: pd.DataFrame, selection: Selection) -> pd.Series:
    return pd.Series(
        apply_rules(np.ones(len(people), bool), subset_rules(people, selection))[0], people.index
    )


@lru_cache(maxsize=4)
def people_by_id(study: Study) -> pd.DataFrame:
    return study.participants.set_index("participant_id")
