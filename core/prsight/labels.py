"""Readable names for scores, measures and groups, and the formats of numbers."""

import math
from collections.abc import Sequence

_SCORES = {
    "APOE": "APOE alone",
    "alzheimer": "Alzheimer PRS",
    "PRS_A": "Amyloid PRS",
    "PRS_T": "Tau PRS",
    "PRS_N": "Neurodegeneration PRS",
    "PRS_V": "Vascular PRS",
    "PRS_AT": "A+T PRS",
    "PRS_ATNV": "A+T+N+V PRS",
}

_DOMAINS = {"A": "Amyloid", "T": "Tau", "N": "Neurodegeneration", "V": "Vascular"}

_MEASURES = {
    "csf_abeta42": ("CSF Aβ42", "pg/mL"),
    "amyloid_centiloid": ("Amyloid PET", "Centiloids"),
    "csf_tau": ("CSF total tau", "pg/mL"),
    "csf_ptau": ("CSF p-tau", "pg/mL"),
    "hippocampus": ("Hippocampus", "mm³"),
    "entorhinal": ("Entorhinal cortex", "mm³"),
    "fusiform": ("Fusiform gyrus", "mm³"),
    "midtemp": ("Middle temporal gyrus", "mm³"),
    "whole_brain": ("Whole brain", "mm³"),
    "ventricles": ("Ventricles", "mm³"),
    "icv": ("Intracranial volume", "mm³"),
    "fdg": ("FDG PET", "SUVR"),
    "wmh": ("White-matter hyperintensities", "mL"),
    "adni_mem": ("Memory composite", ""),
    "adni_ef": ("Executive function composite", ""),
    "faq": ("Daily function, FAQ", "points"),
    "mmse": ("MMSE", "points"),
    "cdrsb": ("CDR sum of boxes", "points"),
    "adas13": ("ADAS-Cog 13", "points"),
    "bvrt": ("Benton visual retention", "points"),
    "cesd": ("Depressive symptoms, CES-D", "points"),
}

RUN_SEPARATOR = ":"
SUBSETS = {"all": "Everyone", "e3e3": "ε3/ε3", "e4": "ε4 carriers", "non-e4": "ε4 non-carriers"}


def split_score_name(name: str) -> tuple[str, str]:
    """The name of the run that a score's name starts with, if any, and the rest."""
    run, _, stem = name.partition(RUN_SEPARATOR)
    return (run, stem) if stem.startswith(("PRS_", "ML-PRS")) else ("", name)


def score_label(name: str) -> str:
    run, name = split_score_name(name)
    if run:
        return f"{score_label(name)} ({run})"
    if name.startswith("PRS_") and name not in _SCORES:
        return f"{name.removeprefix('PRS_')} PRS"
    return _SCORES.get(name, name.replace("_", " "))


def short_score_label(name: str) -> str:
    """For the head of a narrow column."""
    run, name = split_score_name(name)
    if run:
        return f"{run if len(run) <= 8 else f'{run[:4]}…{run[-3:]}'}{RUN_SEPARATOR}{short_score_label(name)}"
    if name == "alzheimer":
        return "AD"
    label = name.removeprefix("PRS_") if name.startswith("PRS_") else score_label(name)
    label = label.removesuffix("-PRS").removesuffix(" alone")
    return label if len(label) <= 16 else f"{label[:9]}…{label[-6:]}"


def domain_label(domain: str) -> str:
    return _DOMAINS.get(domain, domain)


def measure_name(measure: str) -> str:
    return _MEASURES[measure][0] if measure in _MEASURES else measure.replace("_", " ")


def measure_unit(measure: str) -> str:
    return _MEASURES[measure][1] if measure in _MEASURES else ""


def measure_label(measure: str) -> str:
    unit = measure_unit(measure)
    return f"{measure_name(measure)} ({unit})" if unit else measure_name(measure)


def subset_label(subset: str) -> str:
    return SUBSETS[subset]


def subset_people(subset: str) -> str:
    """The subset within a sentence: "among ε3/ε3 people"."""
    return {"all": "people", "e3e3": "ε3/ε3 people"}.get(subset, SUBSETS[subset])


def apoe_label(genotype: str | None) -> str:
    return genotype.replace("e", "ε") if isinstance(genotype, str) else "unknown"


def ordinal_percentile(percentile: float) -> str:
    """From "1st" to "99th"."""
    rank = min(max(round(percentile), 1), 99)
    return f"{rank}{'th' if 11 <= rank <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(rank % 10, 'th')}"


def significant_figures(number: float, figures: int = 2) -> str:
    """At least that many, and never an exponent."""
    decimals = max(0, figures - 1 - math.floor(math.log10(abs(number)))) if number else 0
    return f"{number:,.{decimals}f}".replace("-", "−")


def format_threshold(threshold: float) -> str:
    return (
        f"{threshold:g}" if threshold >= 1e-3 else f"{threshold:.1e}".replace(".0e", "e").replace("-0", "-")
    )


def format_p(p: float) -> str:
    """With its sign: "p = 0.03"."""
    if math.isnan(p):
        return "p not available"
    if p < 1e-300:
        return "p < 1e-300"
    return f"p = {format_threshold(float(f'{p:.2g}'))}"


def format_interval(estimate: float, low: float, high: float, digits: int = 2) -> str:
    return f"{estimate:z.{digits}f} (95% CI {low:.{digits}f} to {high:.{digits}f})".replace("-", "−")


def diagnosis_label(diagnosis: str) -> str:
    names = {"CN": "Unimpaired", "SMC": "Memory concern", "EMCI": "Early MCI", "LMCI": "Late MCI"}
    return {**names, "dementia": "Dementia", "": "No diagnosis"}.get(diagnosis, diagnosis)


def listed(names: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(names[:-1])} {joint} {names[-1]}" if len(names) > 1 else "".join(names)


def opening(words: str) -> str:
    """With a capital first letter, unless it begins with a name such as p-tau217."""
    first = words.partition(" ")[0]
    return words[:1].upper() + words[1:] if first.rstrip(",").isalpha() and first.islower() else words


def digits_for(*numbers: float) -> int:
    """The decimals that give the largest of them three figures."""
    largest = max((abs(number) for number in numbers if math.isfinite(number)), default=0)
    return max(0, 2 - math.floor(math.log10(largest))) if largest else 2


def about(count: int) -> str:
    """A count for a note. A report rounds it by the word that follows, such as "people": see `counts.py`."""
    return f"{count:,}" if count >= 5 else "fewer than 5"
