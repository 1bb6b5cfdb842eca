"""ADNI's tables as downloaded: their IDs, visit codes, diagnoses and amyloid scales."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from prsight.bundled import bundled
from prsight.errors import InputError
from prsight.readers import columns
from prsight.readers.column_map import ColumnMap, read_map
from prsight.readers.text import TextTable
from prsight.readers.visits import Sheet

# Slope and intercept from SUVR (Royse et al. 2021). The published PiB equation does not fit ADNI's PIB.
CENTILOIDS = {"av45": (188.22, -189.16), "fbb": (157.15, -151.87)}
SAME_VISIT_DAYS = 90

_SIGNATURES = ("Years_bl", "DX_bl", "APGEN1", "GENOTYPE", "ADNI_MEM", "ADNI_EF", "TOTAL_WMH", "WHITMATHYP")
_SCREENING = ("sc", "scmri")
_STAGES = {"SMC": "CN", "EMCI": "MCI", "LMCI": "MCI"}
_DATE_FORMATS = ("ISO8601", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%m/%d/%y", "%d/%m/%y")


def is_adni(table: TextTable) -> bool:
    has_centiloids = table.find("VISCODE", "VISCODE2") and table.find("CENTILOIDS", "CENTILOID")
    return bool(table.find("RID", "PTID") and (table.find(*_SIGNATURES) or has_centiloids))


def roster_id(identifier: str) -> str:
    """The RID within `0002`, `011_S_0002` or `12_011_S_0002`; any other ID as it is."""
    match = re.fullmatch(r"(?:(?:.+_)?\d{3}_[Ss]_)?(\d{1,5})", identifier)
    return str(int(match[1])) if match else identifier


@cache
def _bundled_map() -> ColumnMap:
    return read_map(bundled("maps/adni.toml"))


def map_for(table: TextTable, own: ColumnMap) -> ColumnMap:
    """The bundled map fitted to this table, under whatever the user's own map says."""
    names = list(table.cells.columns)
    declared = {column: own.columns[name] for name, column in columns.matching(own.columns, names).items()}
    usual = {"PTID": "participant_id", **_bundled_map().columns}
    sources = {usual[name]: column for name, column in columns.matching(usual, names).items()}
    taken = {columns.canonical(role) for role in declared.values()}
    roles = dict.fromkeys(names, columns.IGNORE)
    roles |= {column: role for role, column in sources.items() if role not in taken}
    roles |= {column: columns.canonical(role) for column, role in declared.items()}
    # -1 and -4 mean no value, except on the scales where they are real.
    real = (*columns.SIGNED_MEASURES, "participant_id", "years")
    missing = {column: ("-1", "-4") for role, column in sources.items() if role not in real}
    return replace(own, columns=roles, missing={**missing, **own.missing})


def harmonise(sheets: list[Sheet]) -> None:
    """Put every table of an ADNI import on RIDs and on ADNIMERGE's visits."""
    sheets = [sheet for sheet in sheets if _has_adni_ids(sheet)]
    for sheet in sheets:
        ids = sheet.fields["participant_id"]
        sheet.fields["participant_id"] = ids.map({name: roster_id(name) for name in ids.unique()})
        if sheet.holds_visits and "visit" in sheet.fields:
            _screening_as_baseline(sheet)
        if {"baseline_diagnosis", "visit"} <= set(sheet.fields):
            _refine_baseline_diagnosis(sheet.fields)
    dated = [sheet for sheet in sheets if {"visit", "visit_date"} <= set(sheet.fields) and sheet.holds_visits]
    anchors = [sheet for sheet in dated if "age" in sheet.fields]
    for sheet in dated:
        if anchors and "age" not in sheet.fields:
            _place_by_date(sheet, anchors[0])


def _has_adni_ids(sheet: Sheet) -> bool:
    """Another cohort's `007` must not become RID 7."""
    column = next(column for column, role in sheet.roles.items() if role == "participant_id")
    return columns.squeezed(column) in ("rid", "ptid") or "_S_" in sheet.fields["participant_id"].iloc[0]


