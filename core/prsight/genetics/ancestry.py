"""The main ancestry cluster: everyone within a fixed genetic distance of the densest place in PC space."""

import numpy as np
from numpy.typing import NDArray

from prsight.genetics.panel import evenly_spaced
from prsight.genetics.pcs import Matrix, PrincipalComponents

# Wide enough for Europe from its middle, and well short of any other continent.
RADIUS_FST = 0.01

_LEADING_PCS = 4
_CANDIDATE_CENTRES = 500
_RECENTRINGS = 20


def main_cluster(pcs: PrincipalComponents) -> NDArray[np.bool_]:
    n_samples = len(pcs.vectors)
    # The largest eigenvalue that unrelated people of one population would give (Marchenko-Pastur).
    noise_edge = (1 + np.sqrt(n_samples / pcs.n_variants)) ** 2
    # A PC below twice that may be only a pair of relatives.
    real = np.flatnonzero(pcs.eigenvalues[:_LEADING_PCS] > 2 * noise_edge)
    # On this scale two populations lie sqrt(4 F_ST) apart.
    places = pcs.vectors[:, real] * np.sqrt(pcs.eigenvalues[real])
    # Each person also strays by chance, with variance 1 / variants on each PC.
    chance = (np.sqrt(len(real)) + 3) / np.sqrt(pcs.n_variants)
    radius = np.hypot(np.sqrt(4 * RADIUS_FST), chance)

    def within(distance: float, centre: Matrix) -> NDArray[np.bool_]:
        inside: NDArray[np.bool_] = ((places - centre) ** 2).sum(axis=1) <= distance**2
        return inside

    # The centre is sought with half the radius, or it could settle between two populations and take both.
    candidates = places[evenly_spaced(np.arange(n_samples), _CANDIDATE_CENTRES)]
    centre = max(candidates, key=lambda place: np.count_nonzero(within(radius / 2, place)))
    for _ in range(_RECENTRINGS):
        centre = places[within(radius / 2, centre)].mean(axis=0)
    return within(radius, centre)
