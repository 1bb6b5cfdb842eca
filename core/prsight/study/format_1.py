"""Reading a study of format 1, and what that release knew without recording it."""

import json
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from prsight.study import codec
from prsight.study.files import digest_of, file_digest, write_parquet
from prsight.study.integrity import is_intact

VERSIONS = {"PRSight": "0.1.0"}
COVARIATES = ["age", "sex", "education"]
_PENALTIES = [0.1, 0.03, 0.01, 0.003, 0.001]
GRIDS: dict[str, dict[str, Any]] = {
    "lasso": {"alpha": _PENALTIES},
    "elastic_net": {"alpha": _PENALTIES, "l1_ratio": [0.2, 0.5, 0.8]},
    "pls": {"n_components": [1, 2, 3, 5, 8]},
    "random_forest": {"max_features": 0.5, "min_samples_leaf": 10}
    | {"max_depth": [4, 6, 8], "n_estimators": [50, 100]},
    "adaboost": {"learning_rate": [0.03, 0.3], "n_estimators": [10, 25, 50]},
    "xgboost": {"learning_rate": 0.15, "min_child_weight": 5, "reg_lambda": 30, "max_bin": 32}
    | {"max_depth": [2, 3], "n_estimators": [10, 20, 40, 80]},
    "logistic": {"solver": "newton-cholesky", "C": [0.01, 0.1, 1.0]},
    "lda": {"solver": "lsqr", "shrinkage": [0.01, 0.1, 0.5]},
    "sgd": {"loss": "log_loss", "alpha": [0.003, 0.03, 0.3]},
    "tree": {"min_samples_leaf": 20, "max_depth": [3, 4, 6]},
    "knn": {"n_neighbors": [15, 31, 61, 121]},
    "qda": {"solver": "eigen", "shrinkage": [0.1, 0.5, 0.9]},
    "naive_bayes": {"var_smoothing": [1e-9, 0.1, 1.0]},
    "svm": {"C": [0.5, 2.0], "gamma": [0.01, 0.04]},
    "mlp": {"hidden_layer_sizes": [8], "solver": "lbfgs", "max_iter": 40, "alpha": [3.0, 10.0, 30.0]},
}
_RENAMED_VIEWS = """
    agreement.distributions=by-diagnosis agreement.correlations=correlations
    agreement.top_group=top-group
    amyloid.accuracy=amyloid-accuracy
    ml_checks.calibration=ml-calibration ml_checks.reclassification=ml-reclassification
    ml_checks.subgroups=ml-subgroups
    ml_explanations.importance=importance ml_explanations.shap_summary=shap-summary
    ml_explanations.shap_dependence=shap-dependence ml_explanations.shap_interactions=shap-interactions
    ml_explanations.interaction_tests=interaction-tests ml_explanations.waterfall=participant-shap
    ml_ladder.ladder=ladder
    ml_paper.cohort=ml-people ml_paper.flow=ml-panel ml_paper.by_dataset=ml-by-dataset
    ml_paper.by_model=ml-by-model ml_paper.roc=roc
    odds.ratios=odds odds.by_quantile=odds-by-quantile
    onset.predicted_onset=onset
    overview.study=overview
    participant.profile=participant-profile participant.variants=participant-variants
    participant.measures=participant-measures
    protocols.side_by_side=protocols-biomarkers protocols.odds=protocols-odds
    protocols.differences=protocol-differences
    quality.flow=flow quality.files=files quality.unmatched=unmatched-ids
    quality.missingness=missing-values
    quality_genetics.variants=variant-qc quality_genetics.relatives=relatives
    quality_genetics.ancestry=ancestry quality_genetics.apoe=apoe-checks
    quality_genetics.match_log=match-log
    risk.groups=risk-groups
    risk_value.gain=risk-gain risk_value.calibration=risk-calibration
    risk_value.decision_curve=decision-curve
    scan.manhattan=manhattan scan.qq=qq scan.funnel=snp-filters scan.selection=selection-frequencies
    split.outlook=training-outlook split.cohort=training-people
    survival.hazards=hazard survival.proportional_hazards=hazard-check
    survival_curves.kaplan_meier=kaplan-meier survival_curves.medians=median-age
    training.summary=training-summary training.thresholds=thresholds training.loadings=loadings
    training.weights=weights
    trajectories.trajectory=trajectory trajectories.grid=trajectory-grid
"""
VIEW_NAMES = dict(pair.split("=") for pair in _RENAMED_VIEWS.split())


@dataclass(frozen=True)
class OldStudy:
    """New files go under `target`, which is the study's own folder where that can be written to."""

    folder: Path
    manifest: Mapping[str, Any]
    target: Path

    def read(self, file: str, columns: list[str] | None = None) -> pd.DataFrame:
        if not is_intact(self.folder / file):
            raise ValueError(f"{file} is missing or damaged. Restore it from a backup.")
        return pd.read_parquet(self.folder / file, columns=columns)

    def table(self, name: str) -> pd.DataFrame | None:
        return self.read(self.manifest["tables"][name]) if name in self.manifest["tables"] else None

    def write(self, frame: pd.DataFrame) -> str:
        (self.target / "tables").mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.target) as scratch:
            write_parquet(frame, file := Path(scratch) / "table")
            return self.entry(file.replace(self.target / "tables" / f"{file_digest(file)[:32]}.parquet"))

    def entry(self, file: Path) -> str:
        return (file.relative_to(self.folder) if self.target == self.folder else file).as_posix()

    def _contents(self, *tables: str) -> list[str]:
        return [Path(self.manifest["tables"].get(table, "")).stem for table in tables]

    @cached_property
    def genotype_digest(self) -> str:
        return digest_of(
            self._contents("genotypes", "variants", "samples"), self.manifest["facts"].get("build")
        )

    @cached_property
    def data_digest(self) -> str:
        tables = self._contents("participants", "visits")
        return digest_of(self.genotype_digest, tables, self.manifest["facts"].get("markers"))

    def kept(self, module: str, function: str, **settings: Any) -> Any:
        """A stored result of long work, with its classes as plain mappings; None if absent or damaged."""
        key = digest_of((f"prsight.analyses.ml.{module}", function, 1), False, False, settings)
        return _decoded(self.folder / "results" / self.data_digest / f"{key}.kept")

    def all_kept(self, kind: str) -> Iterator[dict[str, Any]]:
        """Every stored result of that class."""
        for file in sorted((self.folder / "results" / self.data_digest).glob("*.kept")):
            with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(file) as archive:
                root = json.loads(archive.read("result.json"))
                if root[0] == "result" and root[2] == kind and (result := _decoded(file)):
                    yield result


def _decoded(file: Path) -> Any:
    with suppress(FileNotFoundError, zipfile.BadZipFile):
        return codec.decode(file.read_bytes(), as_mappings=True)
