"""Genetic principal components, equal to `plink2 --pca meanimpute` on the same variants.

A block Krylov iteration over packed calls: library solvers need the decoded matrix, 8 GB at 100,000 people.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from prsight.genetics.calls import CODES_OF_BYTE, Bytes, GenotypeBlock, spans
from prsight.genetics.tallies import tally
from prsight.parallel import map_tasks
from prsight.progress import Progress, silent

N_PCS = 10
MIN_VARIANTS = 500
MIN_PEOPLE = 20

_EXACT_PEOPLE = 1_000
_BLOCK = 16
# Eight passes settle any PC that stands clear of the noise; small cohorts can afford all ten exactly.
_FEWEST_PASSES, _MOST_PASSES = 8, 30
_AFFORDABLE_CALLS = 1e9
_TASK_VARIANTS = 1_024
_DECODED_VARIANTS = 64

Matrix = NDArray[np.float64]
Singles = NDArray[np.float32]


@dataclass(frozen=True)
class PrincipalComponents:
    vectors: Matrix  # [samples x PCs], each of unit length, as in PLINK's .eigenvec
    eigenvalues: Matrix
    n_variants: int


def principal_components(calls: Bytes, n_samples: int, progress: Progress = silent) -> PrincipalComponents:
    """The leading eigenvectors of the relationship matrix of packed `calls`."""
    values = _values_of_codes(calls, n_samples)
    tasks = [(calls[s.start : s.stop], values[s.start : s.stop]) for s in spans(len(calls), _TASK_VARIANTS)]
    if n_samples <= _EXACT_PEOPLE:
        block, passes = np.eye(n_samples), 1
    else:
        block = np.random.default_rng(0).standard_normal((n_samples, _BLOCK))
        passes = int(np.clip(_AFFORDABLE_CALLS / (n_samples * len(calls)), _FEWEST_PASSES, _MOST_PASSES))
    width = block.shape[1]
    basis, images = (np.empty((n_samples, width * passes), order="F") for _ in range(2))
    with threadpool_limits(1):
        for done in range(passes):
            progress(done / passes, "Computing genetic PCs")
            columns = slice(done * width, (done + 1) * width)
            basis[:, columns] = _orthonormal(block, basis[:, : columns.start])
            multiply = partial(_times_relationships, np.ascontiguousarray(basis[:, columns], np.float32))
            block = images[:, columns] = sum(map_tasks(multiply, tasks), np.zeros(block.shape)) / len(calls)
        eigenvalues, mixtures = np.linalg.eigh(basis.T @ images)
        vectors = basis @ mixtures[:, ::-1][:, :N_PCS]
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])
    return PrincipalComponents(vectors, eigenvalues[::-1][:N_PCS], len(calls))


def standardised(calls: Bytes, n_samples: int) -> Singles:
    """(dosage - 2p) / sqrt(2p(1 - p)), [variants x samples], with missing calls at 0."""
    return _decode(calls, _values_of_codes(calls, n_samples), n_samples)


def _values_of_codes(calls: Bytes, n_samples: int) -> Singles:
    block = GenotypeBlock(np.arange(len(calls)), calls, True, n_samples)
    p = tally(block, np.ones(n_samples, bool)).alt_frequency[:, None]
    with np.errstate(invalid="ignore", divide="ignore"):
        values = (np.array([2, np.nan, 1, 0]) - 2 * p) / np.sqrt(2 * p * (1 - p))
    return np.where(np.isfinite(values), values, 0).astype(np.float32)


def _decode(calls: Bytes, values: Singles, n_samples: int) -> Singles:
    # Each variant gets a table from a byte to its four people's values.
    tables = values.take(CODES_OF_BYTE, axis=1).reshape(-1, 4)
    entries = calls + 256 * np.arange(len(calls))[:, None]
    return tables.take(entries, axis=0, mode="clip").reshape(len(calls), -1)[:, :n_samples]


def _times_relationships(block: Singles, task: tuple[Bytes, Singles]) -> Singles:
    calls, values = task
    product = np.zeros(block.shape, np.float32)
    for span in spans(len(calls), _DECODED_VARIANTS):
        decoded = _decode(calls[span.start : span.stop], values[span.start : span.stop], len(block))
        product += decoded.T @ (decoded @ block)
    return product


def _orthonormal(block: Matrix, basis: Matrix) -> Matrix:
    # Twice, because once loses orthogonality when little of the block is new.
    for _ in range(2):
        block = np.linalg.qr(block - basis @ (basis.T @ block)).Q
    return block
