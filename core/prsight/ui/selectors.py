"""The sidebar: the choices that hold across all pages."""

from contextlib import suppress

import streamlit as st

from prsight.analyses.selection import ANCESTRIES, SAMPLES, Selection, default_score, has_apoe
from prsight.errors import PRSightError
from prsight.labels import SUBSETS, format_threshold, listed, score_label, subset_label
from prsight.protocols import PROTOCOLS, protocol_named
from prsight.study.runs import changed_inputs
from prsight.study.scores import APOE_ALONE, ML_PRS, models_under, score_names, trainable_names
from prsight.study.store import Study
from prsight.ui.choices import choice, recall, set_choice, several, switch
from prsight.ui.words import escape

_SAMPLES = {"test": "Test people", "discovery": "Training and validation people"}
_ANCESTRIES = {"all": "Everyone", "main": "Main ancestry group"}


def select(study: Study) -> Selection:
    # The protocol decides which scores there are, but matters to few users, so it is drawn last.
    everyday, methods = st.sidebar.container(), st.sidebar.container()
    with methods:
        protocol, sample, ancestry = _methods(study)
    with everyday:
        score = _score(study, protocol)
        threshold = _threshold(study, score, protocol)
        with_apoe, subset = _apoe(study)
        beside = _beside(study, score, protocol)
    return Selection(score, threshold, with_apoe, subset, protocol, sample, ancestry, beside)


def _score(study: Study, protocol: str) -> str | None:
    names = score_names(study, protocol)
    if has_apoe(study):
        names.append(APOE_ALONE)
    # Scores that are yet to be made can be chosen too; their pages offer to make them.
    if study.has("genotypes") and study.measures:
        names += [*trainable_names(study), ML_PRS]
    for other in PROTOCOLS:
        names += score_names(study, other)
    if not names:
        return None
    default = None
    with suppress(PRSightError):
        default = default_score(study, protocol)
    score = choice(
        "Polygenic score", list(dict.fromkeys(names)), key="score", default=default, names=score_label
    )
    set_choice("score", score)
    for model in models_under(study, protocol):
        if model.name == score and (changed := changed_inputs(study, model.run)):
            st.badge(
                "Data changed since", color="orange", icon=":material/history:", help=escape(listed(changed))
            )
    return score


def _beside(study: Study, score: str | None, protocol: str) -> tuple[str, ...]:
    if len(names := score_names(study, protocol)) < 3:
        return ()
    return several(
        "Shown beside it",
        names,
        key="beside",
        names=score_label,
        placeholder="All scores",
        help="For figures of several scores. Their rows share the people who may judge them all, so leaving "
        "out a run with other test people leaves more.",
    )


def _threshold(study: Study, score: str | None, protocol: str) -> float | None:
    run = next((model.run for model in models_under(study, protocol) if model.name == score), None)
    if run is None or run.chosen_threshold is None:
        return None
    chosen = f"{format_threshold(run.chosen_threshold)} (chosen)"
    return choice(
        "p-threshold",
        [None, *(threshold for threshold in run.thresholds if threshold != run.chosen_threshold)],
        key="threshold",
        names=lambda threshold: f"{format_threshold(threshold)} (exploratory)" if threshold else chosen,
        help="How strong a variant's association must be for it to enter the score. Leave it at the chosen "
        "one unless you are exploring: picking the best-looking threshold overstates the result.",
    )


def _apoe(study: Study) -> tuple[bool, str]:
    if not has_apoe(study):
        return True, "all"
    place = st.container()
    subset = choice("People", list(SUBSETS), key="subset", names=subset_label)
    with place:
        if subset == "e3e3":
            reason = "ε3/ε3 people share their APOE genotype, so their scores leave the region out."
            st.toggle("Include APOE in the score", value=False, disabled=True, help=reason)
            return recall("apoe") != "False", subset
        return switch("Include APOE in the score", key="apoe", default=True), subset


def _methods(study: Study) -> tuple[str, str, str]:
    protocol = choice(
        "Protocol",
        list(PROTOCOLS),
        key="protocol",
        names=lambda name: name.capitalize(),
        help="Held-out judges every score in people it was not built on. As-published follows the two papers "
        "to the letter, and is optimistic.",
    )
    sample, ancestry = SAMPLES[0], ANCESTRIES[0]
    if not protocol_named(protocol).evaluate_test_only and study.has("genotypes"):
        sample = choice("Judge trained scores in", SAMPLES, key="sample", names=_SAMPLES.__getitem__)
    if not study.query("SELECT bool_and(main_ancestry) FROM participants").iloc[0, 0]:
        ancestry = choice("Ancestry", ANCESTRIES, key="ancestry", names=_ANCESTRIES.__getitem__)
    return protocol, sample, ancestry
