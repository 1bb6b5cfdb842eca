"""Making a study from files, or adding to one. Either all of an import happens, or none of it."""

from collections.abc import Sequence
from typing import Any

from prsight.importing.consent import Consent
from prsight.importing.linking import link_parts
from prsight.importing.study import File, stage_import
from prsight.progress import Progress, silent
from prsight.study.draft import Draft
from prsight.study.store import Study, StudyLike


def import_study(
    path: StudyLike,
    *,
    phenotypes: File | Sequence[File] = (),
    genotypes: File | Sequence[File] = (),
    scores: File | Sequence[File] = (),
    build: str | None = None,
    map: File | None = None,
    kinship: File | None = None,
    gwas_members: File | None = None,
    name: str | None = None,
    simulated: dict[str, Any] | None = None,
    replace: Consent = False,
    readmit: bool = False,
    progress: Progress = silent,
) -> Study:
    """Add the given parts to the study at `path`, making it if need be.

    A part that the study already has is replaced only with `replace`. Importing the same files again
    changes nothing, but mends what is damaged. People who have withdrawn stay out, unless `readmit`.
    """
    with Draft(path.path if isinstance(path, Study) else path) as draft:
        stage_import(
            draft,
            phenotypes=phenotypes,
            genotypes=genotypes,
            scores=scores,
            build=build,
            map=map,
            kinship=kinship,
            gwas_members=gwas_members,
            simulated=simulated,
            replace=replace,
            readmit=readmit,
            progress=progress,
        )
        draft.set_facts(
            name=name or draft.base.facts.get("name"), simulated=simulated or draft.base.simulated
        )
        link_and_score(draft)
    return draft.study


def link_and_score(draft: Draft, *, is_withdrawal: bool = False) -> None:
    """Make anew all that follows from the imported tables."""
    draft.settle()
    link_parts(draft)
    if draft.preview().has("genotypes"):
        from prsight.analyses.rescoring import rescore

        rescore(draft, is_withdrawal=is_withdrawal)
