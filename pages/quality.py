"""Can these data be trusted, and who was left out?"""

import streamlit as st

from prsight.analyses.quality import import_notes
from prsight.labels import score_label
from prsight.ui import kit
from prsight.views import cohort, quality, quality_genetics

VIEWS = {
    "flow": ("Flow", quality.flow),
    "cohort": ("Table 1", cohort.table_one),
    "files": ("Files", quality.files),
    "ids": ("Unmatched IDs", quality.unmatched),
    "missing": ("Missing values", quality.missingness),
    "variants": ("Variants", quality_genetics.variants),
    "relatives": ("Relatives", quality_genetics.relatives),
    "ancestry": ("Ancestry", quality_genetics.ancestry),
    "apoe": ("APOE", quality_genetics.apoe),
    "weights": ("Match logs", quality_genetics.match_log),
}

scope = kit.open_page("Data quality")
section = kit.sections({name: title for name, (title, _) in VIEWS.items()})
options: dict[str, object] = {}

if asks := VIEWS[section][1].asks:
    scope = kit.ask(scope, asks)
elif section == "ancestry":
    pairs = [first for first in (1, 3, 5) if f"pc{first + 1}" in scope.study.participants]
    if len(pairs) > 1:
        first = kit.choice(
            "Components",
            pairs,
            key="pc",
            names=lambda first: f"PC {first} and {first + 1}",
            buttons=True,
            label_visibility="collapsed",
        )
        options = {"x": first, "y": first + 1}
elif section == "weights" and len(scores := list(quality_genetics.matched_runs(scope.study))) > 1:
    default = scope.selection.score
    options = {
        "score": kit.choice("Weights", scores, key="log", default=default, names=score_label, width=320)
    }

kit.show(scope, VIEWS[section][1], **options)

if section == "files":
    notes = [*import_notes(scope.study), *scope.study.facts.get("genotypes", {}).get("notes", [])]
    if notes:
        st.subheader("What the import found", anchor=False)
    with st.container(gap="xsmall"):
        for note in notes:
            kit.text(note)
