"""Do people with a higher score have higher odds of the outcome?"""

from prsight.analyses.dementia.odds import binary_outcome, odds_ratios, quantile_odds
from prsight.analyses.selection import MODELLED, QUESTION
from prsight.views.effects import Effects
from prsight.views.panel import Panel, Scope, view
from prsight.views.quantiles import quantile_panel
from prsight.views.ratios import ratio_panel


@view("odds", "Odds of {outcome}", asks=QUESTION)
def ratios(scope: Scope, *, every_score: bool = True) -> Panel:
    return ratio_panel(scope, _odds(scope), every_score=every_score)


@view("odds-by-quantile", "Odds of {outcome} by quantile", asks=MODELLED)
def by_quantile(scope: Scope, *, quantiles: int = 5) -> Panel:
    return quantile_panel(scope, _odds(scope), quantile_odds(scope.study, scope.selection, quantiles))


def _odds(scope: Scope) -> Effects:
    outcome = binary_outcome(scope.study, scope.selection)
    cases = f"ever having {outcome.words.noun} against being unimpaired when last seen"
    if outcome.column:
        cases = f"{outcome.words.noun} at each person's first value"
    return Effects(odds_ratios, outcome.words, f"Logistic regression of {cases}", of="odds")
