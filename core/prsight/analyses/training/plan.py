"""What a training run would have to work with, before it is started."""

from dataclasses import dataclass

import pandas as pd

from prsight.analyses.training.discovery import roles_of
from prsight.counts import Counts
from prsight.endophenotype.power import GENOME_WIDE, scan_outlook
from prsight.endophenotype.settings import TrainingSettings
from prsight.study.results import cached
from prsight.study.store import Study


@dataclass(frozen=True)
class Plan:
    n_scanned: int
    n_training: int
    n_validation: int
    n_test: int
    n_variants: int
    outlook: pd.DataFrame  # genome-wide significance, and each threshold


def plan_training(study: Study, settings: TrainingSettings, counts: Counts | None = None) -> Plan:
    """The outlook is for the scan's size as `counts` shows it, since one follows from the other."""
    roles = roles_of(study, settings.for_scan())
    sizes = roles.loc[roles["complete"], "split"].value_counts()
    n_scanned, n_variants = int(roles["fitted"].sum()), common_variants(study, settings.min_maf)
    is_test = (roles["split"] == "test") & study.participants["sample_index"].notna()
    thresholds = sorted({GENOME_WIDE, *settings.thresholds})
    size = int((counts or Counts()).rounded(n_scanned))
    outlook = scan_outlook(size, len(settings.covariates) + settings.adjustment.pcs, n_variants, thresholds)
    return Plan(
        n_scanned, int(sizes["training"]), int(sizes["validation"]), int(is_test.sum()), n_variants, outlook
    )


@cached(scores=False)
def common_variants(study: Study, min_maf: float) -> int:
    """By the whole study's frequencies; the scan goes by its own people's, so its count differs a little."""
    common = (
        "SELECT count(*) FROM variants WHERE qc = 'pass' AND least(alt_frequency, 1 - alt_frequency) >= ?"
    )
    return int(study.query(common, [min_maf]).to_numpy()[0, 0])
