"""Finding a study's comparisons. An unfinished one is shown only where there is no finished one."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

from prsight.analyses.ml.comparison import Comparison, comparison_from
from prsight.analyses.ml.settings import make_settings, outcomes_of, resolve_outcome
from prsight.analyses.outcome import outcome_name
from prsight.analyses.selection import Selection
from prsight.errors import InputError, NotComputed
from prsight.ml.catalogue import FIRST_MODELS
from prsight.study.records import COMMANDS, COMPARE, COMPARISON, ML_SCORE, TRAIN, Run, run_key
from prsight.study.results import cached
from prsight.study.runs import change_notes, find_run, run_table, runs_of
from prsight.study.store import Study

FIRST_SPLITS = 10
FIRST_COMPARISON: dict[str, Any] = {"splits": FIRST_SPLITS, "models": list(FIRST_MODELS)}


@cached(scores=False, durable=True)
def unfinished(study: Study, name: str, protocol: str, outcome: str) -> Comparison | None:
    """What a run has so far; it is put here as its splits end."""
    return None


def discard_unfinished(study: Study, run: Run) -> None:
    if run.method == COMPARISON:
        unfinished.discard(study, run.name, str(run.protocol), run.settings["outcome"])


def comparison_run(study: Study, name: str, protocol: str, outcome: str) -> Run | None:
    return find_run(study, run_key(COMPARISON, protocol, name, outcome))


def find_comparison(study: Study, name: str, protocol: str, outcome: str) -> Comparison | None:
    return _finished(study, name, protocol, outcome) or unfinished.peek(study, name, protocol, outcome)


@lru_cache(maxsize=8)
def _finished(study: Study, name: str, protocol: str, outcome: str) -> Comparison | None:
    run = comparison_run(study, name, protocol, outcome)
    return comparison_from(run, partial(run_table, study, run), change_notes(study, run)) if run else None


def _ml_runs(study: Study) -> list[Run]:
    return [run for run in runs_of(study) if COMMANDS[run.method] == COMPARE]


def comparison_names(study: Study, protocol: str) -> list[str]:
    """The runs that can be shown under this protocol. A named one serves both."""
    runs = sorted(_ml_runs(study), key=lambda run: run.is_named)
    return list(dict.fromkeys(run.name for run in runs if run.is_named or run.protocol == protocol))


def shown_run(study: Study, selection: Selection) -> tuple[str, str]:
    """The name and the protocol of the run that a selection means."""
    name = selection.run_among(comparison_names(study, selection.protocol), COMPARE)
    protocols = {str(run.protocol) for run in _ml_runs(study) if run.name == name and run.is_named}
    return name, protocols.pop() if len(protocols) == 1 else selection.protocol


def compared_outcomes(study: Study, name: str, protocol: str) -> list[str]:
    """In the study's order, then any that it no longer has."""
    runs = [run for run in runs_of(study, COMPARISON) if (run.name, run.protocol) == (name, protocol)]
    done = [run.settings["outcome"] for run in runs]
    known = dict.fromkeys([*outcomes_of(study), *done])
    return [each for each in known if each in done or unfinished.exists(study, name, protocol, each)]


def shown_outcome(study: Study, name: str, protocol: str, outcome: str | None = None) -> str:
    """None is the first outcome that has been compared, or failing that the study's first."""
    if outcome is None:
        outcome = next(iter(compared_outcomes(study, name, protocol)), None)
    return (
        outcome
        if outcome and comparison_run(study, name, protocol, outcome)
        else resolve_outcome(study, outcome)
    )


def shown_comparison(study: Study, selection: Selection, outcome: str | None = None) -> Comparison:
    name, protocol = shown_run(study, selection)
    outcome = shown_outcome(study, name, protocol, outcome)
    if comparison := find_comparison(study, name, protocol, outcome):
        return comparison
    if name != COMPARE and name not in (known := comparison_names(study, protocol)):
        raise InputError(f"The study has no ML run named '{name}'. Its runs: {', '.join(known) or 'none'}.")
    make_settings(study, outcome, protocol)  # What the study lacks is said before a button is offered.
    message = (
        f"PRS and ML-PRS have not been compared for {outcome_name(outcome)} under the {protocol} protocol."
    )
    raise NotComputed(message, "compare", name=name, outcome=outcome, protocol=protocol, **FIRST_COMPARISON)


def tabled_comparisons(study: Study, selection: Selection, outcome: str | None) -> list[Comparison]:
    """Those of the runs named, or else of all runs; for one outcome or, with None, for all compared."""
    known = comparison_names(study, selection.protocol)
    of_scores = [Selection(score).run_among(known, COMPARE) for score in selection.named_scores]
    wanted = None if outcome == "all" else outcome
    found = []
    for run in [selection.run] if selection.run else dict.fromkeys(of_scores or known):
        name, protocol = shown_run(study, Selection(protocol=selection.protocol, run=run))
        for each in (
            [shown_outcome(study, name, protocol, wanted)]
            if wanted
            else compared_outcomes(study, name, protocol)
        ):
            found.append(find_comparison(study, name, protocol, each))
    if not (found or wanted):
        name, protocol = shown_run(study, selection)
        found = [
            find_comparison(study, name, protocol, each) for each in compared_outcomes(study, name, protocol)
        ]
    return list(filter(None, found)) or [shown_comparison(study, selection, wanted)]


def scored_outcome(study: Study, name: str, protocol: str) -> str | None:
    """The outcome that the run's ML-PRS predicts."""
    run = find_run(study, run_key(ML_SCORE, protocol, name))
    return str(run.settings["outcome"]) if run else None


def runs_read(study: Study, name: str, panels: Sequence[str]) -> dict[str, object]:
    """The runs on which an ML run of this name depends: its own, and those that give its split and panel."""
    runs = [run for run in runs_of(study) if run.name in (name, TRAIN) or set(run.scores) & set(panels)]
    return {run.key: (run.identity, run.scores) for run in runs}
