"""Who is in the study, what became of each file, and what is missing."""

import pandas as pd

from prsight.analyses import quality
from prsight.analyses.quality_flow import participant_flow
from prsight.errors import NotApplicable
from prsight.figures.quality import bars, flow_diagram
from prsight.labels import measure_name
from prsight.views.panel import Panel, Scope, view

_BARS = 16
_COLUMN_NAMES = {
    "sex": "Sex",
    "education": "Education",
    "apoe": "APOE",
    "age": "Age",
    "diagnosis": "Diagnosis",
}


@view("flow", "Participant flow", asks=("where",))
def flow(scope: Scope) -> Panel:
    steps = participant_flow(scope.study, scope.selection)
    counts, rounding = scope.counts.beside(count for step in steps for count in step.excluded.values())
    boxes, rows = [], []
    for step in steps:
        total = counts.text(step.count)
        exclusions = [(counts.text(count), reason) for reason, count in step.excluded.items()]
        boxes.append((total, step.label, [f"{count}  {reason}" for count, reason in exclusions]))
        rows += [(f"Left out: {reason}", count) for count, reason in exclusions]
        rows.append((step.label[0].upper() + step.label[1:], total))
    reasons = {reason: count for step in steps for reason, count in step.excluded.items()}
    answer = f"All {counts.text(steps[0].count)} people in the imported files are used."
    if reasons:
        main = max(reasons, key=lambda reason: counts.rounded(reasons[reason]))
        answer = (
            f"{counts.text(steps[-1].count)} of {counts.text(steps[0].count)} people can be analysed. "
            f"The largest group left out: {counts.text(reasons[main])} {main}."
        )
    caption = (
        "For the chosen score and people; each person counts under the first reason that applies. "
        "An analysis may also need an outcome."
    )
    table = pd.DataFrame(rows, columns=["Step", "People"])
    return Panel(answer, flow_diagram(boxes), table, caption, rounding)


@view("files", "Imported files", individual=True)
def files(scope: Scope) -> Panel:
    accounts = quality.file_accounts(scope.study)
    read, left_out = accounts["rows"].sum(), accounts["left_out"].sum()
    answer = f"All {read:,} rows of the imported files were kept."
    if left_out:
        answer = (
            f"{left_out:,} of the {read:,} rows in the imported files were left out, each for a named reason."
        )
    table = accounts.drop(columns="notes").set_axis(["File", "Rows", "Left out"], axis=1)
    return Panel(answer, table=table, caption="For genotypes and scores, a row is a person.")


@view("unmatched-ids", "Unmatched IDs", individual=True)
def unmatched(scope: Scope) -> Panel:
    found = scope.study.query(
        'SELECT id AS "ID", source AS "Found in", reason AS "Problem" FROM unmatched ORDER BY source, id'
    )
    notes = [
        f"{source['name']}: {note}"
        for source in scope.study.facts["linkage"]["sources"]
        for note in source["notes"]
    ]
    caption = (
        "IDs are compared as text: exactly first, then as PLINK's FID_IID where that pairs one with one."
    )
    if found.empty:
        return Panel("Every ID in every file matched a participant.", caption=caption, notes=notes)
    counts = found.groupby(["Found in", "Problem"]).size()
    parts = [f"{count:,} in {source} ({problem})" for (source, problem), count in counts.items()]
    return Panel(f"{len(found):,} IDs have no match: {'; '.join(parts)}.", None, found, caption, notes)


@view("missing-values", "Missing values")
def missingness(scope: Scope) -> Panel:
    present, counts = quality.missingness(scope.study), scope.counts
    if present.empty:
        raise NotApplicable("This study has no visits or covariates.")
    everyone = len(scope.study.participants)
    people = present["people"].map(counts.rounded)
    is_hidden = counts.is_small(present["people"], everyone - present["people"])
    names = [_COLUMN_NAMES.get(column) or measure_name(column) for column in present["column"]]
    table = pd.DataFrame(
        {
            "Column": names,
            "People with a value": people,
            "People with none": counts.rounded(everyone) - people,
            "Missing (%)": 100 * (1 - present["people"].map(lambda count: counts.share(count, everyone))),
            "Visits with a value": present["visits"].map(counts.rounded),
        }
    )
    table = table.mask(is_hidden, axis=0).assign(Column=names)
    if counts.are_rounded:  # Their order would tell apart counts that round alike.
        table = table.sort_values(["People with a value", "Column"], ignore_index=True)
    gaps = table[table["Missing (%)"] > 0]
    caption = "The share of people with no value at any visit."
    if is_hidden.any():
        caption += f" A row is blank where fewer than {scope.min_cell} people have a value, or lack one."
    if gaps.empty:
        complete = len(table) - is_hidden.sum()
        return Panel(f"Everyone has a value in {complete} of {len(table)} columns.", None, table, caption)
    worst, shown = gaps.iloc[0], gaps.head(_BARS)
    answer = (
        f"{len(gaps)} of {len(table)} columns are missing for some people. The least complete is "
        f"{worst['Column']}, which {_percent(worst['Missing (%)'])} lack."
    )
    shares = list(shown["Missing (%)"])
    figure = bars(list(shown["Column"]), shares, list(map(_percent, shares)), axis="People with no value (%)")
    notes = [f"The {_BARS} least complete are drawn; the table has all."] if len(gaps) > _BARS else []
    return Panel(answer, figure, table, caption, notes)


def _percent(share: float) -> str:
    return f"{share:.0f}%" if 1 <= share <= 99 else f"{share:.1f}%"
