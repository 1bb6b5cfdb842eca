"""Who in a study built the weights in a file, so that they are never judged in those people."""

import pandas as pd

from prsight.analyses.builders import merged_roles
from prsight.analyses.scoring.identity import same_people
from prsight.errors import Damaged, InputError
from prsight.genetics.signatures import is_among, leading_rows
from prsight.genetics.weights import Weights
from prsight.study.store import Study, StudyLike, as_study


def builders_of(
    study: Study, weights: Weights, trained_in: StudyLike | None, no_overlap: bool
) -> pd.DataFrame | None:
    """Their roles, or None for weights that nobody here built. What the study remembers cannot be waived."""
    if trained_in is not None and no_overlap:
        raise InputError("Give --trained-in or --no-overlap, not both.")
    roles = _remembered(study, weights)
    if trained_in is not None:
        source = as_study(trained_in)
        if not (theirs := _remembered(source, weights)):
            raise InputError(f"The study at {source.path} did not train the weights in {weights.file}.")
        roles.append(carried_roles(source, merged_roles(theirs), study).drop(columns="source_id"))
    elif weights.is_trained and not (roles or no_overlap):
        raise InputError(
            f"{weights.file} was trained by PRSight in another study, and would look far too good in the "
            "people who built it. Name that study with --trained-in, so that they are left out; or, if none "
            "of them or their relatives is here, add --no-overlap."
        )
    return merged_roles(roles) if roles else None


def carried_roles(source: Study, roles: pd.DataFrame, target: Study) -> pd.DataFrame:
    """The builders who are in the target, under its IDs, each with their `source_id`."""
    roles = roles[roles["split"] != "test"].rename(columns={"participant_id": "source_id"})
    return roles.merge(same_people(source, roles["source_id"], target)).rename(
        columns={"target_id": "participant_id"}
    )


def _remembered(study: Study, weights: Weights) -> list[pd.DataFrame]:
    """A damaged record is passed over, so that it blocks no other score; a marked file is then refused."""
    if not (entries := study.manifest["builders"].values()):
        return []
    leading, found = leading_rows(weights.rows), []
    for entry in entries:
        try:
            known = pd.read_parquet(study.remembered(entry["signature"]))
        except Damaged:
            continue
        if is_among(leading, known):
            found.append(pd.read_parquet(study.remembered(entry["roles"])))
    return found
