"""How complete and how consistent a study's data are."""

import pandas as pd

from prsight.errors import NotApplicable
from prsight.labels import listed
from prsight.schema import DEMENTIA
from prsight.study.records import SUPPLIED, Run
from prsight.study.results import cached
from prsight.study.runs import change_notes, run_source, runs_of
from prsight.study.store import Study, quote
from prsight.study.withdrawn import withdrawn_people

# KING's usual boundaries: the geometric means of the expected coefficients.
DEGREES = {"Same person or identical twins": 0.354, "First degree": 0.177, "Second degree": 0.0}
MAX_LISTED = 100_000
_PERSON_COLUMNS = ("sex", "education", "apoe")
_PC_CELLS = 120
_SCORES_LISTED = 20


def need_genotypes(study: Study) -> None:
    if not study.has("genotypes"):
        raise NotApplicable("This study has no genotypes.")


def file_accounts(study: Study) -> pd.DataFrame:
    """One row a file: what was read, what was left out and why."""
    facts = study.facts
    rows = []
    for file in facts.get("phenotypes", {}).get("files", []):
        ignored = [column for column, role in file["roles"].items() if role == "ignore"]
        notes = [f"{count:,} left out ({reason})." for reason, count in file["left_out"].items()] + file[
            "notes"
        ]
        if ignored:
            notes.append(f"Columns not used: {', '.join(ignored)}.")
        rows.append((file["name"], file["rows"], sum(file["left_out"].values()), " ".join(notes)))
    for source in facts["linkage"]["sources"]:
        notes = [*source["notes"], *facts.get("supplied", {}).get(source["name"], [])]
        if source["unmatched"]:
            notes.insert(0, f"{source['unmatched']:,} left out (no such participant).")
        rows.append((source["name"], source["ids"], source["unmatched"], " ".join(notes)))
    return pd.DataFrame(rows, columns=["file", "rows", "left_out", "notes"])


def import_notes(study: Study) -> list[str]:
    """What someone who has just imported should be told, a sentence or two a file."""
    facts = study.facts
    files = [f"{row.file}: {row.notes}" for row in file_accounts(study).itertuples() if row.notes]
    conflicts = study.query("SELECT field, count(*) AS n FROM disagreements GROUP BY field ORDER BY field")
    supplied = runs_of(study, SUPPLIED)
    return [
        *_case_count(study),
        *files,
        *(_score_count(study, run) for run in supplied[:_SCORES_LISTED]),
        *facts.get("phenotypes", {}).get("notes", []),
        *facts["linkage"]["notes"],
        *_lost_markers(study),
        *(
            [f"People who have withdrawn, and are left out of every import: {count:,}."]
            if (count := len(withdrawn_people(study)))
            else []
        ),
        *(f"Not scored, {run.name}: {run.unscored}" for run in runs_of(study) if run.unscored),
        *dict.fromkeys(note for run in runs_of(study) for note in change_notes(study, run)),
        *(
            f"{row.field} differs between tables and genotypes for {row.n:,}."
            for row in conflicts.itertuples()
        ),
    ]


def _lost_markers(study: Study) -> list[str]:
    declared = [
        name
        for marker in study.facts.get("markers", [])
        for name in (marker["measure"], marker["adjust_for"])
    ]
    if not (lost := [name for name in dict.fromkeys(declared) if name and name not in study.measures]):
        return []
    return [
        f"The markers are kept, but the visits no longer have {listed(lost, 'or')}. "
        "Before training, import a map that renames the column or declares the markers anew."
    ]


def _case_count(study: Study) -> list[str]:
    people = study.participants
    is_case = people["dementia_age"].notna() | (people["last_diagnosis"] == DEMENTIA)
    if not is_case.any() and people["last_diagnosis"].isna().all():
        return []
    at_entry = is_case & (people["dementia_age"] <= people["entry_age"])
    unassessed = (people["last_contact_age"].isna() & people["last_diagnosis"].isna()).sum()
    return [
        f"People with dementia: {is_case.sum():,}, of whom {at_entry.sum():,} had it at their first visit.",
        *([f"People who were never assessed, and have no follow-up: {unassessed:,}."] if unassessed else []),
    ]


