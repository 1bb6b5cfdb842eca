"""Entering everyone twice adds no knowledge, and families of one change nothing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from related_cohorts import TERMS, followed, relatives, trajectory, visits_of
from scipy.special import ndtri

from prsight.clustering import effective_size
from prsight.genetics.association import partial_correlation
from prsight.outcomes.accuracy import Accuracy
from prsight.outcomes.concordance import Ranking
from prsight.outcomes.cox import fit_cox
from prsight.outcomes.incidence import Incidence
from prsight.outcomes.kaplan_meier import kaplan_meier, log_rank_p
from prsight.outcomes.linear import fit_linear
from prsight.outcomes.logistic import fit_logistic
from prsight.outcomes.proportional_hazards import bin_residuals, check_drift

PEOPLE = relatives(0, families=6000, size=1, effect=0.1, alike=(0, 0), decimals=3).drop_duplicates("family")
VISITS = visits_of(PEOPLE)


def widths(*estimates):
    return np.hstack([each.high - each.low for each in estimates])


def statistics(people, visits, with_families=True):
    """Widths of intervals, and p-values as z-scores."""
    columns, score, level = people[TERMS].to_numpy(), people["score"].to_numpy(), people["level"].to_numpy()
    event, groups = people["event"].to_numpy(), people["group"].to_numpy()
    follow_up, weighted = followed(people, with_families), followed(people, with_families, weights=True)
    families, years = follow_up.families, np.array([1.0, 4.0, 9.0])
    cox, course = fit_cox(columns, follow_up), trajectory(visits, with_families)
    drift = check_drift(cox, 1)
    firth = fit_logistic(np.column_stack([event & (people["exit"] < 0.2), score]), event, families)
    assert firth.firth
    flag, perfect = Accuracy.of(score > 0, event, families), Accuracy.of(event, event, families)
    correlation = partial_correlation(level, score, columns[:, :1], families)
    return {
        "logistic": fit_logistic(columns, event, families).effect(1).se,
        "firth": firth.effect(1).se,
        "cox": cox.effect(1).se,
        "drift": ndtri(np.array([drift.p, drift.global_p]) / 2),
        "residual bins": widths(bin_residuals(drift)),
        "concordance": widths(Ranking(follow_up).concordance(score).estimate(people["family"].to_numpy())),
        "curve": widths(*(kaplan_meier(each).on(years) for each in (follow_up, weighted))),
        "risk": widths(*(Incidence(each, 5).estimate() for each in (follow_up, weighted))),
        "no risk": widths(*(Incidence(each.take(~event), 5).estimate() for each in (follow_up, weighted))),
        "log-rank": ndtri(log_rank_p(follow_up, groups, people["male"].to_numpy(int)) / 2),
        "accuracy": widths(flag.sensitivity, flag.specificity, perfect.sensitivity),
        "predictive values": widths(flag.positive_predictive_value(0.2), flag.negative_predictive_value(0.2)),
        "correlation": [correlation.high - correlation.low, ndtri(correlation.p)],
        "linear": widths(fit_linear(columns, level, families).effect(1)),
        "effective size": effective_size(level, families),
        "trajectory": [course.level.se, course.slope.se, *course.mean_course(years, 1.0)[1]],
        "joint test": np.sqrt(-np.log(course.likelihood_ratio_p)),
    }


@pytest.fixture(scope="module")
def once():
    return statistics(PEOPLE, VISITS, with_families=False)


def test_everyone_twice_gives_the_intervals_of_once(once):
    visits = pd.concat([VISITS, VISITS.assign(person=VISITS["person"] + len(PEOPLE))])
    # One pair of relatives brings in the sandwich, which differs from the model's error by chance.
    first, second = PEOPLE["family"].iloc[:2]
    paired = statistics(*(rows.replace({"family": {second: first}}) for rows in (PEOPLE, VISITS)))
    for name, values in statistics(pd.concat([PEOPLE, PEOPLE]), visits).items():
        assert_allclose(values, paired[name], rtol=0.01, err_msg=name)
        assert_allclose(values, once[name], rtol=0.04, err_msg=name)


def test_families_of_one_give_exactly_the_ordinary_results(once):
    for name, values in statistics(PEOPLE, VISITS).items():
        assert_allclose(values, once[name], rtol=1e-12, err_msg=name)


def test_one_pair_of_relatives_does_not_make_a_separated_ratio_certain():
    exposed, outcome = np.repeat([1.0, 0, 0], [6, 80, 120])[:, None], np.repeat([True, False], [86, 120])
    single = fit_logistic(exposed, outcome).effect(0)
    one_pair = fit_logistic(exposed, outcome, np.arange(206).clip(max=204)).effect(0)
    assert one_pair.se == pytest.approx(single.se, rel=0.01)


def test_accuracy_keeps_its_counts_of_people():
    flagged, positive = np.tile([True, True, False, False, False], 2), np.tile([True, False] * 2 + [False], 2)
    flag = Accuracy.of(flagged, positive, np.tile(np.arange(5), 2))
    assert_array_equal(flag.cells, (2, 2, 2, 4))
    assert flag.sensitivity.value == pytest.approx(0.5)
