"""The held-out and as-published protocols on the same study."""

import math
from dataclasses import replace

import pandas as pd

from prsight.analyses.training.optimism import odds_by_split, variance_by_split
from prsight.analyses.training.results import TrainedRun, trained_run, training_names
from prsight.counts import Counts
from prsight.endophenotype.settings import score_name
from prsight.endophenotype.split import SPLITS
from prsight.errors import NotEstimable
from prsight.figures.protocols import side_by_side as draw
from prsight.labels import domain_label, format_threshold, score_label
from prsight.protocols import AS_PUBLISHED, HELD_OUT, PROTOCOLS, Protocol
from prsight.study.records import TRAIN, score_of
from prsight.views.from_counts import correlation_limit
from prsight.views.panel import Panel, Scope, view
from prsight.views.scan import default_component

_DIFFERENCES = (
    ("Who is in the PCA and scan", "training people", "training and validation people"),
    ("APOE and the other SNPs", "APOE weighted alone; the rest shrunk in validation", "one joint fit"),
    ("Refit", "ridge once SNPs exceed a tenth of the people", "least squares"),
    ("Unit of a score", "SD outside the scan", "a tenth of its range in training"),
    ("Who is judged", "test people", "also those who built the score"),
    ("Age in the odds model", "at baseline", "at diagnosis or the last visit"),
    ("Survival", "delayed entry, incident cases, MCI included", "no entry age, prevalent cases, no MCI"),
    ("Onset", "C-index, calibration and error in years", "correlation over deciles"),
    ("Trajectories", "random intercept and slope", "random intercept"),
    ("People in the ML comparison", "everyone, families kept together", "main ancestry, unrelated"),
    ("ML against PRS", "a ladder of nested models as well", "r² by model and data set"),
    ("Test between models", "corrected paired t", "independent t over splits"),
    ("Importance", "a variant with all its columns", "each column alone"),
)


@view("protocols-biomarkers", "Biomarkers under both protocols")
def side_by_side(scope: Scope, *, component: str | None = None) -> Panel:
    runs = both_runs(scope)
    domain = str(component or default_component(scope, runs[HELD_OUT.name]))
    score = _in_both(runs, score_of(runs[HELD_OUT.name].record.name, score_name(domain)))
    tables = {
        name: variance_by_split(
            scope.study, replace(scope.selection, protocol=name, score=None, run=run.record.name), domain
        )
        for name, run in runs.items()
    }
    if scope.counts.are_rounded:
        tables = {name: _for_rounded_sizes(scope.counts, table) for name, table in tables.items()}
    answer = _headline(tables, score, "an R²", "{:z.1%}")
    caption = (
        f"R² with the mean of a person's adjusted {domain_label(domain)} markers, with 95% intervals; "
        "below 0 the score points the wrong way. Test people may have fewer markers, which affects APOE too."
    )
    figure = draw(tables, score, "Variance explained", ratio=False)
    return Panel(answer, figure, _table(scope, tables, "R²"), caption, _notes(runs))


@view("protocols-odds", "Dementia under both protocols")
def odds(scope: Scope) -> Panel:
    runs = both_runs(scope)
    score = _in_both(runs, runs[HELD_OUT.name].form(scope.selection).score)
    tables = {
        name: odds_by_split(scope.study, replace(scope.selection, protocol=name, run=run.record.name), score)
        for name, run in runs.items()
    }
    answer = _headline(tables, score, "an odds ratio", "{:.2f}")
    caption = (
        "Odds of dementia per SD, with 95% intervals. Both sides use the held-out odds model and unit, "
        "so that only the way the score was built differs."
    )
    figure = draw(tables, score, "Odds ratio per SD", ratio=True)
    return Panel(answer, figure, _table(scope, tables, "Odds ratio"), caption, _notes(runs))


@view("protocol-differences", "How the protocols differ")
def differences(scope: Scope) -> Panel:
    table = pd.DataFrame(_DIFFERENCES, columns=["Step", "Held-out", "As published"])
    answer = f"The protocols are one pipeline, and differ in {len(table)} steps."
    return Panel(answer, None, table, "As published follows the two papers. Held-out is the default.")


def both_runs(scope: Scope) -> dict[str, TrainedRun]:
    name = scope.selection.run_among(training_names(scope.study, scope.selection.protocol), TRAIN)
    return {protocol: trained_run(scope.study, protocol, name) for protocol in PROTOCOLS}


def _in_both(runs: dict[str, TrainedRun], score: str) -> str:
    if not all(score in run.record.scores for run in runs.values()):
        raise NotEstimable(f"Only one protocol has a {score_label(score)}. Train both with the same domains.")
    return score


def _for_rounded_sizes(counts: Counts, table: pd.DataFrame) -> pd.DataFrame:
    """The shares are signed squares of a correlation and its limits."""

    def limit(share: float, end: float, people: int, lost: int) -> float:
        r, exact = (math.copysign(math.sqrt(abs(square)), square) for square in (share, end))
        shown = correlation_limit(counts, r, exact, people, lost)
        return shown * abs(shown)

    ends = ("ci_low", "ci_high")
    return table.assign(
        **{end: list(map(limit, table["estimate"], table[end], table["n"], table["lost"])) for end in ends}
    )


def _headline(tables: dict[str, pd.DataFrame], score: str, statistic: str, style: str) -> str:
    def estimate(protocol: Protocol, split: str) -> str | None:
        value = tables[protocol.name].set_index(["split", "score"])["estimate"].get((split, score))
        return None if value is None else style.format(value).replace("-", "−")

    tested, held = estimate(AS_PUBLISHED, "test"), estimate(HELD_OUT, "test")
    if tested is None:
        raise NotEstimable("Here the score is constant, or there are too few test people to judge it.")
    seen = [f"{value} in {split}" for split in SPLITS[:2] if (value := estimate(AS_PUBLISHED, split))]
    published = f"{', '.join(seen)} and {tested}" if seen else tested
    answer = f"As published, the {score_label(score)} has {statistic} of {published} in test people."
    return f"{answer} Held out, {f'it has {held} there' if held else 'it is constant: no SNP held up'}."


def _table(scope: Scope, tables: dict[str, pd.DataFrame], estimate: str) -> pd.DataFrame:
    table = pd.concat([rows.assign(protocol=name) for name, rows in tables.items() if len(rows)])
    names = {"protocol": "Built under", "split": "Set", "score": "Score", "estimate": estimate}
    names |= {"ci_low": "95% low", "ci_high": "95% high", "n": "People"}
    table = table.assign(score=table["score"].map(score_label)).reset_index(drop=True)
    return scope.counts.table(table[list(names)].rename(columns=names), ["People"])


def _notes(runs: dict[str, TrainedRun]) -> list[str]:
    held, published = runs[HELD_OUT.name], runs[AS_PUBLISHED.name]
    notes = [
        f"Each is at its own chosen threshold: {format_threshold(held.chosen_threshold)} held out, "
        f"{format_threshold(published.chosen_threshold)} as published."
    ]
    if replace(published.settings, protocol=HELD_OUT) != held.settings:
        notes.append("The two were trained with different settings, so more than the protocol differs.")
    return [*notes, *held.notes, *published.notes]
