"""What training found: the gain over APOE, the thresholds, the components and the weights."""

import pandas as pd

from prsight.analyses.training.results import TrainedRun, shown_run, weights_table
from prsight.counts import Counts
from prsight.endophenotype.components import WEAK_AGREEMENT
from prsight.errors import NotEstimable
from prsight.figures import training as figures
from prsight.figures.style import score_colour
from prsight.labels import domain_label, format_threshold, listed, measure_name, score_label
from prsight.views.panel import Panel, Scope, view

_PERFORMANCE = {
    "component": "Component",
    "threshold": "p-threshold",
    "adjusted_r2": "Adjusted R²",
    "score_gain": "Gain over covariates",
    "beyond_apoe": "Gain over APOE alone",
    "shrinkage": "Share of SNP weights kept",
    "p_beyond_apoe": "p for the SNPs",
}
_WEIGHTS = {
    "variant_id": "Variant",
    "chrom": "Chromosome",
    "pos": "Position",
    "effect_allele": "Effect allele",
    "other_allele": "Other allele",
    "weight": "Weight",
}


@view("training-summary", "What training found")
def summary(scope: Scope) -> Panel:
    run = shown_run(scope.study, scope.selection)
    performance = _performance(run)
    chosen = performance[performance["threshold"] == run.chosen_threshold]
    people = scope.counts.text(run.record.details["n_validation"])
    caption = (
        f"Adjusted R² of each component in {people} validation people, at the "
        f"chosen threshold of p ≤ {format_threshold(run.chosen_threshold)}. They chose that threshold too, "
        "so only the test people on the outcome pages give a verdict."
    )
    figure = figures.gains(chosen, run.has_apoe)
    return Panel(
        _verdict(scope.counts, run, chosen),
        figure,
        _readable(run, chosen),
        caption,
        [*run.record.details["notes"], *run.notes],
    )


def _verdict(counts: Counts, run: TrainedRun, chosen: pd.DataFrame) -> str:
    beyond = " beyond APOE" if run.has_apoe else ""
    found = chosen[chosen["component"].isin(run.domains_with_signal())]
    if len(found):
        gains = listed(
            [f"{100 * row.beyond_apoe:.1f} for {_in_sentence(row.component)}" for row in found.itertuples()]
        )
        if run.settings.protocol.scan_training_only:
            return f"There is polygenic signal{beyond}. In validation the SNPs add points of R²: {gains}."
        return f"The SNPs seem to add points of R²{beyond} ({gains}), but these people were in the scan."
    scanned = counts.text(run.record.details["n_scanned"])
    answer = f"No polygenic signal{beyond} stands out in a scan of {scanned} people."
    best = chosen.loc[chosen["apoe_gain"].idxmax()]
    if run.has_apoe and best["apoe_gain"] >= 0.01:
        answer += f" APOE alone explains {best['apoe_gain']:.0%} of {_in_sentence(best['component'])}."
    return answer


@view("thresholds", "R² by p-threshold")
def thresholds(scope: Scope) -> Panel:
    run = shown_run(scope.study, scope.selection)
    performance = _performance(run)
    means = performance[performance["threshold"] == run.chosen_threshold].mean(numeric_only=True)
    answer = (
        f"p ≤ {format_threshold(run.chosen_threshold)} did best, with a mean adjusted R² of "
        f"{means['adjusted_r2']:.1%}: {100 * means['score_gain']:+z.1f} points on the covariates"
    )
    answer += f" and {100 * means['beyond_apoe']:+z.1f} on APOE alone." if run.has_apoe else "."
    caption = (
        f"Each component regressed on its score and the covariates, averaged over {run.settings.bootstraps} "
        "bootstraps of the validation set. The highest mean over components is chosen, and ties go to the "
        "stricter threshold. The others are exploratory."
    )
    figure = figures.thresholds(performance, run.chosen_threshold, run.has_apoe)
    return Panel(answer, figure, _readable(run, performance), caption, run.notes)