def _score_count(study: Study, run: Run) -> str:
    count = study.query(f"SELECT count(DISTINCT participant_id) FROM {run_source(study, run, 'values')}").iat[
        0, 0
    ]
    return f'{count:,} people have the supplied score "{run.name}".'


@cached(scores=False)
def missingness(study: Study) -> pd.DataFrame:
    """For each column that has any value: the people, and for visit columns the visits, with one."""
    people = study.participants
    rows: list[tuple[object, ...]] = [
        (column, int(people[column].count()), None) for column in _PERSON_COLUMNS
    ]
    if study.has("visits"):
        columns = ["age", "diagnosis", *study.measures, *study.categories]
        per_person = ", ".join(f"count({quote(column)}) AS c{i}" for i, column in enumerate(columns))
        totals = ", ".join(f"count_if(c{i} > 0), sum(c{i})" for i in range(len(columns)))
        counts = study.query(
            f"SELECT {totals} FROM (SELECT {per_person} FROM visits GROUP BY participant_id)"
        )
        pairs = counts.to_numpy(int).reshape(-1, 2)
        rows += [(column, *pair) for column, pair in zip(columns, pairs, strict=True)]
    table = pd.DataFrame(rows, columns=["column", "people", "visits"]).astype({"visits": float})
    return table[table["people"] > 0].sort_values("people", kind="stable", ignore_index=True)


@cached(scores=False)
def frequency_spectrum(study: Study) -> pd.DataFrame:
    """Variants by minor allele frequency, in steps of 0.01, and by whether they passed."""
    need_genotypes(study)
    return study.query(
        """SELECT least(floor(100 * least(alt_frequency, 1 - alt_frequency)), 49) / 100 AS frequency,
        count_if(qc = 'pass') AS passed, count_if(qc != 'pass') AS failed
        FROM variants WHERE alt_frequency IS NOT NULL GROUP BY 1 ORDER BY 1"""
    )


def related_pairs(study: Study) -> pd.DataFrame:
    need_genotypes(study)
    degree = " ".join(f"WHEN kinship > {bound} THEN '{name}'" for name, bound in DEGREES.items())
    return study.query(
        f"SELECT id1, id2, kinship, CASE {degree} END AS degree, source FROM relatives "
        "ORDER BY kinship DESC, id1, id2"
    )


@cached(scores=False)
def ancestry_points(study: Study, x: int, y: int) -> pd.DataFrame:
    """People on two PCs, merged where they would be drawn on top of each other."""
    people = study.participants
    axes = [f"pc{x}", f"pc{y}"]
    if not set(axes) <= set(people):
        raise NotApplicable(
            "This study lacks these genetic PCs. They come from columns pc1, pc2, … or from genotypes with "
            "at least 500 common variants."
        )
    points = pd.DataFrame(
        {"x": people[axes[0]], "y": people[axes[1]], "main": people["main_ancestry"]}
    ).dropna()
    cells = [pd.cut(points[axis], _PC_CELLS, labels=False) for axis in "xy"]
    merged = points.groupby([points["main"].rename("cluster"), *cells]).agg(
        x=("x", "mean"), y=("y", "mean"), main=("main", "first"), people=("main", "size")
    )
    return merged.reset_index(drop=True)


def match_log(study: Study, run: Run) -> pd.DataFrame:
    """The rows of a weights file, those that were not plainly matched first."""
    return study.query(
        f"""SELECT * EXCLUDE (variant_index) FROM {run_source(study, run, "match_log")}
        ORDER BY fate = 'matched', "row" LIMIT {MAX_LISTED}"""
    )
