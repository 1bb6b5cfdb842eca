"""Small simulated input files for the tests of importing."""

import io

import numpy as np
import pandas as pd
from bed_reader import to_bed

from prsight.importing.phenotypes import join_sheets, read_phenotypes
from prsight.readers.column_map import parse_map

VISITS = """\
participant_id,age,sex,education,cohort,diagnosis,apoe,csf_abeta42,adni_mem
007,70.5,male,16,Zürich,CN,e3/e4,1250.5,0.52
007,71.75,male,16,Zürich,MCI,e3/e4,,-0.25
012,65.25,female,12,Málaga,MCI,e3/e3,880.25,-1.1
012,67.5,female,12,Málaga,dementia,e3/e3,790,-1.75
A13,80.1,female,18,Zürich,,e2/e3,1700,1.2
"""


def write(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def read(*paths, map=""):
    return join_sheets(read_phenotypes(list(paths), parse_map(map)))


def visits_frame():
    return pd.read_csv(io.StringIO(VISITS), dtype={"participant_id": str})


def write_bed(folder, ids, families=None, apoe=None, name="calls"):
    """The two APOE SNPs in GRCh38, and one other."""
    apoe = apoe or [("e3/e3", "e3/e4", "e2/e3")[position % 3] for position in range(len(ids))]
    calls = [
        [position % 3, genotype.count("4"), genotype.count("2")] for position, genotype in enumerate(apoe)
    ]
    properties = {
        "iid": ids,
        "fid": families or ["0"] * len(ids),
        "sid": ["rs6733839", "rs429358", "rs7412"],
        "chromosome": ["2", "19", "19"],
        "bp_position": [127135234, 44908684, 44908822],
        "allele_1": ["T", "C", "T"],
        "allele_2": ["C", "T", "C"],
    }
    to_bed(folder / f"{name}.bed", np.array(calls, dtype=float), properties=properties)
    return folder / f"{name}.bed"
