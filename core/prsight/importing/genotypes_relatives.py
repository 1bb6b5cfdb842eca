"""The relatives and families of an import: supplied or estimated, and recorded in its sample files."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.errors import InputError
from prsight.genetics import kinship, pcs
from prsight.genetics.calls import Indices
from prsight.genetics.families import RELATED, SAME_PERSON, families
from prsight.genetics.panel import kinship_variants
from prsight.importing.genotypes_structure import GoodCalls
from prsight.importing.identifiers import match_ids
from prsight.progress import Progress
from prsight.readers.relatives import pedigree_pairs

SUPPLIED, KING, PEDIGREE, NOT_ASSESSED = "supplied", "KING", "pedigree", "not assessed"

_REMEDY = "Give a table from plink2 --make-king-table, or a pedigree, with --kinship."


@dataclass(frozen=True)
class Relatives:
    method: str
    pairs: pd.DataFrame  # id1 < id2, kinship, source
    families: NDArray[np.object_]
    variants: Indices
    notes: list[str]


def find_relatives(
    panel: GoodCalls,
    n_unlinked: int,
    samples: pd.DataFrame,
    supplied: pd.DataFrame | None,
    progress: Progress,
) -> Relatives:
    progress(0, "Finding relatives")
    ids = samples["sample_id"]
    links = [pedigree_pairs(samples).assign(source=PEDIGREE)]
    rows = kinship_variants(panel.minor_frequency)
    if supplied is not None:
        named, note = _with_sample_ids(supplied, ids)
        links.insert(0, named[named["kinship"] >= RELATED].assign(source=SUPPLIED))
        method = SUPPLIED
    elif obstacle := _obstacle(len(rows), n_unlinked, len(panel.samples)):
        method, note = NOT_ASSESSED, f"Kinship was not assessed: {obstacle}. {_REMEDY}"
    else:
        found = kinship.king_pairs(panel.calls(rows, panel.samples), len(panel.samples), progress=progress)
        in_order = ids.to_numpy()[panel.samples]
        named = pd.DataFrame({"id1": in_order[found["first"]], "id2": in_order[found["second"]]})
        links.insert(0, named.assign(kinship=found["kinship"], source=KING))
        method, note = KING, f"Kinship was estimated from {len(rows):,} variants."
    linked = pd.concat(links, ignore_index=True)
    pairs, family = _genotyped_pairs(linked, ids), families(pd.Index(ids), linked)
    used = panel.variants[rows] if method == KING else rows[:0]
    return Relatives(method, pairs, family, used, [note, *_findings(pairs, family)])


def _obstacle(n_variants: int, n_unlinked: int, n_people: int) -> str | None:
    if n_variants < kinship.MIN_VARIANTS:
        return f"it takes {kinship.MIN_VARIANTS} good variants, and there are {n_variants}"
    # Strangers who share haplotypes in one region would pass for relatives. Few people cannot show linkage.
    if n_unlinked < pcs.MIN_VARIANTS and n_people >= pcs.MIN_PEOPLE:
        return f"it takes {pcs.MIN_VARIANTS} common, unlinked variants, and there are {n_unlinked}"
    if n_people > kinship.MAX_PEOPLE:
        return f"comparing every pair is limited to {kinship.MAX_PEOPLE:,} people, and there are {n_people:,}"
    return None


def _with_sample_ids(supplied: pd.DataFrame, ids: pd.Series) -> tuple[pd.DataFrame, str]:
    """Spell the table's IDs as the genotypes do: either side may have joined FID and IID."""
    columns = supplied.reindex(columns=["fid1", "id1", "fid2", "id2"], fill_value="").to_numpy()
    mentions = [(family, name) for family, name in columns.reshape(-1, 2)]
    listed, known = list(dict.fromkeys(mentions)), set(ids)
    matches = match_ids(known, [name for _, name in listed], [family for family, _ in listed])
    spelling = {
        (family, name): found or (name if name in known or not family else f"{family}_{name}")
        for (family, name), found in zip(listed, matches.participant_id, strict=True)
    }
    matched = len(known.intersection(spelling.values()))
    if listed and not matched:
        raise InputError(
            f'No ID in the kinship table is a genotyped sample: it has "{listed[0][1]}" where the '
            f'genotypes have "{ids.iloc[0]}".'
        )
    names = pd.array([spelling[mention] for mention in mentions], dtype=object)
    named = pd.DataFrame({"id1": names[::2], "id2": names[1::2], "kinship": supplied["kinship"].to_numpy()})
    note = (
        f"Relatives come from the supplied table, in which {matched:,} of {len(listed):,} IDs are genotyped."
    )
    if unknown := int(named["kinship"].isna().sum()):
        note += f" Pairs without a value, taken as unrelated: {unknown:,}."
    return named, note


def _genotyped_pairs(linked: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    pairs = linked[
        linked["id1"].isin(ids) & linked["id2"].isin(ids) & (linked["id1"] != linked["id2"])
    ].copy()
    pairs[["id1", "id2"]] = np.sort(pairs[["id1", "id2"]].to_numpy(), axis=1)
    # A pair that the pedigree records too is marked as its own, which keeps the link from being cut.
    is_recorded = (pairs["source"] == PEDIGREE).groupby([pairs["id1"], pairs["id2"]]).transform("any")
    pairs = pairs.assign(source=pairs["source"].mask(is_recorded.astype(bool), PEDIGREE))
    return pairs.drop_duplicates(["id1", "id2"]).sort_values(["id1", "id2"], ignore_index=True)


def _findings(pairs: pd.DataFrame, family: NDArray[np.object_]) -> list[str]:
    notes = []
    sizes = pd.Series(family).value_counts()
    sizes = sizes[sizes > 1]
    if len(sizes):
        recorded = (
            ", counting the parents named in the sample file" if (pairs["source"] == PEDIGREE).any() else ""
        )
        notes.append(
            f"{sizes.sum():,} people have a relative in the study{recorded}; "
            f"the largest family has {sizes.max():,}."
        )
    if identical := int((pairs["kinship"] > SAME_PERSON).sum()):
        notes.append(f"Pairs of samples that look like one person or identical twins: {identical:,}.")
    return notes
