"""A score's thirds, made comparable across cohorts."""

from dataclasses import replace

from prsight.analyses.sample import Sample
from prsight.exclusions import Rule
from prsight.outcomes.balance import balancing_weights
from prsight.outcomes.follow_up import FollowUp


def balanced_thirds(sample: Sample, score: str) -> tuple[Sample, FollowUp]:
    """The people, and their follow-up weighted so that each third has the same mix of cohorts.

    Otherwise a cohort with higher scores and more dementia would part the curves by itself.
    """
    if not sample.cohorts.any():
        return sample, sample.follow_up
    weights = balancing_weights(sample.thirds(score), sample.cohorts)
    sample = sample.without(Rule("whose cohort has nobody in some third", weights == 0))
    sample = sample.remarking("The thirds are weighted to the same mix of cohorts.")
    return sample, replace(sample.follow_up, weights=weights[weights > 0])
