import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import prsight
from prsight.analyses.split import study_split
from prsight.endophenotype.split import split_people


def cohort(seed, people=1550, complete=585, families=None):
    rng = np.random.default_rng(seed)
    ids = [f"{number:05}" for number in range(people)]
    return pd.DataFrame(
        {
            "participant_id": ids,
            "family": ids if families is None else rng.integers(families, size=people).astype(str),
            "diagnosis": rng.choice(["CN", "MCI", "dementia", None], people),
            "usable": True,
            "complete": rng.permutation(people) < complete,
        }
    )


def test_the_papers_sizes_with_each_diagnosis_in_proportion():
    people = cohort(0)
    split = split_people(people, 0)
    assert split.value_counts().to_dict() == {"test": 965, "training": 468, "validation": 117}
    assert (split == "test").equals(~people["complete"])
    table = pd.crosstab(people["diagnosis"], split)
    assert (table["validation"] - (table["training"] + table["validation"]) / 5).abs().max() < 1
    assert not split.equals(split_people(people, 1))


def test_complete_people_are_moved_until_a_fifth_is_left_for_testing():
    split = split_people(cohort(0, 1000, 950), 0)
    assert split.value_counts().to_dict() == {"training": 640, "test": 200, "validation": 160}


@given(st.integers(0, 1000), st.integers(100, 400))
def test_families_stay_whole_whatever_the_order_labels_and_test_diagnoses(seed, complete):
    people = cohort(seed, 400, complete, families=300)
    split = split_people(people, seed)
    assert split.groupby(people["family"]).nunique().max() == 1
    assert (split == "test").mean() >= 0.2
    sizes = split[people["complete"]].value_counts()
    assert sizes["validation"] == round((sizes["training"] + sizes["validation"]) / 5)

    changed = people.assign(family="x" + people["family"].str[::-1])
    changed.loc[split == "test", "diagnosis"] = "dementia"
    assert split_people(changed.sample(frac=1, random_state=seed), seed).sort_index().equals(split)


def test_no_real_parent_and_child_are_in_different_sets(shared, plink2, tmp_path):
    bed = shared / "data" / "1000g-ad" / "ad68_plus_background.bed"
    study = prsight.import_study(tmp_path / "study", genotypes=[bed], build="GRCh38")
    plink2("--bfile", bed.with_suffix(""), "--make-king-table", "--king-table-filter", 0.19, cwd=tmp_path)
    pairs = pd.read_csv(tmp_path / "plink2.kin0", sep="\t")
    assert len(pairs) > 1000
    for seed in range(3):
        split = study_split(study, seed).set_index("participant_id")["split"]
        assert (pairs["IID1"].map(split) == pairs["IID2"].map(split)).all()
        assert split.value_counts(normalize=True).round(1).to_dict() == {
            "training": 0.6,
            "test": 0.2,
            "validation": 0.2,
        }
