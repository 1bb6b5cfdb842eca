"""Random access to fixed-width rows of bytes that lie in a file in runs."""

import mmap
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from prsight.genetics.calls import Bytes, Indices, block_rows


@dataclass(frozen=True)
class RowFile:
    """Run `i` begins at byte `offsets[i]`. Every run but the last has `run_rows` rows."""

    path: Path
    width: int
    n_rows: int
    run_rows: int
    offsets: tuple[int, ...]

    @classmethod
    def unbroken(cls, path: Path, width: int, n_rows: int, offset: int = 0) -> "RowFile":
        run_rows = block_rows(width)
        offsets = range(offset, offset + n_rows * width, run_rows * width)
        return cls(path, width, n_rows, run_rows, tuple(offsets))

    def read(self, rows: Indices) -> Bytes:
        """The rows, in the order asked."""
        if np.any(rows[1:] < rows[:-1]):
            distinct, order = np.unique(rows, return_inverse=True)
            return self.read(distinct)[order]
        data = np.empty((len(rows), self.width), np.uint8)
        if not len(rows):
            return data
        if rows[0] < 0 or rows[-1] >= self.n_rows:
            raise IndexError(f"rows run from 0 to {self.n_rows - 1}")
        runs, within = np.divmod(rows, self.run_rows)
        bounds = [0, *(np.flatnonzero(np.diff(runs)) + 1), len(rows)]
        with self.path.open("rb", buffering=0) as file:
            for start, end in pairwise(bounds):
                self._gather(file.fileno(), int(runs[start]), within[start:end], data[start:end])
        return data

    def rows_in(self, run: int) -> int:
        return min(self.run_rows, self.n_rows - run * self.run_rows)

    def verify(self, run: int, data: Bytes, rows: Indices) -> None:
        """For a file that has checksums: raise unless these rows of the run's `data` are sound."""

    def _gather(self, descriptor: int, run: int, rows: Indices, out: Bytes) -> None:
        # One run is mapped at a time: a map of the whole file would count as the process's memory.
        offset = self.offsets[run]
        lead = offset % mmap.ALLOCATIONGRANULARITY
        length = lead + self.rows_in(run) * self.width
        window = mmap.mmap(descriptor, length, access=mmap.ACCESS_READ, offset=offset - lead)
        data = np.frombuffer(window, np.uint8, offset=lead).reshape(-1, self.width)
        self.verify(run, data, rows)
        data.take(rows, axis=0, out=out, mode="clip")
