"""The people of one comparison, as arrays."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

AGE = "Age"
E4 = "APOE ε4"
E2 = "APOE ε2"


@dataclass(frozen=True)
class Layout:
    """What the columns of the inputs are: the covariates first, then the variants' dosages."""

    covariates: tuple[str, ...]
    variants: tuple[str, ...]
    weights: tuple[float, ...]  # the standard PRS's, one a variant
    encoding: str = "quadratic"

    @property
    def names(self) -> tuple[str, ...]:
        return self.covariates + self.variants

    @property
    def has_apoe(self) -> bool:
        return E4 in self.variants

    @property
    def apoe(self) -> tuple[str, ...]:
        return tuple(name for name in self.variants if name in (E4, E2))

    @property
    def other_variants(self) -> tuple[str, ...]:
        return tuple(name for name in self.variants if name not in (E4, E2))

    def take(self, inputs: Floats, names: tuple[str, ...]) -> Floats:
        return inputs[:, [self.names.index(name) for name in names]]

    def column(self, inputs: Floats, name: str) -> Floats:
        return inputs[:, self.names.index(name)]

    def weights_of(self, variants: tuple[str, ...]) -> tuple[float, ...]:
        return tuple(self.weights[self.variants.index(name)] for name in variants)

    def prs(self, inputs: Floats, variants: tuple[str, ...]) -> Floats:
        return np.asarray(self.take(inputs, variants) @ np.array(self.weights_of(variants)))


@dataclass(frozen=True)
class Cohort:
    """One row a person. Relatives share a family code; a binary outcome is 0 or 1."""

    layout: Layout
    inputs: Floats
    outcome: Floats
    binary: bool
    families: Rows

    def keeping(self, variants: tuple[str, ...]) -> Self:
        """The same people with only these variants."""
        layout = replace(self.layout, variants=variants, weights=self.layout.weights_of(variants))
        return replace(self, layout=layout, inputs=self.layout.take(self.inputs, layout.names))
