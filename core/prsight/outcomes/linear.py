"""Least squares, with errors by family where there are relatives."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from prsight.clustering import Families
from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.outcomes.effects import Design, Effect, Floats, Indices, make_design

_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class LinearFit:
    design: Design
    beta: Floats
    inverse_products: Floats
    residuals: Floats
    families: Families | None

    def effect(self, column: int) -> Estimate:
        return Estimate(*self.term(column).row(is_ratio=False).values())

    def r2_gain(self, column: int) -> float:
        """The share of the outcome's variance that this column alone explains."""
        term, fitted = self.design.term_of(column), self.beta @ self.design.terms
        explained = self.beta[term] ** 2 / self.inverse_products[term, term]
        return float(explained / (fitted @ fitted + self.residuals @ self.residuals))

    def term(self, column: int) -> Effect:
        """The change in the outcome for one unit of that column."""
        term, people = self.design.term_of(column), len(self.residuals)
        freedom: float = people - len(self.beta) - 1
        variance = self.inverse_products[term, term] * (self.residuals @ self.residuals) / freedom
        se = sqrt(variance)
        if self.families:
            # Residuals are smaller than errors, by the factor that R calls HC1.
            errors = self.residuals * sqrt((people - 1) / freedom)
            influence = self.inverse_products[term] @ self.design.terms * errors
            se, among_families = self.families.error(influence, variance)
            freedom = min(freedom, among_families)
        beta, spread = float(self.beta[term]), float(self.design.spreads[term])
        return Effect(beta / spread, se / spread, freedom)


def fit_linear(columns: Floats, outcome: Floats, families: Indices | None = None) -> LinearFit:
    """An intercept is added. Of collinear columns the first is kept."""
    design = make_design(columns) if len(outcome) else None
    if design is None or len(outcome) <= len(design.terms) + 1:
        raise NotEstimable("There are too few people in this selection for so many covariates.")
    centred = outcome - outcome.mean()
    inverse_products = np.asarray(np.linalg.inv(design.terms @ design.terms.T), dtype=float)
    beta = inverse_products @ (design.terms @ centred)
    residuals = centred - beta @ design.terms
    if np.linalg.norm(residuals) <= _NEGLIGIBLE * np.linalg.norm(outcome):
        raise NotEstimable("The outcome is constant, or fitted exactly, in this selection.")
    return LinearFit(design, beta, inverse_products, residuals, Families.of(families))
