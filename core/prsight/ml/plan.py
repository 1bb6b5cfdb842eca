"""Which models meet which data sets."""

from collections.abc import Sequence

from prsight.ml.catalogue import FIRST_MODELS, STACK
from prsight.ml.cohort import Cohort
from prsight.ml.datasets import CONTROL, GENOTYPES, available_datasets

Arms = dict[str, tuple[str, ...]]  # data set -> models


def plan_arms(cohort: Cohort, models: Sequence[str], every_dataset: bool = False) -> Arms:
    """Every regressor meets every data set.

    The paper classifies from genotypes alone, so the other four get only the quick classifiers unless
    `every_dataset` asks for all.
    """
    arms = {}
    for dataset in (*available_datasets(cohort.layout), CONTROL):
        takes_all = every_dataset or not cohort.binary or dataset in (GENOTYPES, CONTROL)
        arms[dataset] = tuple(model for model in models if takes_all or model in FIRST_MODELS)
    return {dataset: chosen for dataset, chosen in arms.items() if chosen}


def quick_part(arms: Arms) -> Arms:
    quick = {name: tuple(model for model in models if model in FIRST_MODELS) for name, models in arms.items()}
    return {dataset: models for dataset, models in quick.items() if models}


def without_stack(models: Sequence[str]) -> list[str]:
    return [model for model in models if model != STACK]
