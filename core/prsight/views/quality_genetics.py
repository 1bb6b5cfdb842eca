"""The quality of a study's genotypes, and how well each score's weights matched them."""

import pandas as pd

from prsight.analyses import quality
from prsight.analyses.selection import people_by_id
from prsight.errors import NotApplicable
from prsight.figures.quality import ancestry_scatter, bars, frequency_histogram
from prsight.figures.style import BLUE, ORANGE
from prsight.genetics import qc
from prsight.genetics.families import parted_pairs
from prsight.labels import apoe_label, score_label
from prsight.study.records import Run
from prsight.study.runs import runs_of
from prsight.study.store import Study
from prsight.views.panel import Panel, Scope, view

_RULES = {
    "not autosomal": "Not on chromosomes 1 to 22",
    "call rate": f"Call rate below {qc.MIN_VARIANT_CALL_RATE:.0%}",
    "imputation quality": f"Imputation r² below {qc.MIN_IMPUTATION_R2}",
    "monomorphic": "One allele only",
    "Hardy-Weinberg": f"Hardy-Weinberg p below {qc.MIN_HWE_P:.0e}".replace("-0", "-"),
    qc.PASS: "Passed",
}
_LOG_COLUMNS = {"row": "Row", "variant_id": "Variant", "chrom": "Chromosome", "pos": "Position"}


@view("variant-qc", "Variant quality control")
def variants(scope: Scope) -> Panel:
    figure = frequency_histogram(quality.frequency_spectrum(scope.study))
    counts = scope.study.facts["genotypes"]["variant_qc"]
    failures = [f"{reason} ({count:,})" for reason, count in counts.items() if count and reason != qc.PASS]
    answer = f"{counts[qc.PASS]:,} of {sum(counts.values()):,} variants pass quality control."
    if failures:
        answer += f" Why the rest fail: {', '.join(failures)}."
    table = pd.DataFrame(
        {"Filter": [_RULES.get(name, name) for name in counts], "Variants": list(counts.values())}
    )
    caption = (
        "A variant is counted under the first filter it fails. Failed variants stay out of the scans; "
        "the two APOE SNPs are exempt."
    )
    return Panel(answer, figure, table, caption)


@view("relatives", "Relatives", individual=True)
def relatives(scope: Scope) -> Panel:
    pairs = quality.related_pairs(scope.study)
    facts = scope.study.facts["genotypes"]
    notes = [note for note in facts["notes"] if note.startswith(("Kinship", "Relatives"))]
    caption = "People count as related from a kinship of 0.094. A family is kept on one side of every split."
    if pairs.empty:
        is_assessed = facts["relatives"] != "not assessed"
        return Panel(
            "Nobody is related." if is_assessed else "Relatives were not assessed.",
            None,
            None,
            caption,
            notes,
        )
    families = scope.study.participants["family"]
    sizes = families.value_counts()
    answer = (
        f"{len(pairs):,} pairs of samples are related. {sizes[sizes > 1].sum():,} participants have a "
        f"relative in the study, and the largest family has {sizes.max():,}."
    )
    if parted := parted_pairs(people_by_id(scope.study)["family"], scope.study.table("kin")):
        caption += (
            f" One of over a tenth of the study is cut at its weakest links, which parts {parted:,} pairs."
        )
    counts = pairs["degree"].value_counts().reindex(list(quality.DEGREES), fill_value=0)
    figure = bars(list(counts.index), list(counts), [f"{count:,}" for count in counts], axis="Pairs")
    table = pairs.set_axis(["Sample", "Relative", "Kinship", "Degree", "Source"], axis=1)
    return Panel(answer, figure, table, caption, notes)


@view("ancestry", "Genetic ancestry", individual=True)
def ancestry(scope: Scope, *, x: int = 1, y: int = 2) -> Panel:
    points = quality.ancestry_points(scope.study, x, y)
    everyone, main = points["people"].sum(), points["people"][points["main"]].sum()
    answer = f"{main:,} of {everyone:,} people ({main / everyone:.0%}) are in the main ancestry cluster."
    if not scope.study.facts.get("genotypes", {}).get("pc_eigenvalues"):
        answer = f"PCs were supplied for {everyone:,} people. Clusters are not assessed without genotypes."
    caption = (
        "Principal components summarise genetic similarity. A larger dot holds more people. "
        "Scores often predict less well outside the ancestry they were built in."
    )
    table = pd.DataFrame({"Group": ["Main cluster", "Outside it"], "People": [main, everyone - main]})
    return Panel(answer, ancestry_scatter(points, x, y), table, caption)


@view("apoe-checks", "APOE and sex checks", individual=True)
def apoe(scope: Scope) -> Panel:
    people = scope.study.participants
    found = scope.study.table("disagreements")
    counts = people["apoe"].value_counts().sort_index()
    if counts.empty and found.empty:
        raise NotApplicable("This study has no APOE genotypes, from a column or from the two SNPs.")
    answer = f"APOE is known for {counts.sum():,} of {len(people):,} people."
    compared = scope.study.facts["linkage"]["apoe_compared"]
    if compared:
        differing = found["field"].str.startswith("APOE").sum()
        answer += f" The tables and the SNPs disagree for {differing:,} of the {compared:,} who have both."
    if other_sex := (found["field"] == "Sex").sum():
        answer += f" Sex differs from the genotype file's for {other_sex:,}."
    labels = [*map(apoe_label, counts.index), "Unknown"]
    sizes = [*counts, len(people) - counts.sum()]
    figure = bars(labels, sizes, [f"{size:,}" for size in sizes], axis="People")
    table = pd.DataFrame({"APOE": labels, "People": sizes})
    if len(found):
        table = found[["participant_id", "field", "in_table", "in_genotypes"]]
        table = table.set_axis(["Participant", "What differs", "In the tables", "In the genotypes"], axis=1)
    caption = "A typed genotype wins over the SNPs. Many disagreements suggest that samples were mixed up."
    return Panel(answer, figure.update_layout(height=340), table, caption)


def matched_runs(study: Study) -> dict[str, Run]:
    """The scores that have a match log, by name."""
    return {run.name: run for run in runs_of(study) if "match_log" in run.files and not run.unscored}


@view("match-log", "Match log")
def match_log(scope: Scope, *, score: str | None = None) -> Panel:
    sets = matched_runs(scope.study)
    unscored = [f"{run.name} no longer fits: {run.unscored}" for run in runs_of(scope.study) if run.unscored]
    if not sets or (score is not None and score not in sets):
        raise NotApplicable(
            " ".join(["No such weights have been applied to this study's genotypes.", *unscored])
        )
    name = score or next(each for each in (scope.selection.score, *sets) if each in sets)
    details = sets[name].details
    fates = details["fates"]
    figure = bars(
        [fate[0].upper() + fate[1:] for fate in fates],
        list(fates.values()),
        [f"{count:,}" for count in fates.values()],
        axis="Rows of the weights file",
        colours=[BLUE if fate.startswith("matched") else ORANGE for fate in fates],
    )
    log = quality.match_log(scope.study, sets[name])
    log = log.rename(columns=lambda column: _LOG_COLUMNS.get(column, column.replace("_", " ").capitalize()))
    log = log.rename(columns={"Rsid conflict": "rsID conflict", "In apoe region": "In the APOE region"})
    first, *rest = details["summary"]
    caption = (
        "Every row of the file has one fate. The table starts with the rows that were not plainly matched."
    )
    return Panel(
        f"{score_label(name)}: {first[0].lower()}{first[1:]}", figure, log, caption, [*rest, *unscored]
    )