def _screening_as_baseline(sheet: Sheet) -> None:
    """A screening result counts as the baseline one, unless baseline has its own."""
    ids, visit = sheet.fields["participant_id"], sheet.fields["visit"]
    screening = visit.isin(_SCREENING)
    superseded = np.zeros(len(visit), dtype=int)
    for name, values in sheet.measures.items():
        repeated = screening & values.notna() & ids.isin(ids[(visit == "bl") & values.notna()])
        sheet.measures[name] = values.mask(repeated)
        superseded += repeated.to_numpy()
    if superseded.any():
        sheet.notes.append(f"{superseded.sum():,} screening values gave way to the baseline visit's own.")
    sheet.fields["visit"] = visit.mask(screening, "bl")


def _refine_baseline_diagnosis(fields: pd.DataFrame) -> None:
    """DX knows three stages; DX_bl adds SMC, EMCI and LMCI, where the two agree."""
    fine = fields["baseline_diagnosis"]
    coarse = fields.get("diagnosis", pd.Series(None, fields.index, object))
    agrees = coarse.isna() | (fine.map(lambda stage: _STAGES.get(stage, stage)) == coarse)
    fields["diagnosis"] = fine.where((fields["visit"] == "bl") & agrees, coarse)


def _place_by_date(sheet: Sheet, anchor: Sheet) -> None:
    """A row with a code that ADNIMERGE lacks joins the nearest visit, or takes an age from its date."""
    key = ["participant_id", "visit"]
    is_known = pd.MultiIndex.from_frame(sheet.fields[key]).isin(pd.MultiIndex.from_frame(anchor.fields[key]))
    if is_known.all():
        return
    rows = sheet.fields[["participant_id"]].assign(date=_dates(sheet))[~is_known].dropna()
    visits = anchor.fields[[*key, "age"]].assign(date=_dates(anchor)).dropna()
    nearest = pd.merge_asof(
        rows.sort_values("date").reset_index(names="row"),
        visits.assign(visit_date=visits["date"]).sort_values("date"),
        on="date",
        by="participant_id",
        direction="nearest",
    ).dropna()
    nearest["days"] = (nearest["date"] - nearest["visit_date"]).dt.days
    nearest = nearest.sort_values("days", key=abs, kind="stable").set_index("row")
    is_taken = pd.MultiIndex.from_frame(nearest[key]).isin(pd.MultiIndex.from_frame(sheet.fields[key]))
    joins = (nearest["days"].abs() <= SAME_VISIT_DAYS) & ~is_taken & ~nearest.duplicated(key)
    own = nearest[~joins]
    sheet.fields.loc[nearest.index, "visit"] = nearest["visit"].where(joins, nearest["date"].astype(str))
    sheet.fields["age"] = (own["age"] + own["days"] / 365.25).reindex(sheet.fields.index)
    if len(nearest):
        sheet.notes.append(
            f"{len(nearest):,} rows have a visit code that {anchor.name} lacks: {joins.sum():,} joined a "
            f"visit within {SAME_VISIT_DAYS} days, and {len(own):,} became visits of their own."
        )


def _dates(sheet: Sheet) -> pd.Series:
    written = sheet.fields["visit_date"]
    readings = [pd.to_datetime(written, format=spelling, errors="coerce") for spelling in _DATE_FORMATS]
    complete = [dates for dates in readings if dates.count() == written.count()]
    if complete and all(dates.equals(complete[0]) for dates in complete):
        return complete[0].astype("datetime64[ns]")
    best = max(readings, key=pd.Series.count)
    row = (written.dropna() if complete else written[written.notna() & best.isna()]).index[0]
    raise InputError(
        f'{sheet.name}, row {row}: the date "{written[row]}" is unclear. Write dates as 2011-03-25.'
    )


def add_centiloids(visits: pd.DataFrame) -> list[str]:
    """Fill amyloid_centiloid from the SUVRs wherever no Centiloid value was supplied."""
    notes = []
    for tracer, (slope, intercept) in CENTILOIDS.items():
        if tracer in visits:
            known = visits.get("amyloid_centiloid", pd.Series(np.nan, visits.index))
            visits["amyloid_centiloid"] = known.fillna(slope * visits[tracer] + intercept)
            if count := visits["amyloid_centiloid"].count() - known.count():
                notes.append(f"{count:,} Centiloid values are {slope} × {tracer.upper()} − {-intercept}.")
    if "pib" in visits and visits["pib"].notna().any():
        notes.append("PIB is kept as an SUVR: the published Centiloid equation does not fit ADNI's values.")
    return notes
