"""Train the endophenotype scores of a study."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from prsight.analyses.selection import Selection
from prsight.analyses.training.discovery import discovery_sample, roles_of
from prsight.analyses.training.fitting import fit_all
from prsight.analyses.training.record import run_details, run_tables
from prsight.analyses.training.results import settings_for, trained_run
from prsight.analyses.training.scanning import scan_and_clump, scan_blocks, scan_model
from prsight.analyses.training.scores import assemble
from prsight.endophenotype.assembly import best_threshold
from prsight.endophenotype.settings import TrainingSettings
from prsight.errors import InputError
from prsight.genetics.gwas import neg_log10_p
from prsight.progress import Progress, part, silent
from prsight.schema import THRESHOLDS, Marker
from prsight.study.scores import ScoreSet, save_scores
from prsight.study.store import Study, StudyLike, as_study


def train(
    study: StudyLike,
    *,
    protocol: str = "held-out",
    bootstraps: int = 100,
    seed: int = 0,
    thresholds: Iterable[float] = THRESHOLDS,
    markers: Iterable[Marker | Mapping[str, Any]] | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Study:
    """Build a score for each domain and their combinations, at every threshold, with and without APOE.

    The scores replace those trained earlier under this protocol. `markers` defaults to the study's.
    `options` are min_maf, clump_r2, clump_kb, keep_frequency, folds and retune: see `TrainingSettings`.
    """
    study = as_study(study)
    named = {"protocol": protocol, "bootstraps": bootstraps, "seed": seed, "thresholds": thresholds}
    settings = settings_for(study, {"markers": markers, **named, **options})
    with threadpool_limits(1):  # As on any worker, so that sums round alike everywhere.
        scores = build_scores(study, settings, part(progress, 0, 0.98))
    trained = save_scores(study, scores)
    progress(1, "Stored the scores")
    return trained


def build_scores(study: Study, settings: TrainingSettings, progress: Progress = silent) -> ScoreSet:
    progress(0, "Splitting the cohort and deriving the components")
    roles, sample = roles_of(study, settings.for_scan()), discovery_sample(study, settings.for_scan())
    scan = scan_and_clump(study, settings.for_scan(), part(progress, 0.02, 0.25))
    fits = fit_all(study, settings, scan, part(progress, 0.25, 0.95))
    progress(0.95, "Scoring everyone and choosing the threshold")
    scores = assemble(study, settings, sample, fits)
    return ScoreSet(
        key=f"trained:{settings.protocol.name}",
        kind="trained",
        raw=scores.raw,
        protocol=settings.protocol.name,
        chosen_threshold=best_threshold(scores.performance),
        roles=roles,
        tables={
            "weights": scores.weights,
            "apoe_weights": scores.apoe_weights,
            "performance": scores.performance,
            **run_tables(study, sample, scan, fits),
        },
        details=run_details(study, settings, roles, sample, scan),
    )


def gwas_parts(study: Study, selection: Selection) -> Iterator[pd.DataFrame]:
    """Every tested variant's result, for the selected score's components or all, in pieces of bounded size.

    The scan is run again, which takes a few seconds and saves storing tens of millions of rows.
    """
    settings = trained_run(study, selection.protocol).settings.for_scan()
    scores = dict(settings.scores_and_domains())
    if selection.score is not None and selection.score not in scores:
        raise InputError(f"Only a trained score has a GWAS. Choose one of {', '.join(scores)}.")
    wanted = scores[selection.score] if selection.score else settings.domains
    freedom = scan_model(study, settings).degrees_of_freedom
    for block, found in scan_blocks(study, settings):
        variants = study.query(
            """SELECT variant_id, chrom, pos, alt AS effect_allele, ref AS other_allele FROM variants
            WHERE variant_index >= ? AND variant_index < ?""",
            [block.start, block.stop],
        ).assign(effect_allele_frequency=found.alt_frequency)
        for domain, beta, se in zip(settings.domains, found.beta, found.se, strict=True):
            if domain in wanted:
                significance = neg_log10_p(beta / se, freedom)
                rows = variants.assign(beta=beta, se=se, p=10**-significance, neg_log10_p=significance)
                rows.insert(0, "component", domain)
                yield rows[np.isfinite(beta)]
