import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from prsight.endophenotype.assembly import DomainScore, best_threshold, mix
from prsight.endophenotype.components import fit_components, varimax
from prsight.endophenotype.markers import prepare_measure
from prsight.endophenotype.power import scan_outlook
from prsight.endophenotype.refit import refit, ridge_penalty
from prsight.endophenotype.resampling import bootstrap_counts, mean_fit
from prsight.endophenotype.settings import TrainingSettings, parse_thresholds
from prsight.errors import InputError, NotEstimable
from prsight.genetics.association import partial_correlation
from prsight.schema import DEFAULT_MARKERS, Marker

DOMAINS = list("ATNV")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def biomarkers(rng, people=500):
    truth = pd.DataFrame(rng.normal(size=(people, 4)) + 0.6 * rng.normal(size=(people, 1)), columns=DOMAINS)
    covariates = rng.normal(size=(people, 3))
    measures = {
        marker.measure: (-1) ** marker.lower_is_worse * truth[marker.domain]
        + covariates @ rng.normal(size=3)
        + rng.normal(0, 0.5, people)
        for marker in DEFAULT_MARKERS
    }
    return pd.DataFrame(measures), covariates, truth


def test_varimax_equals_r(rscript, tmp_path, rng):
    loadings = rng.normal(size=(11, 4))
    np.savetxt(tmp_path / "l.txt", loadings)
    code = 'cat(format(t(varimax(as.matrix(read.table("l.txt")))$rotmat), digits = 15))'
    expected = np.array(rscript("-e", code, cwd=tmp_path).split(), dtype=float).reshape(4, 4)
    np.testing.assert_allclose(varimax(loadings), expected, atol=1e-10)


def test_components_equal_r_and_point_to_their_pathology(rscript, tmp_path, rng):
    measures, covariates, truth = biomarkers(rng)
    np.savetxt(tmp_path / "d.txt", np.hstack([covariates, measures]))
    code = """d <- as.matrix(read.table("d.txt"))
    p <- prcomp(resid(lm(d[, -(1:3)] ~ d[, 1:3])), scale. = TRUE)
    turn <- varimax(p$rotation[, 1:4] %*% diag(p$sdev[1:4]))$rotmat
    cat(format(scale(p$x[, 1:4]) %*% turn, digits = 12))"""
    expected = np.array(rscript("-e", code, cwd=tmp_path).split(), dtype=float).reshape(4, -1)
    found = fit_components(measures, covariates, np.ones(500, bool), DEFAULT_MARKERS, DOMAINS)
    for domain in DOMAINS:
        values = found.values[domain].to_numpy()
        assert min(np.abs(sign * row - values).max() for row in expected for sign in (1, -1)) < 1e-8
        assert truth.corrwith(found.values[domain]).idxmax() == domain
        assert np.corrcoef(truth[domain], values)[0, 1] > 0.8
    assert found.loadings.loc["hippocampus", "N"] < -0.8 and found.agreement.min() > 0.9


def test_components_learn_nothing_from_people_outside_the_fit(rng):
    measures, covariates, _ = biomarkers(rng)
    fitted = np.arange(500) < 400
    changed = measures.mul(np.where(fitted, 1, 9), axis=0)
    first, second = (
        fit_components(rows, covariates, fitted, DEFAULT_MARKERS, DOMAINS) for rows in (measures, changed)
    )
    pd.testing.assert_frame_equal(first.values[fitted], second.values[fitted])


def test_one_marker_is_its_own_component_and_a_constant_one_is_named(rng):
    measures = pd.DataFrame({"x": rng.normal(size=50), "flat": 3.0})
    nothing, everyone = np.empty((50, 0)), np.ones(50, bool)
    found = fit_components(measures, nothing, everyone, [Marker("x", "X", lower_is_worse=True)], ["X"])
    np.testing.assert_allclose(found.values["X"], -stats.zscore(measures["x"], ddof=1))
    with pytest.raises(NotEstimable, match="flat"):
        fit_components(measures, nothing, everyone, [Marker("x", "X"), Marker("flat", "X")], ["X"])


