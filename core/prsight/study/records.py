"""Runs and their models: the record of everything that a study has scored, trained or compared."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from prsight.labels import RUN_SEPARATOR

# The registered name of each method, in the order of listing, with the command that makes its runs.
LASSO, ML_SCORE, COMPARISON, SHAP = "lasso", "ml-prs", "comparison", "shap"
WEIGHTS, CLUMP, SUPPLIED = "weights", "clump", "supplied"
COMMANDS = {
    LASSO: "train",
    ML_SCORE: "compare",
    COMPARISON: "compare",
    SHAP: "compare",
    WEIGHTS: "score",
    CLUMP: "score",
    SUPPLIED: "import",
}
# A run that was given no name has its command's, and its scores have bare names.
TRAIN, COMPARE = COMMANDS[LASSO], COMMANDS[ML_SCORE]


@dataclass(frozen=True)
class Form:
    """One version of a score."""

    score: str
    threshold: float | None = None
    with_apoe: bool = True


@dataclass(frozen=True)
class Run:
    """What one method made, and how. Storing it replaces the run of the same key."""

    key: str
    name: str
    method: str
    protocol: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # with every default resolved
    inputs: Mapping[str, str] = field(default_factory=dict)  # the digest of each column that it read
    versions: Mapping[str, str] = field(default_factory=dict)
    finished: str = ""
    forms: tuple[Form, ...] = ()
    chosen_threshold: float | None = None
    gwas_sources: tuple[str, ...] = ()  # the scores whose listed GWAS members also built this one
    details: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    identity: str = ""  # stays while the run is applied again or added to, and differs for any other
    applied_to: str = ""  # the genotypes and people that its scores' values are for
    unscored: str = ""  # why its weights no longer fit the study, which hides its scores

    @cached_property
    def models(self) -> tuple["Model", ...]:
        return tuple(Model(name, self) for name in dict.fromkeys(form.score for form in self.forms))

    @property
    def scores(self) -> tuple[str, ...]:
        return tuple(model.name for model in self.models)

    @property
    def thresholds(self) -> tuple[float, ...]:
        return tuple(sorted({form.threshold for form in self.forms if form.threshold is not None}))

    @property
    def is_named(self) -> bool:
        return self.name not in (TRAIN, COMPARE)


@dataclass(frozen=True)
class Model:
    """One fitted score. Its run's tables hold its weights or predictor, its values and who built it."""

    name: str
    run: Run

    @property
    def has_builders(self) -> bool:
        """Whether people known to this study were fitted or tuned on, here or in a parent."""
        return "roles" in self.run.files

    @property
    def has_weights(self) -> bool:
        """Whether it has weights on the study's present variants."""
        return "weights" in self.run.files


def run_key(*parts: str) -> str:
    return "/".join(parts)


def score_of(run_name: str, stem: str) -> str:
    return stem if run_name in (TRAIN, COMPARE) else f"{run_name}{RUN_SEPARATOR}{stem}"
