"""The methods text, written from the settings that the reported results were made with."""

from collections.abc import Callable, Iterator, Sequence

from prsight.analyses.ml.stored import comparison_run, shown_outcome, shown_run
from prsight.analyses.outcome import outcome_name
from prsight.analyses.selection import Selection
from prsight.counts import Counts
from prsight.endophenotype.settings import TrainingSettings
from prsight.genetics import qc
from prsight.labels import about, format_threshold, listed, measure_name, score_label
from prsight.ml.catalogue import models_for
from prsight.ml.datasets import ENCODINGS
from prsight.protocols import Protocol, protocol_named
from prsight.report.contents import Section
from prsight.study.records import CLUMP, COMPARISON, LASSO, ML_SCORE, SUPPLIED, WEIGHTS, Run
from prsight.study.runs import change_notes
from prsight.study.scores import models_under
from prsight.study.store import Study
from prsight.views import ml_checks, ml_explanations, ml_ladder, ml_paper
from prsight.views.panel import Scope, View
from prsight.views.protocols import differences

Description = tuple[str, list[str]]  # a title and its sentences
_ML_VIEWS = {
    each.name
    for module in (ml_checks, ml_explanations, ml_ladder, ml_paper)
    for each in vars(module).values()
    if isinstance(each, View)
}
_RELATIVES = {
    "KING": "Relatives were found with KING's robust estimator.",
    "supplied": "Relatives were taken from a supplied table.",
    "not assessed": "Relatedness was not assessed.",
}


def methods(study: Study, sections: Sequence[Section], counts: Counts) -> dict[str, str]:
    """A paragraph by title, each from its run's record. A figure's caption names its own covariates.

    A count of people must stand right before "people", by which `counts` knows it.
    """
    paragraphs = {"Genotypes": _genotypes(study)} if study.has("genotypes") else {}
    protocols = dict.fromkeys(section.pin.selection.protocol for section in sections)
    runs = [model.run for name in protocols for model in models_under(study, name)]
    runs += [run for section in sections if (run := _comparison_behind(study, section))]
    for run in runs:
        title, sentences = _DESCRIPTIONS[run.method](run)
        if run.protocol:
            title += f", run {run.name}, {run.protocol}" if run.is_named else f", {run.protocol}"
        made = ", ".join(f"{name} {number}" for name, number in run.versions.items())
        made = made and f"Made{f' on {run.finished}' if run.finished else ''} with {made}."
        paragraphs[title] = counts.words(
            " ".join(filter(None, [*sentences, *change_notes(study, run), made]))
        )
    return paragraphs | {f"Models, {name}": _outcomes(protocol_named(name)) for name in protocols}


def departures(study: Study, selections: Sequence[Selection]) -> list[str]:
    sentences = [
        "The default biomarkers and domains, the variant panel and the quadratic encoding of interactions "
        "are reconstructions: the papers' own figures for them were not available.",
        "Components are varimax-rotated, and clumping uses the correlation of dosages, not of haplotypes.",
    ]
    table = differences(Scope(study, Selection())).table
    if table is not None and any(selection.protocol == "held-out" for selection in selections):
        sentences += [
            f"{step}: {ours} (held-out), where the papers have: {theirs}."
            for step, ours, theirs in table.to_numpy()
        ]
    return sentences


def _genotypes(study: Study) -> str:
    facts = study.facts["genotypes"]
    return (
        f"Of {facts['n_variants']:,} variants (build {study.build}), {facts['variant_qc'][qc.PASS]:,} were "
        f"autosomal and polymorphic, with a call rate of at least {qc.MIN_VARIANT_CALL_RATE:.0%}, an exact "
        f"Hardy-Weinberg p of at least {format_threshold(qc.MIN_HWE_P)} and, where given, an imputation r² "
        f"of at least {qc.MIN_IMPUTATION_R2}. With {qc.MIN_VARIANTS_TO_JUDGE_SAMPLES} variants or more, a "
        f"sample needed a call rate of {qc.MIN_SAMPLE_CALL_RATE:.0%}. Missing calls took the mean dosage. "
        f"{_RELATIVES[facts['relatives']]}"
    )


def _supplied(run: Run) -> Description:
    return score_label(run.name), ["This score was supplied ready-made, and was only standardised."]


def _weights(run: Run) -> Description:
    source, matched = run.details["source"]["file"], run.details["summary"][0]
    return score_label(run.name), [f"The sum of weight × effect-allele dosage. Source: {source}.", matched]


def _clumped(run: Run) -> Description:
    title, sentences = _weights(run)
    return title, [*sentences, "Summary statistics were clumped and thresholded."]


def _ml_score(run: Run) -> Description:
    details = run.details
    return "ML-PRS", [
        f"{details['models'][0]}, chosen by inner cross-validation (seed {run.settings['seed']}), was "
        f"fitted to {outcome_name(run.settings['outcome'])} in training and validation people, on "
        f"{len(details['variants'])} variants. Scores are its predictions with covariates held fixed.",
        *(f"{model} could not be fitted: {why}." for model, why in details.get("failures", {}).items()),
    ]


