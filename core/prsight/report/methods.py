"""The methods text, written from the settings that the reported results were made with."""

from collections.abc import Iterator, Sequence

from prsight.analyses.ml.results import comparison_settings
from prsight.analyses.selection import Selection
from prsight.analyses.training.results import TrainedRun, trained_runs
from prsight.errors import NotComputed
from prsight.genetics import qc
from prsight.labels import format_threshold, listed, measure_name, score_label
from prsight.protocols import Protocol, protocol_named
from prsight.report.contents import Section
from prsight.study.scores import StoredSet, sets_under
from prsight.study.store import Study
from prsight.views.panel import Scope
from prsight.views.protocols import differences

_RELATIVES = {
    "KING": "Relatives were found with KING's robust estimator.",
    "supplied": "Relatives were taken from a supplied table.",
    "not assessed": "Relatedness was not assessed.",
}


def methods(study: Study, sections: Sequence[Section]) -> dict[str, str]:
    """A paragraph by title. Each figure's caption names its own model and covariates."""
    paragraphs = {"Genotypes": _genotypes(study)} if study.has("genotypes") else {}
    for name in dict.fromkeys(section.pin.selection.protocol for section in sections):
        for stored in sets_under(study, name):
            if stored.kind == "trained":
                paragraphs[f"Biomarker-based scores, {name}"] = " ".join(_training(trained_runs(study)[name]))
            else:
                title = ", ".join(filter(None, [*map(score_label, stored.scores), stored.protocol]))
                paragraphs[title] = _other_score(stored)
        paragraphs[f"Outcomes, {name}"] = _outcomes(protocol_named(name))
    for section in sections:
        if section.pin.view.startswith("ml_"):
            paragraphs.update(_comparison(study, section))
    return paragraphs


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


def _other_score(stored: StoredSet) -> str:
    details = stored.details
    if stored.kind == "supplied":
        return "This score was supplied ready-made, and was only standardised."
    if stored.kind == "ml":
        return (
            f"{details['models'][0]}, chosen by inner cross-validation, was fitted to "
            f"{measure_name(details['outcome'])} in training and validation people, on "
            f"{len(details['variants'])} variants. Scores are its predictions with covariates held fixed."
        )
    clumped = " Summary statistics were clumped and thresholded." if stored.kind == "summary" else ""
    source, matched = details["source"]["file"], details["summary"][0]
    return f"The sum of weight × effect-allele dosage. Source: {source}.{clumped} {matched}"


def _training(run: TrainedRun) -> Iterator[str]:
    settings, details = run.settings, run.stored.details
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
        f"People with every marker were split (seed {settings.seed}) into {details['n_training']:,} for "
        f"training and {details['n_validation']:,} for validation; {details['people']['test']:,} formed the "
        "test set."
    )
    yield (
        "Families were kept together." if details["families_kept"] else "Families could not be kept together."
    )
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
        apoe = "APOE was weighted alone, and the rest" if run.has_apoe else "The sum"
        yield f"{apoe} was multiplied by its slope in validation people, clipped to 0…1."
    yield f"Adjusted R² in validation people chose p ≤ {format_threshold(run.chosen_threshold)}."


def _outcomes(protocol: Protocol) -> str:
    unit = "per SD among people outside the score's GWAS"
    if not protocol.unit_is_sd:
        unit = "per tenth of the score's range in training"
    judged = "in test people only" if protocol.evaluate_test_only else "in the sample that each figure names"
    entry = "with delayed entry and incident cases only"
    if not protocol.delayed_entry:
        entry = "from birth, with prevalent cases and without MCI"
    return (
        f"Effects are {unit}, and scores trained in this study are judged {judged}. Logistic models set ever "
        "having dementia against being unimpaired when last seen, with age taken "
        f"{'at baseline' if protocol.odds_age_at_baseline else 'at diagnosis or the last visit'}. Cox models "
        f"use Efron's ties, {entry}. Trajectories are linear mixed models fitted by maximum likelihood, with "
        f"a random intercept{' and slope' if protocol.random_slopes else ''}. Intervals are 95%. Each "
        "figure's caption gives its covariates."
    )


def _comparison(study: Study, section: Section) -> dict[str, str]:
    try:
        used = comparison_settings(study, section.pin.selection, section.pin.options.get("outcome"))
    except NotComputed:  # SHAP values can exist without a comparison.
        return {}
    test = "Nadeau and Bengio's corrected paired t test"
    if not protocol_named(used["protocol"]).corrected_tests:
        test = "an independent t test over splits"
    grids = "; ".join(
        f"{model}: {', '.join(f'{name} {values}' for name, values in grid.items())}"
        for model, grid in used["grids"].items()
        if grid
    )
    paragraph = (
        f"{listed(used['models'])} were compared in {used['people']:,} people on {used['splits']} shared "
        f"80/20 splits (seed {used['seed']}), tuned by {used['inner_folds']}-fold grid search inside each "
        f"training set. Inputs were {len(used['variants'])} variants ({', '.join(used['variants'])}) and "
        f"{listed(used['covariates']) or 'no covariates'}; interactions were encoded as {used['encoding']}. "
        f"Differences were tested by {test}. {f'Grids: {grids}.' if grids else ''}"
    )
    return {f"Machine learning for {used['outcome_name']}, {used['protocol']}": paragraph}
