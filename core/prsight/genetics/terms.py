"""Matched rows restated as weights on the study's ALT dosages."""

import numpy as np
import pandas as pd

from prsight.genetics.alleles import UNKNOWN_ALLELE
from prsight.genetics.apoe import APOE_SNPS, allele_counts
from prsight.genetics.matching import Fate, Match
from prsight.genetics.weights import Weights, apoe_snp_rows, names_apoe_type


def alt_terms(rows: pd.DataFrame, match: Match) -> pd.DataFrame:
    """at, variant_index, effect_is_alt, mean, offset, alt_weight and bend, in variant order.

    With d copies of ALT, a term adds offset + alt_weight × d + bend × max(d − 1, 0).
    """
    pairs = match.applied()
    at, is_alt = pairs["at"].to_numpy(), pairs["effect_is_alt"].to_numpy()
    weight = rows["weight"].to_numpy()[at]
    base, bend = (
        rows[name].to_numpy()[at] if name in rows else np.zeros(len(at)) for name in ("base", "bend")
    )
    terms = pd.DataFrame(
        {
            "at": at,
            "variant_index": pairs["variant_index"].to_numpy(),
            "effect_is_alt": is_alt,
            "mean": 2 * pairs["alt_frequency"].to_numpy(float),
            "offset": base + ~is_alt * (2 * weight + bend),
            "alt_weight": np.where(is_alt, weight, -weight - bend),
            "bend": bend,
        },
        copy=False,
    )
    if match.neighbours.empty:
        return terms
    others = _other_alts(match.neighbours.astype({"ref": str, "alt": str}))
    # At a site with several ALTs, a person's copies of REF are two less all of them.
    counting_ref = terms[~is_alt & (bend == 0)].drop(columns="mean").merge(others, on="variant_index")
    extra = counting_ref.assign(variant_index=counting_ref["other_index"], offset=0.0)[terms.columns]
    return pd.concat([terms, extra]).sort_values("variant_index", kind="stable", ignore_index=True)


def _other_alts(neighbours: pd.DataFrame) -> pd.DataFrame:
    """For each variant of a multi-allelic site, the site's other ALTs: variant_index, other_index, mean."""
    known = neighbours[(neighbours["alt"] != UNKNOWN_ALLELE) & neighbours["alt_frequency"].notna()]
    # An insertion after a base does not replace it, so SNPs and indels are separate sites.
    known = known.assign(is_snp=known["ref"].map(len) == known["alt"].map(len))
    site = ["chrom", "pos", "ref", "is_snp"]
    both = known.merge(known.drop_duplicates([*site, "alt"]), on=site, suffixes=("", "_other"))
    both = both[both["alt"] != both["alt_other"]]
    return pd.DataFrame(
        {
            "variant_index": both["variant_index"],
            "other_index": both["variant_index_other"],
            "mean": 2 * both["alt_frequency_other"].astype(float),
        }
    )


def through_apoe(weights: Weights, match: Match, apoe: pd.Series) -> tuple[Match, pd.DataFrame]:
    """Apply the rows that an APOE genotype answers: e2, e4, e3/e4, and its two SNPs if the study lacks them.

    Returns what each such row adds, [people x rows]. An unknown genotype takes the mean of the known ones.
    """
    rows, added = weights.rows, {}
    if apoe.isna().all():
        return match, pd.DataFrame(index=apoe.index)
    counts = allele_counts(apoe)
    counts["e3"] = 2 - counts["e2"] - counts["e4"]
    is_open = np.isin(match.fate, [Fate.ABSENT, Fate.NO_CALLS, Fate.ELSEWHERE])
    for at in np.flatnonzero(is_open & names_apoe_type(rows)):
        name = rows["effect_allele"].iloc[at]
        added[at] = (
            name,
            counts[name] if name in counts else (apoe == name).where(apoe.notna()).astype(float),
        )
    for rsid, is_snp in apoe_snp_rows(weights).items():
        snp = APOE_SNPS[rsid]
        copies = {snp.allele: counts[snp.haplotype], snp.other_allele: 2 - counts[snp.haplotype]}
        for at in np.flatnonzero(is_open & is_snp & rows["effect_allele"].isin(copies).to_numpy()):
            added[at] = (rsid, copies[rows["effect_allele"].iloc[at]])
    if not added:
        return match, pd.DataFrame(index=apoe.index)

    given = rows.iloc[list(added)].reindex(columns=["base", "weight", "bend"], fill_value=0.0)
    given["name"] = [name for name, _ in added.values()]
    distinct = given.drop_duplicates()
    used = distinct.drop_duplicates("name", keep=False)
    for among, fate in ((given, Fate.REPEATED), (distinct, Fate.CONFLICTING), (used, Fate.APOE_GENOTYPE)):
        match = match.with_fate(among.index.to_numpy(), fate)
    values = {}
    for at, base, weight, bend, _ in used.itertuples():
        dosage = added[at][1].fillna(added[at][1].mean())
        values[at] = base + weight * dosage + bend * np.maximum(dosage - 1, 0)
    return match, pd.DataFrame(values, index=apoe.index)
