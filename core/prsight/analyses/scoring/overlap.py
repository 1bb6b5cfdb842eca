"""Who in a study built the weights in a file, so that they are never judged in those people."""

import pandas as pd

from prsight.analyses.builders import merged_roles
from prsight.analyses.scoring.identity import same_people
from prsight.errors import Damaged, InputError
from prsight.genetics.signatures import is_among, leading_rows
from prsight.genetics.weights import Weights
from prsight.study.store import Study, StudyLike, as_study
from prsight.study.withdrawn import is_pseudonym, pseudonyms


def builders_of(
    study: Study, weights: Weights, trained_in: StudyLike | None, no_overlap: bool
) -> pd.DataFrame | None:
    """Their roles, or None for weights that nobody here built. What the study remembers cannot be waived."""
    if trained_in is not None and no_overlap:
        raise InputError("Give --trained-in or --no-overlap, not both.")
    roles = _remembered(study, weights, may_skip_damage=no_overlap)
    if trained_in is not None:
        source = as_study(trained_in)
        if not (theirs := _remembered(source, weights)):
            raise InputError(f"The study at {source.path} did not train the weights in {weights.file}.")
        merged = merged_roles(theirs)
        roles += [
            carried_roles(source, merged, study).drop(columns="source_id"),
            _departed(source, merged, study),
        ]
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


def _remembered(study: Study, weights: Weights, *, may_skip_damage: bool = False) -> list[pd.DataFrame]:
    if not (entries := study.manifest["builders"].values()):
        return []
    leading, found = leading_rows(weights.rows), []
    for entry in entries:
        try:
            known = pd.read_parquet(study.remembered(entry["signature"]))
        except Damaged as error:
            if may_skip_damage:
                continue
            raise Damaged(
                f"{error} Until then, add --no-overlap for weights that were not trained here."
            ) from error
        if is_among(leading, known):
            found.append(pd.read_parquet(study.remembered(entry["roles"])))
    return found


def _departed(source: Study, roles: pd.DataFrame, target: Study) -> pd.DataFrame:
    """Builders who have left the source have no genotypes there, and are known in the target by their ID."""
    if not is_pseudonym(roles["participant_id"]).any():
        return roles[:0]
    people = target.participants["participant_id"]
    name_of = dict(zip(pseudonyms(source.facts["salt"], people), people, strict=True))
    return roles.assign(participant_id=roles["participant_id"].map(name_of)).dropna(subset="participant_id")
