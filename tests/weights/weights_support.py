"""Small studies and weights files written out by the tests themselves."""

import numpy as np

import prsight
from prsight.study.records import Form
from prsight.study.runs import run_table
from prsight.study.scores import model_named, raw_values

HEADER = "rsID chr_name chr_position effect_allele other_allele effect_weight"
_CALLS = {0: "0/0", 1: "0/1", 2: "1/1", -1: "./."}


def people(count):
    return [f"p{number:04}" for number in range(count)]


def write_vcf(path, records, fields="GT"):
    """`records` are ("chrom pos id ref alt", calls); a call is ALT copies, -1 for missing, or VCF text."""
    lines = [
        "##fileformat=VCFv4.2",
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        '##FORMAT=<ID=DS,Number=A,Type=Float,Description="Dosage">',
        *(f"##contig=<ID={chrom}>" for chrom in dict.fromkeys(site.split()[0] for site, _ in records)),
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" + "\t".join(people(len(records[0][1]))),
    ]
    for site, calls in records:
        lines.append("\t".join([*site.split(), ".", ".", ".", fields, *(_CALLS.get(c, c) for c in calls)]))
    path.write_text("\n".join(lines) + "\n")
    return path


def study_of(folder, records, build="GRCh38", fields="GT", **options):
    folder.mkdir(exist_ok=True)
    vcf = write_vcf(folder / "calls.vcf", records, fields)
    return prsight.import_study(folder / "study", genotypes=[vcf], build=build, **options)


def weights_file(folder, *rows, header=HEADER, top="#genome_build=GRCh38", name="weights.txt"):
    """Cells are separated by spaces here and by tabs in the file; _ is an empty cell."""
    table = ["\t".join("" if cell == "_" else cell for cell in row.split()) for row in (header, *rows)]
    (folder / name).write_text("\n".join([*top.splitlines(), *table]) + "\n", encoding="utf-8")
    return folder / name


class Scored:
    """A stored score, as tests look at it."""

    def __init__(self, study, name="test"):
        self.study, self.name, self.model = study, name, model_named(study, name)
        self.run = self.model.run
        self.details = self.run.details
        self.summary = " ".join(self.details["summary"])
        self.log = run_table(study, self.run, "match_log")
        self.fates = list(self.log["fate"])
        assert sum(self.details["fates"].values()) == self.details["rows"]

    def series(self, threshold=None, with_apoe=True):
        return raw_values(self.study, self.model, Form(self.name, threshold, with_apoe)).sort_index()

    def raw(self, threshold=None, with_apoe=True):
        return self.series(threshold, with_apoe).to_numpy()


def scored(study, file, name="test", **options):
    return Scored(prsight.score(study, file, name=name, replace=True, **options), name)


def random_calls(seed, variants, count):
    rng = np.random.default_rng(seed)
    return rng.binomial(2, rng.uniform(0.2, 0.8, (variants, 1)), (variants, count))
