"""Looking after a study: removing a table, withdrawing people, and checking its files."""

from pathlib import Path

import pandas as pd
import streamlit as st

import prsight
from prsight.analyses.summary import describe
from prsight.importing.sheets import table_contents
from prsight.labels import listed
from prsight.readers.members import read_members
from prsight.removal import leftovers, plan_withdrawal
from prsight.ui import kit
from prsight.ui.importer_files import follow_job, on_disk, remembered, save, start_job
from prsight.views.panel import Scope


def table_list(scope: Scope) -> None:
    tables = table_contents(scope.study)
    if tables.empty:
        kit.notice("This study has no phenotype tables.")
        return
    kit.answer(describe(scope.study))
    kit.table(tables.rename(columns=str.capitalize))
    kit.caption("To add a table, or replace one by a newer file, import it into the open study under Cohort.")
    follow_job("table")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Table", tables["table"], index=None, placeholder="Choose one to remove", width=320
        )
        with st.popover("Remove", icon=":material/delete:", disabled=name is None):
            for row in tables[tables["table"] == name].itertuples():
                kit.text(f"This removes {name} for good: {row.rows:,} rows of {row.columns}.")
            if st.button("Remove it", type="primary"):
                start_job("table", scope.study.path, "remove", lambda folder: {"table": name})
                st.rerun()


def withdrawal_form(scope: Scope) -> None:
    study, state = scope.study, st.session_state
    followed = follow_job("withdrawal")
    if followed and followed[1].state == "running":
        return  # Fields that are not drawn are forgotten, and the IDs with them.
    if followed and followed[1].state == "done":
        state["withdrawal/done"] = state.pop("withdrawal/planned", ())
        state.pop("importer/withdrawal", None)
    left, right = st.columns(2)
    typed = left.text_area("Their IDs, one a line", height=94)
    upload = right.file_uploader("Or a file of them")
    ids = pd.DataFrame({"id": [line.strip() for line in typed.splitlines() if line.strip()], "family": ""})
    if upload:
        with on_disk(upload) as path:
            ids = pd.concat([ids, read_members(Path(path))], ignore_index=True)
    if ids.empty:
        if done := state.get("withdrawal/done"):
            kit.answer(done[0])
            kit.caption(" ".join([*done[1:], *leftovers(study)]))
        return
    plan = remembered("withdrawal", (study, ids.to_csv()), lambda: plan_withdrawal(study, ids))
    kit.answer(f"People to withdraw: {len(plan.found):,}.")
    kit.caption(" ".join(plan.remarks))
    with st.popover("Withdraw", icon=":material/person_remove:"):
        gone = listed(["visits", "genotypes", "scores", "part in stored results"])
        kit.text(f"This erases their {gone} for good, and keeps them out of later imports.")
        if st.button("Erase them", type="primary"):
            content = (
                pd.DataFrame({"participant_id": [min(forms) for forms in plan.people]})
                .to_csv(index=False)
                .encode()
            )
            # The IDs go by a file, as a job's settings stay in the study.
            start_job(
                "withdrawal",
                study.path,
                "remove",
                lambda folder: {"participants": save(folder, "withdrawn.csv", content)},
            )
            state["withdrawal/planned"] = (f"People withdrawn: {len(plan.found):,}.", *plan.remarks)
            st.rerun()


def check_form(scope: Scope) -> None:
    if not st.button("Check the study", type="primary"):
        return
    bar = st.progress(0.0)
    findings = prsight.check(scope.study, progress=lambda done, _: bar.progress(done) and None)
    bar.empty()
    damaged = (findings["status"] == "damaged").sum()
    kit.answer(f"Files checked: {len(findings):,}. Damaged: {damaged or 'none'}.")
    if len(remarked := findings[findings["status"] != "sound"]):
        kit.table(remarked.rename(columns=str.capitalize))
