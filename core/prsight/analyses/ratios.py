"""One effect a score, all in the same people: what the odds, hazard and linear analyses share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import nan

import pandas as pd

from prsight.analyses.pooled import in_groups
from prsight.analyses.sample import Sample
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection, has_apoe, selected_score
from prsight.errors import Damaged, InputError, NotEstimable
from prsight.exclusions import Note, with_notes
from prsight.outcomes.effects import Effect, Floats, require_variation
from prsight.study.scores import APOE_ALONE, score_names
from prsight.study.store import Study

_EVENTS_PER_TERM = 5


@dataclass(frozen=True)
class Ratio:
    """`problem` says why there is no estimate; `extras` are the model's further figures."""

    effect: Effect = field(default_factory=Effect)
    extras: dict[str, float] = field(default_factory=dict)
    problem: str = ""


@dataclass(frozen=True)
class Ratios:
    """`table` has score, estimate, ci_low, ci_high, p, n, events, se, p_bonferroni, extras and problem."""

    table: pd.DataFrame
    unit: str
    adjusted_for: str
    tests: int
    notes: tuple[Note, ...]
    is_ratio: bool = True  # A difference has no events.


Analysis = Callable[[Study, Selection, tuple[str, ...]], Ratios]


def compared_scores(study: Study, selection: Selection, every_score: bool = True) -> tuple[str, ...]:
    """The scores shown together, or only the selected one, and then APOE alone where it is known."""
    others = (selection.beside or score_names(study, selection.protocol)) if every_score else ()
    selected = selected_score(study, selection)
    names = [selected, *others] if selection.beside else [*others, selected]
    return tuple(dict.fromkeys([*names, *([APOE_ALONE] if has_apoe(study) else [])]))


def scores_on_offer(study: Study, selection: Selection) -> int:
    """What a p-value is corrected for: showing one score does not undo having had the others to pick from."""
    return max(1, len(score_names(study, selection.protocol)))


def usable_scores(
    study: Study, selection: Selection, names: tuple[str, ...]
) -> tuple[list[str], dict[str, str]]:
    """The scores that exist at this threshold and in this form, and why the others do not."""
    problems: dict[str, str] = {}
    for name in names:
        try:
            score_values(study, selection, name)
        except (InputError, NotEstimable, Damaged) as error:
            if len(problems) == len(names) - 1:
                raise
            problems[name] = str(error)
    return [name for name in names if name not in problems], problems


def estimate_each(
    sample: Sample,
    names: tuple[str, ...],
    problems: dict[str, str],
    fit: Callable[[Floats], Ratio],
    tests: int,
    *,
    is_ratio: bool = True,
) -> Ratios:
    """`fit` gets the columns of one model, the score last. One score's failure costs only its own row."""
    rows, events = [], int(sample.cases.sum())
    for name in names:
        ratio = Ratio(problem=problems[name]) if name in problems else _attempt(sample, name, fit)
        effect = ratio.effect
        counts = {"n": len(sample), **({"events": events} if is_ratio else {}), "se": effect.se}
        corrected = nan if ratio.problem else min(1.0, tests * effect.p)
        more = {"p_bonferroni": corrected, **ratio.extras, "problem": ratio.problem}
        rows.append({"score": name, **effect.row(is_ratio), **counts, **more})
    if is_ratio and events < _EVENTS_PER_TERM * (sample.covariates.shape[1] + 1):
        sample = sample.remarking(
            "There are few events for this many covariates, so the intervals are rough."
        )
    return Ratios(pd.DataFrame(rows), sample.unit, sample.adjusted_for, tests, sample.notes, is_ratio)


def _attempt(sample: Sample, name: str, fit: Callable[[Floats], Ratio]) -> Ratio:
    try:
        require_variation(sample.score(name))
        return fit(sample.columns(sample.score(name)))
    except NotEstimable as error:
        return Ratio(problem=str(error))


def table_for(study: Study, selection: Selection, analysis: Analysis) -> pd.DataFrame:
    """The named scores' rows or, with none named, a row for every score and for APOE alone."""
    names = selection.named_scores or compared_scores(study, selection)
    result = analysis(study, selection, names)
    if result.table["problem"].all():
        raise NotEstimable(result.table["problem"].iloc[0])
    table = (
        grouped(study, selection, analysis, result).drop(columns="pooled") if selection.by else result.table
    )
    return with_notes(table, result.notes)


def grouped(study: Study, selection: Selection, analysis: Analysis, whole: Ratios) -> pd.DataFrame:
    """The table of `in_groups`, for the scores of the `whole`."""
    keys = whole.table[["score"]]

    def within(members: Selection) -> pd.DataFrame:
        return analysis(study, members, tuple(keys["score"])).table

    return in_groups(study, selection, within, keys, is_ratio=whole.is_ratio)
