"""Which rows of several genotype files are the same variant."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from prsight.errors import InputError
from prsight.genetics.apoe import OTHER_STRAND
from prsight.genetics.calls import Indices
from prsight.readers.genotypes.source import UNKNOWN, VARIANT_SCHEMA, GenotypeFile

# Past this share of flipped SNPs the files are on different strands, and A/T and C/G SNPs cannot be told.
_MAX_FLIPPED_SHARE = 0.01
_BASES = ["A", "C", "G", "T"]


@dataclass(frozen=True)
class Placement:
    """Row `rows[i]` of a file is variant `targets[i]` of the whole; `targets` ascend."""

    rows: Indices
    targets: Indices
    swapped: NDArray[np.bool_]


def align_variants(files: Sequence[GenotypeFile]) -> tuple[pa.Table, list[Placement]]:
    """One list of variants, a chromosome after another, and where each file's rows go in it."""
    tables, offset = [], 0
    pieces: list[list[Placement]] = [[] for _ in files]
    chromosomes = [set(pc.unique(file.variants["chrom"]).to_pylist()) for file in files]
    for chrom in sorted(set.union(*chromosomes), key=lambda name: (not name.isdigit(), len(name), name)):
        holders = [number for number, names in enumerate(chromosomes) if chrom in names]
        rows = [np.flatnonzero(pc.equal(files[number].variants["chrom"], chrom)) for number in holders]
        parts = [files[number].variants.take(own) for number, own in zip(holders, rows, strict=True)]
        table, targets, swapped = _unite(parts, [files[number].path.name for number in holders])
        bounds = np.cumsum([len(own) for own in rows])[:-1]
        for number, own, target, swap in zip(
            holders, rows, np.split(targets, bounds), np.split(swapped, bounds), strict=True
        ):
            order = np.argsort(target, kind="stable")
            pieces[number].append(Placement(own[order], offset + target[order], swap[order]))
        tables.append(table)
        offset += len(table)
    return pa.concat_tables(tables), [_joined(own) for own in pieces]


def _joined(pieces: list[Placement]) -> Placement:
    return Placement(
        np.concatenate([piece.rows for piece in pieces]),
        np.concatenate([piece.targets for piece in pieces]),
        np.concatenate([piece.swapped for piece in pieces]),
    )


def _unite(parts: list[pa.Table], names: list[str]) -> tuple[pa.Table, Indices, NDArray[np.bool_]]:
    """One chromosome's variants; and for the rows of all parts, their place and whether REF is its ALT."""
    if len(parts) == 1:
        return parts[0], np.arange(len(parts[0])), np.zeros(len(parts[0]), bool)
    rows = pa.concat_tables(parts).to_pandas()
    rows["file"] = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    _name_absent_alleles(rows)
    # A>AA is an insertion and AA>A a deletion, so only alleles of one length may change places.
    reorder = (rows["ref"] > rows["alt"]) & (rows["ref"].str.len() == rows["alt"].str.len())
    rows["first"] = rows["ref"].mask(reorder, rows["alt"])
    rows["second"] = rows["alt"].mask(reorder, rows["ref"])
    rows["unplaced_id"] = rows["variant_id"].where(rows["pos"] <= 0, "")
    key = ["pos", "first", "second", "unplaced_id"]
    rows["repeat"] = rows.groupby(["file", *key]).cumcount()
    _check_strands(rows, names)
    rows["variant_id"] = rows["variant_id"].mask(rows["variant_id"] == UNKNOWN)
    same = rows.groupby([*key, "repeat"])
    united = same[VARIANT_SCHEMA.names].first().fillna({"variant_id": UNKNOWN})
    united["imputation_r2"] = same["imputation_r2"].min()
    targets = same.ngroup().to_numpy()
    swapped = rows["ref"].to_numpy() != united["ref"].to_numpy()[targets]
    return pa.Table.from_pandas(united, VARIANT_SCHEMA, preserve_index=False), targets, swapped


def _name_absent_alleles(rows: pd.DataFrame) -> None:
    """A batch in which nobody has the rare allele may not name it; another batch does."""
    complete = rows[(rows["ref"] != UNKNOWN) & (rows["alt"] != UNKNOWN)]
    for absent, present in (("alt", "ref"), ("ref", "alt")):
        lacking = rows[rows[absent] == UNKNOWN]
        nearby = complete[complete["pos"].isin(lacking["pos"])]
        partner = {}
        for pos, ref, alt in zip(nearby["pos"], nearby["ref"], nearby["alt"], strict=True):
            partner.update({(pos, ref): alt, (pos, alt): ref})
        places = zip(lacking["pos"], lacking[present], strict=True)
        rows.loc[lacking.index, absent] = [partner.get(place, UNKNOWN) for place in places]


def _check_strands(rows: pd.DataFrame, names: list[str]) -> None:
    is_snp = rows["first"].isin(_BASES) & rows["second"].isin(_BASES)
    snps = rows[is_snp & ~rows.duplicated(["file", "pos"], keep=False)]
    earliest = snps.groupby("pos")[["file", "first", "second"]].transform("first")
    opposite = {base: base.translate(OTHER_STRAND) for base in _BASES}
    # Complementing both alleles also reverses their alphabetical order.
    flipped = (
        (snps["first"] != earliest["first"])
        & (snps["first"] == earliest["second"].map(opposite))
        & (snps["second"] == earliest["first"].map(opposite))
    )
    for file, own in flipped[snps["file"] != earliest["file"]].groupby(snps["file"]):
        if own.mean() > _MAX_FLIPPED_SHARE:
            example = own.idxmax()
            raise InputError(
                f"{names[file]} and {names[earliest.at[example, 'file']]} give {own.mean():.0%} of their "
                f"shared SNPs on chromosome {snps.at[example, 'chrom']} on opposite strands, such as the one "
                f"at {snps.at[example, 'pos']:,}. Align both files to the reference's forward strand."
            )
