"""Biomarkers and cognitive tests at each visit, on scales like ADNI's, and which of them were taken."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

Values = NDArray[np.float64]

# The yearly rise of each pathology in SDs: with age, and further for each SD that a person already has.
_YEARLY_RISE = {"A": (0.05, 0.01), "T": (0.035, 0.02), "N": (0.07, 0.03), "V": (0.06, 0.015)}
_SLOPE_SD = 0.04
_MEAN_ICV = 1.52e6


@dataclass(frozen=True)
class _Biomarker:
    domain: str
    mean: float
    change: float  # for one SD of pathology
    log10: bool = False
    is_volume: bool = False


_BIOMARKERS = {
    "csf_abeta42": _Biomarker("A", 1_150, -250),
    "csf_tau": _Biomarker("T", 2.41, 0.14, log10=True),
    "csf_ptau": _Biomarker("T", 1.38, 0.16, log10=True),
    "hippocampus": _Biomarker("N", 7_100, -700, is_volume=True),
    "entorhinal": _Biomarker("N", 3_700, -450, is_volume=True),
    "fusiform": _Biomarker("N", 17_800, -1_600, is_volume=True),
    "midtemp": _Biomarker("N", 19_900, -1_800, is_volume=True),
    "whole_brain": _Biomarker("N", 1_040_000, -45_000, is_volume=True),
    "fdg": _Biomarker("N", 1.25, -0.1),
    "wmh": _Biomarker("V", 0.5, 0.42, log10=True),
}


@dataclass(frozen=True)
class _Examination:
    measures: tuple[str, ...]
    offered: float  # to this share of the people who lack some marker
    repeated: float  # at this share of their later visits


_MRI = ("hippocampus", "entorhinal", "fusiform", "midtemp", "whole_brain", "icv")
_ROUTINE = (_Examination(_MRI, 0.9, 0.75), _Examination(("adni_mem", "adni_ef", "faq"), 1.0, 0.96))
_SPECIAL = (
    _Examination(("csf_abeta42", "csf_tau", "csf_ptau"), 0.6, 0.4),
    _Examination(("amyloid_centiloid",), 0.75, 0.5),
    _Examination(("fdg",), 0.6, 0.4),
    _Examination(("wmh",), 0.75, 0.65),
)


def draw_measures(
    visits: pd.DataFrame, people: pd.DataFrame, pathology: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """One column a measure, in the order of `visits`."""
    person = visits["person"].to_numpy()
    burden = {domain: _burden(visits, pathology[domain].to_numpy(), domain, rng) for domain in pathology}
    icv = (rng.normal(_MEAN_ICV, 1.2e5, len(people)) + 1.7e5 * (people["male"].to_numpy() - 0.5))[person]
    values = {
        "amyloid_centiloid": 115 * expit(1.5 * burden["A"] - 1.9) - 4 + _scatter(person, 6, 4, rng),
        "icv": icv + rng.normal(0, 8e3, len(person)),
    }
    for name, marker in _BIOMARKERS.items():
        value = marker.mean + marker.change * (burden[marker.domain] + _scatter(person, 0.45, 0.2, rng))
        if marker.is_volume:
            value += 0.6 * marker.mean * (icv / _MEAN_ICV - 1)
        values[name] = 10**value if marker.log10 else np.maximum(value, marker.mean / 10)
    values |= _cognition(visits, burden, rng)
    return _as_examined(values, visits, people["has_all_markers"].to_numpy(), rng)


def _burden(visits: pd.DataFrame, level: Values, domain: str, rng: np.random.Generator) -> Values:
    with_age, with_level = _YEARLY_RISE[domain]
    person = visits["person"].to_numpy()
    own_slope = with_level * level + rng.normal(0, _SLOPE_SD, len(level))
    burden = level[person] + with_age * (visits["age"] - 73) + own_slope[person] * visits["years"]
    return np.asarray(burden)


def _cognition(
    visits: pd.DataFrame, burden: dict[str, Values], rng: np.random.Generator
) -> dict[str, Values]:
    person = visits["person"].to_numpy()
    since_onset = (visits["age"] - visits["onset_age"]).to_numpy()
    decline = expit((since_onset + 1) / 2.5)
    reserve = 0.7 + 0.05 * (visits["education"].to_numpy() - 16) - 0.12 * burden["N"]
    dependence = 24 * expit((since_onset - 1.5) / 2) + _scatter(person, 1.2, 1.3, rng)
    return {
        "adni_mem": reserve - 0.1 * burden["T"] - 1.5 * decline + _scatter(person, 0.4, 0.22, rng),
        "adni_ef": reserve - 0.12 * burden["V"] - 1.3 * decline + _scatter(person, 0.55, 0.3, rng),
        "faq": np.abs(dependence).round().clip(0, 30),
    }


def _scatter(person: NDArray[np.intp], between: float, within: float, rng: np.random.Generator) -> Values:
    """Noise with these SDs between people and between one person's visits."""
    own: Values = rng.normal(0, between, int(person[-1]) + 1)
    return own[person] + rng.normal(0, within, len(person))


def _as_examined(
    values: dict[str, Values], visits: pd.DataFrame, complete: NDArray[np.bool_], rng: np.random.Generator
) -> pd.DataFrame:
    """Complete people have everything at baseline. Everyone else never has one special examination."""
    person = visits["person"].to_numpy()
    at_baseline = visits["years"].to_numpy() == 0
    never_has = rng.choice(len(_SPECIAL), len(complete), p=[0.45, 0.1, 0.3, 0.15])
    observed = {}
    for number, examination in enumerate(_SPECIAL + _ROUTINE):
        offered = complete | ((rng.random(len(complete)) < examination.offered) & (never_has != number))
        taken = offered[person] & (at_baseline | (rng.random(len(person)) < examination.repeated))
        for name in examination.measures:
            observed[name] = np.where(taken, values[name], np.nan)
    return pd.DataFrame(observed)
