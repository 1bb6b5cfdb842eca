"""A simulated study, imported exactly as a real one is."""

from pathlib import Path
from tempfile import TemporaryDirectory

from prsight.errors import StudyError
from prsight.intake import import_study
from prsight.progress import Progress, part, silent
from prsight.simulate.files import write_cohort
from prsight.simulate.genome import BUILD
from prsight.simulate.presets import preset_named
from prsight.study.manifest import is_study
from prsight.study.store import Study


def demo(
    path: str | Path,
    *,
    preset: str = "teaching",
    seed: int = 0,
    people: int | None = None,
    variants: int | None = None,
    replace: bool = False,
    progress: Progress = silent,
) -> Study:
    """Simulate a study at `path`. `replace` overwrites another simulated study, never a real one."""
    design = preset_named(preset, people, variants)
    wanted = {"preset": preset, "seed": seed, "people": design.people, "variants": design.variants}
    if is_study(Path(path).expanduser()):
        existing = Study.open(path)
        if existing.simulated is None:
            raise StudyError(f"{path} holds a real study. Choose another folder for the simulated one.")
        if not replace:
            if wanted.items() <= existing.simulated.items():
                return existing
            raise StudyError(
                f"{path} holds a different simulated study. Choose another folder, or add --replace."
            )
    with TemporaryDirectory(prefix="prsight-simulated-") as folder:
        files = write_cohort(folder, preset, seed, people, variants, progress=part(progress, 0, 0.3))
        return import_study(
            path,
            phenotypes=[files.visits],
            genotypes=[files.bed],
            build=BUILD,
            kinship=files.pedigree,
            name=f"Simulated {preset} study",
            simulated=files.truth,
            replace=replace,
            progress=part(progress, 0.3, 1),
        )
