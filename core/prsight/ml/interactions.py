"""A formal test of each ε4 x variant product, beside both main effects."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from statsmodels.stats.multitest import multipletests

from prsight.ml.cohort import E4, Cohort, Floats
from prsight.ml.ladder import step_features

# Robust errors are too small when a handful of people carry the whole product.
FEWEST_CARRIERS = 20
FEWEST_CARRIER_CASES = 5


def product_tests(cohort: Cohort, flexible: bool) -> pd.DataFrame:
    """One model a variant: the ladder's refitted linear step and that one product. Holm corrects for all."""
    layout, inputs = cohort.layout, cohort.inputs
    columns = step_features(layout, "linear", inputs, inputs, flexible)
    base = _independent_basis(np.column_stack([np.ones(len(inputs)), columns]))
    e4 = layout.column(inputs, E4)
    rows = []
    for name in layout.other_variants:
        dosage = layout.column(inputs, name)
        # Whichever allele is rarer sets how many people inform the product.
        both = (e4 > 0) & (np.abs(dosage - 2 * (dosage.mean() > 1)) > 0.5)
        fit = _fit(cohort, base, e4 * dosage) if _enough(cohort.outcome[both], cohort.binary) else {}
        rows.append({"variant": name, "carriers": int(both.sum())} | fit)
    table = pd.DataFrame(rows, columns=["variant", "carriers", "estimate", "low", "high", "p", "holm"])
    tested = table["p"].notna()
    if tested.any():
        table.loc[tested, "holm"] = multipletests(table.loc[tested, "p"], method="holm")[1]
    return table.sort_values("p", ignore_index=True)


def _enough(outcomes: Floats, binary: bool) -> bool:
    rarer = min(outcomes.sum(), (1 - outcomes).sum()) if binary else len(outcomes)
    return bool(len(outcomes) >= FEWEST_CARRIERS and rarer >= FEWEST_CARRIER_CASES)


def _independent_basis(columns: Floats) -> Floats:
    """The same model without redundant columns, such as ε4/ε4 where nobody has it."""
    lengths = np.linalg.norm(columns, axis=0)
    basis, sizes, _ = np.linalg.svd(columns[:, lengths > 0] / lengths[lengths > 0], full_matrices=False)
    return np.asarray(basis[:, sizes > 1e-8 * sizes[0]] * np.sqrt(len(columns)))


def _fit(cohort: Cohort, base: Floats, product: Floats) -> dict[str, float]:
    beyond_base = product - base @ (base.T @ product) / len(base)
    if beyond_base.std() < 1e-6:
        return {}
    x = np.column_stack([base, product])
    model = sm.GLM(cohort.outcome, x, sm.families.Binomial() if cohort.binary else sm.families.Gaussian())
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": cohort.families})
    low, high = fit.conf_int()[-1]
    return {"estimate": fit.params[-1], "low": low, "high": high, "p": fit.pvalues[-1]}
