"""Simulated calls, drawn 64 haplotypes at a time with bitwise operations on PLINK's packed rows.

Each person has two bits in a row, one a haplotype, and a set bit is the ALT allele. Every variant of an
LD block copies the block's founder haplotype in most people and is drawn afresh in the others.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from prsight.genetics.apoe import APOE_SNPS
from prsight.simulate.genome import Genome, drifted
from prsight.simulate.people import Population

Words = NDArray[np.uint64]

MISSING_RATE = 0.001
POOR_MISSING_RATE = 0.08
_FREQUENCY_BITS = 6
_COPY_BITS = 4
_WORDS_PER_CHUNK = 1 << 15  # stays in the processor's cache
_FIRST_HAPLOTYPES = np.uint64(0x5555555555555555)


def haplotype_chunks(
    genome: Genome, population: Population, rng: np.random.Generator
) -> Iterator[tuple[int, Words]]:
    """The index of each chunk's first variant, and its rows."""
    second_ancestry = _pack(np.repeat(population.people["second_ancestry"].to_numpy(), 2))
    published = _published_haplotypes(genome, population, rng)
    published_index = genome.published["variant_index"].to_numpy()
    size = genome.block_size
    step = max(1, _WORDS_PER_CHUNK // (size * len(second_ancestry)))
    for first_block in range(0, len(genome.frequency), step):
        start = first_block * size
        frequency = genome.frequency[first_block : first_block + step]
        here = (published_index >= start) & (published_index < start + len(frequency) * size)
        block, place = np.divmod(published_index[here] - start, size)

        fresh = _alleles(frequency, second_ancestry, size + 1, rng)
        founder, fresh = fresh[:, :1], fresh[:, 1:]
        founder[block, 0] = published[here]
        copies = _copy_bits(fresh.shape, rng)
        rows = (founder & copies) | (fresh & ~copies)
        rows[block, place] = published[here]
        _share_between_siblings(rows, population.sibling_pairs, rng)
        yield start, rows.reshape(-1, rows.shape[-1])[: len(genome.pos) - start]


def dosages(rows: Words, people: int) -> NDArray[np.uint8]:
    """ALT copies, variants x people."""
    bits = np.unpackbits(rows.view(np.uint8), axis=1, count=2 * people, bitorder="little")
    return bits[:, 0::2] + bits[:, 1::2]


def bed_rows(
    rows: Words, poor_variants: NDArray[np.bool_], poor_samples: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.uint8]:
    """PLINK's codes (00 two ALT, 10 one, 11 none), with some calls missing (01)."""
    first, second = ~rows & _FIRST_HAPLOTYPES, (~rows >> 1) & _FIRST_HAPLOTYPES
    people = len(poor_samples)
    codes = ((first | second) << 1) | (first & second)
    codes &= _pack(np.ones(2 * people, bool))
    packed = codes.view(np.uint8)
    every_variant, everyone = np.arange(len(rows)), np.arange(people)
    _lose_calls(packed, every_variant, everyone, MISSING_RATE, rng)
    _lose_calls(packed, np.flatnonzero(poor_variants), everyone, POOR_MISSING_RATE, rng)
    _lose_calls(packed, every_variant, np.flatnonzero(poor_samples), POOR_MISSING_RATE, rng)
    return np.ascontiguousarray(packed[:, : (people + 3) // 4])


def _lose_calls(
    packed: NDArray[np.uint8],
    variants: NDArray[np.intp],
    people: NDArray[np.intp],
    rate: float,
    rng: np.random.Generator,
) -> None:
    count = rng.poisson(len(variants) * len(people) * rate)
    variant, person = rng.choice(variants, count), rng.choice(people, count)
    low_bit = (1 << 2 * (person % 4)).astype(np.uint8)
    packed[variant, person // 4] = (packed[variant, person // 4] | low_bit) & ~(low_bit << 1)


def _published_haplotypes(genome: Genome, population: Population, rng: np.random.Generator) -> Words:
    """Exact frequencies. APOE's are the same in both ancestries, so ancestry is no proxy for it."""
    second_ancestry = np.repeat(population.people["second_ancestry"].to_numpy(), 2)
    frequency = genome.published.set_index("rsid")["frequency"]
    elsewhere = drifted(frequency.to_numpy(), rng)
    apoe_draw = rng.random(len(second_ancestry))
    rows = []
    for (rsid, main), second in zip(frequency.items(), elsewhere, strict=True):
        if rsid in APOE_SNPS:
            # ε4 and ε2 take opposite ends of one draw, so no haplotype carries both.
            alleles = (apoe_draw if rsid == "rs429358" else 1 - apoe_draw) < main
        else:
            alleles = rng.random(len(second_ancestry)) < np.where(second_ancestry, second, main)
        rows.append(_pack(alleles))
    return np.stack(rows)


def _alleles(
    frequency: NDArray[np.float64], second_ancestry: Words, rows: int, rng: np.random.Generator
) -> Words:
    """Blocks x rows x words of independent alleles, at each block's frequency in each ancestry."""
    levels = np.clip(np.rint(frequency * 2**_FREQUENCY_BITS), 1, 2**_FREQUENCY_BITS - 1).astype(np.uint64)
    bits = np.zeros((len(frequency), rows, len(second_ancestry)), np.uint64)
    for digit in range(_FREQUENCY_BITS):
        is_set = _digit_mask(levels, digit)
        per_person = (is_set[:, :1] & ~second_ancestry) | (is_set[:, 1:] & second_ancestry)
        bits = _add_digit(bits, per_person[:, None, :], rng)
    return bits


def _copy_bits(shape: tuple[int, ...], rng: np.random.Generator) -> Words:
    """Each variant copies its founder with its own probability, from 10/16 to 15/16."""
    levels = rng.integers(10, 2**_COPY_BITS, (*shape[:2], 1), dtype=np.uint64)
    bits = np.zeros(shape, np.uint64)
    for digit in range(_COPY_BITS):
        bits = _add_digit(bits, _digit_mask(levels, digit), rng)
    return bits


def _digit_mask(levels: Words, digit: int) -> Words:
    """All 64 bits where that binary digit is 1, and none elsewhere."""
    return np.asarray(-((levels >> digit) & 1), np.uint64)


def _add_digit(bits: Words, is_set: Words, rng: np.random.Generator) -> Words:
    """OR with fair bits turns probability p into (1 + p) / 2, and AND into p / 2: one binary digit."""
    fair: Words = rng.bit_generator.random_raw(bits.shape)
    longer: Words = (bits & fair) | (is_set & (bits | fair))
    return longer


def _share_between_siblings(blocks: Words, pairs: int, rng: np.random.Generator) -> None:
    """In each block, each haplotype of a pair is identical by descent with probability one half."""
    width = pairs // 4
    packed = blocks.view(np.uint8)
    elder, younger = packed[..., :width], packed[..., width : 2 * width]
    shared = rng.integers(0, 256, (len(blocks), 1, width), dtype=np.uint8)
    younger[:] = (elder & shared) | (younger & ~shared)


def _pack(bits: NDArray[np.bool_]) -> Words:
    padded = np.zeros(-(-len(bits) // 64) * 64, bool)
    padded[: len(bits)] = bits
    return np.packbits(padded, bitorder="little").view(np.uint64)
