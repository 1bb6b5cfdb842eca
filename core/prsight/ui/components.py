"""The choice of a biomarker component, on the pages about training."""

from prsight.analyses.training.results import TrainedRun
from prsight.labels import domain_label
from prsight.ui.choices import choice
from prsight.views.panel import Scope
from prsight.views.scan import default_component


def choose_component(scope: Scope, run: TrainedRun) -> str:
    return choice(
        "Component",
        run.settings.domains,
        key="component",
        default=default_component(scope, run),
        names=domain_label,
        label_visibility="collapsed",
        width=185,
    )
