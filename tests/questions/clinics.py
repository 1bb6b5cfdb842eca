"""A simulated study of several sites, with categories, gaps, siblings and every kind of outcome."""

import numpy as np
import pandas as pd

import prsight


def visits_of(people=1600, seed=0):
    """Yearly visits. `prs` acts on everything, and on p-tau twice as much in women."""
    rng = np.random.default_rng(seed)
    family = np.arange(people) // 2
    person = pd.DataFrame(
        {
            "participant_id": [f"p{index:06}" for index in range(people)],
            "family": family,
            "prs": (rng.normal(size=people) + rng.normal(size=people)[family]) / 2**0.5,
            "sex": rng.choice(["female", "male"], people),
            "education": rng.integers(8, 21, people).astype(float),
            "cohort": rng.choice(["north", "south"], people),
            "apoe": rng.choice(["e3/e3", "e3/e4", "e2/e3", "e4/e4"], people, p=[0.55, 0.27, 0.12, 0.06]),
            "site": rng.choice(["Lund", "Oslo, Ullevål", "Turku", "York"], people),
            "array": rng.choice(["omni", "gsa", None], people, p=[0.5, 0.45, 0.05]),
            "entry": rng.uniform(60, 85, people).round(2),
        }
    )
    person.loc[rng.random(people) < 0.04, "education"] = np.nan
    per_site = person["site"].map({"Lund": 0.1, "Turku": 0.9}).fillna(0.45)
    burden = (
        per_site * person["prs"] + 0.6 * person["apoe"].str.count("4") + rng.normal(0, 0.5, people)[family]
    )
    mci = rng.exponential(12 * np.exp(-burden)) - 1
    person["smoker"] = np.where(rng.normal(size=people) + 0.3 * person["prs"] > 0.5, "yes", "no")
    death = rng.exponential(18 * np.exp(-0.2 * person["prs"])).round(2) + 0.01
    person["death_age"] = (person["entry"] + death).where(death < 7).round(2)
    person["ptau"] = (1 + person["sex"].eq("female")) * 0.25 * person["prs"] + rng.normal(4, 1, people)
    person = person.assign(mci=mci, dementia=mci + rng.exponential(3, people))

    counts = np.minimum(rng.integers(1, 9, people), np.ceil(death).astype(int))
    visits = person.loc[person.index.repeat(counts)]
    year, size = visits.groupby(level=0).cumcount(), len(visits)
    return visits.assign(
        age=(visits["entry"] + year).round(2),
        diagnosis=np.select([year >= visits["dementia"], year >= visits["mci"]], ["dementia", "MCI"], "CN"),
        ptau=(visits["ptau"] + 0.2 * year + rng.normal(0, 0.3, size)).round(3).mask(rng.random(size) < 0.3),
        bmi=rng.normal(26, 3, size).round(1) + np.where(rng.random(size) < 0.05, np.nan, 0),
    ).drop(columns=["entry", "mci", "dementia"])


def study_from(folder, visits, scores=None):
    """`scores` are further ones, with a row a person."""
    folder.mkdir(parents=True, exist_ok=True)
    people = visits.drop_duplicates("participant_id").set_index("participant_id")
    visits.drop(columns=["prs", "family"]).to_csv(folder / "visits.csv", index=False)
    pd.DataFrame({"prs": people["prs"], **(scores or {})}).to_csv(folder / "scores.csv")
    pairs = people.reset_index().groupby("family")["participant_id"].agg(ID1="first", ID2="last")
    pairs.query("ID1 != ID2").assign(Kinship=0.25).to_csv(folder / "pairs.kin0", sep="\t", index=False)
    files = {"phenotypes": folder / "visits.csv", "scores": folder / "scores.csv"}
    return prsight.import_study(
        folder / "study", **files, kinship=folder / "pairs.kin0", simulated={"seed": 0, "note": "Simulated."}
    )
