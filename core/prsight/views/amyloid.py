"""Could a score pick out who is amyloid positive?"""

import pandas as pd

from prsight.analyses.dementia.amyloid import AmyloidTests, amyloid_tests
from prsight.analyses.dementia.clinic import Patients
from prsight.analyses.outcome import POSITIVE_FROM
from prsight.errors import InputError, NotEstimable
from prsight.figures.risk_value import MEASURES, accuracy_figure
from prsight.figures.style import NEUTRAL, score_colour
from prsight.labels import opening, score_label
from prsight.outcomes.accuracy import Accuracy
from prsight.views import from_counts
from prsight.views.clinic import describe_basics, describe_patients
from prsight.views.panel import Panel, Scope, view


@view("amyloid-accuracy", "Finding amyloid positivity", asks=("covariates", "pcs", "where"))
def accuracy(
    scope: Scope,
    *,
    stage: str = "all",
    age_band: str = "all",
    sex: str = "all",
    top_percent: float = 33,
    centiloids: float = POSITIVE_FROM,
    prevalence_percent: float | None = None,
) -> Panel:
    """With no prevalence given, predictive values are at the cohort's own."""
    if prevalence_percent is not None and not 0 < prevalence_percent < 100:
        raise InputError("The prevalence must be above 0 and below 100 percent.")
    patients = Patients(stage, age_band, sex)
    result = amyloid_tests(scope.study, scope.selection, patients, 100 - top_percent, centiloids)
    counts, exact = scope.counts, result.by_score
    if counts.is_small(*exact.cells):
        raise NotEstimable("At this cut-off a group is too small to be shared.")
    own = from_counts.accuracy(counts, exact)
    scanned = own.positives + own.negatives
    prevalence = prevalence_percent / 100 if prevalence_percent else own.positives / scanned
    flags = [
        (name, colour, hollow, _measures(from_counts.accuracy(counts, flag), prevalence))
        for name, colour, hollow, flag in _flags(result, top_percent)
        if flag is not None and not counts.is_small(*flag.cells)
    ]
    table = pd.concat([measures.assign(flag=name) for name, _, _, measures in flags]).reset_index()
    names = {"flag": "Flag", "index": "Measure", "value": "In 100", "low": "95% CI from", "high": "95% CI to"}
    models = " The two models flag about as many people as the score, and are fitted on other families."
    return Panel(
        answer=_answer(result.score, own, describe_patients(scope, patients), top_percent, prevalence),
        figure=accuracy_figure(flags),
        table=table[list(names)].rename(columns=names),
        caption=(
            "Sensitivity: positives who are flagged. Specificity: negatives who are not. Predictive values: "
            f"how often a flag, or its absence, is right. In this cohort {own.positives:,} of {scanned:,} "
            f"first scans reach {centiloids:g} Centiloids.{models * (result.by_basics is not None)}"
        ),
        notes=result.notes,
    )


def _flags(result: AmyloidTests, top_percent: float) -> list[tuple[str, str, bool, Accuracy | None]]:
    basics, colour = opening(describe_basics(result.basics)), score_colour(result.score)
    return [
        (f"Top {top_percent:g}% of the score", colour, True, result.by_score),
        ("ε4 carrier", NEUTRAL, True, result.by_e4),
        (basics, NEUTRAL, False, result.by_basics),
        (f"{basics}, with the score", colour, False, result.by_basics_and_score),
    ]


def _measures(flag: Accuracy, prevalence: float) -> pd.DataFrame:
    predictive = (flag.positive_predictive_value(prevalence), flag.negative_predictive_value(prevalence))
    estimates = (flag.sensitivity, flag.specificity, *predictive)
    return 100 * pd.DataFrame(
        [each.with_interval for each in estimates], index=MEASURES, columns=["value", "low", "high"]
    )


def _answer(score: str, own: Accuracy, who: str, top_percent: float, prevalence: float) -> str:
    flag = f"the top {top_percent:g}% of {score_label(score)}"
    values = _measures(own, prevalence)["value"]
    if values.isna().any():
        return f"All or none of these {who} are in {flag}, so this cut-off tells them nothing."
    sensitivity, specificity, positive, negative = values
    return (
        f"Flagging {flag} finds {sensitivity:.0f} in 100 amyloid-positive {who} and clears "
        f"{specificity:.0f} in 100 negative ones. If {100 * prevalence:.0f} in 100 are positive, so are "
        f"{positive:.0f} in 100 of those flagged and {100 - negative:.0f} in 100 of the rest."
    )
