"""People whose counts round alike cannot be told apart by anything worked out from those counts."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import prsight
from prsight.counts import Counts
from prsight.estimates import Z_95, Estimate
from prsight.outcomes.accuracy import Accuracy, wilson
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.kaplan_meier import kaplan_meier
from prsight.views import from_counts

ROUNDED, EXACT = Counts(5), Counts(5, exact=True)
NEAR = range(-2, 3)


def test_the_three_ways_to_show_a_count():
    counts = (0, 1, 4, 5, 7, 8, 1237)
    assert list(map(Counts().text, counts)) == ["0", "1", "4", "5", "7", "8", "1,237"]
    assert list(map(EXACT.text, counts)) == ["0", "<5", "<5", "5", "7", "8", "1,237"]
    assert list(map(ROUNDED.text, counts)) == ["0", "<5", "<5", "5", "5", "10", "1,235"]
    table = ROUNDED.table(pd.DataFrame({"n": [3, 12, None], "variants": 12}), ["n"])
    assert table.to_csv(index=False).split() == ["n,variants", "<5,12", "10,12", ",12"]


def test_one_subtraction_leaves_every_small_count_possible():
    possible = {}
    for kept in range(20, 60):
        for left_out in range(1, 5):
            possible.setdefault((ROUNDED.text(kept + left_out), ROUNDED.text(kept)), set()).add(left_out)
    assert possible["40", "40"] == possible["45", "40"] == {1, 2, 3, 4}


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Missing education was set to the mean for 1,237 people.", "for 1,235 people."),
        ("Only 3 genotyped people have all markers; 12 people have one.", "Only fewer than 5 genotyped"),
        ("It was cut, which parted 12 related pairs.", "parted 10 related pairs."),
        ("People here who helped to build these weights, and are left out of judging them: 463.", ": 465."),
        ("Rests on 3 splits of 12 variants, at p ≤ 0.01 people say.", "3 splits of 12 variants, at p ≤ 0.01"),
    ],
)
def test_counts_in_stored_sentences(written, shown):
    assert shown in ROUNDED.words(written)
    assert ROUNDED.words(ROUNDED.words(written)) == ROUNDED.words(written)
    assert Counts().words(written) == written


def test_every_note_with_a_count_is_worded_so_that_it_is_rounded():
    sources = [file.read_text(encoding="utf-8") for file in Path(prsight.__file__).parent.rglob("*.py")]
    endings = [ending for source in sources for ending in re.findall(r"\{about\([^{}]*\)\}(.{0,20})", source)]
    assert len(endings) >= 4
    for ending in endings:
        assert ROUNDED.words(f"12{ending}").startswith("10"), ending


def by_logit(cases, people):
    share = cases / people
    margin = Z_95 / np.sqrt(people * share * (1 - share))
    return Estimate(share, expit(logit(share) - margin), expit(logit(share) + margin))


@pytest.mark.parametrize("interval", [wilson, by_logit])
@pytest.mark.parametrize(("cases", "people"), [(10, 25), (10, 300), (150, 300), (290, 305)])
def test_a_share_and_its_interval(interval, cases, people):
    near = [(cases + more, people + others) for more in NEAR for others in NEAR]
    assert {ROUNDED.share(*each) for each in near} == {cases / people}
    (shown,) = {from_counts.proportion(ROUNDED, interval(k, n), n, k, n) for k, n in near}
    assert shown.with_interval == pytest.approx(wilson(cases, people).with_interval)


def test_an_interval_stays_as_wide_as_relatives_made_it():
    shown = from_counts.proportion(ROUNDED, wilson(31 / 3, 102 / 3), 102, 31, 102)
    assert shown.with_interval == pytest.approx(wilson(10, 100 / 3).with_interval, abs=0.01)


@pytest.mark.parametrize("counts", [ROUNDED, EXACT])
def test_no_share_is_given_of_a_small_part_or_with_a_small_rest(counts):
    assert np.isnan([counts.share(3, 100), counts.share(97, 100), counts.share(0, 3)]).all()
    assert counts.share(0, 101) == 0


def test_a_flag():
    flags = {
        from_counts.accuracy(ROUNDED, Accuracy(30 + a, 20 - a + b, 40 + b, 60)) for a in NEAR for b in NEAR
    }
    assert flags == {Accuracy(30, 20, 40, 60)}


def test_a_correlation():
    def upper(people):
        return np.tanh(np.arctanh(0.4) + Z_95 / np.sqrt(people - 3))

    shown = [from_counts.correlation_limit(ROUNDED, 0.4, upper(50 + more), 50 + more) for more in NEAR]
    assert shown == pytest.approx([upper(50)] * 5, abs=1e-12)


def test_a_mean_of_whole_numbers_and_one_of_measurements():
    assert ROUNDED.mean(629 / 23, 23, of=[27, 28.5]) == 27.4
    assert ROUNDED.mean(0.123456, 23, of=[0.11, 0.14]) == 0.1235
    assert EXACT.mean(629 / 23, 23, of=[27]) == 629 / 23


def test_equal_groups_do_not_straddle_a_boundary():
    assert ROUNDED.evened([18, 17, 17]) == ROUNDED.evened([17, 17, 17]) == [15, 15, 15]
    assert ROUNDED.evened([18, 30]) == [18, 30]


def test_a_survival_curve():
    def shown(diagnoses, free):
        exits = np.repeat([1.0, 2, 3, 4], [*diagnoses, free])
        people = FollowUp(np.zeros(len(exits)), exits, exits < 4, np.zeros(len(exits), bool))
        curve, events = kaplan_meier(people).on(np.arange(4.0)), np.cumsum([0, *diagnoses])
        return from_counts.survival_curve(ROUNDED, curve, events, len(exits) - events, len(exits))

    first, *others = (shown(*each) for each in [((1, 9, 10), 80), ((2, 9, 10), 80), ((2, 7, 12), 80)])
    assert first.survival == pytest.approx([1, 1, 0.9, 0.8])
    assert first.low[1] < 0.99
    for other in others:
        assert np.array_equal([first.survival, first.low], [other.survival, other.low])
