"""Scan a study's genotypes for each component and clump the hits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.analyses.training.discovery import apoe_variants, discovery_sample
from prsight.endophenotype.sample import DiscoverySample
from prsight.endophenotype.settings import TrainingSettings
from prsight.errors import InputError, NotApplicable
from prsight.genetics import scan_summary
from prsight.genetics.apoe import in_apoe_region
from prsight.genetics.calls import spans
from prsight.genetics.clumping import clump
from prsight.genetics.gwas import (
    Associations,
    Indices,
    ScanModel,
    centred_dosages,
    critical_t,
    neg_log10_p,
    scan,
)
from prsight.parallel import map_tasks
from prsight.progress import Progress, part, silent
from prsight.study.genotypes import block_ranges, read_block
from prsight.study.results import cached
from prsight.study.store import Study

Singles = NDArray[np.float32]

MOST_DOSAGES = 300_000_000


@dataclass(frozen=True)
class ComponentScan:
    n_tested: int
    inflation: float
    hits: pd.DataFrame  # at the loosest threshold: variant_index, neg_log10_p, in_apoe_region, is_lead
    points: pd.DataFrame  # thinned for drawing: variant_index, neg_log10_p
    quantiles: pd.DataFrame


@dataclass(frozen=True)
class Scan:
    components: dict[str, ComponentScan]
    chromosomes: pd.DataFrame  # chrom, first, last, and the offset that lays them end to end
    n_variants: int
    n_passed: int


def scan_model(sample: DiscoverySample) -> ScanModel:
    rows = sample.scanned
    covariates = np.hstack([sample.covariates.to_numpy(float), sample.pcs.to_numpy(float)])
    return ScanModel.of(sample.samples[rows], sample.components.values.to_numpy()[rows], covariates[rows])


def scan_blocks(study: Study, model: ScanModel, least_maf: float) -> Iterator[tuple[range, Associations]]:
    """Every block's results, in file order. The two APOE SNPs are exempt from the filters."""
    passed = study.query("SELECT qc = 'pass' FROM variants").iloc[:, 0].to_numpy(bool)
    min_maf = np.where(passed, least_maf, np.inf)
    min_maf[apoe_variants(study)["variant_index"].to_numpy(np.int64)] = 0
    blocks = block_ranges(study)
    tasks = ((block, min_maf[block.start : block.stop]) for block in blocks)
    yield from zip(blocks, map_tasks(partial(_scan_block, study, model), tasks), strict=True)


def _scan_block(study: Study, model: ScanModel, task: tuple[range, NDArray[np.float64]]) -> Associations:
    return scan(read_block(study, task[0]), model, task[1])


@cached(scores=False, durable=True)
def scan_and_clump(study: Study, settings: TrainingSettings, progress: Progress = silent) -> Scan:
    n_variants = block_ranges(study)[-1].stop
    abs_t = np.empty((len(settings.domains), n_variants), dtype=np.float32)
    for block, found in scan_blocks(study, scan_model(discovery_sample(study, settings)), settings.min_maf):
        abs_t[:, block.start : block.stop] = np.abs(found.beta / found.se)
        progress(0.8 * block.stop / n_variants, f"Scanned {block.stop:,} of {n_variants:,} variants")
    if np.isnan(abs_t[0]).all():
        raise NotApplicable(f"No variant passes quality control with MAF ≥ {settings.min_maf:.0%}.")

    chromosomes, places = _layout(study)
    summarise = partial(_summarise, study, settings, chromosomes, places)
    components = {}
    for domain, summary in zip(settings.domains, map_tasks(summarise, abs_t), strict=True):
        components[domain] = summary
        part(progress, 0.8, 1)(len(components) / len(abs_t), f"Clumped the hits for {domain}")
    return Scan(components, chromosomes.drop(columns="passed"), n_variants, int(chromosomes["passed"].sum()))


