import pytest

from interruption import cohort_and_other_study, commands, kill_and_resume


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return cohort_and_other_study(tmp_path_factory.mktemp("interruption"))


@pytest.mark.parametrize("verb", ["import", "train", "compare"])
def test_a_killed_run_leaves_a_study_that_opens_and_resumes_to_the_same_result(cohort, tmp_path, verb):
    files, study = cohort
    resumed, expected = kill_and_resume(study, tmp_path, *commands(files)[verb], times=2)
    assert [table.equals(expected) for table in resumed] == [True, True]
