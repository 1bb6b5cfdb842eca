"""The genome build of a list of variants, judged by where it has the bundled Alzheimer variants."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prsight.errors import InputError
from prsight.genetics.apoe import OTHER_STRAND
from prsight.genetics.published import alzheimer_variants

HUMAN_BUILDS = ("GRCh37", "GRCh38")
OTHER = "other"

_SPELLINGS = {name.lower(): name for name in (*HUMAN_BUILDS, OTHER)}
_OTHER_MEANS = "another build or species, matched by rsID alone"
_ENOUGH_MISPLACED = 3


@dataclass(frozen=True)
class BuildEvidence:
    source: str
    found: dict[str, int]  # known variants at their place in each build, with the right alleles
    named: dict[str, int]  # those of them that also have the right rsID
    rsids: int  # known rsIDs at any place

    @property
    def build(self) -> str | None:
        worse, better = sorted(HUMAN_BUILDS, key=self.found.__getitem__)
        # In a dense file, one position with the right alleles can be chance.
        convincing = self.found[better] >= 2 or self.named[better] >= 1
        return better if convincing and self.found[better] >= 3 * self.found[worse] else None


def build_named(text: str) -> str:
    if text.strip().lower() not in _SPELLINGS:
        raise InputError(f'The build "{text}" is not known. Use GRCh37, GRCh38 or other.')
    return _SPELLINGS[text.strip().lower()]


def build_evidence(source: str, variants: pa.Table) -> BuildEvidence:
    """`variants` has chrom, pos, variant_id, ref and alt."""
    known = alzheimer_variants()
    found, named = {}, {}
    for build in HUMAN_BUILDS:
        places = known.assign(pos=known[f"pos_{build.lower()}"])
        nearby = variants.filter(pc.is_in(variants["pos"], pa.array(places["pos"], pa.int64())))
        pairs = nearby.to_pandas().merge(places, on=["chrom", "pos"])
        matches = pairs.loc[_same_alleles(pairs)]
        found[build] = matches["rsid"].nunique()
        named[build] = int((matches["rsid"] == matches["variant_id"]).sum())
    placed = pc.and_(
        pc.is_in(variants["variant_id"], pa.array(known["rsid"])), pc.greater(variants["pos"], 0)
    )
    return BuildEvidence(source, found, named, len(pc.unique(variants["variant_id"].filter(placed))))


def settle_build(files: Sequence[BuildEvidence], declared: str | None) -> tuple[str, str]:
    """The build, and a sentence on how it is known. A declared build must not contradict the files."""
    sources = {file.build: file.source for file in files if file.build}
    if len(sources) > 1:
        raise InputError(
            f"{sources['GRCh37']} is in GRCh37 but {sources['GRCh38']} is in GRCh38. "
            "Lift one over, so that all genotype files are in one build."
        )
    whole = _pooled(files)
    if declared is None:
        if whole.build is None:
            raise InputError(
                f"The genome build of {whole.source} cannot be told from its variants. "
                f"Say which it is: --build GRCh37, GRCh38 or other ({_OTHER_MEANS})."
            )
        return (
            whole.build,
            f"The build is {whole.build}: {whole.found[whole.build]} known variants lie at its positions.",
        )
    if declared != OTHER:
        _check_declared(whole, declared)
    return declared, f"The build was given as {declared}."


def _check_declared(whole: BuildEvidence, declared: str) -> None:
    if whole.build not in (None, declared):
        raise InputError(
            f"The build was given as {declared}, but {whole.source} has {whole.found[whole.build]} known "
            f"variants at their {whole.build} positions and {whole.found[declared]} at their {declared} "
            f"positions. Use --build {whole.build}."
        )
    if whole.rsids >= _ENOUGH_MISPLACED and whole.found[declared] == 0:
        raise InputError(
            f"The build was given as {declared}, but none of the {whole.rsids} known rsIDs in {whole.source} "
            f"is at its {declared} position. Use --build other ({_OTHER_MEANS})."
        )


def _pooled(files: Sequence[BuildEvidence]) -> BuildEvidence:
    return BuildEvidence(
        files[0].source if len(files) == 1 else "this set of genotype files",
        {build: sum(file.found[build] for file in files) for build in HUMAN_BUILDS},
        {build: sum(file.named[build] for file in files) for build in HUMAN_BUILDS},
        sum(file.rsids for file in files),
    )


def _same_alleles(pairs: pd.DataFrame) -> list[bool]:
    same = []
    for ref, alt, effect, other in pairs[["ref", "alt", "effect_allele", "other_allele"]].to_numpy():
        own = {ref, alt} - {"."}
        same.append(
            own <= {effect, other} or {allele.translate(OTHER_STRAND) for allele in own} <= {effect, other}
        )
    return same
