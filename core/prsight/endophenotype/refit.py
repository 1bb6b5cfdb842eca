"""Weights for the selected SNPs: a linear refit, averaged over bootstraps."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from prsight.endophenotype.resampling import partial_out
from prsight.genetics.association import Doubles, covariate_basis
from prsight.genetics.gwas import Indices

PEOPLE_PER_SNP = 10


@dataclass(frozen=True)
class Refit:
    apoe: Doubles
    snps: Doubles
    ridge_penalty: float
    singular_bootstraps: int


def refit(
    outcome: Doubles, covariates: Doubles, apoe: Doubles, snps: Doubles, counts: Indices, *, ridge: bool
) -> Refit:
    """`apoe` and `snps` are [people x columns]. With `ridge`, many SNPs are penalised; APOE never is."""
    basis = covariate_basis(covariates)
    n_apoe, n_snps = apoe.shape[1], snps.shape[1]
    if n_apoe + n_snps == 0:
        return Refit(np.zeros(0), np.zeros(0), 0.0, 0)
    penalty = 0.0
    if ridge and n_snps > len(outcome) / PEOPLE_PER_SNP:
        penalty = ridge_penalty(outcome, np.hstack([covariates, apoe]), snps)
    diagonal = np.diag(np.concatenate([np.zeros(n_apoe), penalty * snps.var(axis=0)]))

    columns = np.column_stack([basis, apoe, snps, outcome])
    total, singular = np.zeros(n_apoe + n_snps), 0
    for row in counts:
        drawn = columns[row > 0] * np.sqrt(row[row > 0])[:, None]
        products = partial_out(drawn.T @ drawn, basis.shape[1])
        coefficients, is_singular = _solve(products[:-1, :-1] + diagonal, products[:-1, -1], len(outcome))
        total += coefficients
        singular += is_singular
    mean = total / len(counts)
    return Refit(mean[:n_apoe], mean[n_apoe:], penalty, singular)


def ridge_penalty(outcome: Doubles, unpenalised: Doubles, snps: Doubles) -> float:
    """The penalty on standardised SNPs that minimises generalised cross-validation."""
    basis = covariate_basis(unpenalised)
    columns = np.column_stack([snps / snps.std(axis=0), outcome])
    residuals = columns - basis @ (basis.T @ columns)
    directions, strengths, _ = np.linalg.svd(residuals[:, :-1], full_matrices=False)
    explained = (directions.T @ residuals[:, -1]) ** 2

    penalties = len(outcome) * np.geomspace(1e-4, 1e2, 121)
    kept = strengths**2 / (strengths**2 + penalties[:, None])
    errors = residuals[:, -1] @ residuals[:, -1] - (kept * (2 - kept)) @ explained
    spare = len(outcome) - basis.shape[1] - kept.sum(axis=1)
    return float(penalties[np.argmin(errors / spare**2)])


def _solve(products: Doubles, right_side: Doubles, n_people: int) -> tuple[Doubles, bool]:
    """Least squares from the normal equations; the minimum-norm solution where they are singular."""
    negligible = 1e-9 * n_people
    factor, failed = lapack.dpotrf(products)
    if not failed and np.diag(factor).min() ** 2 > negligible:
        return lapack.dpotrs(factor, right_side)[0], False
    strengths, directions = np.linalg.eigh(products)
    kept = directions[:, strengths > negligible]
    return kept @ (kept.T @ right_side / strengths[strengths > negligible]), True
