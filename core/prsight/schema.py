"""The declared columns of a study's tables, and its default markers."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 2

# One row a person, sorted by ID. `pc1`… follow where the study has genetic PCs.
PARTICIPANT_COLUMNS = {
    "participant_id": "object",
    "sex": "object",
    "education": "float64",
    "cohort": "object",
    "apoe": "object",
    "sample_index": "Int64",
    "family": "object",
    "main_ancestry": "bool",
    "baseline_age": "float64",
    "entry_age": "float64",  # at the first visit with a diagnosis
    "baseline_diagnosis": "object",
    "last_diagnosis": "object",
    "dementia_age": "float64",
    "last_contact_age": "float64",
    "death_age": "float64",
}

# One row a person and visit, in time order. Every other column of `visits` is a measure or a category.
VISIT_COLUMNS = {"participant_id": "object", "visit": "int64", "age": "float64", "diagnosis": "object"}

# Why an ID is in the table `unmatched`.
NO_VISITS = "not in the visits table"
NO_SAMPLE = "no sample in the genotypes"

UNIMPAIRED = ("CN", "SMC")
MCI_STAGES = ("MCI", "EMCI", "LMCI")
DEMENTIA = "dementia"
DIAGNOSES = (*UNIMPAIRED, *MCI_STAGES, DEMENTIA)


@dataclass(frozen=True)
class Marker:
    """A measure that stands for a domain of pathology, and how it is prepared."""

    measure: str
    domain: str
    lower_is_worse: bool = False
    log10: bool = False
    adjust_for: str | None = None


_VOLUMES = ("hippocampus", "entorhinal", "fusiform", "midtemp", "whole_brain")

DEFAULT_MARKERS = (
    Marker("csf_abeta42", "A", lower_is_worse=True),
    Marker("amyloid_centiloid", "A"),
    Marker("csf_tau", "T", log10=True),
    Marker("csf_ptau", "T", log10=True),
    *(Marker(volume, "N", lower_is_worse=True, adjust_for="icv") for volume in _VOLUMES),
    Marker("fdg", "N", lower_is_worse=True),
    Marker("wmh", "V", log10=True),
)

HIGHER_IS_BETTER = (
    *(marker.measure for marker in DEFAULT_MARKERS if marker.lower_is_worse),
    *("adni_mem", "adni_ef", "mmse", "moca", "bvrt"),
)

THRESHOLDS = (5e-5, 8e-5, 1e-4, 8e-4, 1e-3, 5e-3, 1e-2)


def is_pc(column: str) -> bool:
    return re.fullmatch(r"pc[1-9]\d?", column) is not None


def own_columns(visits: "pd.DataFrame | None", *, text: bool) -> tuple[str, ...]:
    """The categories of a visits table, or its measures."""
    kinds = {} if visits is None else visits.dtypes
    return tuple(
        name for name, kind in kinds.items() if name not in VISIT_COLUMNS and (kind.kind == "O") == text
    )
