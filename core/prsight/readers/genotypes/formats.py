"""Which reader a genotype file needs, and which files go with it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from prsight.errors import InputError
from prsight.parallel import map_tasks
from prsight.progress import Progress, part, silent
from prsight.readers.genotypes.bed import read_bed
from prsight.readers.genotypes.source import GenotypeFile
from prsight.readers.text import reading

FORMATS = {
    ".bed": "bed",
    ".pgen": "pgen",
    ".vcf": "vcf",
    ".vcf.gz": "vcf",
    ".vcf.bgz": "vcf",
    ".bcf": "vcf",
    ".bgen": "bgen",
}
# For each file that must lie beside it, the endings that will do.
_COMPANIONS: dict[str, list[tuple[str, ...]]] = {
    "bed": [(".bim",), (".fam",)],
    "pgen": [(".pvar", ".pvar.zst", ".bim"), (".psam", ".fam")],
}
_WORTH_PROCESSES_BYTES = 10_000_000


def distinct_paths(paths: Iterable[str | Path]) -> list[Path]:
    """Each file once, in an order that does not depend on how they were listed."""
    # Links are not followed: a file's companions lie beside the name that the user gave.
    named = {Path(path).expanduser().absolute() for path in paths}
    return sorted({path.resolve(): path for path in sorted(named)}.values())


def files_of(path: Path) -> list[Path]:
    """The file, followed by those that describe its variants and people."""
    kind = _format_of(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    files = [path]
    for endings in _COMPANIONS.get(kind, []):
        found = [beside for beside in map(path.with_suffix, endings) if beside.is_file()]
        if not found:
            raise InputError(f"{path.name} needs {path.with_suffix(endings[0]).name} in the same folder.")
        files.append(found[0])
    if kind == "bgen" and path.with_suffix(".sample").is_file():
        files.append(path.with_suffix(".sample"))
    return files


def read_all(paths: Sequence[Path], scratch: Path, progress: Progress = silent) -> list[GenotypeFile]:
    """Read each file, using the folder `scratch`. Large sets are decoded several files at a time."""
    for path in paths:
        files_of(path)  # a missing file is named before any is read
    sizes = [path.stat().st_size for path in paths if _format_of(path) != "bed"]
    tasks = [(path, scratch / f"calls-{number}.rows") for number, path in enumerate(paths)]
    files: list[GenotypeFile] = []
    if len(sizes) > 1 and sum(sizes) > _WORTH_PROCESSES_BYTES:
        progress(0, f"Reading {len(paths)} genotype files")
        for file in map_tasks(_read_quietly, tasks, processes=True):
            files.append(file)
            progress(len(files) / len(paths), f"Reading {len(paths)} genotype files")
        return files
    for number, (path, rows) in enumerate(tasks):
        own = part(progress, number / len(paths), (number + 1) / len(paths))
        own(0, f"Reading {path.name}")
        files.append(read_genotypes(path, rows, own))
    return files


def _read_quietly(task: tuple[Path, Path]) -> GenotypeFile:
    return read_genotypes(*task)


def read_genotypes(path: Path, scratch: Path, progress: Progress = silent) -> GenotypeFile:
    """Read any of the formats. All but bed are decoded into the file `scratch`."""
    kind, companions = _format_of(path), files_of(path)[1:]
    with reading(path):
        path.open("rb").close()
    if kind == "bed":
        return read_bed(path, companions[0], companions[1])
    try:
        if kind == "pgen":
            from prsight.readers.genotypes.pgen import read_pgen

            return read_pgen(path, companions[0], companions[1], scratch, progress)
        if kind == "vcf":
            from prsight.readers.genotypes.vcf import read_vcf

            return read_vcf(path, scratch, progress)
        from prsight.readers.genotypes.bgen import read_bgen

        return read_bgen(path, companions[0] if companions else None, scratch, progress)
    except ModuleNotFoundError as error:
        raise InputError(
            f"Reading {path.name} needs {error.name}, which is not installed (it has no Windows build). "
            "Convert the file with plink2 --make-bed or --export bgen-1.2."
        ) from error


def _format_of(path: Path) -> str:
    for ending, kind in FORMATS.items():
        if path.name.lower().endswith(ending):
            return kind
    raise InputError(
        f"{path.name} is not a genotype file. Name the .bed, .pgen, .vcf, .vcf.gz, .bcf or .bgen file."
    )
