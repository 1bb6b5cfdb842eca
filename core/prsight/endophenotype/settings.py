"""Everything that a training run can be told, checked once."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from prsight.covariates import DEFAULT_COVARIATES, Covariates
from prsight.errors import InputError
from prsight.protocols import HELD_OUT, Protocol, protocol_named
from prsight.schema import THRESHOLDS, Marker

MOST_BOOTSTRAPS = 2000
MOST_THRESHOLDS = 20
_FRAMEWORK = "ATNV"


@dataclass(frozen=True)
class TrainingSettings:
    markers: tuple[Marker, ...]
    protocol: Protocol = HELD_OUT
    seed: int = 0
    thresholds: tuple[float, ...] = THRESHOLDS
    min_maf: float = 0.05
    clump_r2: float = 0.1
    clump_kb: float = 1000.0
    bootstraps: int = 100
    keep_frequency: float = 0.8
    folds: int = 10
    retune: bool = False
    covariates: tuple[str, ...] = DEFAULT_COVARIATES.columns

    def __post_init__(self) -> None:
        checks = {
            "The seed must be a whole number, 0 or more.": self.seed >= 0,
            f"Give from 1 to {MOST_THRESHOLDS} p-thresholds.": 1 <= len(self.thresholds) <= MOST_THRESHOLDS,
            "Each p-threshold must be above 0 and at most 1.": all(0 < p <= 1 for p in self.thresholds),
            "The least minor allele frequency must be from 0 to 0.5.": 0 <= self.min_maf <= 0.5,
            "The clumping r² must be from 0 to 1.": 0 <= self.clump_r2 <= 1,
            "The clumping window must be from 0 to 1,000,000 kb.": 0 <= self.clump_kb <= 1e6,
            f"The bootstraps must number from 1 to {MOST_BOOTSTRAPS:,}.": 0
            < self.bootstraps
            <= MOST_BOOTSTRAPS,
            "The selection frequency must be above 0 and at most 1.": 0 < self.keep_frequency <= 1,
            "A marker cannot be a covariate too.": not {marker.measure for marker in self.markers}
            & set(self.covariates),
            "Cross-validation needs from 3 to 20 folds.": 3 <= self.folds <= 20,
        }
        for message, holds in checks.items():
            if not holds:
                raise InputError(message)
        _check_markers(self.markers)
        combined = [name for name, domains in self.scores_and_domains() if len(domains) > 1]
        for domain in self.domains:
            if score_name(domain) in combined:
                raise InputError(f"{score_name(domain)} names a combined score. Rename the domain {domain}.")

    @property
    def domains(self) -> tuple[str, ...]:
        named = tuple(dict.fromkeys(marker.domain for marker in self.markers))
        return tuple(sorted(named, key=_FRAMEWORK.index)) if set(named) <= set(_FRAMEWORK) else named

    @property
    def adjustment(self) -> Covariates:
        """For the markers and the scan. The lasso and all after it leave out the PCs."""
        return Covariates(self.covariates, pcs=2, gaps_take_mean=True)

    def scores_and_domains(self) -> list[tuple[str, tuple[str, ...]]]:
        """Each domain's score, then amyloid with tau where there are others, and last all together."""
        domains = self.domains
        scores: list[tuple[str, tuple[str, ...]]] = [(score_name(domain), (domain,)) for domain in domains]
        if {"A", "T"} < set(domains):
            scores.append((score_name("AT"), ("A", "T")))
        if len(domains) > 1:
            are_letters = all(len(domain) == 1 for domain in domains)
            scores.append((score_name("".join(domains) if are_letters else "combined"), domains))
        return scores

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "TrainingSettings":
        """The inverse of `as_options`. Only `markers` is required."""
        if unknown := sorted(set(options) - set(cls.option_names())):
            raise InputError(
                f"Training has no option '{unknown[0]}'. It has {', '.join(cls.option_names())}."
            )
        converted = {
            "markers": as_markers(options["markers"]),
            "covariates": tuple(options.get("covariates", DEFAULT_COVARIATES.columns)),
            "protocol": protocol_named(options.get("protocol", HELD_OUT.name)),
            "thresholds": tuple(sorted({float(p) for p in options.get("thresholds", THRESHOLDS)})),
        }
        return cls(**{**options, **converted})

    @classmethod
    def option_names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    def as_options(self) -> dict[str, Any]:
        """As JSON, and as the keyword arguments of `train`."""
        markers = [asdict(marker) for marker in self.markers]
        plain = {"markers": markers, "protocol": self.protocol.name, "thresholds": list(self.thresholds)}
        return {**asdict(self), **plain, "covariates": list(self.covariates)}

    def for_fits(self) -> "TrainingSettings":
        """Without the stricter thresholds, on which no single fit depends, so that its work is reused."""
        return replace(self, thresholds=(max(self.thresholds),))

    def for_scan(self) -> "TrainingSettings":
        """Only what the scan and clumping depend on."""
        kept = ("markers", "protocol", "seed", "thresholds", "min_maf", "clump_r2", "clump_kb", "covariates")
        return TrainingSettings(**{name: getattr(self.for_fits(), name) for name in kept})


def score_name(domain: str) -> str:
    return f"PRS_{domain}"


def parse_thresholds(text: str) -> tuple[float, ...]:
    """From a list as people type one. A comma inside a number, as in 0,01, is refused, not guessed at."""
    try:
        thresholds = {float(word) for word in re.split(r"[\s,;]+", text.replace("−", "-")) if word}
    except ValueError:
        thresholds = set()
    if not thresholds or 0 in thresholds:
        raise InputError("Write the p-thresholds above 0, with decimal points, like this: 5e-5, 0.001, 0.01.")
    return tuple(sorted(thresholds))


def as_markers(markers: Iterable[Marker | Mapping[str, Any]]) -> tuple[Marker, ...]:
    """Markers given as objects, or as the plain mappings that JSON makes of them."""
    try:
        return tuple(marker if isinstance(marker, Marker) else Marker(**marker) for marker in markers)
    except TypeError:
        raise InputError(
            "Each marker needs a measure and a domain, and may have lower_is_worse, log10 and adjust_for."
        ) from None


def _check_markers(markers: tuple[Marker, ...]) -> None:
    if not markers:
        raise InputError("Choose at least one marker.")
    for marker in markers:
        if not marker.domain.strip():
            raise InputError(f"The marker {marker.measure} has no domain.")
        if marker.adjust_for == marker.measure:
            raise InputError(f"The marker {marker.measure} cannot be adjusted for itself.")
    measure, times = Counter(marker.measure for marker in markers).most_common(1)[0]
    if times > 1:
        raise InputError(f"The marker {measure} is listed {times} times. A marker belongs to one domain.")
