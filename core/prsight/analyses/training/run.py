"""Train the endophenotype scores of a study."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from prsight.analyses.selection import Selection
from prsight.analyses.training.discovery import discovery_sample, inputs_of, roles_of, sample_in_roles
from prsight.analyses.training.fitting import fit_all
from prsight.analyses.training.record import run_details, run_tables
from prsight.analyses.training.results import TrainedRun, settings_for, shown_run
from prsight.analyses.training.scanning import scan_and_clump, scan_blocks, scan_model
from prsight.analyses.training.scores import assemble
from prsight.endophenotype.assembly import best_threshold
from prsight.endophenotype.settings import TrainingSettings
from prsight.errors import InputError, NotApplicable
from prsight.genetics.gwas import neg_log10_p
from prsight.genetics.signatures import training_signature
from prsight.progress import Progress, part, silent
from prsight.schema import THRESHOLDS, Marker
from prsight.study.records import LASSO, TRAIN, Run, run_key
from prsight.study.redoing import redone_after_a_change
from prsight.study.runs import change_notes, provenance
from prsight.study.saving import FinishedRun, run_name, save_runs
from prsight.study.store import Study, StudyLike, as_study


@redone_after_a_change
def train(
    study: StudyLike,
    *,
    name: str | None = None,
    protocol: str = "held-out",
    bootstraps: int = 100,
    seed: int = 0,
    thresholds: Iterable[float] = THRESHOLDS,
    markers: Iterable[Marker | Mapping[str, Any]] | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Study:
    """Build a score for each domain and their combinations, at every threshold, with and without APOE.

    Once finished, the run replaces the one of the same `name` and protocol. A named run's scores are
    `name:PRS_A` and so on. `markers` defaults to the study's.
    `options` are further covariates, min_maf, clump_r2, clump_kb, keep_frequency, folds and retune:
    see `TrainingSettings`.
    """
    study = as_study(study)
    name = run_name(study, name, TRAIN)
    named = {"protocol": protocol, "bootstraps": bootstraps, "seed": seed, "thresholds": thresholds}
    settings = settings_for(study, {"markers": markers, **named, **options})
    with threadpool_limits(1):  # As on any worker, so that sums round alike everywhere.
        finished = build_scores(study, name, settings, part(progress, 0, 0.98))
    progress(0.99, "Storing the scores")
    return save_runs(study, finished)


def build_scores(
    study: Study, name: str, settings: TrainingSettings, progress: Progress = silent
) -> FinishedRun:
    progress(0, "Splitting the cohort and deriving the components")
    roles, sample = roles_of(study, settings.for_scan()), discovery_sample(study, settings.for_scan())
    scan = scan_and_clump(study, settings.for_scan(), part(progress, 0.02, 0.25))
    fits = fit_all(study, settings, scan, part(progress, 0.25, 0.95))
    progress(0.95, "Scoring everyone and choosing the threshold")
    scores = assemble(study, name, settings, sample, fits)
    run = Run(
        key=run_key(LASSO, settings.protocol.name, name),
        name=name,
        method=LASSO,
        protocol=settings.protocol.name,
        settings=settings.as_options(),
        chosen_threshold=best_threshold(scores.performance),
        details=run_details(study, settings, roles, sample, scan),
        **provenance(study, inputs_of(study, settings)),
    )
    tables = {
        "roles": roles,
        # The first stays with the run's own `named_variants`; the second follows the study's genotypes.
        "fitted_weights": scores.weights,
        "weights": scores.weights,
        "apoe_weights": scores.apoe_weights,
        "performance": scores.performance,
        **run_tables(study, sample, scan, fits),
    }
    return FinishedRun(run, scores.raw, {**tables, "signature": training_signature(tables)})


def gwas_parts(study: Study, selection: Selection) -> Iterator[pd.DataFrame]:
    """Every tested variant's result, for the selected score's components or all, in pieces of bounded size.

    The scan is run again, which takes a few seconds and saves storing tens of millions of rows.
    """
    if not selection.named_scores:
        run = shown_run(study, selection)
        yield from _scan_parts(run, run.settings.domains)
    for name in selection.named_scores:
        run = shown_run(study, replace(selection, score=name, run=None))
        if name not in run.domains_of:
            raise InputError(f"Only a trained score has a GWAS. Choose one of {', '.join(run.domains_of)}.")
        for rows in _scan_parts(run, run.domains_of[name]):
            yield rows.assign(score=name) if selection.beside else rows


def _scan_parts(run: TrainedRun, wanted: tuple[str, ...]) -> Iterator[pd.DataFrame]:
    study, settings = run.study, run.settings
    for note in change_notes(study, run.record):
        raise NotApplicable(f"{note} Only its leading results were kept, so train again for the whole scan.")
    model = scan_model(sample_in_roles(study, settings, run.table("roles")))
    freedom = model.degrees_of_freedom
    for block, found in scan_blocks(study, model, settings.min_maf):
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
                # The mark keeps another study from judging these results in the people who gave them.
                yield rows[np.isfinite(beta)].assign(prsight_trained="yes")