def test_measures_are_logged_with_a_stated_offset_and_adjusted_in_their_unit():
    visits = pd.DataFrame({"wmh": [0, 2, 9, np.nan], "volume": [4, 5, 6, 99], "icv": [10, 20, 30, np.nan]})
    logged = prepare_measure(visits, Marker("wmh", "V", log10=True))
    np.testing.assert_allclose(logged.values, [0, np.log10(3), 1, np.nan])
    assert "has zeros" in logged.notes[0]
    outside = prepare_measure(visits, Marker("wmh", "V", log10=True), np.array([False, True, True, True]))
    np.testing.assert_allclose(outside.values, [0, np.log10(2), np.log10(9), np.nan])
    adjusted = prepare_measure(visits, Marker("volume", "N", adjust_for="icv"))
    np.testing.assert_allclose(adjusted.values, [5, 5, 5, np.nan])
    with pytest.raises(InputError, match="wmh has negative"):
        prepare_measure(visits - 1, Marker("wmh", "V", log10=True))


def regression(rng, people, snps):
    covariates, apoe = rng.normal(size=(people, 2)), rng.binomial(2, 0.3, (people, 2)).astype(float)
    calls = rng.binomial(2, 0.3, (people, snps)).astype(float)
    outcome = apoe[:, 0] + calls @ rng.normal(0, 0.2, snps) + rng.normal(size=people)
    return outcome, covariates, apoe, calls


@pytest.mark.parametrize(("snps", "ridge"), [(10, True), (11, True), (11, False), (90, False)])
def test_the_refit_equals_a_plain_twin(rng, snps, ridge):
    outcome, covariates, apoe, calls = regression(rng, 100, snps)
    counts = bootstrap_counts(100, 5, 0, "refit")
    found = refit(outcome, covariates, apoe, calls, counts, ridge=ridge)
    assert (found.ridge_penalty > 0) == (ridge and snps > 10)
    assert found.singular_bootstraps == (5 if snps == 90 else 0)

    penalty_rows = np.diag(np.r_[0, 0, np.sqrt(found.ridge_penalty) * calls.std(axis=0)])
    expected = []
    for rows in (np.repeat(np.arange(100), row) for row in counts):
        left = sm.OLS(np.c_[outcome, apoe, calls][rows], sm.add_constant(covariates[rows])).fit()
        residuals = left.model.endog - left.model.exog @ left.params
        design, target = (
            np.vstack([residuals[:, 1:], penalty_rows]),
            np.r_[residuals[:, 0], np.zeros(snps + 2)],
        )
        expected.append(np.linalg.lstsq(design, target, rcond=1e-9)[0])
    np.testing.assert_allclose(np.r_[found.apoe, found.snps], np.mean(expected, axis=0), atol=1e-8)


def test_the_ridge_penalty_minimises_generalised_cross_validation(rng):
    outcome, covariates, _, calls = regression(rng, 100, 40)
    design = np.c_[np.ones(100), covariates, stats.zscore(calls)]

    def criterion(penalty):
        hat = design @ np.linalg.solve(design.T @ design + np.diag([0] * 3 + [penalty] * 40), design.T)
        return np.sum((outcome - hat @ outcome) ** 2) / (100 - np.trace(hat)) ** 2

    best = ridge_penalty(outcome, covariates, calls)
    assert criterion(best) < min(criterion(best * 1.15), criterion(best / 1.15))


