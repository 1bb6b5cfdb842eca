"""Genotype files into a draft: the tables genotypes, variants, samples, relatives and panel."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from prsight.genetics import qc
from prsight.genetics.builds import OTHER, build_evidence, build_named, settle_build
from prsight.genetics.calls import GenotypeBlock, Indices
from prsight.importing.genotypes_apoe import find_apoe
from prsight.importing.genotypes_checks import CallChecks, check_calls, check_equilibrium
from prsight.importing.genotypes_relatives import find_relatives
from prsight.importing.genotypes_staged import StagedCalls
from prsight.importing.genotypes_structure import GoodCalls, find_ancestry
from prsight.progress import Progress, part, silent
from prsight.readers.genotypes.combined import CombinedFiles
from prsight.readers.genotypes.formats import distinct_paths, files_of, read_all
from prsight.readers.text import reading
from prsight.study.draft import Draft
from prsight.study.files import digest_of, file_digest
from prsight.study.genotype_file import genotype_rows, write_genotypes

# The size in which DuckDB shares a scan among its threads.
_VARIANTS_A_GROUP = 122_880


def import_genotypes(
    draft: Draft,
    paths: Sequence[str | Path],
    *,
    build: str | None = None,
    kinship: pd.DataFrame | None = None,
    progress: Progress = silent,
) -> None:
    """Stage the files as the study's genotypes. `kinship` is what `read_relatives` returns."""
    declared = None if build is None else build_named(build)
    scratch = draft.scratch("decoded")
    scratch.mkdir(exist_ok=True)
    files = read_all(distinct_paths(paths), scratch, part(progress, 0, 0.3))
    build, build_note = settle_build(
        [build_evidence(file.path.name, file.variants) for file in files], declared
    )
    combined = CombinedFiles(files)
    samples, variants = combined.samples, combined.variants
    calls, checks, sources = _store_and_check(draft, combined, part(progress, 0.3, 0.6))
    notes = [build_note, *combined.notes(), *_absent_chromosomes(variants, build)]
    panel = GoodCalls(calls, variants, samples["sample_id"], checks)
    ancestry = find_ancestry(panel, build, part(progress, 0.6, 0.75))
    relatives = find_relatives(panel, ancestry.n_unlinked, samples, kinship, part(progress, 0.75, 0.9))
    progress(0.9, "Testing Hardy-Weinberg equilibrium")
    apoe = find_apoe(calls, variants, build, checks.call_rate)
    hwe_p, variant_qc = check_equilibrium(
        calls, checks, ancestry.main_cluster, exempt=list(apoe.variants.values())
    )

    measured = {
        "alt_frequency": checks.tally.alt_frequency,
        "call_rate": checks.call_rate,
        "hwe_p": hwe_p,
        "imputation_r2": checks.imputation_r2,
    }
    draft.put_file(
        "variants", _write_variants(draft.scratch("variants.parquet"), variants, measured, variant_qc)
    )
    people = samples[["sample_id", "family_id", "sex"]].assign(
        call_rate=checks.sample_call_rate,
        qc=np.asarray(checks.sample_qc),
        apoe=apoe.genotypes,
        family=relatives.families,
        main_ancestry=ancestry.main_cluster,
    )
    draft.put_frame("samples", people.join(ancestry.pcs).reset_index(names="sample_index"))
    draft.put_frame("relatives", relatives.pairs)
    draft.put_frame("panel", _panel_table(ancestry.variants, relatives.variants))
    draft.put_file("genotypes", calls.rows.path, digest_of([source["sha256"] for source in sources]))
    facts = {
        "n_samples": len(samples),
        "n_variants": len(variants),
        "packed": combined.packed,
        "sample_qc": qc.label_counts(checks.sample_qc),
        "variant_qc": qc.label_counts(variant_qc),
        "apoe_variants": apoe.variants,
        "pc_eigenvalues": ancestry.eigenvalues,
        "relatives": relatives.method,
        "notes": [*notes, *checks.notes, *apoe.notes, *ancestry.notes, *relatives.notes],
        "sources": sources,
    }
    draft.set_facts(build=build, genotypes=facts)


def genotype_sources(paths: Sequence[str | Path]) -> list[dict[str, str]]:
    """The name and SHA-256 of each file that an import of these paths reads."""
    sources = []
    for path in distinct_paths(paths):
        for file in files_of(path):
            with reading(file):
                sources.append({"name": file.name, "sha256": file_digest(file)})
    return sources


def _store_and_check(
    draft: Draft, combined: CombinedFiles, progress: Progress
) -> tuple[StagedCalls, CallChecks, list[dict[str, str]]]:
    """Writing keeps one core busy, so the digests and, for a single file, the checks go on meanwhile."""
    stored, n_samples = draft.scratch("genotypes.parquet"), len(combined.samples)
    with ThreadPoolExecutor(1) as meanwhile:
        sources = meanwhile.submit(genotype_sources, [file.path for file in combined.files])
        checking = None
        if len(combined.files) == 1:
            in_source = StagedCalls(combined.files[0].rows, combined.packed, n_samples)
            checking = meanwhile.submit(copy_context().run, check_calls, in_source, combined.variants)
        blocks = _reported(combined, part(progress, 0, 0.8))
        draft.put_frame("genotype_checksums", write_genotypes(stored, blocks, combined.width))
        progress(0.8, "Checking call rates")
        calls = StagedCalls(genotype_rows(stored), combined.packed, n_samples)
        checks = checking.result() if checking else check_calls(calls, combined.variants)
        return calls, checks, sources.result()


def _reported(combined: CombinedFiles, progress: Progress) -> Iterator[GenotypeBlock]:
    for block in combined.blocks():
        progress(block.variant_index[0] / len(combined.variants), "Storing genotypes")
        yield block


def _absent_chromosomes(variants: pa.Table, build: str) -> list[str]:
    present = set(pc.unique(variants["chrom"]).to_pylist())
    absent = [chrom for chrom in qc.AUTOSOMES if chrom not in present]
    if build == OTHER:
        # Another species may have fewer, so only gaps count.
        last = max(map(int, present.intersection(qc.AUTOSOMES)), default=0)
        absent = [chrom for chrom in absent if int(chrom) < last]
    if not absent:
        return []
    return [
        f"The genotypes have no variants on chromosome{'s' if len(absent) > 1 else ''} {', '.join(absent)}."
    ]


def _write_variants(
    file: Path, variants: pa.Table, measured: dict[str, qc.Values], labels: pd.Categorical
) -> Path:
    table = pa.table(
        {
            "variant_index": np.arange(len(variants), dtype=np.int32),
            **{name: variants[name] for name in ("chrom", "pos", "variant_id", "ref", "alt")},
            **{name: pa.array(values, from_pandas=True) for name, values in measured.items()},
            "qc": pa.array(labels),
        }
    )
    pq.write_table(
        table,
        file,
        row_group_size=_VARIANTS_A_GROUP,
        use_dictionary=["chrom", "ref", "alt", "call_rate", "qc"],
        write_statistics=["variant_index", "chrom", "pos"],
        store_schema=False,
    )
    return file


def _panel_table(for_pcs: Indices, for_kinship: Indices) -> pd.DataFrame:
    used = np.union1d(for_pcs, for_kinship)
    return pd.DataFrame(
        {"variant_index": used, "pcs": np.isin(used, for_pcs), "kinship": np.isin(used, for_kinship)}
    )
