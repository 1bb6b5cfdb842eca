"""The forms of the data page: a cohort's files, a score's weights, and the list of studies."""

from pathlib import Path
from typing import Any

import streamlit as st

from prsight.analyses.summary import describe
from prsight.errors import InputError, PRSightError
from prsight.genetics.match_report import DEFAULT_MIN_MATCH
from prsight.jobs import Job
from prsight.study import library
from prsight.study.manifest import is_study
from prsight.study.scores import model_named, score_names
from prsight.study.store import Study
from prsight.study.withdrawn import withdrawn_people
from prsight.ui import kit
from prsight.ui.importer_files import follow_job, save, server_paths, start_job
from prsight.ui.importer_map import confirm_map, saved_map
from prsight.views.panel import Scope

_BUILDS = {None: "Infer it", "GRCh37": "GRCh37", "GRCh38": "GRCh38", "other": "Other, or not human"}


def cohort_form(scope: Scope) -> None:
    name = _new_study_name(scope.study)
    tables_column, genotypes_column = st.columns(2)
    tables = tables_column.file_uploader(
        "Visits and people: CSV, TSV, Excel, Parquet, or ADNI's tables as downloaded",
        accept_multiple_files=True,
    )
    genotypes = genotypes_column.text_area(
        "Genotypes on this server, one path a line: bed, pgen, VCF, BCF or BGEN",
        placeholder="~/cohort/chr*.vcf.gz",
        height=94,
    )
    with st.expander("Ready-made scores, a saved map, genome build, relatives and GWAS members"):
        left, right = st.columns(2)
        scores = left.file_uploader(
            "Scores: a table, or from PLINK, PRSice or pgsc_calc", accept_multiple_files=True
        )
        map_file = right.file_uploader("A map saved earlier")
        kinship = left.file_uploader("Relatives: PLINK's or KING's table, or a pedigree")
        members = right.file_uploader("People who were in a score's own GWAS")
        build = left.selectbox("Genome build", list(_BUILDS), format_func=_BUILDS.__getitem__)
    saved = saved_map(map_file)
    column_map = confirm_map(tables, saved, scope.study if name is None else None) if tables else saved

    def params(folder: Path) -> dict[str, Any]:
        def kept(upload: Any) -> str | None:
            return save(folder, upload.name, upload.getvalue()) if upload else None

        text = column_map.to_toml() if column_map else ""
        return {
            "phenotypes": list(map(kept, tables)),
            "genotypes": server_paths(genotypes),
            "scores": list(map(kept, scores)),
            "map": save(folder, "map.toml", text.encode()) if text else None,
            "kinship": kept(kinship),
            "gwas_members": kept(members),
            "build": build,
            **({"replace": agreed, "readmit": readmit} if name is None else {"name": name}),
        }

    is_ready = column_map is not None and any((tables, genotypes.strip(), scores, members, map_file, kinship))
    row = st.container(horizontal=True, vertical_alignment="bottom")
    followed = follow_job("cohort")
    if followed and followed[1].state == "done":
        kit.switch_study(followed[0])
        st.switch_page(kit.page("quality"))
    with row:
        is_busy = followed is not None and followed[1].state == "running"
        is_pressed = st.button("Import", type="primary", disabled=is_busy or not is_ready)
        if tables and column_map is not None:
            kit.download("Save the map", column_map.to_toml, "map.toml", key="save-map")
        may_readmit = name is None and bool(withdrawn_people(scope.study))
        readmit = may_readmit and st.checkbox("Take back withdrawn people who are in these files")
    agreed = _agreed_losses(followed[1]) if followed and name is None and is_ready else []
    if is_pressed or agreed:
        start_job("cohort", scope.study.path if name is None else _new_path(name), "import_study", params)
        st.rerun()


def _new_study_name(study: Study) -> str | None:
    """None where the files go into the open study."""
    places = ["A new study", f"The open study, {study.name}"]
    with st.container(horizontal=True):
        if study.simulated or st.selectbox("Import into", places, width=260) == places[0]:
            return st.text_input("Name of the new study", max_chars=80, width=260).strip()
    return None


def _agreed_losses(job: Job) -> list[str]:
    """The parts that the import stopped to ask about, once the user has agreed to lose them."""
    if job.asks_for and st.button("Replace it and import", icon=":material/delete:"):
        return job.asks_for
    return []


def _new_path(name: str) -> Path:
    path = library.path_for(name)
    if is_study(path):
        raise InputError(
            f"There is already a study named {path.name}. Choose another name, or open it and add to it."
        )
    return path


def weights_form(scope: Scope) -> None:
    if not scope.study.has("genotypes"):
        kit.notice("Weights need genotypes, and the open study has none. Import them under Cohort.")
        return
    left, right = st.columns(2)
    upload = left.file_uploader("A PGS Catalog scoring file, or GWAS summary statistics")
    typed = right.text_area("Or the path of a large one on this server", height=94)
    overlap = _overlap(scope.study)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    followed = follow_job("weights")
    if followed and followed[1].state == "done":
        st.session_state["importer/scored"] = (followed[0], followed[1].params["name"])
    with row:
        suggested = Path(upload.name if upload else typed.strip()).name.partition(".")[0]
        name = st.text_input("Name of the score", suggested, max_chars=80, width=260).strip()
        share = st.number_input(
            "Lowest match accepted (%)", 0, 100, round(100 * DEFAULT_MIN_MATCH), 5, width=200
        )
        replace = st.checkbox("Replace a score of this name")
        is_busy = followed is not None and followed[1].state == "running"
        is_pressed = st.button("Score", type="primary", disabled=is_busy or not (upload or typed.strip()))

    def params(folder: Path) -> dict[str, Any]:
        paths = [save(folder, upload.name, upload.getvalue())] if upload else []
        paths += server_paths(typed)
        if len(paths) != 1:
            raise InputError("Give one weights file at a time.")
        return {"weights": paths[0], "name": name, "min_match": share / 100, "replace": replace, **overlap}

    if is_pressed:
        st.session_state.pop("importer/scored", None)
        start_job("weights", scope.study.path, "score", params)
        st.rerun()
    study_path, scored = st.session_state.get("importer/scored", (None, ""))
    if study_path == scope.study.path and scored in score_names(Study.open(study_path)):
        first, *rest = model_named(Study.open(study_path), scored).run.details["summary"]
        kit.answer(f"{scored} is ready. {first}")
        kit.caption(" ".join(rest))


def _overlap(study: Study) -> dict[str, Any]:
    """The options of `score` for weights that PRSight trained in another study."""
    others = {
        f"In the study {name}": str(path)
        for name, path in library.known_studies().items()
        if path != study.path
    }
    unsaid, strangers = (
        "Not by PRSight, or in this study",
        "Elsewhere, and none of those people or their relatives is here",
    )
    where = st.selectbox("Where were these weights trained?", [unsaid, *others, strangers], width=480)
    return {"trained_in": others.get(where), "no_overlap": where == strangers}


def study_list(scope: Scope) -> None:
    for key, path in library.known_studies().items():
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            try:
                study = Study.open(path)
                kit.text(f"{study.name}. {describe(study)}")
            except PRSightError as error:
                kit.problem(str(error))
                continue
            is_open = path == scope.study.path
            label = "Open now" if is_open else "Open"
            st.button(label, key=f"open-{key}", disabled=is_open, on_click=kit.switch_study, args=(path,))
