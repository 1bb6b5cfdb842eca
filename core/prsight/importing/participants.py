"""The participants table: one row a person, from their visits, their genotypes and what else was reported."""

import numpy as np
import pandas as pd

from prsight.schema import DEMENTIA, PARTICIPANT_COLUMNS, is_pc
from prsight.study.people import entry_ages, family_column, follow_up_ends


def build_participants(
    ids: list[str], reported: pd.DataFrame, visits: pd.DataFrame, samples: pd.DataFrame, kin: pd.DataFrame
) -> pd.DataFrame:
    """`reported` and `samples` are indexed by participant ID; any of the three frames may be empty."""
    people = pd.DataFrame(index=pd.Index(sorted(ids), name="participant_id", dtype=object))
    told = reported.reindex(index=people.index, columns=list(PARTICIPANT_COLUMNS))
    usable = _usable(samples)
    typed = usable.reindex(index=people.index, columns=list(PARTICIPANT_COLUMNS))
    in_genotype_file = samples.reindex(index=people.index, columns=["sex"])
    seen = _from_visits(visits).reindex(people.index)

    people["sex"] = _first_known(told["sex"], in_genotype_file["sex"])
    people["education"] = told["education"]
    people["cohort"] = _first_known(told["cohort"])
    people["apoe"] = _first_known(told["apoe"], typed["apoe"])
    people["sample_index"] = typed["sample_index"]
    people["family"] = family_column(people, kin)
    people["main_ancestry"] = typed["main_ancestry"].ne(False)
    people["baseline_age"] = seen["baseline_age"]
    people["baseline_diagnosis"] = _first_known(seen["baseline_diagnosis"])
    people.insert(len(people.columns) - 1, "entry_age", entry_ages(people, visits))
    people["last_diagnosis"] = _first_known(seen["last_diagnosis"])
    people["dementia_age"] = told["dementia_age"].fillna(seen["dementia_age"])
    people["last_contact_age"] = follow_up_ends(people, told["last_contact_age"], visits)
    people["death_age"] = told["death_age"]
    with_pcs = reported if any(map(is_pc, reported.columns)) else usable
    pcs = with_pcs[[name for name in with_pcs.columns if is_pc(name)]].astype(float)
    return people.join(pcs).reset_index().astype(PARTICIPANT_COLUMNS)


def _usable(samples: pd.DataFrame) -> pd.DataFrame:
    return samples[samples["qc"] == "pass"] if len(samples) else samples


def _first_known(*sources: pd.Series) -> np.ndarray:
    values = np.full(len(sources[0]), None, dtype=object)
    for source in reversed(sources):
        values = np.where(source.notna(), source.to_numpy(object), values)
    return values


def _from_visits(visits: pd.DataFrame) -> pd.DataFrame:
    visits = visits.reindex(columns=["participant_id", "age", "diagnosis"]).astype({"age": float})
    demented = visits["age"].where(visits["diagnosis"] == DEMENTIA)
    return (
        visits.assign(demented=demented)
        .groupby("participant_id", sort=False)
        .agg(
            baseline_age=("age", "min"),
            baseline_diagnosis=("diagnosis", "first"),
            last_diagnosis=("diagnosis", "last"),
            dementia_age=("demented", "min"),
        )
    )


def disagreements(reported: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """Where the tables and the genotype file differ on APOE or sex. The tables win."""
    told = reported.reindex(columns=["apoe", "sex", "e4_count"])
    usable = _usable(samples)
    typed = usable.reindex(index=told.index, columns=["apoe", "sex"])
    copies = typed["apoe"].dropna().map(lambda genotype: genotype.count("4")).reindex(told.index)
    counted = told["e4_count"].where(told["apoe"].isna() & (told["e4_count"] != copies)).dropna()
    pairs = {
        "APOE": (told["apoe"], typed["apoe"]),
        "APOE ε4 count": (counted.map("{:.0f} × ε4".format).reindex(told.index), typed["apoe"]),
        "Sex": (told["sex"], typed["sex"]),
    }
    found = []
    for name, (in_table, in_genotypes) in pairs.items():
        both = pd.DataFrame({"in_table": in_table, "in_genotypes": in_genotypes}).dropna().astype(object)
        found.append(both[both["in_table"] != both["in_genotypes"]].assign(field=name))
    return pd.concat(found).reset_index(names="participant_id").astype(object)


def apoe_compared(reported: pd.DataFrame, samples: pd.DataFrame) -> int:
    """How many people have APOE both in the tables and from the SNPs."""
    is_told = reported.reindex(columns=["apoe", "e4_count"]).notna().any(axis=1)
    return int(_usable(samples).reindex(index=reported.index[is_told], columns=["apoe"])["apoe"].count())


def implausible(people: pd.DataFrame) -> list[str]:
    """Ages in an impossible order. They are kept, since nothing says which one is wrong."""
    checks = {
        "were seen over a year after their death_age": people["last_contact_age"] > people["death_age"] + 1,
        "have a dementia_age after their death_age": people["dementia_age"] > people["death_age"] + 1,
    }
    return [f"{count:,} people {fault}." for fault, found in checks.items() if (count := int(found.sum()))]
