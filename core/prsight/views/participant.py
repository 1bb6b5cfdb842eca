"""One person. These views never name them, and give no age of onset and no lifetime risk."""

from typing import Any

import pandas as pd

from prsight.analyses import participant
from prsight.analyses.participant_variants import top_variants
from prsight.analyses.selection import selected_score
from prsight.analyses.trajectories.repeated import default_measure
from prsight.errors import NotApplicable
from prsight.figures.participant import contribution_figure, own_course_figure, profile_figure
from prsight.figures.style import GROUP_NAMES
from prsight.genetics.apoe import APOE_SNPS
from prsight.labels import (
    apoe_label,
    measure_label,
    measure_name,
    measure_unit,
    ordinal_percentile,
    score_label,
    significant_figures,
)
from prsight.views.panel import Panel, Scope, view

_ROLES = {
    "training": "This person was in the training of {scores}, so it partly reflects their own results.",
    "validation": "This person helped to tune {scores}, which may slightly reflect their own results.",
    "relative": "This person or a relative was set aside to build {scores}, so it may not be independent.",
}
_OTHER_ANCESTRY = (
    "their genetic ancestry is far from that of most of the cohort, and a score's scale does not carry over"
)


@view("participant-profile", "A participant's profile", individual=True)
def profile(scope: Scope, *, participant_id: str) -> Panel:
    result = participant.profile(scope.study, scope.selection, participant_id)
    scores = result.scores
    ranked = scores.dropna(subset="percentile")
    apoe = "This person's APOE genotype is unknown"
    if isinstance(genotype := result.person["apoe"], str):
        apoe = f"This person is APOE {apoe_label(genotype)}, like {_percent(result.apoe_share)} of the cohort"
    if ranked.empty:
        return Panel(f"{apoe}. No percentile is shown: {_why_unranked(result)}.")

    name = selected_score(scope.study, scope.selection)
    subject = ranked[ranked["score"] == name] if name in set(ranked["score"]) else ranked
    first = subject.iloc[0]
    answer = (
        f"{apoe}, and they are at the {ordinal_percentile(first['percentile'])} percentile on "
        f"{score_label(first['score'])}{'' if scope.selection.uses_apoe else ' without APOE'}."
    )
    caption = (
        "A percentile is the share of this cohort with a lower score. It ranks inherited tendency; it is "
        "not a diagnosis, a measurement of the brain, or a chance of dementia."
    )
    notes = _role_notes(dict(zip(ranked["score"], ranked["role"], strict=True))) + list(result.notes)
    if "pc1" not in result.person:
        notes.append("Ancestry was not assessed, and a percentile misleads for someone unlike the cohort.")
    table = pd.DataFrame(
        {
            "Score": scores["score"].map(score_label),
            "Percentile": scores["percentile"],
            "Group": scores["group"].map(dict(enumerate(GROUP_NAMES))).fillna(scores["problem"]),
            "Part in building it": scores["role"].replace("", "none"),
        }
    )
    return Panel(answer, profile_figure(scores), table, caption, notes)


@view("participant-variants", "A participant's variants", individual=True)
def variants(scope: Scope, *, participant_id: str) -> Panel:
    result = top_variants(scope.study, scope.selection, participant_id)
    top = result.top
    names = [_variant_name(row) for row in top.itertuples()]
    carried = [_carried(row) for row in top.itertuples()]
    largest = top["contribution"].iloc[0]
    answer = (
        f"{names[0]} matters most to this person's {score_label(result.score)}: with {carried[0]}, "
        f"it {'raises' if largest > 0 else 'lowers'} the score by {abs(largest):.2f} SD."
    )
    caption = (
        f"The {len(top)} largest of {result.variants:,} variants. Each bar is the variant's weight times "
        "how far the person's copies are from the cohort's average, so lacking a common allele counts too."
    )
    role = participant.role_in(scope.study, scope.selection, result.score, participant_id)
    notes = _role_notes({result.score: role})
    if result.rest is None:
        notes.append(f"No total is shown: {_OTHER_ANCESTRY}.")
    labels = [f"{name}: {copies}" for name, copies in zip(names, carried, strict=True)]
    figure = contribution_figure(labels, top["contribution"].tolist(), result.rest)
    headings = ["Variant", "Gene", "Chromosome", "Position", "Effect allele", "Copies", "Cohort's average"]
    return Panel(answer, figure, top.set_axis([*headings, "Change (SDs)"], axis=1), caption, notes)


@view("participant-measures", "A participant's measures", individual=True)
def measures(scope: Scope, *, participant_id: str, measure: str | None = None) -> Panel:
    measure = measure or default_measure(scope.study)
    course = participant.own_course(scope.study, scope.selection, participant_id, measure)
    if not len(course.age):
        raise NotApplicable(f"This person has no value of {measure_name(measure)}. Choose another measure.")
    cohort = course.cohort
    values = cohort.scale.natural(course.value)
    usual = cohort.scale.natural(course.expected(course.age[-1:] - course.age[0]))[0]
    peers = "the cohort"
    if course.group is not None:
        peers = f"the {GROUP_NAMES[course.group].lower()} on {score_label(cohort.score)}"
    latest = f"{significant_figures(values[-1], 3)} {measure_unit(measure)}".strip()
    answer = (
        f"At their latest measurement, this person's {measure_name(measure)} was {latest}, against "
        f"{significant_figures(usual, 3)} for people of their age in {peers}."
    )
    caption = (
        "The line is the group's fitted course from the same starting age, and the band is where the model "
        "puts four in five of its values. It describes this cohort and is no forecast for this person."
    )
    notes = [*cohort.scale.notes]
    if cohort.scale.adjusted_for:
        notes.append(f"All values are adjusted for {measure_name(cohort.scale.adjusted_for).lower()}.")
    if course.group is None:
        notes.append("This person is not placed in a third of the score, so the whole cohort is drawn.")
    else:
        role = participant.role_in(scope.study, scope.selection, cohort.score, participant_id)
        notes += _role_notes({cohort.score: role})
    table = pd.DataFrame({"Age at the visit": course.age, measure_label(measure): values})
    return Panel(answer, own_course_figure(course), table, caption, notes)


def _why_unranked(result: participant.Profile) -> str:
    if not result.person["main_ancestry"]:
        return _OTHER_ANCESTRY
    if result.scores.empty:
        return "the study has no polygenic scores yet"
    if (result.scores["problem"] == participant.NO_SCORE).any():
        return "they have no score, as their genotypes are absent or failed quality control"
    return "no score varies in this form"


def _role_notes(roles: dict[str, str]) -> list[str]:
    notes = []
    for role, sentence in _ROLES.items():
        if names := [score_label(name) for name in roles if roles[name] == role]:
            notes.append(sentence.format(scores=names[0] if len(names) == 1 else "each score drawn hollow"))
    return notes


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _variant_name(row: Any) -> str:
    if row.variant_id in APOE_SNPS:
        return f"APOE {apoe_label(APOE_SNPS[row.variant_id].haplotype)} ({row.variant_id})"
    if row.gene:
        return f"{row.gene} ({row.variant_id})"
    return str(row.variant_id) if row.variant_id not in (None, "", ".") else f"{row.chrom}:{row.pos}"


def _carried(row: Any) -> str:
    if pd.isna(row.copies):
        return "no call"
    copies = f"{round(row.copies, 1):g}"
    return f"{copies} {'copy' if copies == '1' else 'copies'} of {row.effect_allele[:10]}"
