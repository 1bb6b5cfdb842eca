"""A comparison's results, gathered over splits. Pages load this module, so it imports no learner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from prsight.estimates import Estimate
from prsight.ml.cohort import Cohort, Floats, Rows
from prsight.ml.datasets import CONTROL
from prsight.ml.inference import independent_difference, mean_over_splits, verdict
from prsight.ml.ladder import STEPS
from prsight.protocols import Protocol

EVERY = "all"


@dataclass(frozen=True)
class SplitResult:
    index: int
    test: Rows
    scores: list[dict[str, Any]]
    steps: list[dict[str, Any]]
    curves: dict[str, tuple[float, Floats]]  # AUC and ROC curve
    by_prs: Floats
    by_ml: Floats


@dataclass(frozen=True)
class Results:
    protocol: Protocol
    binary: bool
    splits: int
    test_to_train: float
    scores: pd.DataFrame  # split, dataset, model, inner, best, the metrics (NaN if it failed), and failure
    steps: pd.DataFrame  # split, group, step, and the metrics
    curves: dict[str, tuple[Floats, Floats]]  # each split's AUC, and each split's ROC curve
    predictions: pd.DataFrame  # observed, prs, ml: means over the splits that held a person out
    normality: dict[tuple[str, str], float]  # Shapiro-Wilk p by data set and model

    @property
    def papers_metric(self) -> str:
        return "auc" if self.binary else "r2"

    @property
    def ladder_metric(self) -> str:
        return "explained" if self.protocol.ml_ladder and not self.binary else self.papers_metric

    @property
    def failures(self) -> dict[str, tuple[int, int, str]]:
        """For each model that ever failed: how many of its fits did, of how many, and the usual reason."""
        tried = self.scores["model"].value_counts()
        return {
            model: (len(rows), int(tried[model]), rows["failure"].mode()[0])
            for model, rows in self.scores[_failed(self.scores)].groupby("model", sort=False)
        }

    def mean(self, values: Floats) -> Estimate:
        return mean_over_splits(values, self.test_to_train if self.protocol.corrected_tests else 0.0)

    def gain(self, first: pd.Series, second: pd.Series) -> Estimate:
        """The protocol's test of first against second. Both are indexed by split, perhaps with repeats.

        A split counts only if both have it and neither has a NaN there, which is what a failed fit leaves.
        """
        gaps = first.index[first.isna()].union(second.index[second.isna()])
        shared = first.index.intersection(second.index).difference(gaps)
        first, second = first[first.index.isin(shared)], second[second.index.isin(shared)]
        if not self.protocol.corrected_tests:
            return independent_difference(first.to_numpy(), second.to_numpy())
        return self.mean((first.groupby(level=0).mean() - second.groupby(level=0).mean()).to_numpy())

    def by_step(self, group: str) -> pd.DataFrame:
        """The ladder's metric, splits x steps. Empty for a group too small to judge."""
        rows = self.steps[self.steps["group"] == group]
        return rows.pivot(index="split", columns="step", values=self.ladder_metric).dropna()


@dataclass(frozen=True)
class Ladder:
    """`gains` are each step's over the one before; `rivals` are ML's over each model it must beat."""

    splits: int
    means: dict[str, Estimate]
    gains: dict[str, Estimate]
    rivals: dict[str, Estimate]
    verdicts: dict[str, str]


def ladder_of(results: Results, group: str) -> Ladder | None:
    values = results.by_step(group)
    if values.empty:
        return None
    steps = [step for step in STEPS if step in values]
    pairs = zip(steps[1:], steps, strict=False)
    gains = {step: results.gain(values[step], values[before]) for step, before in pairs}
    names = ("prs", "linear", "control") if results.protocol.ml_ladder else ("standard",)
    rivals = {name: results.gain(values["ml"], values[name]) for name in names}
    verdicts = {step: verdict([gain]) for step, gain in gains.items()} | {"ml": verdict([*rivals.values()])}
    means = {step: results.mean(values[step].to_numpy()) for step in values}
    return Ladder(len(values), means, gains, rivals, verdicts)


def gather(cohort: Cohort, protocol: Protocol, splits: Sequence[SplitResult]) -> Results:
    scores = pd.DataFrame([row for split in splits for row in split.scores])
    with_curves = [split.curves for split in splits if split.curves]
    curves = {
        name: (
            np.array([one[name][0] for one in with_curves]),
            np.array([one[name][1] for one in with_curves]),
        )
        for name in (with_curves[0] if with_curves else ())
    }
    tested = float(np.mean([len(split.test) for split in splits]))
    return Results(
        protocol=protocol,
        binary=cohort.binary,
        splits=len(splits),
        test_to_train=tested / (len(cohort.outcome) - tested),
        scores=scores,
        steps=pd.DataFrame([row for split in splits for row in split.steps]),
        curves=curves,
        predictions=_mean_predictions(cohort, splits),
        normality={} if protocol.corrected_tests else _normality(scores, "auc" if cohort.binary else "r2"),
    )


def comparable(scores: pd.DataFrame) -> pd.DataFrame:
    """The rows that may be pooled: a model counts in a split only if it fitted every data set there."""
    rows = scores[(scores["dataset"] != CONTROL) & ~_failed(scores)]
    met = rows.groupby(["split", "model"])["dataset"].transform("size")
    return rows[met == rows["dataset"].nunique()]


def _failed(scores: pd.DataFrame) -> pd.Series:
    return scores.get("failure", pd.Series("", scores.index)).fillna("") != ""


def _mean_predictions(cohort: Cohort, splits: Sequence[SplitResult]) -> pd.DataFrame:
    times, by_prs, by_ml = np.zeros((3, len(cohort.outcome)))
    for split in splits:
        times[split.test] += 1
        by_prs[split.test] += split.by_prs
        by_ml[split.test] += split.by_ml
    times[times == 0] = np.nan
    return pd.DataFrame({"observed": cohort.outcome, "prs": by_prs / times, "ml": by_ml / times}).dropna()


def _normality(scores: pd.DataFrame, metric: str) -> dict[tuple[str, str], float]:
    from scipy.stats import shapiro

    pooled = comparable(scores)
    rows = pd.concat([scores, pooled.assign(model=EVERY), pooled.assign(dataset=EVERY)])
    samples = rows.dropna(subset=metric).groupby(["dataset", "model"])[metric]
    return {arm: float(shapiro(values).pvalue) for arm, values in samples if values.nunique() >= 3}
