"""One component's way from the genome-wide scan to its selected SNPs."""

import numpy as np
import pandas as pd

from prsight.analyses.training.results import TrainedRun, shown_run
from prsight.endophenotype.power import GENOME_WIDE
from prsight.errors import NotEstimable
from prsight.figures import scan as scan_figures
from prsight.figures import training as figures
from prsight.genetics.apoe import in_apoe_region
from prsight.labels import domain_label, format_threshold
from prsight.views.panel import Panel, Scope, view

HIGH_INFLATION = 1.1
_TOP_HITS = 100


def default_component(scope: Scope, run: TrainedRun) -> str:
    """The selected score's own, or the first."""
    return run.domains_of[run.form(scope.selection).score][0]


def _open(scope: Scope, component: str | None) -> tuple[TrainedRun, str, float]:
    run = shown_run(scope.study, scope.selection)
    domain = str(component) if component in run.settings.domains else default_component(scope, run)
    return run, domain, run.form(scope.selection).threshold or run.chosen_threshold


def _rows(run: TrainedRun, name: str, domain: str, threshold: float | None = None) -> pd.DataFrame:
    table = run.table(name)
    is_wanted = table["component"] == domain
    return table[is_wanted if threshold is None else is_wanted & (table["threshold"] == threshold)]


def _kept(run: TrainedRun, selected: pd.DataFrame) -> pd.DataFrame:
    return selected[selected["frequency"] >= run.settings.keep_frequency - 1e-9]


@view("manhattan", "Manhattan plot")
def manhattan(scope: Scope, *, component: str | None = None) -> Panel:
    run, domain, threshold = _open(scope, component)
    kept = _kept(run, _rows(run, "selection", domain, threshold))
    points = pd.concat([kept, _rows(run, "points", domain)])[["variant_index", "neg_log10_p"]]
    points = run.with_names(points.drop_duplicates("variant_index"))
    apoe_snps = run.record.details["apoe_variants"].values()
    points = points.assign(kept=points["variant_index"].isin([*kept["variant_index"], *apoe_snps]))
    points = points.sort_values("neg_log10_p", ascending=False, ignore_index=True)

    top = points.iloc[0]
    is_apoe = in_apoe_region(points["chrom"], points["pos"], run.record.details["build"])
    answer = f"{domain_label(domain)}: the top hit is {top['variant_id']} on chromosome {top['chrom']}"
    answer += f"{', at APOE' if is_apoe[0] else ''} (p = {_tiny_p(top['neg_log10_p'])})."
    significant = points["neg_log10_p"] >= -np.log10(GENOME_WIDE)
    if not significant.any():
        answer += " Nothing is genome-wide significant."
    elif is_apoe[significant].all():
        answer += " Nothing else is genome-wide significant."
    details = run.record.details
    caption = (
        f"An additive linear test of {details['n_tested']:,} variants in "
        f"{scope.counts.text(details['n_scanned'])} people. "
        f"Points that would overlap are drawn once. λ = {details['inflation'][domain]:.2f}."
    )
    names = {"variant_id": "Variant", "chrom": "Chromosome", "pos": "Position", "neg_log10_p": "−log₁₀ p"}
    table = points.head(_TOP_HITS)[[*names, "kept"]].rename(columns={**names, "kept": "Kept for the score"})
    figure = scan_figures.manhattan(
        points, run.table("chromosomes"), threshold, figures.domain_colour(domain)
    )
    return Panel(
        answer, figure, table, caption, [*_inflation_notes(details["inflation"][domain]), *run.notes]
    )


@view("qq", "QQ plot")
def qq(scope: Scope, *, component: str | None = None) -> Panel:
    run, domain, _ = _open(scope, component)
    inflation = run.record.details["inflation"][domain]
    verdict = "inflated" if inflation > HIGH_INFLATION else "not inflated"
    quantiles = _rows(run, "quantiles", domain)
    caption = (
        "Sorted p-values against those expected by chance. λ is the median χ² over its value under no "
        "association: near 1 the bulk of tests behaves, and only real hits leave the diagonal."
    )
    names = {"expected": "Expected −log₁₀ p", "observed": "Observed −log₁₀ p"}
    return Panel(
        f"{domain_label(domain)}: λ = {inflation:.2f}, so the scan is {verdict}.",
        scan_figures.qq(quantiles, figures.domain_colour(domain)),
        quantiles[list(names)].rename(columns=names),
        caption,
        [*_inflation_notes(inflation), *run.notes],
    )