@view("loadings", "Component loadings")
def loadings(scope: Scope) -> Panel:
    run = shown_run(scope.study, scope.selection)
    settings, agreement = run.settings, run.record.details["agreement"]
    by_domain = sorted(settings.markers, key=lambda marker: settings.domains.index(marker.domain))
    wide = run.table("loadings").pivot(index="measure", columns="component", values="loading")
    wide = wide.loc[[marker.measure for marker in by_domain], list(settings.domains)]
    answer = (
        f"Each component follows its own domain's markers, with r of {min(agreement.values()):.2f} or more."
    )
    if weak := [domain for domain in settings.domains if agreement[domain] < WEAK_AGREEMENT]:
        matches = listed([f"{_in_sentence(domain)} (r = {agreement[domain]:.2f})" for domain in weak])
        answer = f"The markers do not divide cleanly into these domains: the match is weak for {matches}."
    caption = (
        "The correlation of each adjusted marker with each varimax-rotated principal component. "
        "Higher is worse on every component, so markers that fall with disease load negatively."
    )
    table = wide.rename(index=measure_name, columns=domain_label).rename_axis(index="Marker", columns=None)
    return Panel(answer, figures.loadings(wide), table.reset_index(allow_duplicates=True), caption, run.notes)


@view("weights", "Weights")
def weights(scope: Scope) -> Panel:
    run = shown_run(scope.study, scope.selection)
    form = run.form(scope.selection)
    table, name = weights_table(run, form), score_label(form.score)
    where = f"At p ≤ {format_threshold(form.threshold or 0)}"
    if table.empty:
        raise NotEstimable(f"{where}, this form of the {name} has no variants: no SNP held up.")
    n_other = int((~table["is_apoe"]).sum())
    snps = f"{n_other:,} SNP{'' if n_other == 1 else 's'}"
    if not table["is_apoe"].any():
        answer = f"{where}, the {name} sums {snps}."
    elif n_other:
        answer = f"{where}, the {name} sums APOE and {snps} elsewhere."
    else:
        answer = f"{where}, the {name} is APOE alone: no other SNP held up."
    caption = "Standard deviations of the component per copy of the effect allele, averaged over bootstraps."
    if len(table) > figures.MOST_BARS:
        caption += f" The figure shows the largest {figures.MOST_BARS}."
    figure = figures.weights(table, score_colour(form.score))
    return Panel(
        answer, figure, table[list(_WEIGHTS)].rename(columns=_WEIGHTS), caption, _fit_notes(run, scope)
    )


def _fit_notes(run: TrainedRun, scope: Scope) -> list[str]:
    form = run.form(scope.selection)
    fits = run.table("funnel")
    domains = run.domains_of[form.score]
    fits = fits[(fits["threshold"] == form.threshold) & fits["component"].isin(domains)]
    notes = (
        [] if form.threshold == run.chosen_threshold else ["Exploratory: this is not the chosen threshold."]
    )
    if len(ridged := fits.loc[fits["ridge_penalty"] > 0, "component"]):
        notes.append(f"The refit used ridge for {_domains(ridged)}, as SNPs were many.")
    if len(singular := fits.loc[fits["singular_bootstraps"] > 0, "component"]):
        names = _domains(singular)
        notes.append(f"Some refits for {names} were singular, and took the minimum-norm solution.")
    return [*notes, *run.notes]


def _performance(run: TrainedRun) -> pd.DataFrame:
    table = run.table("performance")
    return table.assign(
        score_gain=table["adjusted_r2"] - table["covariates_r2"],
        apoe_gain=table["apoe_r2"] - table["covariates_r2"],
        beyond_apoe=table["adjusted_r2"] - table["apoe_r2"],
    )


def _readable(run: TrainedRun, performance: pd.DataFrame) -> pd.DataFrame:
    table = performance[list(_PERFORMANCE)].assign(component=performance["component"].map(domain_label))
    return table.drop(columns=[] if run.has_apoe else "beyond_apoe").rename(columns=_PERFORMANCE)


def _domains(domains: pd.Series) -> str:
    return listed([_in_sentence(domain) for domain in domains])


def _in_sentence(domain: str) -> str:
    label = domain_label(domain)
    return label if label == domain else label.lower()
