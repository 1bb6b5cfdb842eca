"""What a study holds, in counts."""

from dataclasses import dataclass

import pandas as pd

from prsight.counts import Counts
from prsight.study.results import cached
from prsight.study.store import Study


@dataclass(frozen=True)
class Contents:
    people: int
    genotyped: int
    with_dementia: int
    visits: int
    variants: int
    median_years_followed: float


@cached(scores=False)
def contents(study: Study) -> Contents:
    people = study.participants
    years = (people["last_contact_age"] - people["baseline_age"]).dropna()
    return Contents(
        people=len(people),
        genotyped=int(people["sample_index"].count()),
        with_dementia=int(people["dementia_age"].count()),
        visits=int(study.query("SELECT count(*) FROM visits").iat[0, 0]) if study.has("visits") else 0,
        variants=study.facts.get("genotypes", {}).get("n_variants", 0),
        median_years_followed=float(years.median()) if len(years) else 0.0,
    )


@cached(scores=False)
def people_at_entry(study: Study) -> pd.DataFrame:
    """Counts by five-year band of age (`age` is its start) and diagnosis at the first visit."""
    return study.query(
        """SELECT 5 * floor(baseline_age / 5) AS age, baseline_diagnosis AS diagnosis, count(*) AS n
        FROM participants WHERE baseline_age IS NOT NULL GROUP BY ALL ORDER BY ALL"""
    )


def describe(study: Study, counts: Counts | None = None) -> str:
    held, counts = contents(study), counts or Counts()
    kind = "A simulated study" if study.simulated else "A study"
    parts = []
    if held.visits:
        parts.append(f"{counts.text(held.visits)} visits")
    if held.variants:
        lacking = held.people - held.genotyped
        who = (
            "all"
            if not lacking
            else "nearly all"
            if counts.is_small(lacking)
            else counts.text(held.genotyped)
        )
        parts.append(f"genotypes at {held.variants:,} variants for {who} of them")
    return f"{kind} of {counts.text(held.people)} people{', with ' if parts else ''}{' and '.join(parts)}."
