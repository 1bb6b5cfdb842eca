"""Does machine learning beat the standard PRS in this study?"""

import pandas as pd

from prsight.analyses.ml.comparison import Comparison
from prsight.analyses.ml.inputs import group_of
from prsight.analyses.ml.stored import comparison_run, tabled_comparisons
from prsight.analyses.selection import Selection
from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.exclusions import with_notes
from prsight.ml.ladder import STEPS
from prsight.ml.metrics import METRIC_LABELS
from prsight.ml.results import Ladder, ladder_of
from prsight.study.runs import changed_inputs
from prsight.study.store import Study


def ladder_for(comparison: Comparison, selection: Selection) -> Ladder:
    """The ladder among the selected people. The models are those trained on everyone."""
    ladder = ladder_of(comparison.results, group_of(selection)) if comparison.size(selection) else None
    if ladder is None:
        raise NotEstimable("Too few people are in this selection to judge the models in it.")
    return ladder


def ladder_table(study: Study, selection: Selection, outcome: str | None = None) -> pd.DataFrame:
    """Each step's held-out mean and its gain over the step before. `outcome` None is all those compared."""
    tables = []
    for comparison in (comparisons := tabled_comparisons(study, selection, outcome)):
        ladder, rows = ladder_for(comparison, selection), []
        for step in (step for step in STEPS if step in ladder.means):
            gain = ladder.gains.get(step, Estimate())
            rows.append(
                {
                    "step": step,
                    "mean": ladder.means[step].value,
                    "gain": gain.value,
                    "gain_ci_low": gain.low,
                    "gain_ci_high": gain.high,
                    "p": gain.p,
                    "verdict": ladder.verdicts.get(step),
                    "metric": METRIC_LABELS[comparison.results.ladder_metric],
                    "splits": ladder.splits,
                    "n": comparison.size(selection),
                }
            )
        tables.append(pd.DataFrame(rows))
    return stacked(study, selection, comparisons, tables)


def stacked(
    study: Study, selection: Selection, comparisons: list[Comparison], tables: list[pd.DataFrame]
) -> pd.DataFrame:
    """The comparisons' tables as one. A row says whose it is, and whether its data still stand."""
    parts = []
    for comparison, table in zip(comparisons, tables, strict=True):
        settings = comparison.settings
        table = pd.concat([pd.Series(settings.outcome, table.index, name="outcome"), table], axis=1)
        marks = {"run": comparison.name}
        run = comparison_run(study, comparison.name, settings.protocol, settings.outcome)
        if run and (changed := changed_inputs(study, run)):
            marks["data_changed"] = ", ".join(changed)
        if settings.protocol != selection.protocol:
            marks["built_under"] = settings.protocol
        parts.append(table.assign(**marks))
    notes = [note for comparison in comparisons for note in comparison.notes]
    exclusions = comparisons[0].exclusions if len(comparisons) == 1 else ()
    return with_notes(pd.concat(parts, ignore_index=True), [*notes, *exclusions])
