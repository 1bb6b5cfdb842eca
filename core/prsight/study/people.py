"""The columns of `participants` that follow from the other tables, for an import and a migration alike."""

import numpy as np
import pandas as pd

from prsight.genetics.families import families, largest_family
from prsight.schema import DEMENTIA


def follow_up_ends(people: pd.DataFrame, supplied: pd.Series, visits: pd.DataFrame) -> pd.Series:
    """The last age at which each person's diagnosis is known; NaN for those who were never assessed.

    `people` has cohort and dementia_age, and `supplied` is the last contact that the tables gave; both are
    indexed by participant ID. A visit without a diagnosis says nothing, except where onsets come from
    elsewhere and no visit has one.
    """
    visits = visits.reindex(columns=["participant_id", "age", "diagnosis"]).astype({"age": float})
    assessed = visits["diagnosis"].notna()
    seen = visits.assign(
        assessed=assessed, well=assessed & (visits["diagnosis"] != DEMENTIA), at=visits["age"].where(assessed)
    )
    seen = seen.groupby("participant_id")[["age", "at", "assessed", "well"]].max().reindex(people.index)
    cohort, is_case = people["cohort"].astype(object).fillna(""), people["dementia_age"].notna()
    diagnoses_visits = seen["well"].eq(True).groupby(cohort).transform("any")
    ends = np.fmax(supplied.astype(float), seen["at"].where(diagnoses_visits, seen["age"]))
    if not diagnoses_visits.any():
        return ends.fillna(people["dementia_age"])

    # People without any diagnosis are followed as a group or not at all: their cases alone would overstate
    # the risk, and without a case among them nothing shows that anyone looked.
    undiagnosed = ~seen["assessed"].eq(True)
    cases = (undiagnosed & is_case).groupby(cohort).transform("sum")
    open_ended = (undiagnosed & ~is_case & ends.isna()).groupby(cohort).transform("sum")
    watched = (cases > open_ended) | (is_case.groupby(cohort).transform("any") & ~diagnoses_visits)
    return ends.fillna(people["dementia_age"]).where(~undiagnosed | watched)


def entry_ages(people: pd.DataFrame, visits: pd.DataFrame) -> pd.Series:
    """When each person was first assessed. Entering earlier would make new cases of those who came ill."""
    visits = visits.reindex(columns=["participant_id", "age", "diagnosis"]).astype({"age": float})
    first = visits[visits["diagnosis"].notna()].groupby("participant_id")["age"].min().reindex(people.index)
    # Where only dementia is ever written down, a blank is no missed assessment.
    records_health = people["baseline_diagnosis"].notna() & (people["baseline_diagnosis"] != DEMENTIA)
    is_routine = records_health.groupby(people["cohort"].astype(object).fillna("")).transform("any")
    return first.where(is_routine).fillna(people["baseline_age"])


def family_column(people: pd.DataFrame, kin: pd.DataFrame) -> pd.Series:
    """Each family takes its first member's ID. `people` is indexed by participant ID."""
    analysable = int(people["sample_index"].count()) or len(people)
    return pd.Series(families(people.index, kin, largest_family(analysable)), people.index)


def among_participants(links: pd.DataFrame, participant_of: pd.Series) -> pd.DataFrame:
    """Links under participants' IDs. Anyone else becomes a number, which links but names nobody."""
    codes, names = pd.factorize(links[["id1", "id2"]].to_numpy(object).ravel(), sort=True)
    own = participant_of.reindex(names).to_numpy(object)
    own = np.where(pd.isna(own), [f"\t{number}" for number in range(len(names))], own).astype(object)
    pairs = np.sort(own[codes].reshape(-1, 2), axis=1)
    return pd.DataFrame(
        {"id1": pairs[:, 0], "id2": pairs[:, 1], "strength": links["strength"].to_numpy(float)}
    )
