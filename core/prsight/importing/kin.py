"""Who among the participants is related to whom, or is there twice."""

from pathlib import Path

import numpy as np
import pandas as pd

from prsight.errors import InputError
from prsight.genetics.families import RELATED, parted_pairs, sample_links
from prsight.importing.identifiers import match_ids
from prsight.readers.relatives import read_relatives
from prsight.study.draft import Draft
from prsight.study.genotypes import read_dosages
from prsight.study.people import among_participants
from prsight.study.store import Study
from prsight.study.withdrawn import is_pseudonym

_KINSHIP_WITH_ONESELF = 0.5
_COMPARED_VARIANTS = 200
_BY_CHANCE = 1e-6
_LINKS = {"id1": object, "id2": object, "strength": float}


def import_relatives(draft: Draft, path: Path, *, replace: bool) -> None:
    """A kinship table or pedigree given without genotypes. Tables add up unless they are replaced."""
    pairs = read_relatives(path)
    pairs = pairs.loc[pairs["kinship"] >= RELATED, ["id1", "id2", "kinship"]]
    if draft.base.has("listed_relatives") and not replace:
        pairs = pd.concat([draft.base.table("listed_relatives"), pairs])
    draft.put_frame("listed_relatives", pairs.drop_duplicates().sort_values(["id1", "id2"]))


def kin_of(
    study: Study, people: list[str], samples: pd.DataFrame, visits: pd.DataFrame, supplied: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """Links by participant ID (id1, id2 and strength), and notes. `samples` is indexed by participant ID."""
    links, participant_of = [pd.DataFrame(columns=list(_LINKS))], pd.Series(dtype=object)
    if study.has("samples"):
        links.append(sample_links(study.table("relatives"), study.table("samples")))
        participant_of = pd.Series(samples.index, samples["sample_id"])
    if study.has("listed_relatives"):
        links.append(study.table("listed_relatives").rename(columns={"kinship": "strength"}))
        participant_of = pd.concat([participant_of, _listed_people(study, people, links[-1], participant_of)])
    named = pd.concat([part.astype(_LINKS) for part in links])
    kin = among_participants(named, participant_of[~participant_of.index.duplicated()])

    copies = _copies(visits, _genetic_records(study, samples, supplied))
    notes = [
        f"{len(copies):,} people have the very same record and genetics as another, and count with them."
    ]
    return pd.concat([kin, copies], ignore_index=True), notes if len(copies) else []


def cut_notes(people: pd.DataFrame, kin: pd.DataFrame) -> list[str]:
    if not (parted := parted_pairs(people.set_index("participant_id")["family"], kin)):
        return []
    return [
        "A family of over a tenth of the cohort was cut at its weakest links, "
        f"which parted {parted:,} related pairs."
    ]


def _listed_people(study: Study, people: list[str], pairs: pd.DataFrame, samples: pd.Series) -> pd.Series:
    ids = list(pd.unique(pairs[["id1", "id2"]].to_numpy().ravel()))
    matches = match_ids(people, ids, adni=bool(study.facts.get("phenotypes", {}).get("adni")))
    if ids and not (matches.count or samples.index.isin(ids).any() or is_pseudonym(pd.Series(ids)).any()):
        raise InputError(
            f'No ID in the kinship table is a participant: it has "{ids[0]}" where the study has '
            f'"{people[0]}".'
        )
    return pd.Series(matches.participant_id, ids, dtype=object).dropna()


def _genetic_records(study: Study, samples: pd.DataFrame, supplied: pd.DataFrame) -> pd.Series:
    """A digest of each person's calls or supplied scores, where kinship has not already found duplicates."""
    if study.has("genotypes"):
        facts = study.facts["genotypes"]
        if facts["relatives"] == "KING":
            return pd.Series(dtype=np.uint64)
        chosen = np.unique(np.linspace(0, facts["n_variants"] - 1, _COMPARED_VARIANTS).astype(int))
        calls = pd.DataFrame(read_dosages(study, chosen, samples["sample_index"]), samples.index)
        return pd.util.hash_pandas_object(calls, index=False)
    values = supplied.reindex(columns=["score", "raw"])
    return pd.util.hash_pandas_object(values, index=False).groupby(supplied["participant_id"]).sum()


def _copies(visits: pd.DataFrame, genetics: pd.Series) -> pd.DataFrame:
    """People entered twice under two IDs: alike in first age and genetics, more often than chance allows."""
    from scipy.special import pdtrc

    records = pd.DataFrame({"genetics": genetics})
    records["first_age"] = (
        visits.groupby("participant_id")["age"].min().reindex(records.index) if len(visits) else 0
    )

    def equal_pairs(*columns: str) -> float:
        sizes = records.groupby(list(columns), dropna=False).size().to_numpy(float)
        return float(sizes @ (sizes - 1) / 2)

    pairs = pd.DataFrame(columns=list(_LINKS))
    if found := len(records) and equal_pairs("genetics", "first_age"):
        by_chance = (
            equal_pairs("genetics") * equal_pairs("first_age") / (len(records) * (len(records) - 1) / 2)
        )
        # Crowds of equals mean a coarse score that follows age, not copies.
        if 5 * by_chance < found < 5 * len(records) and pdtrc(found - 1, by_chance) < _BY_CHANCE:
            ids = records.index.to_series()
            first = ids.groupby([records["genetics"], records["first_age"]], dropna=False).transform("min")
            pairs = pd.DataFrame({"id1": first, "id2": ids, "strength": _KINSHIP_WITH_ONESELF})[first != ids]
    return pairs.astype(_LINKS)
