"""Null rejection rates with few families or few events, and the edges of the errors by family."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from related_cohorts import HAZARD, TERMS, followed, relatives, trajectory, visits_of
from scipy.special import ndtr

from prsight.clustering import effective_size
from prsight.errors import NotEstimable
from prsight.genetics.association import partial_correlation
from prsight.outcomes.cox import fit_cox
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.incidence import Incidence
from prsight.outcomes.kaplan_meier import kaplan_meier, log_rank_p
from prsight.outcomes.linear import fit_linear
from prsight.outcomes.logistic import fit_logistic
from prsight.outcomes.proportional_hazards import bin_residuals, check_drift


def rejections(people, seed):
    columns, level, follow_up = people[TERMS].to_numpy(), people["level"].to_numpy(), followed(people)
    families, course = follow_up.families, trajectory(visits_of(people, seed))
    correlation = partial_correlation(level, columns[:, 1], columns[:, :1], families)
    curve = kaplan_meier(followed(people.assign(entry=0.0, exit=people["exit"] - people["entry"])))
    at = curve.on(np.array([6.0]))
    return {
        "ignoring families": fit_linear(columns, level).effect(1).p < 0.05,
        "linear": fit_linear(columns, level, families).effect(1).p < 0.05,
        "correlation": not correlation.low < 0 < correlation.high,
        "logistic": fit_logistic(columns, follow_up.event, families).effect(1).p < 0.05,
        "cox": fit_cox(columns, follow_up).effect(1).p < 0.05,
        "log-rank": log_rank_p(follow_up, people["group"].to_numpy()) < 0.05,
        "curve": not at.low[0] < np.exp(-6 * HAZARD) < at.high[0],
        "slope": course.slope.p < 0.05,
        "joint test": course.likelihood_ratio_p < 0.05,
    }


def test_twelve_large_families_reject_about_one_null_in_twenty():
    rates = pd.DataFrame(rejections(relatives(seed, 12, 25), 1000 + seed) for seed in range(250)).mean()
    assert rates.pop("ignoring families") > 0.25
    assert rates.between(0.01, 0.1).all(), rates


def test_one_pair_of_relatives_does_not_spoil_a_fit_to_six_events():
    rng, time = np.random.default_rng(0), np.arange(1.0, 401)
    follow_up = FollowUp(np.zeros(400), time, time <= 6, np.zeros(400, bool), np.arange(400).clip(max=398))
    assert (
        np.mean([fit_cox(rng.normal(size=(400, 1)), follow_up).effect(0).p < 0.05 for _ in range(400)]) < 0.07
    )


def test_a_small_group_without_events_is_no_more_significant_for_one_pair_of_relatives():
    people = relatives(0, 400, 1).drop_duplicates("family")
    groups = (~people["event"] & (np.arange(400) < 8)).to_numpy(int)
    paired = replace(followed(people), families=np.arange(400).clip(max=398))
    assert log_rank_p(paired, groups) == pytest.approx(log_rank_p(followed(people), groups), rel=0.01)


def test_with_few_families_no_error_is_below_the_models():
    for seed in range(20):
        people = relatives(seed, 12, 25, alike=(0, 0))
        by_family, plain = (
            fit_cox(people[TERMS].to_numpy(), followed(people, each)) for each in (True, False)
        )
        assert by_family.effect(1).se >= plain.effect(1).se * (1 - 1e-12)


def test_with_thousands_of_families_the_far_tail_is_the_normal_one():
    people = relatives(0, 2000, 2, effect=0.5)
    effect = fit_cox(people[TERMS].to_numpy(), followed(people)).effect(1)
    assert effect.p == 2 * ndtr(-effect.beta / effect.se) < 1e-50


@pytest.mark.parametrize("families", [1, 2])
def test_one_or_two_families_give_wide_intervals_or_none(families):
    people = relatives(0, 300, 1, effect=0.2)
    people["family"] = np.arange(len(people)) % families
    columns, level, follow_up = people[TERMS].to_numpy(), people["level"].to_numpy(), followed(people)
    cox = fit_cox(columns, follow_up)
    assert cox.effect(1).p > 0.1
    assert fit_linear(columns, level, follow_up.families).effect(1).p > 0.05
    assert np.isnan(log_rank_p(follow_up, people["group"].to_numpy()))
    assert bin_residuals(check_drift(cox, 1)).eval("low < 0 < high").all()
    assert 1 <= effective_size(level, follow_up.families) < 20
    for band in (Incidence(follow_up, 6).estimate(), kaplan_meier(follow_up).on(np.array([6.0]))):
        assert band.high - band.low > 0.4


def test_families_do_not_hide_that_a_ratio_has_no_bound():
    people = relatives(0, 300, 2)
    spared = (~people["event"] & (people.index < 30)).to_numpy(float)[:, None]
    with pytest.raises(NotEstimable):
        fit_cox(spared, followed(people)).effect(0)


def test_what_a_line_cannot_tell_is_said():
    people = relatives(0, 50, 2)
    score, level = people["score"].to_numpy(), people["level"].to_numpy()
    columns = np.column_stack([score, np.ones(len(score)), 2 * score + 1])
    assert fit_linear(columns, level).effect(0).p == pytest.approx(
        fit_linear(columns[:, :1], level).effect(0).p
    )
    for column in (1, 2):
        with pytest.raises(NotEstimable, match="told apart"):
            fit_linear(columns, level).effect(column)
    for count in (0, 2):
        with pytest.raises(NotEstimable, match="too few"):
            fit_linear(columns[:count], level[:count])
    with pytest.raises(NotEstimable, match="constant"):
        fit_linear(columns, np.full(len(score), 0.1))
