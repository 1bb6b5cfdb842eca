"""Plain words for the people a clinician has chosen."""

from collections.abc import Sequence

from prsight.analyses.dementia.clinic import Patients
from prsight.labels import listed
from prsight.views.panel import Scope

STAGE_NAMES = {"all": "No dementia", "mci": "MCI", "unimpaired": "Unimpaired"}
AGE_NAMES = {
    "all": "Any age",
    "under-65": "Under 65",
    "65-74": "65 to 74",
    "75-84": "75 to 84",
    "85-plus": "85 or over",
}
SEX_NAMES = {"all": "Women and men", "female": "Women", "male": "Men"}


def describe_patients(scope: Scope, patients: Patients) -> str:
    """Such as "ε3/ε3 women aged 65 to 74 with MCI"."""
    apoe = {"e3e3": "ε3/ε3", "e4": "ε4-carrying", "non-e4": "ε4-free"}.get(scope.selection.subset)
    words = (
        "unimpaired" if patients.stage == "unimpaired" else None,
        apoe,
        "people" if patients.sex == "all" else SEX_NAMES[patients.sex].lower(),
        None if patients.age_band == "all" else f"aged {AGE_NAMES[patients.age_band].lower()}",
        "with MCI" if patients.stage == "mci" else None,
        scope.filters and f"{'and' if patients.stage == 'mci' else 'with'} {scope.filters}",
    )
    return " ".join(filter(None, words))


def describe_basics(basics: Sequence[str]) -> str:
    return listed(basics) or "the group's average"
