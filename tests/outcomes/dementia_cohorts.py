"""Simulated people for the tests of odds, survival and risk, and a way to ask R about them."""

import numpy as np
import pandas as pd

import prsight
from prsight.outcomes.follow_up import FollowUp


def simulate(n, seed, effect=0.4, decimals=1, rate=0.04):
    """Ages are rounded, so that events, entries and exits tie."""
    rng = np.random.default_rng(seed)
    people = pd.DataFrame({"score": rng.normal(size=n), "male": rng.integers(0, 2, n).astype(float)})
    people["e4"] = rng.binomial(2, 0.17, n).astype(float)
    people["entry"] = rng.uniform(60, 85, n).round(decimals)
    log_hazard = effect * people["score"] + 0.7 * people["e4"] + 0.08 * (people["entry"] - 75)
    onset = rng.exponential(np.exp(-log_hazard) / rate)
    death = rng.exponential(np.exp(-0.08 * (people["entry"] - 75) - 0.3 * people["male"]) / 0.03)
    years = np.minimum.reduce([onset, death, rng.uniform(1, 14, n)])
    people["event"], people["died"] = years == onset, years == death
    people["years"] = np.maximum(years.round(decimals), 10.0**-decimals)
    people["exit"] = (people["entry"] + people["years"]).round(decimals)
    return people


def by_age(people):
    return FollowUp(*(people[column].to_numpy() for column in ("entry", "exit", "event", "died")))


def by_years(people):
    return FollowUp(np.zeros(len(people)), *(people[name].to_numpy() for name in ("years", "event", "died")))


def ask_r(rscript, folder, frame, code):
    """Runs `code` on the frame `d`; each `say(name, values)` comes back as an array."""
    flags = frame.select_dtypes(bool).columns
    frame.astype(dict.fromkeys(flags, int)).to_csv(folder / "d.csv", index=False)
    opening = """
        suppressMessages(library(survival)); d <- read.csv("d.csv")
        say <- function(name, x) cat(name, sub("NA", "nan", sprintf("%.15g", as.numeric(x))), "\\n")
    """
    (folder / "ask.R").write_text(opening + code)
    lines = [line.split() for line in rscript("ask.R", cwd=folder).splitlines()]
    return {name: np.array(values, dtype=float) for name, *values in lines}


def study_of(folder, people, scores=("score",), without=(), **columns):
    """One visit a person; keywords add or replace columns of the visits table."""
    ids = [f"p{index:06}" for index in range(len(people))]
    visits = pd.DataFrame(
        {
            "participant_id": ids,
            "age": people["entry"],
            "sex": np.where(people["male"], "male", "female"),
            "apoe": people["e4"].map({0: "e3/e3", 1: "e3/e4", 2: "e4/e4"}),
            "diagnosis": np.where(people["event"] & (people["exit"] <= people["entry"]), "dementia", "CN"),
            "dementia_age": people["exit"].where(people["event"]),
            "last_contact_age": people["exit"],
            "death_age": people["exit"].where(people["died"]),
            **columns,
        }
    )
    folder.mkdir(exist_ok=True)
    visits.drop(columns=list(without)).to_csv(folder / "visits.csv", index=False)
    people[list(scores)].set_axis(ids).to_csv(folder / "scores.csv", index_label="participant_id")
    files = {"phenotypes": [folder / "visits.csv"], "scores": [folder / "scores.csv"]}
    return prsight.import_study(folder / "study", **files)
