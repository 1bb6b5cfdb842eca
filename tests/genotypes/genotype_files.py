"""Small cohorts, written by other means than the code under test."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from bed_reader import to_bed

from prsight.importing.genotypes import import_genotypes
from prsight.study.draft import Draft
from prsight.study.genotypes import read_dosages

ALLELES = [("A", "G"), ("C", "T"), ("T", "G"), ("C", "A")]


@dataclass(frozen=True)
class Cohort:
    ids: np.ndarray
    variants: pd.DataFrame  # chrom, pos, variant_id, ref, alt
    dosages: np.ndarray  # people x variants

    def people(self, rows):
        return replace(self, ids=self.ids[rows], dosages=self.dosages[rows])

    def where(self, columns):
        return replace(
            self, variants=self.variants[columns].reset_index(drop=True), dosages=self.dosages[:, columns]
        )

    def swapped(self, columns):
        variants = self.variants.copy()
        variants.loc[columns, ["ref", "alt"]] = variants.loc[columns, ["alt", "ref"]].to_numpy()
        return replace(self, variants=variants, dosages=np.where(columns, 2 - self.dosages, self.dosages))

    def bed(self, path):
        names = {
            "chrom": "chromosome",
            "pos": "bp_position",
            "variant_id": "sid",
            "alt": "allele_1",
            "ref": "allele_2",
        }
        properties = {name: self.variants[column].tolist() for column, name in names.items()}
        to_bed(path, self.dosages.copy(), properties={"iid": list(self.ids), **properties})
        return path

    def vcf(self, path):
        lines = []
        for variant, dosages in zip(self.variants.itertuples(index=False), self.dosages.T, strict=True):
            cells = ["./." if np.isnan(dosage) else ["0/0", "0/1", "1/1"][int(dosage)] for dosage in dosages]
            lines.append(" ".join([*map(str, variant), ". . . GT", *cells]))
        return write_vcf(path, self.ids, lines)


def cohort(people=30, variants=40, *, seed=0, missing=0.0, populations=(1.0,), fst=0.1, chromosomes=4):
    rng = np.random.default_rng(seed)
    ancestral = rng.uniform(0.15, 0.85, variants)
    shape = (1 - fst) / fst
    frequency = rng.beta(ancestral * shape, (1 - ancestral) * shape, (len(populations), variants))
    origin = np.searchsorted(np.cumsum(populations), (np.arange(people) + 0.5) / people)
    dosages = rng.binomial(2, frequency[origin]).astype(float)
    dosages[rng.random(dosages.shape) < missing] = np.nan
    index = np.arange(variants)
    ref, alt = zip(*(ALLELES[number % len(ALLELES)] for number in index), strict=True)
    chrom = (1 + index * chromosomes // variants).astype(str)
    names = [f"v{number}" for number in index]
    table = pd.DataFrame(
        {"chrom": chrom, "pos": 1000 * (index + 1), "variant_id": names, "ref": ref, "alt": alt}
    )
    return Cohort(np.array([f"P{number:05}" for number in range(people)], dtype=object), table, dosages)


def write_vcf(path, ids, lines):
    """Each line is given with spaces for tabs."""
    header = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID={chrom}>" for chrom in dict.fromkeys(line.split()[0] for line in lines)),
        '##INFO=<ID=R2,Number=A,Type=Float,Description="">',
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="">',
        '##FORMAT=<ID=DS,Number=A,Type=Float,Description="">',
        "\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *ids]),
    ]
    path.write_text("\n".join([*header, *("\t".join(line.split()) for line in lines)]) + "\n")
    return path


def imported(folder, *paths, build="other", kinship=None):
    with Draft(folder / f"study-{len(list(folder.iterdir()))}") as draft:
        import_genotypes(draft, paths, build=build, kinship=kinship)
    return draft.study


def stored(study):
    """Every stored dosage, people x variants."""
    return read_dosages(study, range(study.facts["genotypes"]["n_variants"]), impute=False)


def as_cohort(study, like):
    """The stored dosages in the order and orientation of `like`."""
    rows = pd.Index(study.table("samples")["sample_id"]).get_indexer(like.ids)
    variants = study.table("variants").set_index("variant_id").loc[like.variants["variant_id"]]
    dosages = stored(study)[rows][:, variants["variant_index"]]
    return np.where(variants["alt"].to_numpy() == like.variants["alt"].to_numpy(), dosages, 2 - dosages)


def notes(study):
    return " ".join(study.facts["genotypes"]["notes"])
