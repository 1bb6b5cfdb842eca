"""Reduce millions of test statistics to what a Manhattan plot and a QQ plot can show."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from prsight.genetics.gwas import Indices, neg_log10_p

Singles = NDArray[np.float32]

COLUMNS = 300
ALWAYS_SHOWN = 200
_ROWS = 1024


def thin(abs_t: Singles, column: NDArray[np.integer]) -> Indices:
    """One variant for each occupied cell of a screen-sized grid. Untested variants have NaN."""
    # Rows are even in −log10 p at first, and widen above genome-wide significance.
    row = np.fmin(50 * np.log1p(np.square(abs_t) / 40), _ROWS - 1).astype(np.int32)
    grid = np.full((COLUMNS, _ROWS), -1, dtype=np.int32)
    grid.ravel()[column * _ROWS + row] = np.arange(len(abs_t), dtype=np.int32)
    cells = grid[:, :-1]
    return cells[cells >= 0].astype(np.int64)


def strongest(abs_t: Singles, ascending: Singles) -> Indices:
    """The top hits, which thinning must not lose. `ascending` is the tested statistics, sorted."""
    top = np.flatnonzero(abs_t >= ascending[-min(ALWAYS_SHOWN, len(ascending))])
    return top[np.argsort(-abs_t[top], kind="stable")[:ALWAYS_SHOWN]]


def quantiles(ascending: Singles, degrees_of_freedom: int) -> pd.DataFrame:
    """Expected and observed −log10 p at ranks spaced evenly on the plot, with the pointwise 95% band."""
    count = len(ascending)
    ranks = np.unique(np.rint(np.geomspace(1, count, 400)).astype(np.int64))
    return pd.DataFrame(
        {
            "expected": -np.log10((ranks - 0.5) / count),
            "observed": neg_log10_p(ascending[count - ranks], degrees_of_freedom),
            "low": -np.log10(special.betaincinv(ranks, count + 1 - ranks, 0.975)),
            "high": -np.log10(special.betaincinv(ranks, count + 1 - ranks, 0.025)),
        }
    )


def inflation(ascending: Singles, degrees_of_freedom: int) -> float:
    """Genomic-control λ: the median χ² over its value when nothing is associated."""
    median = np.mean(ascending[[(len(ascending) - 1) // 2, len(ascending) // 2]], dtype=np.float64)
    return float((special.ndtri(special.stdtr(degrees_of_freedom, -median)) / special.ndtri(0.25)) ** 2)
