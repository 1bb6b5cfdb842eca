"""The parts of an import, checked against what the study has and staged in a draft."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from prsight.errors import Damaged, InputError, StudyError
from prsight.genetics.published import BUNDLED
from prsight.importing import withdrawal
from prsight.importing.consent import Consent, Losses
from prsight.importing.kin import import_relatives
from prsight.importing.phenotypes import read_phenotypes, resolve_markers
from prsight.importing.sheets import add_tables
from prsight.importing.supplied import import_members, import_scores
from prsight.labels import listed
from prsight.progress import Progress, part
from prsight.readers.column_map import ColumnMap, read_map
from prsight.schema import Marker
from prsight.study.draft import Draft
from prsight.study.files import file_digest
from prsight.study.records import COMMANDS, COMPARE, LASSO
from prsight.study.runs import runs_of
from prsight.study.store import Study

File = str | os.PathLike[str]


def stage_import(
    draft: Draft,
    *,
    phenotypes: File | Sequence[File],
    genotypes: File | Sequence[File],
    scores: File | Sequence[File],
    build: str | None,
    map: File | None,
    kinship: File | None,
    gwas_members: File | None,
    simulated: dict[str, Any] | None,
    replace: Consent,
    readmit: bool,
    progress: Progress,
) -> None:
    tables, calls, ready_made = _paths(phenotypes), _paths(genotypes), _paths(scores)
    column_map = read_map(_path(map)) if map else ColumnMap()
    _check_kind(draft.base, simulated, adds_data=bool(tables or calls or ready_made))
    if not calls and build and draft.base.build not in (None, build):
        raise InputError("--build describes genotypes. Give it together with --genotypes.")
    losses = Losses(replace)
    # The small files go first, so that a slip in one does not cost a pass over the genotypes.
    score_columns = import_scores(draft, ready_made, column_map, losses) if ready_made else []
    if tables:
        read = read_phenotypes(tables, column_map, part(progress, 0, 0.15 if calls else 0.8), score_columns)
        for sheet in read if readmit else ():
            withdrawal.readmit(draft, sheet.fields["participant_id"], is_adni=sheet.is_adni)
        progress(0.15 if calls else 0.8, "Joining visits")
        add_tables(draft, read, [file_digest(path) for path in tables], losses)
    markers = (
        resolve_markers(column_map.markers, draft.preview().measures, column_map)
        if column_map.markers
        else None
    )
    _check_markers(draft, markers, losses)
    is_same = bool(calls) and _has_these_genotypes(draft.base, calls, build, kinship, losses)
    has_results = bool(runs_of(draft.base, *(method for method in COMMANDS if COMMANDS[method] == COMPARE)))
    losses.require_consent(
        *["Anyone who then leaves the study is taken out of its ML results for good."] * has_results
    )
    if calls:
        _stage_genotypes(draft, calls, build, kinship, is_same, readmit, part(progress, 0.15, 0.85))
    elif kinship:
        import_relatives(draft, _path(kinship), replace=replace is True)
    if gwas_members:
        import_members(draft, _path(gwas_members), _outside_scores(draft.preview()), replace=replace is True)
    if readmit:
        withdrawal.readmit_imported(draft)
    withdrawal.drop_withdrawn(draft, part(progress, 0.85, 0.9))

    progress(0.9, "Matching IDs")
    draft.settle()
    if _check_markers(draft, markers, losses):  # Again, as a run may have used the old ones meanwhile.
        losses.require_consent()
        draft.set_facts(markers=markers)
    single = {"map": map, "kinship": kinship, "gwas_members": gwas_members}
    others = {kind: _paths(file or ()) for kind, file in single.items()}
    _stage_sources(draft, {"scores": ready_made, **others})


def _path(file: File) -> Path:
    return Path(file).expanduser()


def _paths(files: File | Sequence[File]) -> list[Path]:
    listed = [files] if isinstance(files, str | os.PathLike) else files
    return list(dict.fromkeys(_path(file) for file in listed))


def _check_kind(study: Study, simulated: dict[str, Any] | None, *, adds_data: bool) -> None:
    """A simulated study opens for anyone, so real people must never enter one."""
    if not study.has("participants"):
        if not adds_data:
            raise InputError("Nothing to import. Give --phenotypes, --genotypes or --scores.")
    elif study.simulated and adds_data and not simulated:
        raise StudyError(f"{study.path} is a simulated study. Import your files into a new one.")
    elif simulated and not study.simulated:
        raise StudyError(f"{study.path} holds a real study. Choose another folder for the simulated one.")


def _check_markers(draft: Draft, markers: list[Marker] | None, losses: Losses) -> bool:
    """Whether they are new."""
    if markers is None or set(markers) == set(draft.preview().markers):
        return False
    if "markers" in draft.base.facts or runs_of(draft.base, LASSO):
        losses.add("markers", "The study already has other markers.")
    return True


def _has_these_genotypes(
    study: Study, paths: list[Path], build: str | None, kinship: File | None, losses: Losses
) -> bool:
    from prsight.importing.genotypes import genotype_sources

    if not study.has("genotypes") or losses.agreed is True:
        return False
    sources = study.facts["genotypes"]["sources"]
    pedigrees = [source["sha256"] for source in study.facts["sources"] if source["part"] == "kinship"]
    is_same = (
        {source["sha256"] for source in sources} == {source["sha256"] for source in genotype_sources(paths)}
        and (build is None or build.casefold() == str(study.build).casefold())
        and (kinship is None or file_digest(_path(kinship)) in pedigrees)
    )
    if not is_same:
        names = listed([source["name"] for source in sources][:6])
        losses.add(
            "genotypes", f"The study already has other genotypes (or another build or kinship), from {names}."
        )
    return is_same


def _stage_genotypes(
    draft: Draft,
    paths: list[Path],
    build: str | None,
    kinship: File | None,
    is_same: bool,
    readmit: bool,
    progress: Progress,
) -> None:
    from prsight.importing.genotypes import import_genotypes
    from prsight.readers.relatives import read_relatives

    if is_same:
        if not (readmit or _has_damaged_genotypes(draft.base)):
            return
        if kinship is None and draft.base.facts["genotypes"]["relatives"] == "supplied":
            raise InputError("These genotypes came with a table of relatives. Give it again, with --kinship.")
        build = draft.base.build
    relatives = read_relatives(_path(kinship)) if kinship else None
    import_genotypes(draft, paths, build=build, kinship=relatives, progress=progress)
    draft.set_facts(
        sources=[old for old in draft.preview().facts.get("sources", []) if old["part"] != "kinship"]
    )


def _has_damaged_genotypes(study: Study) -> bool:
    try:
        for table in ("genotypes", "variants", "samples", "relatives", "panel"):
            study.verify(table)
    except Damaged:
        return True
    return False


def _outside_scores(study: Study) -> list[str]:
    """The scores that come from someone else's GWAS, including those that this import is about to add."""
    names = [name for run in runs_of(study) for name in run.gwas_sources]
    if study.has("supplied"):
        names += list(study.query("SELECT DISTINCT score FROM supplied ORDER BY score")["score"])
    is_new_human_data = study.has("genotypes") and study.build != "other"
    return list(dict.fromkeys([*names, *([BUNDLED] if is_new_human_data else [])]))


def _stage_sources(draft: Draft, parts: dict[str, list[Path]]) -> None:
    """Scores and lists of members add up over imports; the other parts are replaced whole."""
    sources = draft.preview().facts.get("sources", [])
    for kind, paths in parts.items():
        given = [{"part": kind, "name": path.name, "sha256": file_digest(path)} for path in paths]
        names = {path.name for path in paths}
        outdated = [
            old
            for old in sources
            if old["part"] == kind and (kind not in ("scores", "gwas_members") or old["name"] in names)
        ]
        sources = [old for old in sources if not (given and old in outdated)] + given
    draft.set_facts(sources=sorted(sources, key=lambda source: (source["part"], source["name"])))
