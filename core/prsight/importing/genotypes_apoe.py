"""Finding the two APOE SNPs among the variants of an import, and calling everyone from them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from prsight.genetics.apoe import APOE_CHROM, APOE_SNPS, alt_marks_haplotype, call_apoe
from prsight.genetics.qc import Values
from prsight.importing.genotypes_staged import StagedCalls


@dataclass(frozen=True)
class ApoeCalls:
    variants: dict[str, int]  # the variant_index of each SNP that is present
    genotypes: NDArray[np.object_]
    notes: list[str]


def find_apoe(calls: StagedCalls, variants: pa.Table, build: str, call_rate: Values) -> ApoeCalls:
    found, dosages, notes = {}, {}, []
    for rsid, snp in APOE_SNPS.items():
        named = pc.equal(variants["variant_id"], rsid)
        wanted = named
        if build in snp.positions:
            # Position wins over the name, which counts only for a variant that has no position.
            placed = pc.and_(
                pc.equal(variants["chrom"], APOE_CHROM), pc.equal(variants["pos"], snp.positions[build])
            )
            wanted = pc.or_(placed, pc.and_(named, pc.less_equal(variants["pos"], 0)))
            if pc.any(pc.and_not(named, wanted)).as_py():
                notes.append(
                    f"A variant named {rsid} is not at its {build} position; APOE is called by position."
                )
        rows = [int(row) for row in np.flatnonzero(wanted)]
        marks = {
            row: alt_marks_haplotype(rsid, variants["ref"][row].as_py(), variants["alt"][row].as_py())
            for row in rows
        }
        if usable := [row for row in rows if marks[row] is not None]:
            found[rsid] = row = max(usable, key=call_rate.__getitem__)
            alt_dosage = calls.block(np.array([row])).dosages()[0]
            dosages[snp.haplotype] = alt_dosage if marks[row] else 2 - alt_dosage
    if absent := [rsid for rsid in APOE_SNPS if rsid not in found]:
        notes.append(f"APOE was not called from the genotypes, which lack {' and '.join(absent)}.")
        return ApoeCalls(found, np.full(calls.n_samples, None), notes)
    genotypes = call_apoe(dosages["e2"], dosages["e4"])
    if unknown := sum(genotype is None for genotype in genotypes):
        notes.append(f"The two SNPs leave APOE unknown for {unknown:,} of {len(genotypes):,} people.")
    return ApoeCalls(found, genotypes, notes)
