"""Sums against a plain twin, and what must not change them."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from weights_support import random_calls, scored, study_of, weights_file

import prsight
from prsight.analyses.scoring import sums as scoring_sums
from prsight.analyses.scoring.sums import weighted_sums
from prsight.genetics.calls import GenotypeBlock, pack, to_levels
from prsight.genetics.scoring import block_sums
from prsight.study.genotypes import read_dosages

SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS, st.integers(0, 3000), st.integers(1, 70), st.booleans())
def test_block_sums_equal_a_plain_twin(seed, variants, count, packed):
    rng = np.random.default_rng(seed)
    dosages = (
        rng.integers(0, 3, (variants, count)) if packed else rng.integers(0, 255, (variants, count)) / 127
    )
    missing = rng.random(dosages.shape) < 0.1
    levels = to_levels(np.where(missing, np.nan, dosages).astype(np.float32))
    block = GenotypeBlock(np.arange(variants), pack(levels) if packed else levels, packed, count)
    weights, bends, means = rng.normal(size=variants), rng.normal(size=variants), rng.uniform(0, 2, variants)
    filled = np.where(missing, means[:, None], dosages)
    expected = weights @ filled + bends @ np.maximum(filled - 1, 0)
    assert_allclose(block_sums(block, weights, means, bends), expected, atol=1e-9)


def test_weighted_sums_take_variants_in_any_order_with_any_number_of_workers(small_study, monkeypatch):
    monkeypatch.setattr(scoring_sums, "block_rows", lambda width: 37)
    rng = np.random.default_rng(0)
    variants = rng.integers(0, 2000, 500)
    weights = rng.normal(size=(500, 3)) * (rng.random((500, 3)) < [1, 0.3, 0])
    sums = weighted_sums(small_study, variants, weights)
    assert_allclose(sums, read_dosages(small_study, variants) @ weights, atol=1e-5)
    with prsight.workers(1):
        assert_array_equal(weighted_sums(small_study, variants, weights), sums)
    assert not weighted_sums(small_study, [], np.empty((0, 1))).any()


@settings(max_examples=8)
@given(SEEDS)
def test_order_and_the_choice_of_ref_change_no_sum(tmp_path_factory, seed):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("order")
    calls, weights = random_calls(seed, 25, 9), rng.normal(size=25).round(4)
    records, rows = [], []
    for number, copies in enumerate(calls):
        effect, other = rng.choice(["A", "C", "G", "T", "AT"], 2, replace=False)
        site = f"{1 + number % 3} {100 + number} ."
        is_alt = rng.random() < 0.5
        records.append(
            (f"{site} {other} {effect}", copies) if is_alt else (f"{site} {effect} {other}", 2 - copies)
        )
        rows.append(f". {1 + number % 3} {100 + number} {effect} {other} {weights[number]}")
    study = study_of(folder, [records[i] for i in rng.permutation(25)])
    result = scored(study, weights_file(folder, *rng.permutation(rows + rows[:3])))
    assert_allclose(result.raw(), weights @ calls, atol=1e-9)
    assert result.details["fates"] == {"matched": 25, "repeated row": 3}
