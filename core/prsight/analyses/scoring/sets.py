"""From weights to a run that is ready to store: match, clump, sum."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from prsight.analyses.scoring.clumps import clump_match
from prsight.analyses.scoring.match import match_in
from prsight.analyses.scoring.sums import sum_terms
from prsight.genetics.match_report import MatchReport, report_match
from prsight.genetics.published import BUNDLED
from prsight.genetics.terms import alt_terms, through_apoe
from prsight.genetics.weights import Weights
from prsight.labels import format_threshold
from prsight.progress import Progress, part
from prsight.readers.summary_statistics import passes
from prsight.schema import THRESHOLDS
from prsight.study.records import CLUMP, WEIGHTS, Form, Run, run_key
from prsight.study.runs import provenance
from prsight.study.saving import FinishedRun
from prsight.study.store import Study

Members = dict[Form, np.ndarray]  # for each form of a score, which rows of the file belong to it


@dataclass(frozen=True)
class Matched:
    report: MatchReport
    from_apoe: pd.DataFrame  # what each row applied through the APOE genotype adds, [genotyped people x rows]


def match_study(study: Study, weights: Weights) -> Matched:
    match = match_in(study, weights)
    match, from_apoe = through_apoe(weights, match, _genotyped(study)["apoe"])
    return Matched(report_match(weights, match, study.build), from_apoe)


def score_run(
    study: Study, matched: Matched, name: str, settings: dict[str, Any], progress: Progress
) -> FinishedRun:
    report = matched.report
    weights = report.weights
    if weights.is_summary:
        progress(0, "Clumping")
        report = replace(report, match=clump_match(study, report))
    terms = alt_terms(weights.rows, report.match)
    members = _members(report, name)
    raw = _raw_scores(study, terms, matched.from_apoe, members, part(progress, 0.1, 1))
    chosen = _default_threshold(members, terms) if weights.is_summary else None
    run = Run(
        key=run_key(WEIGHTS, name),
        name=name,
        method=CLUMP if weights.is_summary else WEIGHTS,
        settings=settings,
        chosen_threshold=chosen,
        gwas_sources=tuple(dict.fromkeys([name, BUNDLED if settings["bundled"] else name])),
        details=_details(report, chosen),
        **provenance(study),
    )
    return FinishedRun(run, raw, {"match_log": report.log(), "weights": _weights_table(terms, members)})


def _genotyped(study: Study) -> pd.DataFrame:
    people = study.participants.set_index("participant_id")
    return people[people["sample_index"].notna()]


def _members(report: MatchReport, name: str) -> Members:
    rows = report.weights.rows
    passing: dict[float | None, np.ndarray] = {None: np.ones(len(rows), dtype=bool)}
    if report.weights.is_summary:
        passing = {threshold: passes(rows["neg_log10_p"].to_numpy(), threshold) for threshold in THRESHOLDS}
    return {
        Form(name, threshold, with_apoe): among & (with_apoe | ~report.is_apoe)
        for threshold, among in passing.items()
        for with_apoe in (True, False)
    }


def _raw_scores(
    study: Study, terms: pd.DataFrame, from_apoe: pd.DataFrame, members: Members, progress: Progress
) -> dict[Form, pd.Series]:
    """Terms that belong to the same forms are summed together, so each variant is decoded once."""
    at = terms["at"].to_numpy()
    membership = np.zeros(len(at), dtype=np.int64)
    for bit, among in enumerate(members.values()):
        membership += among[at] * (1 << bit)
    groups = pd.unique(membership)
    in_group = membership == groups[:, None]
    alt_weight, bend, offset = (terms[column].to_numpy() for column in ("alt_weight", "bend", "offset"))
    bends = (in_group * bend).T if bend.any() else None
    variant_index, means = terms["variant_index"].to_numpy(), terms["mean"].to_numpy()
    sums = sum_terms(study, variant_index, means, (in_group * alt_weight).T, bends, progress)
    sums += [offset.sum(where=among) for among in in_group]
    sums = sums[_genotyped(study)["sample_index"].to_numpy(int)]
    return {
        form: from_apoe.loc[:, among[from_apoe.columns.to_numpy(int)]].sum(axis=1)
        + sums[:, (groups >> bit) & 1 == 1].sum(axis=1)
        for bit, (form, among) in enumerate(members.items())
    }


def _default_threshold(members: Members, terms: pd.DataFrame) -> float | None:
    """The strictest with a variant outside APOE. Choosing by fit would use the people it is judged in."""
    at = terms["at"].to_numpy()
    filled = [form.threshold for form, among in members.items() if not form.with_apoe and among[at].any()]
    return filled[0] if filled else max(THRESHOLDS)


def _weights_table(terms: pd.DataFrame, members: Members) -> pd.DataFrame:
    """A non-additive term appears with its mean slope, half the difference between the homozygotes."""
    at = terms["at"].to_numpy()
    chosen = [np.flatnonzero(among[at]) for among in members.values()]
    counts, rows = [len(indices) for indices in chosen], np.concatenate(chosen)
    name = next(iter(members)).score
    return pd.DataFrame(
        {
            "score": pd.Categorical.from_codes(np.zeros(len(rows), dtype=np.int8), [name]),
            "threshold": np.repeat(np.array([form.threshold for form in members], dtype=float), counts),
            "with_apoe": np.repeat([form.with_apoe for form in members], counts),
            "variant_index": terms["variant_index"].to_numpy()[rows],
            "alt_weight": (terms["alt_weight"].to_numpy() + terms["bend"].to_numpy() / 2)[rows],
            "effect_is_alt": terms["effect_is_alt"].to_numpy()[rows],
        },
        copy=False,
    )


def _details(report: MatchReport, chosen_threshold: float | None) -> dict[str, Any]:
    summary = report.sentences()
    if chosen_threshold:
        summary.append(
            "Clumped at r² > 0.1 within 1,000 kb. The default threshold, "
            f"p ≤ {format_threshold(chosen_threshold)}, was set without looking at any outcome."
        )
    weights = report.weights
    return {
        "summary": summary,
        "rows": weights.file_rows,
        "fates": report.fates(),
        "shares": {
            form: {**asdict(each), "variants": each.variants} for form, each in report.shares().items()
        },
        # With the match log, this is all that is needed to score the same weights again.
        "source": {field: value for field, value in vars(weights).items() if field != "rows"},
    }
