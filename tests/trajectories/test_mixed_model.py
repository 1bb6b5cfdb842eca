import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from prsight.errors import NotEstimable
from prsight.outcomes.mixed_courses import summarise_courses
from prsight.outcomes.trajectories import TrajectoryModel, false_discovery_rates


def draw(seed, people=150, level_sd=1.0, slope_sd=0.2, most_visits=6, effect=0.2, tied=False):
    rng = np.random.default_rng(seed)
    visits = rng.integers(1, most_visits + 1, people)
    person = np.repeat(np.arange(people), visits)
    gaps = pd.Series(rng.uniform(0.3, 2, len(person))).groupby(person)
    years = (gaps.cumsum() - gaps.transform("first")).to_numpy()
    score, covariate, own_level, own_slope = rng.normal(size=(4, people))
    level = level_sd * own_level + effect * score + 0.3 * covariate
    slope = slope_sd * (own_level if tied else own_slope) + effect / 4 * score - 0.1
    return pd.DataFrame(
        {
            "person": person,
            "age": rng.uniform(60, 80, people)[person] + years,
            "value": level[person] + slope[person] * years + rng.normal(0, 0.5, len(person)),
            "covariate": covariate[person],
            "score": score[person],
        }
    )


def fit(rows, random_slopes=True, covariates=("covariate",)):
    courses = summarise_courses(*(rows[column].to_numpy() for column in ("person", "age", "value")))
    people = rows.groupby("person").first()
    model = TrajectoryModel(courses, people[list(covariates)].to_numpy(), random_slopes)
    return model.fit(people["score"].to_numpy())


def figures(result):
    return {
        "level": result.level.estimate,
        "level_se": result.level.se,
        "slope": result.slope.estimate,
        "slope_se": result.slope.se,
        "r2_full": result.full.marginal_r2,
        "r2_base": result.base.marginal_r2,
        "ratio_p": result.likelihood_ratio_p,
        "predicted": result.mean_course(np.array([3.0]), 1.0, 75.0)[0][0],
    }


def test_equals_lme4_also_where_variances_collapse(rscript, tmp_path):
    shapes = [
        {},
        {"slope_sd": 0},
        {"level_sd": 0},
        {"level_sd": 0, "slope_sd": 0},
        {"tied": True},
        {"people": 30},
        {"most_visits": 3},
        {"level_sd": 8},
    ]
    cases = [
        (draw(seed, **shape), slopes) for seed, shape in enumerate(2 * shapes) for slopes in (True, False)
    ]
    rows = pd.concat(rows.assign(case=case, slopes=int(slopes)) for case, (rows, slopes) in enumerate(cases))
    rows.to_csv(tmp_path / "cases.csv", index=False)
    printed = rscript(Path(__file__).with_name("mixed_reference.R"), tmp_path / "cases.csv")
    expected = pd.read_csv(io.StringIO(printed))
    assert expected["singular"].sum() >= 6
    results = [fit(rows, slopes) for rows, slopes in cases]
    gain = expected["deviance"] - [result.full.deviance for result in results]
    assert gain.min() > -1e-4
    # lme4 now and then stops on the boundary, short of the maximum.
    assert (gain > 1e-4).sum() <= 2
    for case in np.flatnonzero(gain <= 1e-4):
        ours = figures(results[case])
        assert ours == pytest.approx(expected.loc[case, list(ours)].to_dict(), rel=1e-3, abs=1e-6), case


def test_two_visits_a_year_apart_give_the_regression_of_the_differences():
    rows = draw(1, people=400).groupby("person").filter(lambda own: len(own) > 1).groupby("person").head(2)
    rows["age"] = 70.0 + rows.groupby("person").cumcount()
    change = rows.groupby("person")["value"].diff().dropna().to_numpy()
    score = rows.groupby("person")["score"].first().to_numpy()
    (slope, _), covariance = np.polyfit(score, change, 1, cov=True)
    result = fit(rows, covariates=())
    assert result.slope.estimate == pytest.approx(slope)
    assert result.slope.se == pytest.approx(np.sqrt(covariance[0, 0] * (1 - 2 / len(score))), rel=1e-4)


@given(
    seed=st.integers(0, 10_000),
    level_sd=st.sampled_from([0, 0.1, 1, 30]),
    slope_sd=st.sampled_from([0, 0.02, 0.5]),
    unit=st.sampled_from([1e-4, -1.0, 1e5]),
)
def test_the_unit_and_origin_of_a_measure_change_no_test(seed, level_sd, slope_sd, unit):
    rows = draw(seed, people=60, level_sd=level_sd, slope_sd=slope_sd)
    plain, moved = fit(rows), fit(rows.assign(value=unit * (rows["value"] + 100)))
    assert moved.slope.estimate == pytest.approx(unit * plain.slope.estimate, abs=abs(unit) * 1e-5)
    assert moved.level.p == pytest.approx(plain.level.p, rel=1e-2)
    assert plain.full.deviance <= plain.base.deviance
    assert 0 <= plain.full.marginal_r2 <= 1


def test_a_random_intercept_alone_invents_slope_effects():
    cohorts = [draw(seed, people=200, slope_sd=0.3, effect=0) for seed in range(200)]
    with_slopes = np.mean([fit(rows, True).slope.p < 0.05 for rows in cohorts])
    intercept_only = np.mean([fit(rows, False).slope.p < 0.05 for rows in cohorts])
    assert 0.015 < with_slopes < 0.095
    assert intercept_only > 0.2


def test_a_repeated_covariate_changes_nothing():
    rows = draw(2).assign(copy=lambda rows: 2 * rows["covariate"] + 1, same=3.0)
    assert figures(fit(rows, covariates=("covariate", "copy", "same"))) == pytest.approx(figures(fit(rows)))


@pytest.mark.parametrize("random_slopes", [True, False])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.assign(score=1.5), "same for everyone"),
        (lambda rows: rows.assign(score=rows["covariate"]), "told apart"),
        (lambda rows: rows[rows["person"] < 19], "Fewer than 20"),
        (lambda rows: rows.iloc[:0], "Fewer than 20"),
        (lambda rows: rows.groupby("person").head(1), "twice"),
        (lambda rows: rows.assign(value=0.0), "constant"),
        (lambda rows: rows.assign(value=rows["covariate"]), "constant"),
        (lambda rows: rows.assign(value=rows["age"]), "function of time"),
        (
            lambda rows: rows.assign(score=rows["score"] * ~rows["person"].duplicated(keep=False)),
            "too little",
        ),
    ],
)
def test_what_cannot_be_estimated_is_said(spoil, message, random_slopes):
    with pytest.raises(NotEstimable, match=message):
        fit(spoil(draw(3)), random_slopes)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_false_discovery_rates_equal_scipys_and_skip_blanks(p):
    rates = false_discovery_rates(np.array([np.nan, *p]))
    assert np.isnan(rates[0])
    assert rates[1:] == pytest.approx(false_discovery_control(p))
