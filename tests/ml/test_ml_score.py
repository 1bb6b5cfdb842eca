"""ML-PRS as a value: what it predicts, and that its bytes predict the same."""

import io
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from ml_cohorts import make_cohort, with_covariates
from threadpoolctl import threadpool_limits

from prsight.errors import InputError
from prsight.ml.catalogue import STACK, models_for
from prsight.ml.datasets import GENOTYPES, GENOTYPES_INTERACTIONS
from prsight.ml.plan import without_stack
from prsight.ml.score import GeneticScore, fit_score
from prsight.ml.search import stack, tune
from prsight.ml.splits import split_between

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

DOSAGES = make_cohort(200, seed=9, variants=3).inputs[:, 7:]
EVERY_MODEL = [(binary, model) for binary in (False, True) for model in without_stack(models_for(binary))]


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def small_cohort(binary=False):
    return make_cohort(300, binary=binary, additive=0.3, interaction=0.8, variants=3)


def as_searched(cohort, dataset, models):
    """The search's own fits for DOSAGES at the median covariates, with no stored predictor between."""
    everyone = np.arange(len(cohort.outcome))
    split = split_between(cohort, everyone, everyone[:0], np.random.default_rng(0))
    new = np.column_stack([np.tile(np.median(cohort.inputs[:, :7], axis=0), (len(DOSAGES), 1)), DOSAGES])
    return split, tune(cohort, dataset, models, split, new)


def check_round_trip(score, fit):
    loaded = GeneticScore.from_bytes(score.to_bytes())
    assert (loaded.model, loaded.dataset, loaded.setting) == (fit.model, fit.dataset, fit.setting)
    assert (loaded.layout, loaded.failures, loaded.holds_people) == (score.layout, {}, score.holds_people)
    values = loaded.predict(DOSAGES)
    np.testing.assert_array_equal(values, score.predict(DOSAGES))
    np.testing.assert_allclose(values, fit.predicted, rtol=1e-9)
    assert np.ptp(values) > 0
    assert len(np.unique(np.c_[DOSAGES, values], axis=0)) == len(np.unique(DOSAGES, axis=0))
    np.testing.assert_allclose(loaded.predict(DOSAGES[5:6]), values[5:6], rtol=1e-9)


@pytest.mark.parametrize(("binary", "model"), EVERY_MODEL)
def test_every_algorithm_survives_as_bytes(binary, model):
    cohort = small_cohort(binary)
    score = fit_score([model], 0, cohort)
    check_round_trip(score, as_searched(cohort, score.dataset, [model])[1][0])
    assert score.holds_people == (model in ("knn", "svm"))


@pytest.mark.parametrize(
    ("binary", "models", "holds_people"),
    [
        (False, ["lasso", "adaboost", "xgboost"], False),
        (True, ["sgd", "tree"], False),
        (True, ["tree", "knn", "svm"], True),
    ],
)
def test_a_stack_survives_as_bytes(binary, models, holds_people):
    cohort = small_cohort(binary)
    score = fit_score([*models, STACK], 0, cohort)
    check_round_trip(score, stack(cohort, *as_searched(cohort, score.dataset, models)))
    assert score.holds_people == holds_people


def test_least_squares_scores_equal_a_fit_by_hand():
    cohort = make_cohort(2000, additive=0.3, interaction=2.0, variants=3)
    cohort = replace(cohort, layout=replace(cohort.layout, encoding="product"))
    score = fit_score(["ols"], 0, cohort)
    assert score.dataset == GENOTYPES_INTERACTIONS

    def design(inputs):
        return np.c_[np.ones(len(inputs)), inputs, inputs[:, [7]] * inputs[:, [0, 8, 9, 10, 11]]]

    slopes = np.linalg.lstsq(design(cohort.inputs), cohort.outcome)[0]
    new = np.c_[np.tile(np.median(cohort.inputs[:, :7], axis=0), (len(DOSAGES), 1)), DOSAGES]
    np.testing.assert_allclose(score.predict(DOSAGES), design(new) @ slopes, atol=1e-8)


def test_a_score_needs_neither_covariates_nor_apoe():
    cohort = with_covariates(small_cohort()).keeping(("V0", "V1"))
    score = GeneticScore.from_bytes(fit_score(["ols"], 0, cohort).to_bytes())
    assert score.dataset == GENOTYPES
    assert score.predict(cohort.inputs).mean() == pytest.approx(cohort.outcome.mean())


def test_missing_dosages_give_no_score_and_the_wrong_width_is_refused():
    score, dosages = fit_score(["random_forest"], 0, small_cohort()), DOSAGES[:3].copy()
    dosages[1, 2] = np.nan
    np.testing.assert_array_equal(score.predict(dosages), score.predict(DOSAGES[:3]) * [1, np.nan, 1])
    assert score.predict(DOSAGES[:0]).shape == (0,)
    with pytest.raises(InputError, match="each of 5 variants"):
        score.predict(DOSAGES[:, 1:])


def test_the_bytes_are_plain_arrays_and_the_same_each_time():
    content, again = (fit_score(["xgboost"], 0, small_cohort()).to_bytes() for _ in range(2))
    assert content == again
    arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
    assert b"prsight" not in arrays["header"].item()

    newer = io.BytesIO()
    header = json.loads(arrays["header"].item()) | {"format": 2}
    np.savez(newer, **arrays | {"header": np.array(json.dumps(header))})
    for unreadable in (b"", content[:-40], content[:100] + bytes(9) + content[109:], newer.getvalue()):
        with pytest.raises(InputError, match="damaged, or comes from a newer"):
            GeneticScore.from_bytes(unreadable)


@pytest.mark.parametrize(("model", "needed"), [("mlp", set()), ("random_forest", {"numba"})])
def test_pages_and_stored_scores_load_no_library_that_they_do_not_need(model, needed):
    code = (
        "import sys, prsight.ml.metrics, prsight.ml.results, prsight.ml.diagnostics\n"
        "from prsight.ml.score import GeneticScore\n"
        "print(*GeneticScore.from_bytes(sys.stdin.buffer.read()).predict([[1, 0, 2, 1, 0]]), *sys.modules)"
    )
    score = fit_score([model], 0, small_cohort(binary=True))
    done = subprocess.run(
        [sys.executable, "-c", code], input=score.to_bytes(), capture_output=True, check=True
    )
    value, *modules = done.stdout.decode().split()
    assert float(value) == pytest.approx(score.predict([[1, 0, 2, 1, 0]])[0])
    assert set(modules) & {"sklearn", "xgboost", "numba", "statsmodels", "scipy.stats"} == needed
