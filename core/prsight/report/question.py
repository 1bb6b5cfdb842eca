"""The methods text for the questions that a report's figures ask."""

from collections.abc import Sequence

from prsight.analyses.outcome import Outcome
from prsight.analyses.variables import column_words
from prsight.folds import FOLDS
from prsight.protocols import Protocol, protocol_named
from prsight.report.contents import Section
from prsight.views.panel import view_named

_COVARIATES = (
    "Text enters as a category, and APOE as the counts of ε4 and ε2. A column that changes between visits "
    "was taken at the outcome's visit, or at baseline. People who lack a covariate were left out and counted."
)
_GROUPS = (
    "Each group was fitted apart, in the whole cohort's unit of the score. Estimates were pooled by inverse "
    "variance, as a fixed effect and as random effects (REML, with Hartung-Knapp intervals). "
    "Cochran's Q tests their difference."
)
_LEAGUE = (
    f"Each score was added to the covariates and APOE, in the same people, and judged by {FOLDS}-fold "
    "cross-validation with families kept together. Intervals are by the jackknife over families. "
    "A gain's interval excludes zero only if a robust score test also passes Bonferroni's correction for all "
    "the scores and thresholds tried. Intervals against the best are paired, and corrected for all pairs."
)


def question_methods(sections: Sequence[Section]) -> dict[str, str]:
    paragraphs = {}
    for section in sections:
        selection = section.scope.selection
        if "outcome" in view_named(section.pin.view).asks:
            outcome, protocol = section.scope.outcome, protocol_named(selection.protocol)
            paragraphs[f"Outcome: {outcome.words.noun}, {protocol.name}"] = _definition(outcome, protocol)
        if selection.covariates:
            paragraphs["Further covariates"] = _COVARIATES
        if selection.by and section.pin.view != "cohort":
            paragraphs["Groups"] = _GROUPS
        if section.pin.view == "league":
            paragraphs["League table"] = _LEAGUE
    return paragraphs


def _definition(outcome: Outcome, protocol: Protocol) -> str:
    noun = outcome.words.noun
    if outcome.kind == "continuous":
        return f"Linear models are of each person's first value of {noun}, with their age at that value."
    if outcome.is_death:
        return (
            "Cox models follow people from their first visit to death, or to when they were last known alive."
        )
    if outcome.column:
        crossing = (
            " Cox models follow those who had not reached it then, from that visit to the first at which "
            f"they had, or to their last value of {column_words(outcome.column)}."
        )
        first = f"Logistic models are of {noun} at each person's first value, with their age then."
        return first + crossing * outcome.has_time
    entry = "with delayed entry and incident cases only"
    if outcome.is_from_birth(protocol):
        entry = "from birth, with prevalent cases and without MCI"
    return (
        f"Logistic models set ever having {noun} against being unimpaired when last seen, with age taken "
        f"{'at baseline' if protocol.odds_age_at_baseline else 'at diagnosis or the last visit'}. Cox models "
        f"are of its first diagnosis, {entry}."
    )