@view("snp-filters", "SNPs after each filter")
def funnel(scope: Scope, *, component: str | None = None) -> Panel:
    run, domain, threshold = _open(scope, component)
    details, settings = run.record.details, run.settings
    row = _rows(run, "funnel", domain, threshold).iloc[0]
    counts = {
        "Imported": details["n_variants"],
        "Passed quality control": details["n_passed_qc"],
        f"Minor allele frequency ≥ {settings.min_maf:.0%}": details["n_tested"],
        f"p ≤ {format_threshold(threshold)}": row["hits"],
        **({"Outside the APOE region": row["outside_apoe"]} if run.has_apoe else {}),
        "Lead of a clump": row["leads"],
        f"Selected in ≥ {settings.keep_frequency:.0%} of bootstraps": row["kept"],
    }
    answer = (
        f"{domain_label(domain)}: of {details['n_tested']:,} variants tested, {row['hits']:,} passed "
        f"p ≤ {format_threshold(threshold)} ({details['n_tested'] * threshold:,.0f} would by chance), "
        f"and the lasso kept {row['kept']:,}."
    )
    caption = (
        f"Clumps join variants under {settings.clump_kb:,g} kb apart with r² above {settings.clump_r2:g}."
    )
    caption += " The APOE alleles bypass every filter, and are not in the last three counts." * run.has_apoe
    names = {
        "threshold": "p-threshold",
        "hits": "Passed",
        "outside_apoe": "Outside the APOE region",
        "leads": "Leads",
        "kept": "Kept",
        "lasso_penalty": "Lasso penalty",
        "ridge_penalty": "Ridge penalty",
    }
    table = _rows(run, "funnel", domain).sort_values("threshold")[list(names)]
    table = table.drop(columns=[] if run.has_apoe else "outside_apoe").rename(columns=names)
    return Panel(answer, figures.funnel(counts, figures.domain_colour(domain)), table, caption, run.notes)


@view("selection-frequencies", "Selection frequencies")
def selection(scope: Scope, *, component: str | None = None) -> Panel:
    run, domain, threshold = _open(scope, component)
    n_offered = int(_rows(run, "funnel", domain, threshold)["leads"].iloc[0])
    where = f"{domain_label(domain)} at p ≤ {format_threshold(threshold)}"
    if not n_offered:
        raise NotEstimable(f"{where}: no SNP reached the lasso. Try a looser threshold.")
    selected = _rows(run, "selection", domain, threshold).sort_values("frequency", ascending=False)
    kept, cut = _kept(run, selected), run.settings.keep_frequency
    answer = (
        f"{where}: the lasso chose {len(kept):,} of {n_offered:,} SNPs in at least {cut:.0%} "
        f"of {run.settings.bootstraps} bootstraps."
    )
    caption = (
        "A SNP that is chosen again and again is stable in these people, not proven: they also picked it "
        "in the scan, so chance hits are stable too. The table lists the most often chosen."
    )
    names = {"variant_id": "Variant", "chrom": "Chromosome", "pos": "Position", "neg_log10_p": "−log₁₀ p"}
    names["frequency"] = "Selection frequency"
    frequencies = np.pad(selected["frequency"].to_numpy(), (0, n_offered - len(selected)))
    figure = figures.frequencies(frequencies.tolist(), cut, figures.domain_colour(domain))
    table = run.with_names(selected.head(max(len(kept), _TOP_HITS)))[list(names)].rename(columns=names)
    return Panel(answer, figure, table, caption, run.notes)


def _inflation_notes(inflation: float) -> list[str]:
    note = "λ is high: relatives, ancestry or many true effects make the p-values smaller than chance would."
    return [note] if inflation > HIGH_INFLATION else []


def _tiny_p(neg_log10_p: float) -> str:
    """Also where p is too small for a float."""
    if neg_log10_p < 300:
        return format_threshold(float(f"{10**-neg_log10_p:.2g}"))
    return f"1e-{neg_log10_p:.0f}"
