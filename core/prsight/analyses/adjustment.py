"""The covariates that a user adds, and the reasons why one cannot be used."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from prsight.analyses.outcome import Outcome
from prsight.analyses.selection import Selection, people_by_id
from prsight.analyses.variables import column_named, column_values, column_words, find_column
from prsight.covariates import DEFAULT_COVARIATES, Covariates
from prsight.errors import InputError, NotEstimable
from prsight.exclusions import Rule
from prsight.outcomes.effects import Indices
from prsight.schema import is_pc
from prsight.study.store import Study

_MOST_CELLS = 30_000_000  # of one category's terms, over all people


def covariate_names(study: Study, typed: str | Sequence[str] | None) -> tuple[str, ...]:
    """Several can be joined by commas, unless a column's own name has them."""
    texts = [typed] if isinstance(typed, str) else typed or ()
    parts = (part for text in texts for part in ([text] if find_column(study, text) else text.split(",")))
    names = filter(None, map(str.strip, parts))
    usual = DEFAULT_COVARIATES.columns
    return tuple(dict.fromkeys(name if name in usual else column_named(study, name) for name in names))


def as_selected(study: Study, selection: Selection, covariates: Covariates) -> Covariates:
    covariates = covariates.plus(*covariate_names(study, selection.covariates))
    if selection.pcs is None:
        return covariates
    if selection.pcs > (available := sum(map(is_pc, people_by_id(study)))):
        raise InputError(f"This study has {available or 'no'} genetic PCs to adjust for.")
    return replace(covariates, pcs=selection.pcs)


def with_covariates(
    study: Study, people: pd.DataFrame, covariates: Covariates, visit_rows: Indices | None = None
) -> pd.DataFrame:
    """For all of the study's people, the columns that `covariates.matrix` reads."""
    usual = (*DEFAULT_COVARIATES.columns, "apoe")
    added = [name for name in covariates.columns if name not in usual or name not in people]
    columns = pd.DataFrame(
        {**people, **{name: column_values(study, name, visit_rows) for name in added}}, copy=False
    )
    for name in added:
        if columns[name].dtype == object and (levels := columns[name].nunique()) * len(people) > _MOST_CELLS:
            raise InputError(f"{name} has {levels:,} values, too many to adjust for in so many people.")
    return columns


def alone_in_a_level(columns: pd.DataFrame, names: Sequence[str]) -> list[Rule]:
    """A level's only member is fitted exactly by its term, and says nothing of the score."""
    return [
        Rule(f"who share their {column_words(name)} with nobody", ~columns[name].duplicated(keep=False))
        for name in names
        if columns[name].dtype == object and name not in ("sex", "apoe")
    ]


def require_open_outcome(
    columns: pd.DataFrame, names: Sequence[str], values: pd.Series, outcome: Outcome
) -> None:
    """Refuse a covariate that leaves nothing for a score to explain."""
    for name in names if values.nunique() > 1 else ():
        covariate = columns[name]
        if covariate.dtype == object:
            settles = values.groupby(covariate).nunique().max() == 1
        elif outcome.kind == "continuous":
            settles = name == outcome.column or abs(covariate.corr(values)) > 1 - 1e-9
        else:
            (low, high), (case_low, case_high) = covariate.groupby(values).agg(["min", "max"]).to_numpy()
            settles = high < case_low or case_high < low
        if settles:
            raise NotEstimable(
                f"The covariate {column_words(name)} by itself settles the outcome, {outcome.words.noun}, "
                "so nothing is left for a score to explain. Leave it out."
            )
