"""The choices that fix a comparison's people, inputs and splits."""

from dataclasses import dataclass, replace

from prsight.analyses.ml.outcomes import resolve_outcome
from prsight.errors import InputError, NotApplicable, NotComputed, PRSightError
from prsight.ml.datasets import ENCODINGS
from prsight.protocols import protocol_named
from prsight.study.files import digest_of
from prsight.study.scores import score_names, set_of, trainable_names
from prsight.study.store import Study

PUBLISHED = "alzheimer"
PUBLISHED_SIZE = 12
SCORE_SIZE = 50
LARGEST_PANEL = 100


@dataclass(frozen=True)
class Design:
    """Runs of one design share their checkpoints. `source` changes when the panel's score is made anew."""

    outcome: str
    protocol: str
    panel: str
    panel_size: int
    encoding: str
    seed: int
    source: str = ""


def make_design(
    study: Study,
    outcome: str | None,
    protocol: str,
    *,
    panel: str | None = None,
    panel_size: int | None = None,
    encoding: str = "quadratic",
    seed: int = 0,
) -> Design:
    outcome = resolve_outcome(study, outcome)
    protocol_named(protocol)
    if encoding not in ENCODINGS:
        raise InputError(f"There is no encoding '{encoding}'. Choose {' or '.join(ENCODINGS)}.")
    if seed < 0:
        raise InputError("The seed must be 0 or more.")
    panel = panel or _default_panel(study, outcome, protocol)
    if panel_size is None:
        panel_size = PUBLISHED_SIZE if panel == PUBLISHED else SCORE_SIZE
    if not 3 <= panel_size <= LARGEST_PANEL:
        raise InputError(f"A panel has 3 to {LARGEST_PANEL} variants, not {panel_size:,}.")
    design = Design(outcome, protocol, panel, panel_size, encoding, seed)
    return replace(design, source=_source(study, design))


def is_current(study: Study, design: Design) -> bool:
    try:
        return _source(study, design) == design.source
    except PRSightError:  # The panel's score is gone.
        return False


def panel_choices(study: Study, protocol: str) -> list[str]:
    """The published panel, where the study has some of it, then each score that has weights."""
    scores = [
        name for name in score_names(study, protocol) if "weights" in set_of(study, name, protocol).files
    ]
    return list(dict.fromkeys([*([PUBLISHED] if _has_published(study) else []), *scores]))


def gwas_members(study: Study, panel: str) -> list[str]:
    """Those whom the user listed as having been in the score's own GWAS."""
    if not study.has("gwas_members"):
        return []
    listed = study.query("SELECT participant_id FROM gwas_members WHERE score = ? ORDER BY 1", [panel])
    return list(listed["participant_id"])


def _has_published(study: Study) -> bool:
    from prsight.analyses.ml.panel import published_candidates

    return not published_candidates(study).empty


def _default_panel(study: Study, outcome: str, protocol: str) -> str:
    """Without the published variants, the score trained for the outcome's own domain serves best."""
    if _has_published(study):
        return PUBLISHED
    choices = panel_choices(study, protocol)
    own = [f"PRS_{marker.domain}" for marker in study.markers if marker.measure == outcome]
    if choices:
        trained = [name for name in choices if set_of(study, name, protocol).kind == "trained"]
        return next(name for name in [*own, *reversed(trained), *choices] if name in choices)
    lack = "This study has none of the common published Alzheimer variants"
    if trainable_names(study):
        raise NotComputed(f"{lack}. Train its scores, and their variants serve.", "train", protocol=protocol)
    raise NotApplicable(f"{lack}, and no score whose variants could serve instead.")


def _source(study: Study, design: Design) -> str:
    files = {}
    if design.panel != PUBLISHED:
        stored = set_of(study, design.panel, design.protocol)
        if "weights" not in stored.files:
            raise InputError(f"'{design.panel}' has no list of variants, so it cannot be the panel.")
        files = {name: stored.files.get(name) for name in ("weights", "roles")}
        files["threshold"] = str(stored.chosen_threshold)
    return digest_of(files, gwas_members(study, design.panel))
