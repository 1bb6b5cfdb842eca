"""The two protocols: frozen settings of one pipeline."""

from dataclasses import dataclass, fields

from prsight.errors import InputError


@dataclass(frozen=True)
class Protocol:
    """Each switch is one departure from the papers; all are off as published."""

    name: str
    scan_training_only: bool
    shrink_beyond_apoe: bool
    ridge_refit: bool
    unit_is_sd: bool
    evaluate_test_only: bool
    odds_age_at_baseline: bool
    delayed_entry: bool
    cross_fit_onset: bool
    random_slopes: bool
    measures_keep_units: bool
    ml_everyone: bool
    ml_ladder: bool
    corrected_tests: bool
    grouped_importance: bool


_SWITCHES = [field.name for field in fields(Protocol) if field.name != "name"]

HELD_OUT = Protocol("held-out", **dict.fromkeys(_SWITCHES, True))
AS_PUBLISHED = Protocol("as-published", **dict.fromkeys(_SWITCHES, False))
PROTOCOLS = {protocol.name: protocol for protocol in (HELD_OUT, AS_PUBLISHED)}


def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise InputError(f"There is no protocol '{name}'. Choose {' or '.join(PROTOCOLS)}.")
    return PROTOCOLS[name]
