"""Newton steps for the mixed model's 2 x 2 covariance of level and slope, kept as (D00, D01, D11).

The step is taken over valid covariance matrices themselves, not their Cholesky factors, so a variance can
collapse to exactly zero and come back.
"""

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

_BASIS = np.array([[[1, 0], [0, 0]], [[0, 1], [1, 0]], [[0, 0], [0, 1]]], float)
# tr(A Ea B Eb) for symmetric A and B, from the products of their three entries.
_TRACE = np.einsum("ipq,aqr,jrs,bsp->abij", _BASIS, _BASIS, _BASIS, _BASIS)
# tr(A Ea) from A's three entries.
ENTRY_COUNTS = np.array([1.0, 2.0, 1.0])


def trace_products(entry_products: Values) -> Values:
    """The sum over people of tr(A Ea B Eb), given the sums of products of A's entries with B's."""
    traces: Values = (_TRACE.reshape(9, 9) @ entry_products.ravel()).reshape(3, 3)
    return traces


def newton_step(current: Values, gradient: Values, curvature: Values, random_slopes: bool) -> Values:
    """The change that minimises the quadratic approximation while leaving a valid covariance."""
    if not random_slopes:
        return np.array([max(-current[0], -gradient[0] / curvature[0, 0]), 0.0, 0.0])
    step = np.asarray(-np.linalg.solve(curvature, gradient), float)
    level, both, slope = current + step
    if level >= 0 and slope >= 0 and level * slope >= both * both:
        return step
    return _best_singular(curvature @ current - gradient, curvature) - current


def _best_singular(pull: Values, curvature: Values) -> Values:
    """Minimise d'Hd / 2 - pull'd over d = size x (1, x, x²), the matrices of rank one or zero."""
    # At its best size the gain is linear(x)² / (2 quartic(x)), whose turning points solve a polynomial.
    linear = pull[::-1]
    quartic = np.array([np.trace(curvature[::-1], offset) for offset in range(2, -3, -1)])
    turning = 2 * np.convolve(np.polyder(linear), quartic) - np.convolve(linear, np.polyder(quartic))
    x = np.append(np.roots(turning[1:]).real, 0.0)  # the leading terms cancel
    shapes = np.vstack([np.vander(x, 3, increasing=True), [0.0, 0.0, 1.0]])
    along = np.maximum(shapes @ pull, 0)
    sizes = along / np.einsum("ia,ab,ib->i", shapes, curvature, shapes)
    best = np.argmax(sizes * along)
    singular: Values = sizes[best] * shapes[best]
    return singular
