"""Do people with a higher score have more, or less, of a measure?"""

from prsight.analyses.linear import linear_effects, outcome_scale, quantile_means
from prsight.analyses.selection import MODELLED, QUESTION
from prsight.views.effects import Effects
from prsight.views.panel import Panel, Scope, view
from prsight.views.quantiles import quantile_panel
from prsight.views.ratios import ratio_panel
from prsight.views.trajectories import preparation


@view("linear", "Difference in {outcome}", asks=QUESTION)
def differences(scope: Scope, *, every_score: bool = True) -> Panel:
    return ratio_panel(scope, _differences(scope), every_score=every_score)


@view("linear-by-quantile", "Difference in {outcome} by quantile", asks=MODELLED)
def by_quantile(scope: Scope, *, quantiles: int = 5) -> Panel:
    return quantile_panel(scope, _differences(scope), quantile_means(scope.study, scope.selection, quantiles))


def _differences(scope: Scope) -> Effects:
    scale = outcome_scale(scope.study, scope.selection)
    words = scope.outcome.words
    method = f"Linear regression of each person's first value of {words.noun}{preparation(scale)}"
    return Effects(linear_effects, words, method, unit=scale.unit)
