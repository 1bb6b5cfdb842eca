"""Giving every row of a weights file a fate, and a study variant where it has one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.genetics.alleles import AlleleFit, fit_alleles
from prsight.genetics.builds import HUMAN_BUILDS
from prsight.genetics.weights import Weights, concat_rows, names_apoe_type, per_distinct

# Tools anchor an indel differently, so with the same rsID and alleles its position may be this far off.
INDEL_SLACK = 50


class Fate(IntEnum):
    MATCHED = 0
    FLIPPED = 1
    APOE_GENOTYPE = 2
    CLUMPED = 3
    APOE_REGION = 4
    FAILED_QC = 5
    ABSENT = 6
    OTHER_ALLELES = 7
    ELSEWHERE = 8
    STRAND_UNKNOWN = 9
    AMBIGUOUS = 10
    CONFLICTING = 11
    NO_CALLS = 12
    UNLOCATED = 13
    REPEATED = 14
    INCOMPLETE = 15


FATE_NAMES = {
    Fate.MATCHED: "matched",
    Fate.FLIPPED: "matched on the other strand",
    Fate.APOE_GENOTYPE: "applied through the APOE genotype",
    Fate.CLUMPED: "clumped with a stronger variant",
    Fate.APOE_REGION: "in the APOE region",
    Fate.FAILED_QC: "failed QC",
    Fate.ABSENT: "not in the study",
    Fate.OTHER_ALLELES: "different alleles in the study",
    Fate.ELSEWHERE: "rsID at another position",
    Fate.STRAND_UNKNOWN: "A/T or C/G of unknown strand",
    Fate.AMBIGUOUS: "fits several variants",
    Fate.CONFLICTING: "repeated with different weights",
    Fate.NO_CALLS: "no calls in the study",
    Fate.UNLOCATED: "no rsID or position",
    Fate.REPEATED: "repeated row",
    Fate.INCOMPLETE: "no weight or effect allele",
}

# Given rows of weights, returns each pair of a row and a study variant that share a position (or an ID):
# at (the row's label), variant_index, chrom, pos, ref, alt, alt_frequency, call_rate, same_id, other_rsid.
Lookup = Callable[[pd.DataFrame], pd.DataFrame]


@dataclass(frozen=True)
class Match:
    fate: NDArray[np.int8]  # one for each row of the weights
    pairs: pd.DataFrame  # a row's chosen pair, with effect_is_alt; in variant order
    neighbours: pd.DataFrame  # study variants that share a position, one of them in `pairs`
    by_position: bool

    def applied(self) -> pd.DataFrame:
        """The pairs whose weights count."""
        counts = self.fate[self.pairs["at"].to_numpy()] <= Fate.FLIPPED
        return self.pairs if counts.all() else self.pairs[counts]

    def with_fate(self, rows: NDArray[np.intp], fate: Fate) -> "Match":
        changed = self.fate.copy()
        changed[rows] = fate
        return replace(self, fate=changed)


def match_weights(weights: Weights, build: str | None, at_position: Lookup, with_id: Lookup) -> Match:
    """Match by position and alleles in the same build, and otherwise by ID and alleles."""
    rows = weights.rows
    fate = _fates_before_matching(rows)
    at_site, by_id = _candidates(weights, build, fate == Fate.ABSENT, at_position, with_id)
    by_position = at_site is not None
    pairs = _stacked(at_site, by_id)
    fits, placed = pairs["fit"].to_numpy() > 0, pairs["placed"].to_numpy()
    at = pairs["at"].to_numpy()
    fate[at[~placed]] = Fate.ELSEWHERE
    fate[at[placed]] = Fate.OTHER_ALLELES

    usable = fits & placed
    pairs, ambiguous = _best_of_each_row(pairs if usable.all() else pairs[usable])
    at, fit = pairs["at"].to_numpy(), pairs["fit"].to_numpy()
    flipped = (fit & AlleleFit.FLIPPED) > 0
    fate[at] = np.where(flipped, Fate.FLIPPED, Fate.MATCHED)
    if flipped.any():
        fate[at[(fit & AlleleFit.PALINDROMIC) > 0]] = Fate.STRAND_UNKNOWN
    fate[at[np.isnan(pairs["alt_frequency"].to_numpy())]] = Fate.NO_CALLS
    fate[ambiguous] = Fate.AMBIGUOUS

    pairs = pairs.copy(deep=False)
    pairs["effect_is_alt"] = (fit & AlleleFit.EFFECT_IS_ALT) > 0
    if not pairs["variant_index"].is_monotonic_increasing:
        pairs = pairs.sort_values("variant_index", kind="stable")
    neighbours = sharing_a_position(_stacked(at_site, _around(by_id, at_position)))
    return _without_repeats(Match(fate, pairs, neighbours, by_position), rows)


def sharing_a_position(pairs: pd.DataFrame) -> pd.DataFrame:
    """Of the variants that a lookup by position found, those that are not alone there."""
    at = pairs["at"].to_numpy()
    return pairs[np.bincount(at)[at] > 1].drop_duplicates("variant_index").sort_values("variant_index")


def _around(by_id: pd.DataFrame | None, at_position: Lookup) -> pd.DataFrame | None:
    if by_id is None or by_id.empty:
        return by_id
    return at_position(by_id.set_index("at").assign(variant_id="")).assign(fit=0, placed=True)


def _stacked(*frames: pd.DataFrame | None) -> pd.DataFrame:
    given = [frame for frame in frames if frame is not None]
    return concat_rows([frame for frame in given if len(frame)] or given[:1])


def _fates_before_matching(rows: pd.DataFrame) -> NDArray[np.int8]:
    fate = np.full(len(rows), Fate.ABSENT, dtype=np.int8)
    unnamed = (rows["variant_id"] == "").to_numpy(bool)
    fate[unnamed & (rows["pos"].to_numpy() == 0) & ~names_apoe_type(rows)] = Fate.UNLOCATED
    fate[np.asarray(rows["weight"].isna() | (rows["effect_allele"] == ""))] = Fate.INCOMPLETE
    return fate


def _candidates(
    weights: Weights, build: str | None, wanted: NDArray[np.bool_], at_position: Lookup, with_id: Lookup
) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    """The pairs found by position and by ID, where each was needed.

    They gain `fit`, and `placed` unless the row's own position rules the variant out.
    """
    rows = weights.rows
    wanted = wanted & ~names_apoe_type(rows)
    located = wanted & (rows["pos"].to_numpy() > 0)
    named = wanted & (rows["variant_id"] != "").to_numpy(bool)

    def look_up(lookup: Lookup, chosen: NDArray[np.bool_]) -> pd.DataFrame:
        return _with_fit(rows, lookup(rows if chosen.all() else rows[chosen]))

    if build in HUMAN_BUILDS and weights.build in (build, None) and located.any():
        by_position = look_up(at_position, located)
        by_position["placed"] = True
        found = _has_fit(by_position, len(rows))
        if not (named & ~found).any():
            return by_position, None
        by_id = look_up(with_id, named & ~found)
        # A file that does not state its build is in the study's if positions find more than IDs alone.
        if weights.build == build or found.sum() >= (_has_fit(by_id, len(rows)) & located).sum():
            by_id["placed"] = _is_placed(rows, by_id, trust_positions=True)
            return by_position, by_id
    by_id = look_up(with_id, named)
    return None, by_id.assign(placed=_is_placed(rows, by_id, trust_positions=False))


def _with_fit(rows: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    at = pairs["at"].to_numpy()
    effect, other = (pd.Series(rows[column].array[at]) for column in ("effect_allele", "other_allele"))
    pairs["fit"] = per_distinct(fit_alleles, effect, other, pairs["ref"], pairs["alt"]).astype(np.int8)
    return pairs


def _has_fit(pairs: pd.DataFrame, n_rows: int) -> NDArray[np.bool_]:
    found = np.zeros(n_rows, dtype=bool)
    found[pairs["at"].to_numpy()[pairs["fit"].to_numpy() > 0]] = True
    return found


def _is_placed(rows: pd.DataFrame, pairs: pd.DataFrame, *, trust_positions: bool) -> NDArray[np.bool_]:
    at = pairs["at"].to_numpy()
    chrom, pos = pd.Series(rows["chrom"].array[at]), rows["pos"].to_numpy()[at]
    placed = per_distinct(lambda ours, theirs: ours in ("", theirs), chrom, pairs["chrom"]).astype(bool)
    if trust_positions:
        is_indel = per_distinct(lambda ref, alt: len(ref) != len(alt), pairs["ref"], pairs["alt"])
        placed &= (pos == 0) | (np.abs(pos - pairs["pos"].to_numpy()) <= INDEL_SLACK * is_indel)
    return placed


def _best_of_each_row(pairs: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.intp]]:
    """One pair a row, and the rows that fit variants at different positions equally well."""
    at = pairs["at"].to_numpy()
    contested = np.bincount(at)[at] > 1
    if not contested.any():
        return pairs, at[contested]
    rivals = pairs[contested]
    fit = rivals["fit"].to_numpy()
    # Alleles A and AA fit both A>AA and AA>A; the variant whose ALT is the effect allele wins.
    rank = (
        4 * ((fit & AlleleFit.FLIPPED) == 0) + 2 * rivals["same_id"] + ((fit & AlleleFit.EFFECT_IS_ALT) > 0)
    )
    best = rivals[rank == rank.groupby(rivals["at"]).transform("max")]
    winners = best.sort_values(["call_rate", "variant_index"], ascending=[False, True]).drop_duplicates("at")
    sites = rivals[(fit & AlleleFit.FLIPPED) == 0].drop_duplicates(["at", "chrom", "pos"])
    return pd.concat([pairs[~contested], winners]), sites["at"].to_numpy()[sites["at"].duplicated()]


def _without_repeats(match: Match, rows: pd.DataFrame) -> Match:
    """Count a weight once however often it is given, and not at all if the file contradicts itself."""
    pairs = match.applied()
    same_as_next = np.diff(pairs["variant_index"].to_numpy()) == 0
    if not same_as_next.any():
        return match
    pairs = pairs[np.append(same_as_next, False) | np.append(False, same_as_next)].sort_values("at")
    given = rows.iloc[pairs["at"]].reindex(columns=["weight", "bend"], fill_value=0.0)
    is_alt, bend = pairs["effect_is_alt"].to_numpy(), given["bend"].to_numpy()
    per_alt = np.where(is_alt, given["weight"], -given["weight"] - bend)
    # A dominant and a recessive row for one variant are two terms, not a repeat.
    model = np.select([bend == 0, per_alt == 0], ["additive", "recessive"], "other")
    terms = pairs[["at", "variant_index"]].assign(model=model, per_alt=per_alt, bend=bend)
    repeated = terms.duplicated(["variant_index", "per_alt", "bend"])
    distinct = terms[~repeated]
    conflicting = distinct.duplicated(["variant_index", "model"], keep=False)
    match = match.with_fate(terms["at"].to_numpy()[repeated], Fate.REPEATED)
    return match.with_fate(distinct["at"].to_numpy()[conflicting], Fate.CONFLICTING)
