"""The paper's table: who was studied, by cohort."""

import pandas as pd

from prsight.analyses.outcome import IMPAIRED, outcome_label
from prsight.schema import UNIMPAIRED


def demographics(people: pd.DataFrame, outcome: str, binary: bool) -> pd.DataFrame:
    """A row for each cohort and characteristic: n, then count, or mean, sd, min and max."""
    numbers = {"Age (years)": people["age"], "Education": people["education"]}
    marks = {
        "Male": people["sex"].dropna() == "male",
        "APOE ε4 carrier": people["apoe"].dropna().astype(str).str.contains("4"),
        "Cognitively unimpaired": people["diagnosis"].dropna().isin(UNIMPAIRED),
    }
    if not binary:
        numbers[outcome_label(outcome)] = people["value"]
    elif outcome != IMPAIRED.name:
        marks[outcome_label(outcome)] = people["value"] == people["value"].max()

    cohorts = [("Everyone", people.index)]
    if people["cohort"].nunique() > 1:
        cohorts += people.groupby(people["cohort"].fillna("unknown")).groups.items()
    rows = []
    for cohort, members in cohorts:
        rows.append({"cohort": cohort, "characteristic": "People", "n": len(members)})
        for name, column in (numbers | marks).items():
            values = column[column.index.isin(members)].dropna()
            if len(values):
                spread = {"mean": values.mean(), "sd": values.std(), "min": values.min(), "max": values.max()}
                summary = {"count": values.sum()} if name in marks else spread
                rows.append({"cohort": cohort, "characteristic": name, "n": len(values)} | summary)
    return pd.DataFrame(rows, columns=["cohort", "characteristic", "n", "count", "mean", "sd", "min", "max"])
