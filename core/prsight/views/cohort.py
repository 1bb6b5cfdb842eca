"""Table 1: who are these people, in all and by group?"""

from dataclasses import replace

import pandas as pd

from prsight.analyses.cohort import PEOPLE, UNKNOWN, USUAL, Characteristics, cohort_of
from prsight.analyses.groups import EVERYONE
from prsight.counts import Counts
from prsight.errors import NotEstimable
from prsight.labels import apoe_label, digits_for, measure_label, opening
from prsight.views.by_group import group_label, split_words
from prsight.views.panel import Panel, Scope, view

_NAMES = {"apoe": "APOE", "last_diagnosis": "Final diagnosis"}
_RARE = "rarer values"
Rows = dict[str, dict[str, str]]  # by a row's label and then by group


@view("cohort", "Table 1", asks=("where", "by"))
def table_one(scope: Scope) -> Panel:
    result, counts = cohort_of(scope.study, scope.selection), scope.counts
    sizes = result.table.query("characteristic == @PEOPLE").set_index("group")["n"]
    if counts.is_small(sizes[EVERYONE]):
        raise NotEstimable("These people are too few to be described in a report.")
    shown, notes = sizes[~counts.is_small(sizes)], list(result.notes)
    if len(shown) < len(sizes):
        notes.append("The smallest groups are not shown.")
    table, rounding = characteristics(
        counts, replace(result, table=result.table[result.table["group"].isin(shown.index)])
    )
    groups = {group: "All" if group == EVERYONE else group_label(scope, group) for group in shown.index}
    answer = f"The table describes {counts.text(sizes[EVERYONE])} {scope.people}"
    return Panel(
        answer=f"{answer}, by {split_words(scope)}." if scope.selection.by else f"{answer}.",
        table=table.set_axis(_distinct(["Characteristic", *groups.values()]), axis=1),
        caption="Each person's first value is taken, as recorded. Percentages are of the column.",
        notes=(*notes, *rounding),
    )


def _distinct(names: list[str]) -> list[str]:
    return [name + " " * names[:place].count(name) for place, name in enumerate(names)]


def characteristics(counts: Counts, result: Characteristics) -> tuple[pd.DataFrame, list[str]]:
    """A column a group, and any note on rounding."""
    table, notes = result.table, []
    sizes = table[table["characteristic"] == PEOPLE].drop_duplicates("group").set_index("group")["n"]
    rows: Rows = {"People": dict(sizes.map(counts.text))}
    for name, own in table.iloc[len(sizes) :].groupby("characteristic", sort=False):
        label = _NAMES.get(name) or opening(measure_label(name))
        if own["level"].isna().all():
            rows |= _number_rows(counts, label, own.set_index("group"), sizes, name in result.in_halves)
        else:
            tally = _tally(counts, name, own, sizes)
            beside, rounding = counts.beside(tally.to_numpy().ravel())
            rows |= _level_rows(beside, label, tally, sizes)
            notes += rounding
    shown = pd.DataFrame.from_dict(rows, orient="index")[list(sizes.index)]
    return shown.rename_axis("Characteristic").reset_index(allow_duplicates=True), notes


def _number_rows(counts: Counts, label: str, own: pd.DataFrame, sizes: pd.Series, in_halves: bool) -> Rows:
    """A median or an extreme is one person's value, and so is not for sharing."""
    digits = digits_for(*own["mean"], *own["sd"])
    is_shown, cells = own["n"] >= max(2, counts.min_cell), own.copy()
    cells["mean"] = [counts.mean(row.mean, row.n, of=0 if in_halves else 0.1) for row in own.itertuples()]

    def row(form: str) -> dict[str, str]:
        written = cells.apply(lambda each: form.format(**each, f=f",.{digits}f").replace("-", "−"), axis=1)
        return dict(written.where(is_shown, ""))

    rows = {f"{label}, mean (SD)": row("{mean:{f}} ({sd:{f}})")}
    if not counts.min_cell:
        rows[f"{label}, median (IQR)"] = row("{median:{f}} ({q1:{f}} to {q3:{f}})")
        if own["characteristic"].iloc[0] == "baseline_age":
            rows[f"{label}, range"] = row("{min:.0f} to {max:.0f}")
    if (lacking := sizes - own["n"]).map(counts.rounded).any():
        rows |= _level_rows(counts, label, lacking.to_frame(UNKNOWN).T, sizes)
    return rows


def _tally(counts: Counts, name: str, own: pd.DataFrame, sizes: pd.Series) -> pd.DataFrame:
    """In a report, the rare values of a user's own column go unnamed: one could be a person's."""
    tally = own.pivot(index="level", columns="group", values="count").loc[own["level"].unique(), sizes.index]
    if name == "apoe":
        return tally.rename(index=lambda level: level if level == UNKNOWN else apoe_label(level)).astype(int)
    is_rare = (tally.iloc[:, 0] < counts.min_cell) & (tally.index != UNKNOWN) & (name not in USUAL)
    return tally.groupby(tally.index.where(~is_rare, _RARE), sort=False).sum().astype(int)


def _level_rows(counts: Counts, label: str, tally: pd.DataFrame, sizes: pd.Series) -> Rows:
    def cell(count: int, total: int) -> str:
        share = counts.share(count, total) if total else 0
        return counts.text(count) + (f" ({share:.0%})" if pd.notna(share) else "")

    return {
        f"{label}: {level}": {group: cell(count, sizes[group]) for group, count in row.items()}
        for level, row in tally.iterrows()
    }
