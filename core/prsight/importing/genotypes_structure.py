"""Genetic PCs and the main ancestry cluster of an import."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prsight.genetics import panel as choice
from prsight.genetics.ancestry import main_cluster
from prsight.genetics.calls import Bytes, Indices
from prsight.genetics.pcs import MIN_PEOPLE, MIN_VARIANTS, principal_components
from prsight.genetics.qc import Mask
from prsight.importing.genotypes_checks import CallChecks
from prsight.importing.genotypes_staged import StagedCalls
from prsight.progress import Progress


class GoodCalls:
    """The good variants and samples, arranged so that nothing computed from them depends on the files.

    Samples are in order of ID, variants in genome order, and each counts its alphabetically first allele.
    """

    def __init__(
        self, calls: StagedCalls, variants: pa.Table, sample_ids: pd.Series, checks: CallChecks
    ) -> None:
        self._calls = calls
        self._swapped = pc.greater(variants["alt"], variants["ref"]).to_numpy()
        self.n_all_samples = len(sample_ids)
        self.samples: Indices = sample_ids[checks.passing_samples].sort_values().index.to_numpy()
        good = np.flatnonzero(~np.logical_or.reduce(list(checks.failures.values())))
        pos = variants["pos"].to_numpy()
        self.variants = good[
            np.argsort((checks.autosome[good].astype(np.int64) << 40) + pos[good], kind="stable")
        ]
        self.chrom, self.pos = checks.autosome[self.variants], pos[self.variants]
        self.minor_frequency = checks.tally.minor_frequency[self.variants]

    def calls(self, rows: Indices, samples: Indices) -> Bytes:
        variants = self.variants[rows]
        return self._calls.rearranged(variants, self._swapped[variants], samples)


@dataclass(frozen=True)
class Ancestry:
    pcs: pd.DataFrame  # indexed by sample_index
    eigenvalues: list[float]
    main_cluster: Mask
    variants: Indices
    n_unlinked: int
    notes: list[str]


def find_ancestry(panel: GoodCalls, build: str, progress: Progress) -> Ancestry:
    progress(0, "Computing genetic PCs")
    in_cluster = np.ones(panel.n_all_samples, bool)
    rows = _pruned(panel, build)
    if len(rows) < MIN_VARIANTS or len(panel.samples) < MIN_PEOPLE:
        note = (
            f"Genetic PCs and ancestry were not assessed: that takes {MIN_VARIANTS} common, unlinked "
            f"variants and {MIN_PEOPLE} people, and there are {len(rows):,} and {len(panel.samples):,}."
        )
        return Ancestry(pd.DataFrame(), [], in_cluster, rows[:0], len(rows), [note])
    pcs = principal_components(panel.calls(rows, panel.samples), len(panel.samples), progress)
    in_cluster[panel.samples] = main_cluster(pcs)
    note = (
        f"Genetic PCs come from {len(rows):,} common, unlinked variants. "
        f"{in_cluster[panel.samples].sum():,} of {len(panel.samples):,} people "
        "are in the main ancestry cluster."
    )
    names = [f"pc{number + 1}" for number in range(len(pcs.eigenvalues))]
    frame = pd.DataFrame(pcs.vectors, panel.samples, names)
    return Ancestry(frame, pcs.eigenvalues.tolist(), in_cluster, panel.variants[rows], len(rows), [note])


def _pruned(panel: GoodCalls, build: str) -> Indices:
    rows = choice.pc_candidates(panel.chrom, panel.pos, panel.minor_frequency, build)
    if len(rows) < MIN_VARIANTS:
        return rows
    people = choice.evenly_spaced(panel.samples, choice.PRUNING_PEOPLE)
    return rows[choice.prune(panel.calls(rows, people), len(people), panel.chrom[rows])]
