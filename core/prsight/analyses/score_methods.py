"""What each method of making a score can do with a finished run. A new method is one entry here."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from prsight.analyses.ml import score as ml_score
from prsight.analyses.scoring import apply
from prsight.analyses.training import portable
from prsight.study.records import CLUMP, LASSO, ML_SCORE, SUPPLIED, WEIGHTS, Form, Run
from prsight.study.saving import FinishedRun
from prsight.study.store import Study


@dataclass(frozen=True)
class ScoreMethod:
    """`apply_again` scores the study as it now is; `weight_rows` gives a form's rows and their build."""

    apply_again: Callable[[Study, Run], FinishedRun] | None = None
    weight_rows: Callable[[Study, Run, Form], tuple[pd.DataFrame, str | None]] | None = None


SCORE_METHODS = {
    LASSO: ScoreMethod(portable.apply_again, portable.weight_rows),
    ML_SCORE: ScoreMethod(ml_score.apply_again),
    WEIGHTS: ScoreMethod(apply.apply_again, apply.weight_rows),
    CLUMP: ScoreMethod(apply.apply_again, apply.weight_rows),
    SUPPLIED: ScoreMethod(),
}
