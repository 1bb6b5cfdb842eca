"""A simulated cohort as the files that a user would bring: PLINK bed, a visits table and a pedigree."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from prsight.errors import InputError
from prsight.progress import Progress, part, silent
from prsight.simulate import haplotypes
from prsight.simulate.course import draw_visits
from prsight.simulate.genome import BUILD, Genome, draw_genome
from prsight.simulate.measures import draw_measures
from prsight.simulate.pathology import Pathology, draw_pathology
from prsight.simulate.people import Population, draw_population
from prsight.simulate.presets import APOE_SHARE, INTERACTING_GENE, LOG_HAZARD_RATIO, Preset, preset_named

_BED_MAGIC = bytes([0x6C, 0x1B, 0x01])
# ALT and REF of the unnamed variants, by turns; no pair reads the same on both strands.
_ALT, _REF = "GTACCGAT", "ACGTATCG"
_NAME_PREFIX = "sim"


@dataclass(frozen=True)
class CohortFiles:
    bed: Path
    visits: Path
    pedigree: Path
    truth: dict[str, Any]


def write_cohort(
    folder: Path | str,
    preset: str,
    seed: int,
    people: int | None = None,
    variants: int | None = None,
    *,
    progress: Progress = silent,
) -> CohortFiles:
    """Write simulated.bed, .bim and .fam, simulated-visits.csv and simulated-pedigree.tsv into `folder`."""
    design = preset_named(preset, people, variants)
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    # Two streams, so that the number of variants does not change who the people are.
    people_rng, genome_rng = np.random.Generator(np.random.SFC64(seed)).spawn(2)
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    bed = folder / "simulated.bed"
    visits = folder / "simulated-visits.csv"
    pedigree = folder / "simulated-pedigree.tsv"

    population = draw_population(design, people_rng)
    genome = draw_genome(design, genome_rng)
    family_rows = population.pedigree()
    family_rows.to_csv(bed.with_suffix(".fam"), sep="\t", header=False, index=False)
    family_rows.to_csv(pedigree, sep="\t", index=False)
    _write_bim(bed.with_suffix(".bim"), genome)
    causal = _write_bed(bed, genome, population, genome_rng, part(progress, 0, 0.85))

    progress(0.85, "Simulating visits")
    published_dosages, locus_dosages = np.split(causal, [len(genome.published)])
    pathology = draw_pathology(design, genome, published_dosages, locus_dosages, people_rng)
    _write_visits(visits, population.people, pathology.levels, people_rng)
    return CohortFiles(bed, visits, pedigree, _truth(design, seed, genome, pathology))


def _write_bim(path: Path, genome: Genome) -> None:
    published = genome.published.sort_values("variant_index")
    index = np.arange(len(genome.pos))
    is_published = pa.array(np.isin(index, published["variant_index"]))
    turn = index % len(_ALT)
    unnamed = {
        "rsid": pc.binary_join_element_wise(_NAME_PREFIX, pa.array(index).cast(pa.string()), ""),
        "effect_allele": pa.array(list(_ALT)).take(turn),
        "other_allele": pa.array(list(_REF)).take(turn),
    }
    name, alt, ref = (
        pc.replace_with_mask(values, is_published, pa.array(published[column].tolist()))
        for column, values in unnamed.items()
    )
    columns = [genome.chrom, name, np.zeros(len(index), np.int8), genome.pos, alt, ref]
    table = pa.table(columns, names=["chrom", "name", "centimorgans", "pos", "alt", "ref"])
    csv.write_csv(table, path, csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none"))


def _write_bed(
    path: Path, genome: Genome, population: Population, rng: np.random.Generator, progress: Progress
) -> NDArray[np.uint8]:
    """Returns the true dosages of the published variants, then of the planted loci."""
    causal = np.concatenate([genome.published["variant_index"], genome.loci["variant_index"]])
    poor_samples = population.people["poor_sample"].to_numpy()
    dosages = np.empty((len(causal), len(poor_samples)), np.uint8)
    with path.open("wb") as file:
        file.write(_BED_MAGIC)
        for start, rows in haplotypes.haplotype_chunks(genome, population, rng):
            progress(start / len(genome.pos), "Simulating genotypes")
            stop = start + len(rows)
            here = (causal >= start) & (causal < stop)
            dosages[here] = haplotypes.dosages(rows[causal[here] - start], len(poor_samples))
            file.write(haplotypes.bed_rows(rows, genome.poorly_called[start:stop], poor_samples, rng).data)
    return dosages


def _write_visits(
    path: Path, people: pd.DataFrame, pathology: pd.DataFrame, rng: np.random.Generator
) -> None:
    visits = draw_visits(people, pathology, rng)
    measures = draw_measures(visits, people, pathology, rng)
    observed = visits.drop(columns=["person", "years", "onset_age"]).join(measures).round(3)
    table = pa.Table.from_pandas(observed, preserve_index=False).sort_by("participant_id")
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none", quoting_header="none"))


def _truth(preset: Preset, seed: int, genome: Genome, pathology: Pathology) -> dict[str, Any]:
    index = genome.loci["variant_index"].to_numpy()
    loci = genome.loci.assign(
        variant_id=[f"{_NAME_PREFIX}{number}" for number in index],
        chrom=genome.chrom[index].astype(str),
        pos=genome.pos[index],
        effect_allele=[_ALT[number % len(_ALT)] for number in index],
        effect=pathology.locus_effects,
    )
    interaction = {
        "gene": INTERACTING_GENE,
        "variant_id": genome.published.set_index("gene").loc[INTERACTING_GENE, "rsid"],
        "domain": "A",
        "effect": pathology.interaction_effect,
    }
    return {
        "preset": preset.name,
        "seed": seed,
        "people": preset.people,
        "variants": preset.variants,
        "build": BUILD,
        "note": preset.note,
        "apoe_share": APOE_SHARE,
        "loci_share": preset.loci_share,
        "log_hazard_ratio": LOG_HAZARD_RATIO,
        "effect_per_log_odds": pathology.effect_per_log_odds,
        "published_effects": preset.published_effects,
        "interaction": interaction if preset.interaction_share else None,
        "loci": loci.to_dict("records"),
    }
