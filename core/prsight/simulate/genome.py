"""Where the simulated variants lie: LD blocks along GRCh38, some of them around the published variants."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.genetics.apoe import in_apoe_region
from prsight.genetics.published import alzheimer_variants
from prsight.simulate.presets import DOMAINS, Preset

BUILD = "GRCh38"
CHROMOSOME_MEGABASES = np.array(
    [248, 242, 198, 190, 181, 170, 159, 145, 138, 133, 135, 133, 114, 107, 101, 90, 83, 80, 58, 64, 46, 50]
)
WIDEST_SPACING = 2_000
ANCESTRY_FST = 0.1
POOR_VARIANT_SHARE = 0.003
# A place on the genome is one sortable number: chromosome x this + position.
_CHROMOSOME_STRIDE = 10**9


@dataclass(frozen=True)
class Genome:
    """Variants in file order. Each run of `block_size` variants is an LD block; the last may be short."""

    chrom: NDArray[np.int8]
    pos: NDArray[np.int32]
    block_size: int
    frequency: NDArray[np.float64]  # blocks x (main ancestry, second ancestry)
    poorly_called: NDArray[np.bool_]
    published: pd.DataFrame  # the published variants, with their variant_index
    loci: pd.DataFrame  # the planted loci: domain, variant_index


def draw_genome(preset: Preset, rng: np.random.Generator) -> Genome:
    # Sparse panels get short blocks, so that enough variants survive LD pruning for PCs.
    block_size = int(np.clip(preset.variants // 4_000, 2, 20))
    blocks = -(-preset.variants // block_size)
    published = alzheimer_variants()
    published_places = (
        published["chrom"].astype("int64") * _CHROMOSOME_STRIDE + published["pos_grch38"]
    ).to_numpy("int64")
    places = _places(published_places, blocks, block_size, rng)[: preset.variants]
    published = published.assign(variant_index=np.searchsorted(places, published_places))
    chrom, pos = np.divmod(places, _CHROMOSOME_STRIDE)

    frequency = 0.03 + 0.47 * rng.beta(1.1, 1.2, blocks)
    published_blocks = published["variant_index"].to_numpy() // block_size
    frequency[published_blocks] = published["frequency"]

    starts = slice(None, None, block_size)
    can_be_planted = (frequency > 0.1) & ~in_apoe_region(chrom[starts].astype("U2"), pos[starts], BUILD)
    can_be_planted[published_blocks] = False
    domains = np.repeat(DOMAINS, preset.loci_per_domain)
    planted = rng.choice(np.flatnonzero(can_be_planted), len(domains), replace=False) * block_size

    poorly_called = rng.random(preset.variants) < POOR_VARIANT_SHARE
    poorly_called[planted] = False
    poorly_called[published["variant_index"]] = False
    return Genome(
        chrom=chrom.astype(np.int8),
        pos=pos.astype(np.int32),
        block_size=block_size,
        frequency=np.column_stack([frequency, drifted(frequency, rng)]),
        poorly_called=poorly_called,
        published=published,
        loci=pd.DataFrame({"domain": domains, "variant_index": planted}),
    )


def drifted(frequency: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    """The second ancestry's allele frequencies, by the Balding-Nichols model."""
    concentration = (1 - ANCESTRY_FST) / ANCESTRY_FST
    return rng.beta(frequency * concentration, (1 - frequency) * concentration)


def _places(
    published: NDArray[np.int64], blocks: int, block_size: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """One cluster of variants around each published variant, and the rest spread over the chromosomes."""
    background = blocks - len(published)
    ends = np.cumsum(CHROMOSOME_MEGABASES) * 10**6
    slot = int(ends[-1] // background)
    spacing = min(WIDEST_SPACING, slot // (2 * block_size))
    along = np.arange(background) * slot + rng.integers(0, slot // 2, background)
    chromosome = np.searchsorted(ends, along, side="right")
    position = along - np.concatenate([[0], ends])[chromosome] + WIDEST_SPACING * block_size
    centres = np.concatenate([published, (chromosome + 1) * _CHROMOSOME_STRIDE + position])
    offsets = (np.arange(block_size) - block_size // 2) * spacing
    places = np.sort((centres[:, None] + offsets).ravel())
    places[1:] += places[1:] == places[:-1]
    return places
