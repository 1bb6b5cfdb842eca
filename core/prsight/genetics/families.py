"""Families: people linked by kinship, in groups small enough to keep on one side of a split."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

RELATED = 0.1875 / 2  # PI_HAT 0.1875, between second and third degree
FIRST_DEGREE = 0.25
SAME_PERSON = 0.354
_CLOSE = 0.177  # KING's lower bound of the first degree
_LARGEST_SHARE = 0.1
_ALWAYS_KEPT = 10


def largest_family(people: int) -> int:
    return max(_ALWAYS_KEPT, int(_LARGEST_SHARE * people))


def families(ids: pd.Index, links: pd.DataFrame, largest: int | None = None) -> NDArray[np.object_]:
    """For each ID, the first in order of those it is linked to, even through people who are not in `ids`.

    `links` has id1, id2 and, with `largest`, their `strength`. A family of more than `largest` loses its
    weakest links until it is no longer: noisy estimates chain strangers, and a colony is one family.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    nodes, names = pd.factorize(np.concatenate([ids, links["id1"], links["id2"]]), sort=True)
    own, first, second = np.split(nodes, [len(ids), len(ids) + len(links)])
    graph = coo_array((np.ones(len(links)), (first, second)), shape=(len(names), len(names)))
    family = connected_components(graph, directed=False)[1]
    if largest and (is_large := np.bincount(family[own], minlength=len(names))[family] > largest).any():
        strength = links["strength"].to_numpy()
        order = np.lexsort((second, first, -strength))
        order = order[is_large[first[order]] & (strength[order] > 0)]
        joined = _joined(np.bincount(own, minlength=len(names)), first[order], second[order], largest)
        family = np.where(is_large, len(names) + joined, family)
    return np.asarray(names[pd.Series(own).groupby(family[own]).transform("min")], dtype=object)


def in_whole_family(members: pd.Series, links: pd.DataFrame, people: int) -> pd.Series:
    """Who shares with one of the `members`, marked by ID, a family that no cutting would divide."""
    related = pd.Series(False, members.index)
    for least in (0.0, _CLOSE, SAME_PERSON):
        family = pd.Series(families(members.index, links[links["strength"] >= least]), members.index)
        is_small = family.map(family.value_counts()) <= largest_family(people)
        related |= is_small & family.isin(family[members])
    return related


def _joined(
    counts: NDArray[np.intp], first: NDArray[np.intp], second: NDArray[np.intp], largest: int
) -> NDArray[np.intp]:
    """Join along the links, strongest first. A family that one link would overfill takes no weaker one."""
    head, size, full = list(range(len(counts))), counts.tolist(), set()

    def head_of(node: int) -> int:
        while head[node] != node:
            head[node] = head[head[node]]
            node = head[node]
        return node

    for one, other in zip(map(head_of, first.tolist()), map(head_of, second.tolist()), strict=True):
        larger, smaller = (one, other) if size[one] >= size[other] else (other, one)
        if one == other or one in full or other in full:
            continue
        if size[one] + size[other] > largest:
            full.add(larger)
        else:
            head[smaller], size[larger] = larger, size[one] + size[other]
    return np.array([head_of(node) for node in range(len(counts))])


def sample_links(relatives: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """The links among genotyped samples: id1, id2 and strength.

    A pedigree's links count as first degree at least, whatever was estimated. People who are related only
    through someone who was not genotyped have a link of no strength.
    """
    recorded = relatives["source"] == "pedigree"
    strength = relatives["kinship"].mask(recorded, relatives["kinship"].clip(lower=FIRST_DEGREE))
    distant = samples[samples["sample_id"] != samples["family"]]
    through_others = pd.DataFrame({"id1": distant["family"], "id2": distant["sample_id"], "strength": 0.0})
    links = [relatives[["id1", "id2"]].assign(strength=strength), through_others]
    return pd.concat(links, ignore_index=True).astype({"id1": object, "id2": object, "strength": float})


def parted_pairs(family: pd.Series, links: pd.DataFrame) -> int:
    """How many related pairs among these people are in different families. `family` is indexed by ID."""
    pairs = links[links["strength"] > 0].drop_duplicates(["id1", "id2"])
    one, other = pairs["id1"].map(family), pairs["id2"].map(family)
    return int((one.notna() & other.notna() & (one != other)).sum())
