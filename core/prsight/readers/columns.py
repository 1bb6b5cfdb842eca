"""What a column can stand for, and the names that say so without a map."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from prsight.readers.layout import normal
from prsight.schema import DEFAULT_MARKERS, is_pc

IGNORE, CATEGORY = "ignore", "category"
# Their numbers are labels.
_CATEGORY_NAMES = (
    "site",
    "siteid",
    "centre",
    "center",
    "array",
    "chip",
    "batch",
    "plate",
    "scanner",
    "race",
    "ethnicity",
)

_PERSONAL = re.compile(
    r"^(sur|fore|first|last|family|given|maiden|full|patient)?name$"
    r"|initials|^dob$|^born|birth(date|day|month)|ofbirth|address|postcode|^zip|phone|email"
)

# Where a table has two names for one field, the earlier in its list wins.
FIELD_NAMES = {
    "participant_id": "participant_id participant iid rid ptid subject_id subject patient_id patient eid "
    "person_id individual_id sample_id id",
    "family_id": "family_id fid",
    "visit": "visit viscode2 viscode visit_code visit_id visit_number visit_no timepoint wave",
    "age": "age age_at_visit visit_age age_years age_yrs",
    "baseline_age": "baseline_age age_at_baseline age_bl",
    "years": "years_since_baseline years_bl",
    "visit_date": "",
    "diagnosis": "diagnosis dx",
    "baseline_diagnosis": "",
    "sex": "sex gender ptgender",
    "education": "education education_years years_of_education educ pteducat",
    "cohort": "cohort",
    "apoe": "apoe apoe_genotype",
    "apoe_allele1": "apoe_allele1 apoe1 apoe_a1 apgen1",
    "apoe_allele2": "apoe_allele2 apoe2 apoe_a2 apgen2",
    "e4_count": "e4_count",
    "dementia_age": "dementia_age age_at_dementia age_at_onset onset_age",
    "last_contact_age": "last_contact_age age_at_last_contact",
    "death_age": "death_age age_at_death",
}
PERSON_FIELDS = ("sex", "education", "cohort", "apoe", "e4_count", "dementia_age", "death_age")
SIGNED_MEASURES = ("amyloid_centiloid", "adni_mem", "adni_ef")
KNOWN_MEASURES = tuple(
    dict.fromkeys(
        [marker.measure for marker in DEFAULT_MARKERS]
        + ["icv", "adni_mem", "adni_ef", "faq", "mmse", "cdrsb", "adas13", "av45", "fbb", "pib"]
    )
)
HEADER_WORDS = frozenset(FIELD_NAMES["participant_id"].split())

_MEASURE_NAMES = {"centiloid": "amyloid_centiloid", "centiloids": "amyloid_centiloid"}
_BOOKKEEPING = re.compile(r"column\d+|unnamed\d+|index|row")


@lru_cache(maxsize=16_384)
def squeezed(name: str) -> str:
    """`ParticipantID` and `participant id` are one name."""
    return normal(name).replace("_", "")


def is_field(role: str) -> bool:
    return role in FIELD_NAMES or is_pc(role)


def is_category(role: str) -> bool:
    return role == CATEGORY or squeezed(role) in _CATEGORY_NAMES


def is_personal(name: str) -> bool:
    """However many share a surname or a postcode, it helps to find a person."""
    return bool(_PERSONAL.search(squeezed(name)))


def canonical(name: str) -> str:
    """A field or a known measure in PRSight's spelling; any other name as it is."""
    key = squeezed(name)
    if is_pc(key):
        return key
    known = {squeezed(role): role for role in (*FIELD_NAMES, *KNOWN_MEASURES, IGNORE, CATEGORY)}
    return known.get(key) or _MEASURE_NAMES.get(key, name)


def header_words_for(declared: Mapping[str, str]) -> frozenset[str]:
    """The names of ID columns, which mark the header among title rows."""
    return HEADER_WORDS | {normal(name) for name, role in declared.items() if role == "participant_id"}


def matching(names: Collection[str], columns: Sequence[str]) -> dict[str, str]:
    """The column that each name means: itself, else the only one that differs by case or punctuation."""
    alike = defaultdict(list)
    for column in columns:
        alike[squeezed(column)].append(column)
    present = set(columns)
    loose = {name: found[0] for name in names if len(found := alike[squeezed(name)]) == 1}
    exact = {name: name for name in names if name in present}
    return {name: column for name, column in loose.items() if column not in exact} | exact


def named_roles(columns: Sequence[str], declared: Mapping[str, str]) -> dict[str, str]:
    """The role of each column that the map or its own name settles. The others' values decide theirs."""
    roles = {column: canonical(declared[name]) for name, column in matching(declared, columns).items()}
    for field, names in FIELD_NAMES.items():
        for name in names.split():
            for column in columns:
                if column not in roles and squeezed(column) == squeezed(name):
                    roles[column] = IGNORE if field in roles.values() else field
    if "apoe_allele1" not in roles.values():
        # Alone, APOE2 is a count of ε2 alleles.
        roles = {column: role for column, role in roles.items() if squeezed(column) != "apoe2"}
    for column in columns:
        role = canonical(column)
        if column not in roles and (is_pc(role) or role in KNOWN_MEASURES):
            roles[column] = IGNORE if role in roles.values() else role
        elif column not in roles and (is_field(role) or _BOOKKEEPING.fullmatch(squeezed(column))):
            roles[column] = IGNORE
    return roles
