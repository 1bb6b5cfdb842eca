"""The usual spellings of sex, diagnosis and APOE genotype. Each function raises KeyError for any other."""

import re
from collections.abc import Mapping

from prsight.readers.layout import normal


def _spellings(meanings: Mapping[str, str]) -> dict[str, str]:
    return {spelling: meaning for meaning, spellings in meanings.items() for spelling in spellings.split()}


_SEXES = _spellings(
    {
        "male": "male m man men masculine männlich homme masculin masculino hombre",
        "female": "female f woman women w feminine weiblich femme féminin femenino mujer",
    }
)
_PLINK_SEXES = {"1": "male", "2": "female", "0": None, "-9": None}
_DIAGNOSES = _spellings(
    {
        "CN": "cn cu nl nc hc normal control controls healthy healthy_control cognitively_normal unimpaired "
        "cognitively_unimpaired normal_cognition",
        "SMC": "smc scd sci subjective_memory_concern subjective_memory_complaint "
        "subjective_cognitive_decline",
        "MCI": "mci amci namci mild_cognitive_impairment",
        "EMCI": "emci early_mci",
        "LMCI": "lmci late_mci",
        "dementia": "dementia dem demented ad ad_dementia probable_ad alzheimer alzheimers alzheimer_s "
        "alzheimer_disease alzheimers_disease alzheimer_s_disease alzheimer_s_dementia",
    }
)
_ALLELE = r"(?:apoe)?\s*[eεɛ]?\s*([234])"


def whole(text: str) -> str:
    """A code without the `.0` that it gains in a column with gaps."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def sex(text: str) -> str | None:
    return _PLINK_SEXES[whole(text)] if whole(text) in _PLINK_SEXES else _SEXES[normal(text)]


def diagnosis(text: str) -> str:
    # Older ADNI exports write a change of stage as "MCI to Dementia".
    return _DIAGNOSES[normal(text).rpartition("_to_")[2]]


def apoe(text: str) -> str:
    match = re.fullmatch(rf"{_ALLELE}\s*[/|,;_ -]?\s*{_ALLELE}", whole(text).casefold())
    if match is None:
        raise KeyError(text)
    return "/".join(f"e{allele}" for allele in sorted(match.groups()))


def apoe_allele(text: str) -> str:
    match = re.fullmatch(_ALLELE, whole(text).casefold())
    if match is None:
        raise KeyError(text)
    return f"e{match[1]}"


def visit(text: str) -> str:
    """One label for a visit across files: `M06` and `m6`, `Baseline` and `bl`."""
    label = re.sub(r"^([a-z]*)0+(?=\d+$)", r"\1", whole(text).casefold())
    return "bl" if label in ("baseline", "m0") else label


def visit_rank(label: str) -> float:
    """Where a label falls in time, for visits whose ages do not tell. Labels that do not say rank last."""
    if label in ("sc", "screening", "bl"):
        return 0 if label == "bl" else -1
    if date := re.match(r"(\d{4})-(\d\d)-(\d\d)", label):
        return float("".join(date.groups()))
    counted = re.fullmatch(r"(\D*)(\d+(?:\.\d+)?)(\D*)", label)
    if counted is None:
        return float("inf")
    months = {"y": 12.0, "w": 7 / 30.4, "d": 1 / 30.4}
    unit = re.fullmatch(r"(y|w|d)(?:ears?|rs?|eeks?|ks?|ays?)?", (counted[1] + counted[3]).strip(" _-"))
    return float(counted[2]) * (months[unit[1]] if unit else 1)
