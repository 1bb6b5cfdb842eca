"""What is stored beside the trained scores, for the results page and the report's methods."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from prsight.analyses.selection import people_by_id
from prsight.analyses.training.fitting import DomainThreshold, ThresholdFit
from prsight.analyses.training.scanning import Scan
from prsight.covariates import term_names
from prsight.endophenotype.sample import DiscoverySample
from prsight.endophenotype.settings import TrainingSettings
from prsight.endophenotype.split import SPLITS
from prsight.genetics.families import parted_pairs
from prsight.labels import about
from prsight.study.store import Study


def run_details(
    study: Study, settings: TrainingSettings, roles: pd.DataFrame, sample: DiscoverySample, scan: Scan
) -> dict[str, Any]:
    """The facts of the run that its pages and a methods section state."""
    notes = list(sample.notes)
    if parted := parted_pairs(people_by_id(study)["family"], study.table("kin")):
        notes.append(
            f"A family too large to keep on one side was cut, which parted {about(parted)} related pairs."
        )
    return {
        "build": study.build,
        "apoe_variants": study.facts["genotypes"].get("apoe_variants", {}),
        "parted_pairs": parted,
        "domains": list(settings.domains),
        "people": {name: int((roles["split"] == name).sum()) for name in SPLITS},
        "n_training": int(sample.training.sum()),
        "n_validation": int((~sample.training).sum()),
        "n_scanned": int(sample.scanned.sum()),
        "families_kept": True,
        "covariates": term_names(sample.covariates.columns),
        "scan_pcs": sample.pcs.shape[1],
        "apoe_alleles": list(sample.apoe.columns),
        "n_variants": scan.n_variants,
        "n_passed_qc": scan.n_passed,
        "n_tested": next(iter(scan.components.values())).n_tested,
        "inflation": {domain: found.inflation for domain, found in scan.components.items()},
        "agreement": sample.components.agreement.to_dict(),
        "notes": notes,
    }


def run_tables(
    study: Study, sample: DiscoverySample, scan: Scan, fits: Mapping[DomainThreshold, ThresholdFit]
) -> dict[str, pd.DataFrame]:
    points = _stack({domain: found.points for domain, found in scan.components.items()}, ["component"])
    selected = {problem: fit.offered[fit.offered["frequency"] > 0] for problem, fit in fits.items()}
    kept = np.concatenate([fit.kept["variant_index"] for fit in fits.values()])
    apoe = list(study.facts["genotypes"].get("apoe_variants", {}).values())
    loadings = sample.components.loadings.rename_axis(index="measure", columns="component")
    return {
        "loadings": loadings.stack().rename("loading").reset_index(),
        "chromosomes": scan.chromosomes,
        "points": points,
        "quantiles": _stack(
            {name: found.quantiles for name, found in scan.components.items()}, ["component"]
        ),
        "funnel": pd.DataFrame([_funnel_row(scan, problem, fit) for problem, fit in fits.items()]),
        "selection": _stack(selected, ["component", "threshold"]),
        "named_variants": _named(study, np.unique([*points["variant_index"], *kept, *apoe])),
    }


def _stack(frames: Mapping[Any, pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    return pd.concat(frames, names=[*keys, None]).reset_index(keys).reset_index(drop=True)


def _funnel_row(scan: Scan, problem: DomainThreshold, fit: ThresholdFit) -> dict[str, Any]:
    domain, threshold = problem
    hits = scan.components[domain].hits
    passes = hits["neg_log10_p"] >= -np.log10(threshold)
    return {
        "component": domain,
        "threshold": threshold,
        "hits": int(passes.sum()),
        "outside_apoe": int((passes & ~hits["in_apoe_region"]).sum()),
        "leads": len(fit.offered),
        "kept": len(fit.kept),
        "lasso_penalty": np.nan if fit.lasso_penalty is None else fit.lasso_penalty,
        "ridge_penalty": fit.ridge_penalty,
        "singular_bootstraps": fit.singular_bootstraps,
    }


def _named(study: Study, indices: np.ndarray) -> pd.DataFrame:
    """Looked up once here, so that no page has to search millions of variants."""
    return study.query(
        """SELECT variant_index, chrom, pos, variant_id, ref, alt FROM variants
        WHERE variant_index IN (SELECT unnest(?::BIGINT[])) ORDER BY variant_index""",
        [indices.astype(np.int64).tolist()],
    )
