"""A figure with its uncertainty."""

from dataclasses import dataclass
from math import nan

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval and, where 0 is tested, the two-sided p. NaN is what cannot be told."""

    value: float = nan
    low: float = nan
    high: float = nan
    p: float = nan

    @property
    def with_interval(self) -> tuple[float, float, float]:
        return self.value, self.low, self.high
