"""What sets GWAS summary statistics apart from a score's weights: p-values, however small."""

import math
from decimal import Decimal, InvalidOperation

import numpy as np
from numpy.typing import NDArray

from prsight.readers.text import TextTable
from prsight.readers.values import numbers
from prsight.schema import THRESHOLDS

# Tools that write LOG10_P mean its negative.
_NEG_LOG10_P = ("neg_log_10_p_value", "neg_log10_p", "log10_p", "log10p", "mlogp", "lp")
_P = ("p_value", "pvalue", "p_val", "pval", "p", "p_bolt_lmm", "p_bolt_lmm_inf")
_SE = ("standard_error", "se", "stderr", "sebeta", "log_or_se")

NOT_A_SNP_TEST = "covariate or non-additive test"
NO_P_VALUE = "no p-value"
NOT_SIGNIFICANT = f"p above {max(THRESHOLDS):g}"


def p_column(table: TextTable) -> str | None:
    return table.find(*_NEG_LOG10_P, *_P)


def passes(neg_log10_p: NDArray[np.float64], threshold: float) -> NDArray[np.bool_]:
    """p ≤ threshold, whatever rounding the logarithm brought."""
    return neg_log10_p >= -math.log10(threshold) - 1e-12


def rows_to_keep(
    table: TextTable, neg_log10_p: NDArray[np.float64]
) -> tuple[NDArray[np.bool_], dict[str, int]]:
    """The rows that any threshold could use, and how many were set aside for each reason."""
    keep = np.ones(len(neg_log10_p), dtype=bool)
    test = table.find("test")
    reasons = {
        NOT_A_SNP_TEST: (table.cells[test].str.upper() != "ADD").to_numpy(bool) if test else ~keep,
        NO_P_VALUE: np.isnan(neg_log10_p),
        NOT_SIGNIFICANT: ~passes(neg_log10_p, max(THRESHOLDS)),
    }
    counts = {}
    for reason, applies in reasons.items():
        counts[reason] = int((keep & applies).sum())
        keep &= ~applies
    return keep, counts


def read_neg_log10_p(table: TextTable) -> NDArray[np.float64]:
    """From the logarithm where the file has both, as that never underflows."""
    values = np.full(len(table.cells), np.nan)
    if column := table.find(*_P):
        values = _from_p(table, column)
    if column := table.find(*_NEG_LOG10_P):
        given = numbers(table, column)
        if (given < 0).any():
            raise table.fault(
                column, table.cells.index[given < 0][0], "is not −log10 p, which is never negative."
            )
        values = np.where(np.isnan(given), values, given)
    return values


def rank_zero_p(table: TextTable, neg_log10_p: NDArray[np.float64], beta: NDArray[np.float64]) -> None:
    """Where p was written as 0, as near APOE it often is, take −log10 p from beta and its standard error."""
    column, is_zero = table.find(*_SE), np.isinf(neg_log10_p)
    if column and is_zero.any():
        error = numbers(table, column)
        is_zero &= (error > 0) & ~np.isnan(beta)
        from_z = (beta[is_zero] / error[is_zero]) ** 2 / (2 * math.log(10))
        neg_log10_p[is_zero] = np.maximum(from_z, neg_log10_p[np.isfinite(neg_log10_p)].max(initial=0))


def _from_p(table: TextTable, column: str) -> NDArray[np.float64]:
    p = numbers(table, column)
    if (wrong := (p < 0) | (p > 1)).any():
        problem = "is not a p-value. If the column holds −log10 p, name it neg_log_10_p_value."
        raise table.fault(column, table.cells.index[wrong][0], problem)
    underflows = p < 1e-300
    values = -np.log10(np.where(underflows, 1, p))
    values[underflows] = [_tiny_neg_log10(text) for text in table.cells[column][underflows]]
    return np.asarray(values)


def _tiny_neg_log10(text: str) -> float:
    try:
        return -float(Decimal(text.replace(",", ".").replace("−", "-")).log10())
    except InvalidOperation:
        return math.inf
