"""The linear steps of the ladder, each adding one thing to the step before."""

import numpy as np

from prsight.ml.cohort import AGE, E2, E4, Floats, Layout

STEPS = {
    "covariates": "Covariates",
    "apoe": "+ APOE",
    "prs": "+ rest of the PRS",
    "linear": "Refitted linear model",
    "ml": "Best machine learning",
}
KNOTS = (0.05, 0.35, 0.65, 0.95)


def linear_steps(layout: Layout) -> tuple[str, ...]:
    return ("covariates", "apoe", "prs", "linear") if layout.has_apoe else ("covariates", "prs", "linear")


def natural_spline(values: Floats, training: Floats) -> Floats:
    """A restricted cubic spline: straight beyond its outer knots, which come from `training`."""
    knots = np.unique(np.quantile(training, KNOTS))
    if len(knots) < 3:
        return values[:, None]
    cubes = np.maximum(values[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([values, slopes[:, :-1] - slopes[:, -1:]])


def step_features(layout: Layout, step: str, inputs: Floats, training: Floats, flexible: bool) -> Floats:
    """`flexible` lets age bend and APOE act by genotype and by age, so that ML gets no credit for those."""
    parts = [layout.take(inputs, layout.covariates)]
    age_curve: Floats = np.empty((len(inputs), 0))
    if flexible and AGE in layout.covariates:
        ages = layout.column(training, AGE)
        age_curve = natural_spline(layout.column(inputs, AGE), ages)
        age_curve = age_curve - natural_spline(ages, ages).mean(axis=0)
        parts.append(age_curve[:, 1:])
    if step != "covariates" and layout.has_apoe:
        e4, e2 = layout.column(inputs, E4), layout.column(inputs, E2)
        parts += [e4, e2, e4[:, None] * age_curve, e2[:, None] * age_curve]
        if flexible:
            parts += [e4 * e2, (e4 == 2).astype(float)]
    if step == "prs":
        parts.append(layout.prs(inputs, layout.other_variants))
    if step == "linear":
        parts.append(layout.take(inputs, layout.other_variants))
    return np.column_stack(parts)
