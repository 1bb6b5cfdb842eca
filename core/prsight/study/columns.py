"""A digest of each column that a run can read, by which a change of data marks only the runs it concerns."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from prsight.labels import measure_name, score_label
from prsight.schema import VISIT_COLUMNS
from prsight.study.files import digest_of

GENOTYPES = "genotypes"
ROSTER = "participants"
DEPARTED = "people who left"  # never has a digest, so that a run which lost people stays marked
_IN_WORDS = {"sample_index": "who is genotyped", "family": "families", "apoe": "APOE"}


def person_column(name: str) -> str:
    return f"participants.{name}"


def visit_column(name: str) -> str:
    return f"visits.{name}"


def members_column(score: str) -> str:
    return f"gwas_members.{score}"


def column_in_words(column: str) -> str:
    table, _, name = column.partition(".")
    if table == "gwas_members":
        return f"who was in the GWAS of {score_label(name)}"
    if table == "participants":
        return "genetic PCs" if name.startswith("pc") else _IN_WORDS.get(name, name.replace("_", " "))
    return measure_name(name) if name else table


def column_digests(
    files: Mapping[str, str], people: pd.DataFrame, visits: pd.DataFrame | None, members: pd.DataFrame | None
) -> dict[str, str]:
    """Over genotyped people, as no run reads any others. `files` are the manifest's tables.

    A value counts with its person and, at a visit, their age; a blank does not count. So a new column, or
    new visits that hold only other columns, change nothing.
    """
    digests = {ROSTER: digest_of(people["participant_id"].tolist())}
    if GENOTYPES not in files:
        return digests
    digests[GENOTYPES] = digest_of([Path(files[table]).stem for table in (GENOTYPES, "variants")])
    people = people[people["sample_index"].notna()]
    ids = pd.Index(people["participant_id"])
    person = pd.util.hash_array(ids.to_numpy(object))
    for name in people.columns.drop("participant_id"):
        digests[person_column(name)] = _digest(people[name], person)
    if visits is not None:
        rows = ids.get_indexer(visits["participant_id"])
        visits = visits[rows >= 0]
        when = person[rows[rows >= 0]] ^ pd.util.hash_array(visits["age"].to_numpy(float).round(6))
        for name in ("diagnosis", *visits.columns.difference(list(VISIT_COLUMNS))):
            digests[visit_column(name)] = _digest(visits[name], when)
    if members is not None:
        for score, listed in members.groupby("score")["participant_id"]:
            digests[members_column(score)] = digest_of(sorted(listed))
    return {column: digest for column, digest in digests.items() if digest}


def _digest(values: pd.Series, keys: np.ndarray) -> str:
    known = values.notna().to_numpy()
    if not known.any():
        return ""
    kept = values[known]
    content = pd.util.hash_array(kept.to_numpy()) if kept.dtype == object else kept.to_numpy(float)
    return hashlib.sha256(keys[known].tobytes() + content.tobytes()).hexdigest()[:32]
