"""The choices that fix a comparison's people, inputs and splits, with the study's defaults filled in."""

from collections.abc import Sequence
from dataclasses import dataclass

from prsight.analyses.adjustment import covariate_names
from prsight.analyses.ml.panel import default_panel
from prsight.analyses.outcome import AMYLOID, AMYLOID_POSITIVE, IMPAIRED
from prsight.errors import InputError, NotApplicable
from prsight.genetics.published import BUNDLED
from prsight.ml.datasets import ENCODINGS
from prsight.protocols import protocol_named
from prsight.study.scores import model_named
from prsight.study.store import Study

PUBLISHED_SIZE = 12
SCORE_SIZE = 50
LARGEST_PANEL = 100
_PAPERS_OUTCOMES = (AMYLOID.name, AMYLOID_POSITIVE.name, IMPAIRED.name)


@dataclass(frozen=True)
class ComparisonSettings:
    outcome: str
    protocol: str
    panel: str
    panel_size: int
    encoding: str
    seed: int
    covariates: tuple[str, ...] = ()  # beside the usual ones


def make_settings(
    study: Study,
    outcome: str | None,
    protocol: str,
    *,
    panel: str | None = None,
    panel_size: int | None = None,
    encoding: str = "quadratic",
    seed: int = 0,
    covariates: str | Sequence[str] | None = None,
) -> ComparisonSettings:
    outcome = resolve_outcome(study, outcome)
    protocol_named(protocol)
    if encoding not in ENCODINGS:
        raise InputError(f"There is no encoding '{encoding}'. Choose {' or '.join(ENCODINGS)}.")
    if seed < 0:
        raise InputError("The seed must be 0 or more.")
    panel = panel or default_panel(study, outcome, protocol)
    if panel != BUNDLED and not model_named(study, panel, protocol).has_weights:
        raise InputError(f"'{panel}' has no list of variants, so it cannot be the panel.")
    if panel_size is None:
        panel_size = PUBLISHED_SIZE if panel == BUNDLED else SCORE_SIZE
    if not 3 <= panel_size <= LARGEST_PANEL:
        raise InputError(f"A panel has 3 to {LARGEST_PANEL} variants, not {panel_size:,}.")
    # APOE is an input already, and a step of the ladder.
    added = tuple(name for name in covariate_names(study, covariates) if name not in ("apoe", "e4"))
    return ComparisonSettings(outcome, protocol, panel, panel_size, encoding, seed, added)


def outcomes_of(study: Study) -> list[str]:
    """The paper's outcomes first, then the markers, then the other measures."""
    outcomes = [AMYLOID.name, AMYLOID_POSITIVE.name] if AMYLOID.column in study.measures else []
    if study.has("visits") and study.query("SELECT count(diagnosis) FROM visits").iat[0, 0]:
        outcomes.append(IMPAIRED.name)
    markers = [marker.measure for marker in study.markers if marker.measure in study.measures]
    return list(dict.fromkeys([*outcomes, *markers, *study.measures]))


def resolve_outcome(study: Study, asked: str | None) -> str:
    """The study's own spelling of an outcome; None is its first."""
    if not study.has("genotypes"):
        raise NotApplicable("ML-PRS learns from genotypes, and this study has none.")
    outcomes = outcomes_of(study)
    if not outcomes:
        raise NotApplicable("ML-PRS needs something to predict, and this study has no measures or diagnoses.")
    if asked is None or asked in outcomes:
        return asked or outcomes[0]
    alike = [outcome for outcome in outcomes if outcome.lower() == asked.strip().lower()]
    if len(alike) != 1:
        raise InputError(f"This study has no outcome '{asked}'. It has {', '.join(outcomes)}.")
    return alike[0]


def resolve_outcomes(study: Study, asked: str | None) -> list[str]:
    """As `resolve_outcome`, where "all" is those of the paper's three that the study has."""
    if asked != "all":
        return [resolve_outcome(study, asked)]
    first = resolve_outcome(study, None)
    return [outcome for outcome in outcomes_of(study) if outcome in _PAPERS_OUTCOMES] or [first]
