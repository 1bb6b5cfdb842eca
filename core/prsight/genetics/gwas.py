"""An additive linear scan of several outcomes at once, with missing calls at the mean.

A kernel decodes and tests each variant in one pass: decoding to floats first took several times as long.
Its arithmetic is symmetric in the two alleles, so swapping them changes signs and nothing else.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from prsight.genetics.association import Doubles, covariate_basis
from prsight.genetics.calls import MISSING, ONE_COPY, TWO_COPIES, Bytes, GenotypeBlock
from prsight.kernels import kernel

Indices = NDArray[np.int64]

_AT_ONCE = 5
# The four packed codes' levels, a byte each.
_LEVEL_OF_CODE = TWO_COPIES | MISSING << 8 | ONE_COPY << 16


@dataclass(frozen=True)
class ScanModel:
    """`vectors` holds the outcomes' residuals and then an orthonormal basis of the covariates, as rows."""

    samples: Indices
    vectors: Doubles
    n_outcomes: int
    degrees_of_freedom: int

    @classmethod
    def of(cls, samples: Indices, outcomes: Doubles, covariates: Doubles) -> "ScanModel":
        """From each person's column in the genotypes, [people x outcomes] and [people x covariates]."""
        basis = covariate_basis(covariates)
        residuals = outcomes - basis @ (basis.T @ outcomes)
        # Centred dosages are already free of the intercept, the basis's first column.
        vectors = np.hstack([residuals, basis[:, 1:]]).T
        vectors = np.pad(vectors, ((0, -len(vectors) % _AT_ONCE), (0, 0)))
        degrees_of_freedom = len(samples) - basis.shape[1] - 1
        return cls(samples, np.ascontiguousarray(vectors), outcomes.shape[1], degrees_of_freedom)


@dataclass(frozen=True)
class Associations:
    """`beta` and `se` are [outcomes x variants], per ALT copy, and NaN for a variant that was not tested."""

    alt_frequency: Doubles
    beta: Doubles
    se: Doubles


def scan(block: GenotypeBlock, model: ScanModel, min_maf: Doubles) -> Associations:
    """Test each variant whose minor allele has at least its `min_maf` among the model's people."""
    frequency = np.full(len(block.data), np.nan)
    beta, se = np.full((2, model.n_outcomes, len(block.data)), np.nan)
    data = np.ascontiguousarray(block.data)
    squares = np.sum(model.vectors[: model.n_outcomes] ** 2, axis=1)
    design = (model.samples, model.vectors, squares, model.degrees_of_freedom)
    _scan(data, block.packed, *design, min_maf, frequency, beta, se)
    return Associations(frequency, beta, se)


def centred_dosages(block: GenotypeBlock, samples: Indices) -> tuple[NDArray[np.float32], Doubles]:
    """[variants x people] less each variant's mean among them, 0 where missing; and the ALT frequencies."""
    return _centre_all(np.ascontiguousarray(block.data), block.packed, samples)


def neg_log10_p(t: NDArray[np.floating], degrees_of_freedom: int) -> Doubles:
    """Two-sided, and finite however large t is."""
    size = np.abs(np.asarray(t, dtype=np.float64))
    with np.errstate(divide="ignore"):
        log_p: Doubles = np.log(2 * special.stdtr(degrees_of_freedom, -size))
    far = log_p < -600
    # The incomplete beta function's leading term, with the first step of its continued fraction.
    half, x = degrees_of_freedom / 2, degrees_of_freedom / (degrees_of_freedom + size[far] ** 2)
    leading = half * np.log(x) + 0.5 * np.log1p(-x) - np.log(half) - special.betaln(half, 0.5)
    log_p[far] = leading - np.log1p(-x * (half + 0.5) / (half + 1))
    return np.abs(log_p) / math.log(10)


def critical_t(p: float, degrees_of_freedom: int) -> float:
    return float(-special.stdtrit(degrees_of_freedom, p / 2))


@kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
def _centre(
    row: Bytes, packed: bool, samples: Indices, levels: Bytes, centred: Doubles
) -> tuple[float, float]:
    """Fill `centred`, using `levels` as scratch. Returns the ALT and minor allele frequencies."""
    if packed:
        for person in range(len(samples)):
            sample = np.uint64(samples[person])
            code = (row[sample >> np.uint64(2)] >> np.uint8((sample & np.uint64(3)) << np.uint64(1))) & 3
            levels[person] = (_LEVEL_OF_CODE >> (8 * code)) & 255
    else:
        for person in range(len(samples)):
            levels[person] = row[np.uint64(samples[person])]
    total = missing = 0
    for person in range(len(samples)):
        total += levels[person]
        missing += levels[person] == MISSING
    total -= missing * MISSING
    called = len(samples) - missing
    unit = 1.0 / (max(called, 1) * ONE_COPY)
    for person in range(len(samples)):
        level = levels[person]
        centred[person] = 0.0 if level == MISSING else np.float64(called * level - total) * unit
    return total / (called * TWO_COPIES), min(total, called * TWO_COPIES - total) / (called * TWO_COPIES)


@kernel()
def _centre_all(data: Bytes, packed: bool, samples: Indices) -> tuple[NDArray[np.float32], Doubles]:
    dosages = np.empty((len(data), len(samples)), dtype=np.float32)
    frequency = np.empty(len(data))
    levels, centred = np.empty(len(samples), dtype=np.uint8), np.empty(len(samples))
    for variant in range(len(data)):
        frequency[variant], _ = _centre(data[variant], packed, samples, levels, centred)
        for person in range(len(samples)):
            dosages[variant, person] = centred[person]
    return dosages, frequency


@kernel(fastmath={"reassoc", "contract"})
def _project(centred: Doubles, vectors: Doubles, products: Doubles) -> float:
    """Fill `products`, five vectors to a pass, and return the sum of squares."""
    squares = 0.0
    for first in range(0, len(vectors), _AT_ONCE):
        squares = a = b = c = d = e = 0.0
        for person in range(len(centred)):
            dosage = centred[person]
            squares += dosage * dosage
            a += dosage * vectors[first, person]
            b += dosage * vectors[first + 1, person]
            c += dosage * vectors[first + 2, person]
            d += dosage * vectors[first + 3, person]
            e += dosage * vectors[first + 4, person]
        for offset, product in enumerate((a, b, c, d, e)):
            products[first + offset] = product
    return squares


@kernel(error_model="numpy")
def _scan(
    data: Bytes,
    packed: bool,
    samples: Indices,
    vectors: Doubles,
    outcome_squares: Doubles,
    degrees_of_freedom: int,
    min_maf: Doubles,
    frequency: Doubles,
    beta: Doubles,
    se: Doubles,
) -> None:
    n_outcomes = len(beta)
    levels, centred = np.empty(len(samples), dtype=np.uint8), np.empty(len(samples))
    products = np.empty(len(vectors))
    for variant in range(len(data)):
        frequency[variant], maf = _centre(data[variant], packed, samples, levels, centred)
        if not maf >= min_maf[variant]:
            continue
        squares = spread = _project(centred, vectors, products)
        for covariate in range(n_outcomes, len(vectors)):
            spread -= products[covariate] ** 2
        if spread <= 1e-8 * squares:  # Constant, or a copy of the covariates.
            continue
        for outcome in range(n_outcomes):
            slope = products[outcome] / spread
            unexplained = max(outcome_squares[outcome] - slope * products[outcome], 1e-12)
            beta[outcome, variant] = slope
            se[outcome, variant] = np.sqrt(unexplained / (degrees_of_freedom * spread))
