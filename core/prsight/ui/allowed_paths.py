"""Paths typed by someone who may name files only under certain folders.

Nothing outside those folders is looked at, so no answer can depend on what is there.
"""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from prsight.errors import InputError

_MOST_LINKS = 40


class AllowedFolders:
    def __init__(self, listed: Iterable[str]) -> None:
        self._names: list[str] = []
        self._folders: list[Path] = []
        self._on_the_way: set[Path] = set()
        for name in listed:
            with suppress(OSError, RuntimeError, ValueError):
                folder = Path(name).expanduser()
                if folder.is_absolute() and folder.is_dir():
                    self._on_the_way.update(_steps(folder))
                    self._folders.append(folder.resolve())
                    self._names.append(name)

    def files(self, line: str) -> list[str]:
        """The files that a path or a pattern names. Any way out of the folders refuses the whole line."""
        try:
            found = [path for path in self._expand(Path(line).expanduser().absolute()) if path.is_file()]
            for path in found:
                self._check_companions(path)
        except (OSError, RuntimeError, ValueError):
            raise self._refusal(line) from None
        return sorted(map(str, found))

    def _expand(self, pattern: Path) -> list[Path]:
        """A part at a time, since `glob` would follow a link and list what lies outside."""
        paths = [Path(pattern.anchor)]
        for part in pattern.parts[1:]:
            paths = [match for folder in paths for match in self._matches(folder, part)]
        if not all(self._is_inside(self._followed(path)) for path in paths):
            raise PermissionError
        return paths

    def _matches(self, folder: Path, part: str) -> list[Path]:
        self._followed(folder / part)
        if glob.escape(part) == part or os.path.lexists(folder / part):
            return [folder / part]
        return [folder / name for name in glob.glob(part, root_dir=folder)]  # noqa: PTH207

    def _check_companions(self, path: Path) -> None:
        """Readers also open x.bim beside x.bed, x.bgen.bgi beside x.bgen, and so on: any such name counts."""
        if not self._is_inside(self._followed(path.parent)):
            raise PermissionError
        for beside in path.parent.iterdir():
            if beside.name.casefold().startswith(f"{path.stem.casefold()}."):
                try:
                    self._followed(beside)
                except OSError:
                    raise self._refusal(f"{beside}, which goes with {path.name}") from None

    def _followed(self, path: Path) -> Path:
        """Where the path ends, unless it strays from the folders and the way to them."""
        for step in _steps(path):
            if not (self._is_inside(step) or step in self._on_the_way):
                raise PermissionError
        return path.resolve()

    def _is_inside(self, place: Path) -> bool:
        return any(map(place.is_relative_to, self._folders))

    def _refusal(self, what: str) -> InputError:
        if not self._names:
            return InputError(
                "Your account cannot name files on this server. Upload the file, "
                "or ask the server's owner to list its folder in allowed_folders."
            )
        return InputError(
            f"Your account cannot use {what}. It can name files only under {', '.join(self._names)}, "
            "and no link may lead out of there."
        )


def _steps(path: Path) -> Iterator[Path]:
    """Each place that the system passes in following `path`, given out before it is looked at."""
    place, ahead, links = Path(), list(path.parts), 0
    while ahead:
        part = ahead.pop(0)
        place = place.parent if part == ".." else place / part
        yield place
        if place.is_symlink():
            if (links := links + 1) > _MOST_LINKS:
                raise OSError(f"{path} has too many links.")
            place, ahead = place.parent, [*place.readlink().parts, *ahead]
