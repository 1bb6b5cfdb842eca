"""Genetic principal components, equal to `plink2 --pca meanimpute` on the same variants.

Large cohorts take a block Krylov iteration over packed calls, since scikit-learn's solvers need the
decoded matrix: 8 GB at 100,000 people.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from threadpoolctl import threadpool_limits

from prsight.genetics.calls import CODES_OF_BYTE, Bytes, GenotypeBlock, spans
from prsight.genetics.tallies import tally
from prsight.parallel import map_tasks
from prsight.progress import Progress, silent

N_PCS = 10
MIN_VARIANTS = 500
MIN_PEOPLE = 20

_EXACT_PEOPLE = 2_500
_BLOCK = 16
# Eight passes settle any PC that stands clear of the noise; smaller panels can afford more.
_FEWEST_PASSES, _MOST_PASSES = 8, 30
_AFFORDABLE_CALLS = 1e9
_TASK_VARIANTS = 1_024
_DECODED_VARIANTS = 64

Matrix = NDArray[np.float64]
Singles = NDArray[np.float32]
Task = tuple[Bytes, Singles]  # some variants' packed calls, and the standardised value of each code


@dataclass(frozen=True)
class PrincipalComponents:
    vectors: Matrix  # [samples x PCs], each of unit length, as in PLINK's .eigenvec
    eigenvalues: Matrix
    n_variants: int


def principal_components(calls: Bytes, n_samples: int, progress: Progress = silent) -> PrincipalComponents:
    """The leading eigenvectors of the relationship matrix of packed `calls`."""
    values = _values_of_codes(calls, n_samples)
    tasks = [(calls[s.start : s.stop], values[s.start : s.stop]) for s in spans(len(calls), _TASK_VARIANTS)]
    with threadpool_limits(1):
        if n_samples <= _EXACT_PEOPLE:
            eigenvalues, vectors = _exactly(tasks, n_samples)
        else:
            affordable = int(_AFFORDABLE_CALLS / (n_samples * len(calls)))
            passes = min(max(affordable, _FEWEST_PASSES), _MOST_PASSES)
            eigenvalues, vectors = _by_iteration(tasks, n_samples, passes, progress)
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(N_PCS)])
    return PrincipalComponents(vectors, eigenvalues / len(calls), len(calls))


def standardised(calls: Bytes, n_samples: int) -> Singles:
    """(dosage - 2p) / sqrt(2p(1 - p)), [variants x samples], with missing calls at 0."""
    return _decode(calls, _values_of_codes(calls, n_samples), n_samples)


def _exactly(tasks: list[Task], n_samples: int) -> tuple[Matrix, Matrix]:
    return _leading(_summed(partial(_relationships, n_samples), tasks, (n_samples, n_samples)))


def _by_iteration(
    tasks: list[Task], n_samples: int, passes: int, progress: Progress
) -> tuple[Matrix, Matrix]:
    block = np.random.default_rng(0).standard_normal((n_samples, _BLOCK))
    basis, images = (np.empty((n_samples, _BLOCK * passes), order="F") for _ in range(2))
    for done in range(passes):
        progress(done / passes, "Computing genetic PCs")
        columns = slice(done * _BLOCK, (done + 1) * _BLOCK)
        basis[:, columns] = _orthonormal(block, basis[:, : columns.start])
        multiply = partial(_times_relationships, np.ascontiguousarray(basis[:, columns], np.float32))
        block = images[:, columns] = _summed(multiply, tasks, (n_samples, _BLOCK))
    eigenvalues, mixtures = _leading(basis.T @ images)
    return eigenvalues, basis @ mixtures


def _summed(function: Callable[[Task], Singles], tasks: list[Task], shape: tuple[int, int]) -> Matrix:
    total = np.zeros(shape)
    for term in map_tasks(function, tasks):
        total += term
    return total


def _leading(symmetric: Matrix) -> tuple[Matrix, Matrix]:
    eigenvalues, vectors = eigh(symmetric, subset_by_index=(len(symmetric) - N_PCS, len(symmetric) - 1))
    return eigenvalues[::-1], vectors[:, ::-1]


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
    decoded: Singles = tables.take(entries, axis=0, mode="clip")
    return decoded.reshape(len(calls), -1)[:, :n_samples]


def _relationships(n_samples: int, task: Task) -> Singles:
    decoded = _decode(*task, n_samples)
    return decoded.T @ decoded


def _times_relationships(block: Singles, task: Task) -> Singles:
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