def _lasso(run: Run) -> Description:
    return "Biomarker-based scores", list(_training(run))


def _training(run: Run) -> Iterator[str]:
    settings, details = TrainingSettings.from_options(run.settings), run.details
    protocol = settings.protocol
    domains = "; ".join(
        f"{domain}: {', '.join(measure_name(m.measure) for m in settings.markers if m.domain == domain)}"
        for domain in settings.domains
    )
    adjustment = [
        *details["covariates"],
        *([f"{details['scan_pcs']} genetic PCs"] if details["scan_pcs"] else []),
    ]
    yield (
        f"Those with every marker were split (seed {settings.seed}) into {details['n_training']:,} people "
        f"for training and {details['n_validation']:,} people for validation; "
        f"{details['people']['test']:,} people formed the test set."
    )
    if not details["families_kept"]:
        yield "Families could not be kept together."
    elif parted := details["parted_pairs"]:
        yield f"Families were kept together once the largest was cut, parting {about(parted)} related pairs."
    else:
        yield "Families were kept together."
    yield (
        f"Markers ({domains}) were adjusted for {listed(adjustment) or 'nothing'} and reduced to one "
        "varimax-rotated principal component a domain. Each component was scanned in "
        f"{details['n_scanned']:,} people, at {details['n_tested']:,} variants with a minor allele frequency "
        f"of at least {settings.min_maf:g}, and hits were clumped at r² > {settings.clump_r2:g} within "
        f"{settings.clump_kb:,.0f} kb."
    )
    yield (
        f"At each of the p-thresholds {listed([format_threshold(p) for p in settings.thresholds])}, a lasso "
        f"was fitted to {settings.bootstraps} bootstraps, its penalty chosen by {settings.folds}-fold "
        f"cross-validation {'in each bootstrap' if settings.retune else 'once'}. Variants selected in at "
        f"least {settings.keep_frequency:.0%} were refitted by least squares"
        f"{', or by ridge where they exceeded a tenth of the people,' if protocol.ridge_refit else ''} "
        "and their coefficients averaged over bootstraps."
    )
    if protocol.shrink_beyond_apoe:
        apoe = "APOE was weighted alone, and the rest" if details["apoe_alleles"] else "The sum"
        yield f"{apoe} was multiplied by its slope in validation people, clipped to 0…1."
    yield f"Adjusted R² in validation people chose p ≤ {format_threshold(run.chosen_threshold or 0)}."


def _outcomes(protocol: Protocol) -> str:
    unit = "per SD among people outside the score's GWAS"
    if not protocol.unit_is_sd:
        unit = "per tenth of the score's range in training"
    judged = "in test people only" if protocol.evaluate_test_only else "in the sample that each figure names"
    return (
        f"Effects are {unit}, and scores trained in this study are judged {judged}. Cox models "
        "use Efron's ties. Trajectories are linear mixed models fitted by maximum likelihood, with "
        f"a random intercept{' and slope' if protocol.random_slopes else ''}. Intervals are 95%. Several "
        "cohorts enter every model as a category, and with relatives errors are clustered by family"
        f"{'' if protocol.random_slopes else ', except in trajectories'}. Each "
        "figure's caption gives its covariates."
    )


def _comparison_behind(study: Study, section: Section) -> Run | None:
    if section.pin.view not in _ML_VIEWS:
        return None
    name, protocol = shown_run(study, section.pin.selection)
    outcome = shown_outcome(study, name, protocol, section.pin.options.get("outcome"))
    return comparison_run(study, name, protocol, outcome)


def _comparison(run: Run) -> Description:
    settings, details, layout = run.settings, run.details, run.details["layout"]
    labels = {name: models_for(details["binary"])[name].label for name in settings["models"]}
    test = "Nadeau and Bengio's corrected paired t test"
    if not protocol_named(settings["protocol"]).corrected_tests:
        test = "an independent t test over splits"
    grids = "; ".join(
        f"{labels[model]}: {', '.join(f'{name} {values}' for name, values in grid.items())}"
        for model, grid in settings["grids"].items()
        if grid
    )
    return f"Machine learning for {outcome_name(settings['outcome'])}", [
        f"{listed(list(labels.values()))} were compared in {details['people']:,} people on "
        f"{details['splits']} shared 80/20 splits (seed {settings['seed']}), tuned by "
        f"{settings['inner_folds']}-fold grid search inside each training set.",
        f"Inputs were {len(layout['variants'])} variants ({', '.join(layout['variants'])}) and "
        f"{listed(layout['covariates']) or 'no covariates'}; interactions were encoded as "
        f"{ENCODINGS[settings['encoding']]}.",
        f"Differences were tested by {test}.",
        f"Grids: {grids}." if grids else "",
    ]


_DESCRIPTIONS: dict[str, Callable[[Run], Description]] = {
    LASSO: _lasso,
    ML_SCORE: _ml_score,
    COMPARISON: _comparison,
    WEIGHTS: _weights,
    CLUMP: _clumped,
    SUPPLIED: _supplied,
}
