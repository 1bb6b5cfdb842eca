"""What is this study?"""

from prsight.analyses.summary import contents, describe, people_at_entry
from prsight.figures.overview import entry_figure
from prsight.labels import diagnosis_label
from prsight.schema import DIAGNOSES
from prsight.views.panel import Panel, Scope, view


@view("overview", "The study")
def study(scope: Scope) -> Panel:
    held, entries, counts = contents(scope.study), people_at_entry(scope.study), scope.counts
    answer = describe(scope.study, counts)
    if held.with_dementia:
        answer += (
            f" Over a median of {held.median_years_followed:.1f} years, "
            f"{counts.text(held.with_dementia)} had or developed dementia."
        )
    notes = [scope.study.simulated["note"]] if scope.study.simulated else []
    if entries.empty:
        return Panel(answer, notes=notes)
    if ageless := held.people - entries["n"].sum():
        notes.append(f"Not drawn: {counts.text(ageless)} without an age.")
    people = entries.fillna({"diagnosis": ""}).pivot_table("n", "age", "diagnosis", "sum", fill_value=0)
    people = people[[diagnosis for diagnosis in (*DIAGNOSES, "") if diagnosis in people]]
    people.index = [f"{start:.0f}–{start + 4:.0f}" for start in people.index]
    table = people.rename(columns=diagnosis_label)
    return Panel(
        answer,
        entry_figure(people.map(counts.rounded).mask(counts.is_small(people))),
        counts.table(table, list(table)).rename_axis("Age").reset_index(),
        "Everyone in the study, whatever is selected, by age and diagnosis at the first visit.",
        notes,
    )