def test_adjusted_r2_and_partial_correlation_equal_statsmodels(rng):
    outcome, covariates, apoe, _ = regression(rng, 80, 1)
    counts, design = bootstrap_counts(80, 6, 0, "validation"), np.c_[np.ones(80), covariates, apoe[:, 0]]
    samples = [np.repeat(np.arange(80), row) for row in counts]
    fits = [sm.OLS(outcome[rows], design[rows]).fit() for rows in samples]
    found = mean_fit(outcome, apoe[:, 0], covariates, counts)
    assert found.slope == pytest.approx(np.mean([fit.params[-1] for fit in fits]))
    assert found.adjusted_r2 == pytest.approx(np.mean([fit.rsquared_adj for fit in fits]))
    without = np.mean([sm.OLS(outcome[rows], design[rows, :3]).fit().rsquared_adj for rows in samples])
    assert mean_fit(outcome, np.full(80, 0.1), covariates, counts).adjusted_r2 == pytest.approx(without)
    assert partial_correlation(outcome, apoe[:, 0], covariates).p == pytest.approx(
        sm.OLS(outcome, design).fit().pvalues[-1] / 2
    )


def test_combined_scores_weigh_by_the_slopes_or_equally_when_all_are_zero():
    def scores(*slopes):
        return {
            name: DomainScore(np.array([1.0, -0.5]), slope, 1.0, 0.0)
            for name, slope in zip("AT", slopes, strict=True)
        }

    assert mix(scores(0.5, 0), "AT", True).multipliers == {"A": 0.5, "T": 0}
    assert mix(scores(0.5, 0), "AT", True).apoe_weights.tolist() == [2, -1]
    assert mix(scores(0.5, 0), "AT", False).multipliers == {"A": 0.5, "T": 0}
    assert mix(scores(0, 0), "AT", False).multipliers == {"A": 1, "T": 1}
    assert mix(scores(0.5, 0), "A", False).multipliers == {"A": 1}
    assert not mix(scores(0.5, 0), "A", False).apoe_weights.any()


def test_ties_between_thresholds_go_to_the_stricter():
    table = pd.DataFrame(
        {"threshold": [0.01, 0.001, 1e-4] * 2, "adjusted_r2": [0.3, 0.1, 0.1, 0.1, 0.3, 0.2]}
    )
    assert best_threshold(table) == 0.001


def test_the_detectable_effect_has_80_percent_power():
    for row in scan_outlook(468, 5, 5_400_000, [5e-8, 0.01]).itertuples():
        shift = np.sqrt(461 * row.detectable_r2 / (1 - row.detectable_r2))
        assert stats.nct.sf(stats.t.isf(row.threshold / 2, 461), 461, shift) == pytest.approx(0.8, abs=0.005)
        assert row.false_hits == 5_400_000 * row.threshold


def test_scores_are_named_after_their_domains():
    def names(*domains):
        settings = TrainingSettings(tuple(Marker(f"m{place}", name) for place, name in enumerate(domains)))
        return [name for name, _ in settings.scores_and_domains()]

    assert names(*"VNTA") == ["PRS_A", "PRS_T", "PRS_N", "PRS_V", "PRS_AT", "PRS_ATNV"]
    assert names(*"TA") == ["PRS_A", "PRS_T", "PRS_AT"]
    assert names("lipid") == ["PRS_lipid"]
    assert names("lipid", "size") == ["PRS_lipid", "PRS_size", "PRS_combined"]
    with pytest.raises(InputError, match="Rename the domain AT"):
        names("A", "T", "AT")


@pytest.mark.parametrize(
    "options",
    [{"bootstraps": 0}, {"thresholds": [0]}, {"thresholds": []}, {"thresholds": [np.nan]}, {"clump_r2": 2},
     {"seed": -1}, {"markers": []}, {"markers": [{"name": "x"}]}, {"markers": DEFAULT_MARKERS * 2},
     {"boots": 5}],
)  # fmt: skip
def test_bad_settings_get_a_message(options):
    with pytest.raises(InputError):
        TrainingSettings.from_options({"markers": DEFAULT_MARKERS, **options})


def test_typed_thresholds():
    assert parse_thresholds(" 0.01;5E-8,  1e−4 0.01,") == (5e-8, 1e-4, 0.01)
    for text in ("", "0,01", "p<0.01"):
        with pytest.raises(InputError, match="decimal points"):
            parse_thresholds(text)
