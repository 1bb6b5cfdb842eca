import streamlit as st

from prsight.analyses.training.plan import plan_training
from prsight.analyses.training.results import check_trainable, trained_runs
from prsight.covariates import DEFAULT_COVARIATES
from prsight.endophenotype.settings import MOST_BOOTSTRAPS, TrainingSettings, parse_thresholds
from prsight.errors import InputError
from prsight.labels import format_threshold
from prsight.protocols import protocol_named
from prsight.schema import Marker
from prsight.study.records import TRAIN
from prsight.ui import kit
from prsight.ui.marker_editor import edit_markers
from prsight.ui.question import further_covariates
from prsight.ui.runs import name_run
from prsight.views import split

scope = kit.open_page("Build scores")
study, protocol = scope.study, scope.selection.protocol

with kit.explained(scope):
    check_trainable(study)
    runs = {(run.record.name, run.record.protocol): run for run in trained_runs(study)}
    last = runs.get((TRAIN, protocol)) or next(iter(runs.values()), None)
    start = last.settings if last else TrainingSettings(study.markers or (Marker(study.measures[0], "A"),))
    markers = start.markers if last else study.markers

    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.popover("Markers and domains", icon=":material/category:"), st.container(width=640):
            kit.caption("Measures that share a domain make one component, and each component one score.")
            markers = edit_markers(markers, study.measures)
        with st.popover("Scan and clumping", icon=":material/scatter_plot:"), st.container(width=380):
            covariates = further_covariates(study, start.covariates)
            thresholds = st.text_input("p-thresholds", ", ".join(map(format_threshold, start.thresholds)))
            min_maf = st.number_input("Least minor allele frequency", 0.0, 0.5, float(start.min_maf), 0.01)
            clump_r2 = st.number_input("Clump above this r²", 0.0, 1.0, float(start.clump_r2), 0.05)
            clump_kb = st.number_input("Clump within (kb)", 0.0, 1e6, float(start.clump_kb), 250.0, "%g")
        with st.popover("Lasso and bootstraps", icon=":material/shuffle:"), st.container(width=380):
            bootstraps = st.number_input("Bootstraps", 1, MOST_BOOTSTRAPS, start.bootstraps, 10)
            keep = st.number_input(
                "Keep SNPs selected this often", 0.01, 1.0, float(start.keep_frequency), 0.05
            )
            seed = st.number_input("Seed, for the split too", 0, None, start.seed)
            retune = st.toggle("Retune the penalty in every bootstrap (far slower)", start.retune)

        name = name_run(scope, TRAIN)

    if not markers:
        raise InputError("Open Markers and domains, and give at least one measure a domain.")
    settings = TrainingSettings(
        markers=markers,
        protocol=protocol_named(protocol),
        seed=seed,
        thresholds=parse_thresholds(thresholds),
        min_maf=min_maf,
        clump_r2=clump_r2,
        clump_kb=clump_kb,
        bootstraps=bootstraps,
        keep_frequency=keep,
        folds=start.folds,
        retune=retune,
        covariates=DEFAULT_COVARIATES.plus(*covariates).columns,
    )
    plan_training(study, settings)  # Refuses here what the run would refuse later.
    earlier = runs.get((name, protocol))
    if earlier and earlier.settings == settings and not earlier.notes:
        st.page_link(kit.page("training"), label="Trained with these settings. See the results")
    else:
        label = f"{'Replace' if earlier else 'Train'} the {protocol} scores"
        kit.job_control(scope, label, "train", name=name, **settings.as_options())
    kit.show(scope, split.outlook, **settings.as_options())
