import numpy as np
import pytest
from genotype_files import cohort, imported
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from prsight.errors import StudyError
from prsight.genetics import calls
from prsight.genetics.calls import GenotypeBlock
from prsight.genetics.tallies import missing_by_sample, tally
from prsight.study.genotypes import block_ranges, read_block, read_dosages

SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=13)
HARD_CALLS = arrays(np.float32, SHAPES, elements=st.sampled_from([0, 1, 2, np.nan]))
DOSAGES = arrays(np.float32, SHAPES, elements=st.floats(0, 2, width=32) | st.just(np.nan))


def block_of(dosages, packed):
    levels = calls.to_levels(dosages)
    return GenotypeBlock(
        np.arange(len(dosages)), calls.pack(levels) if packed else levels, packed, dosages.shape[1]
    )


@given(HARD_CALLS, st.booleans())
def test_hard_calls_survive_either_encoding(dosages, packed):
    block = block_of(dosages, packed)
    np.testing.assert_array_equal(block.dosages(), dosages)
    np.testing.assert_array_equal(block.dosages([dosages.shape[1] - 1, 0]), dosages[:, [-1, 0]])


@given(DOSAGES)
def test_dosages_are_kept_to_four_thousandths_for_either_allele(dosages):
    block = block_of(dosages, packed=False)
    np.testing.assert_allclose(block.dosages(), dosages, atol=0.004)
    swapped = GenotypeBlock(block.variant_index, calls.swap_alleles(block.data), False, block.n_samples)
    np.testing.assert_allclose(swapped.dosages(), 2 - dosages, atol=0.004)


@given(st.tuples(HARD_CALLS, st.booleans()) | st.tuples(DOSAGES, st.just(False)), st.randoms())
def test_tallies_equal_plain_counts(case, random):
    block = block_of(*case)
    included = np.array([random.random() < 0.7 for _ in range(block.n_samples)])
    counts, dosages = tally(block, included), block.dosages()[:, included]
    np.testing.assert_array_equal(counts.called, (~np.isnan(dosages)).sum(axis=1))
    np.testing.assert_allclose(counts.alt_levels / 127, np.nansum(dosages, axis=1), atol=1e-4)
    for copies, counted in enumerate((counts.hom_ref, counts.het, counts.hom_alt)):
        np.testing.assert_array_equal(counted, (abs(dosages - copies) < 0.105).sum(axis=1))
    np.testing.assert_array_equal(missing_by_sample(block), np.isnan(block.dosages()).sum(axis=0))


@pytest.fixture(scope="module")
def several_blocks(tmp_path_factory):
    folder, people = tmp_path_factory.mktemp("store"), cohort(11, 40_000, missing=0.01)
    return people, imported(folder, people.bed(folder / "a.bed")), folder / "a.bed"


def test_blocks_and_duckdb_both_give_the_bytes_of_the_bed(several_blocks):
    _, study, bed = several_blocks
    ranges = block_ranges(study)
    assert len(ranges) == 3
    assert b"".join(read_block(study, span).data.tobytes() for span in ranges) == bed.read_bytes()[3:]
    served = study.query("SELECT calls FROM genotypes ORDER BY variant_index")["calls"]
    assert b"".join(served) == bed.read_bytes()[3:]


def test_full_size_blocks_are_found_in_the_file(tmp_path):
    people = cohort(1_100, 1, seed=1)
    bed = people.bed(tmp_path / "a.bed")
    rows = np.random.default_rng(0).choice(np.array([0, 0xAA, 0xFF], np.uint8), (31_000, 275))
    bed.write_bytes(bed.read_bytes()[:3] + rows.tobytes())
    bed.with_suffix(".bim").write_text("".join(f"X v{pos} 0 {pos} A G\n" for pos in range(len(rows))))
    np.testing.assert_array_equal(read_block(imported(tmp_path, bed), range(len(rows))).data, rows)


def test_dosages_come_in_the_order_asked(several_blocks):
    people, study, _ = several_blocks
    variants, samples = [39_999, 3, 16_384, 3, 16_383], [10, 0, 4]
    np.testing.assert_array_equal(
        read_dosages(study, variants, samples, impute=False), people.dosages[np.ix_(samples, variants)]
    )
    assert read_dosages(study, []).shape == (11, 0)
    assert read_dosages(study, variants, []).shape == (0, 5)
    with pytest.raises(IndexError):
        read_dosages(study, [40_000])


def test_a_missing_call_takes_the_cohort_mean_even_for_one_person(several_blocks):
    people, study, _ = several_blocks
    person, variant = np.argwhere(np.isnan(people.dosages))[0]
    alone = read_dosages(study, [0, variant], [person])[0, 1]
    assert alone == read_dosages(study, [variant])[person, 0]
    assert alone == pytest.approx(np.nanmean(people.dosages[:, variant]))


def test_a_damaged_store_is_reported(tmp_path):
    study = imported(tmp_path, cohort().bed(tmp_path / "a.bed"))
    study.file("genotypes").write_bytes(b"PAR1")
    with pytest.raises(StudyError, match="damaged"):
        read_dosages(study, [0])