def _layout(study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scanned chromosomes, and each variant's chromosome row, position and Manhattan column."""
    chromosomes = study.query(
        """SELECT chrom, min(pos)::BIGINT AS first, max(pos)::BIGINT AS last, count(*) AS passed
        FROM variants WHERE qc = 'pass' GROUP BY chrom ORDER BY try_cast(chrom AS INTEGER), chrom"""
    )
    lengths = chromosomes["last"] - chromosomes["first"] + 1
    lengths = lengths + lengths.sum() // 200
    chromosomes["offset"] = lengths.cumsum() - lengths - chromosomes["first"]
    places = study.query(
        "SELECT coalesce(list_position(?, chrom) - 1, 0)::SMALLINT AS row, pos FROM variants",
        [chromosomes["chrom"].tolist()],
    )
    along = chromosomes["offset"].to_numpy()[places["row"]] + places["pos"].to_numpy()
    columns = np.clip(along * (scan_summary.COLUMNS / lengths.sum()), 0, scan_summary.COLUMNS - 1)
    return chromosomes, places.assign(column=columns.astype(np.int32))


def _summarise(
    study: Study, settings: TrainingSettings, chromosomes: pd.DataFrame, places: pd.DataFrame, abs_t: Singles
) -> ComponentScan:
    model = scan_model(discovery_sample(study, settings))
    freedom = model.degrees_of_freedom
    ascending = np.sort(abs_t)[: np.count_nonzero(~np.isnan(abs_t))]
    shown = np.union1d(
        scan_summary.thin(abs_t, places["column"].to_numpy()), scan_summary.strongest(abs_t, ascending)
    )

    found = np.flatnonzero(abs_t >= 0.999 * critical_t(max(settings.thresholds), freedom))
    hits = pd.DataFrame({"variant_index": found, "neg_log10_p": neg_log10_p(abs_t[found], freedom)})
    hits = hits[hits["neg_log10_p"] >= -np.log10(max(settings.thresholds))].reset_index(drop=True)
    place = places.iloc[hits["variant_index"]]
    chrom, pos = chromosomes["chrom"].to_numpy()[place["row"]], place["pos"].to_numpy()
    hits["in_apoe_region"] = in_apoe_region(chrom, pos, study.build)
    hits["is_lead"] = hits.index.isin(_leads(study, settings, model, hits.assign(chrom=chrom, pos=pos)))
    return ComponentScan(
        len(ascending),
        scan_summary.inflation(ascending, freedom),
        hits,
        pd.DataFrame({"variant_index": shown, "neg_log10_p": neg_log10_p(abs_t[shown], freedom)}),
        scan_summary.quantiles(ascending, freedom),
    )


def _leads(study: Study, settings: TrainingSettings, model: ScanModel, hits: pd.DataFrame) -> pd.Index:
    """Outside the APOE region, whose two SNPs enter every score anyway."""
    outside = hits[~hits["in_apoe_region"]]
    indices = outside["variant_index"].to_numpy()

    def dosages_of(rows: Indices) -> Singles:
        return read_centred(study, indices[rows], model.samples)[0].T

    rows = clump(
        outside["chrom"],
        outside["pos"],
        outside["neg_log10_p"],
        dosages_of,
        r2=settings.clump_r2,
        window_kb=settings.clump_kb,
    )
    return outside.index[rows]


def read_centred(study: Study, indices: Indices, samples: Indices) -> tuple[Singles, NDArray[np.float64]]:
    """Centred dosages, [variants x people], and ALT frequencies among those people."""
    if len(indices) * len(samples) > MOST_DOSAGES:
        raise InputError(
            f"{len(indices):,} SNPs in {len(samples):,} people are more than can be fitted at once "
            f"({MOST_DOSAGES:,} genotypes). Leave out the loosest p-threshold."
        )
    dosages, frequency = np.empty((len(indices), len(samples)), dtype=np.float32), np.empty(len(indices))
    for span in spans(len(indices), len(block_ranges(study)[0])):
        rows = slice(span.start, span.stop)
        dosages[rows], frequency[rows] = centred_dosages(read_block(study, indices[rows]), samples)
    return dosages, frequency
