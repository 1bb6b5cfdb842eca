"""The simulated studies on offer: their size, and how much of each pathology is genetic."""

from dataclasses import dataclass, replace

from prsight.errors import InputError

DOMAINS = ("A", "T", "N", "V")
APOE_SHARE = {"A": 0.18, "T": 0.07, "N": 0.03, "V": 0.0}
LOG_HAZARD_RATIO = {"A": 0.5, "T": 0.4, "N": 0.4, "V": 0.15}
INTERACTING_GENE = "CASS4"

PEOPLE_LIMITS = (100, 1_000_000)
VARIANT_LIMITS = (500, 20_000_000)


@dataclass(frozen=True)
class Preset:
    """Shares are of one pathology's variance."""

    name: str
    people: int
    variants: int
    complete_share: float
    loci_per_domain: int
    loci_share: float
    published_effects: bool
    interaction_share: float
    note: str


TEACHING = Preset(
    name="teaching",
    people=10_000,
    variants=20_000,
    complete_share=0.3,
    loci_per_domain=25,
    loci_share=0.2,
    published_effects=True,
    interaction_share=0.03,
    note="Simulated for teaching: the planted loci are about three times stronger than real ones.",
)
ADNI_SIZED = Preset(
    name="adni-sized",
    people=1_550,
    variants=100_000,
    complete_share=585 / 1_550,
    loci_per_domain=25,
    loci_share=0.2 / 3,
    published_effects=True,
    interaction_share=0.0,
    note="Simulated at ADNI's size with realistic effects, so expect little signal beyond APOE.",
)
NULL = Preset(
    name="null",
    people=1_550,
    variants=20_000,
    complete_share=585 / 1_550,
    loci_per_domain=0,
    loci_share=0.0,
    published_effects=False,
    interaction_share=0.0,
    note="Simulated with no genetic effect but APOE's, so any other finding here is a false one.",
)
PRESETS = {preset.name: preset for preset in (TEACHING, ADNI_SIZED, NULL)}


def preset_named(name: str, people: int | None = None, variants: int | None = None) -> Preset:
    """A preset, resized where a number of people or variants is given."""
    if name not in PRESETS:
        raise InputError(f"There is no preset '{name}'. Choose from {', '.join(PRESETS)}.")
    preset = PRESETS[name]
    return replace(
        preset,
        people=_within(preset.people if people is None else people, PEOPLE_LIMITS, "people"),
        variants=_within(preset.variants if variants is None else variants, VARIANT_LIMITS, "variants"),
    )


def _within(count: int, limits: tuple[int, int], what: str) -> int:
    low, high = limits
    if not low <= count <= high:
        raise InputError(f"A simulated study has {low:,} to {high:,} {what}, not {count:,}.")
    return count
