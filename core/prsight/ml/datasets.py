"""The paper's five data sets, and the control that holds no variant but APOE's."""

from dataclasses import dataclass

import numpy as np

from prsight.ml.cohort import AGE, E4, Floats, Layout

PRS = "prs"
PRS_INTERACTIONS = "prs+interactions"
GENOTYPES = "genotypes"
GENOTYPES_INTERACTIONS = "genotypes+interactions"
INTERACTIONS = "interactions"
CONTROL = "control"

DATASETS = {
    PRS: "PRS",
    PRS_INTERACTIONS: "PRS + interactions",
    GENOTYPES: "Genotypes",
    GENOTYPES_INTERACTIONS: "Genotypes + interactions",
    INTERACTIONS: "Interactions only",
}
ML_DATASETS = (GENOTYPES, GENOTYPES_INTERACTIONS, INTERACTIONS)
ENCODINGS = {"quadratic": "a² + ab + b²", "product": "a·b"}

AgeScale = tuple[float, float]  # the lowest age and the range, which put age on 0 to 2


@dataclass(frozen=True)
class Columns:
    """What one data set is made of."""

    plain: tuple[str, ...]
    prs: bool
    partners: tuple[str, ...]  # each makes one interaction term with ε4

    @property
    def names(self) -> tuple[str, ...]:
        return self.plain + (("PRS",) if self.prs else ()) + tuple(map(term_name, self.partners))


def term_name(partner: str) -> str:
    return f"ε4 × {partner}"


def available_datasets(layout: Layout) -> tuple[str, ...]:
    """Every interaction is with ε4, so a study without APOE has two data sets."""
    return tuple(DATASETS) if layout.has_apoe else (PRS, GENOTYPES)


def columns_of(layout: Layout, dataset: str) -> Columns:
    variants = layout.apoe if dataset == CONTROL else layout.variants
    has_genotypes = dataset in (GENOTYPES, GENOTYPES_INTERACTIONS, CONTROL)
    partners: tuple[str, ...] = ()
    if layout.has_apoe and dataset not in (PRS, GENOTYPES):
        partners = tuple(name for name in variants if name != E4)
        partners += (AGE,) if AGE in layout.covariates else ()
    return Columns(
        plain=layout.covariates + (variants if has_genotypes else ()),
        prs=dataset in (PRS, PRS_INTERACTIONS),
        partners=partners,
    )


def encode(a: Floats, b: Floats, encoding: str) -> Floats:
    """The quadratic form gives each of the six unordered dosage pairs its own value."""
    return a * a + a * b + b * b if encoding == "quadratic" else a * b


def age_scale(layout: Layout, training: Floats) -> AgeScale:
    if AGE not in layout.covariates or not len(training):
        return 0.0, 1.0
    ages = layout.column(training, AGE)
    return float(ages.min()), float(np.ptp(ages)) or 1.0


def features(layout: Layout, dataset: str, inputs: Floats, training: Floats) -> Floats:
    """The data set's columns for `inputs`. Age's 0 to 2 scale comes from `training` alone."""
    return scaled_features(layout, dataset, inputs, age_scale(layout, training))


def scaled_features(layout: Layout, dataset: str, inputs: Floats, ages: AgeScale) -> Floats:
    columns = columns_of(layout, dataset)
    parts = [layout.take(inputs, columns.plain)]
    if columns.prs:
        parts.append(layout.prs(inputs, layout.variants))
    for name in columns.partners:
        partner = layout.column(inputs, name)
        if name == AGE:
            lowest, span = ages
            partner = 2 * (partner - lowest) / span
        parts.append(encode(layout.column(inputs, E4), partner, layout.encoding))
    return np.column_stack(parts)
