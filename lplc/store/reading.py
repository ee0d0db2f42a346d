"""Read a result folder back. Only its CSV and JSON files are used, so it needs neither records nor data."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from lplc.config.sections import dotted, locate
from lplc.errors import InputError, refuse_newer
from lplc.store import sweeps
from lplc.store.csv_files import read_frame
from lplc.store.folder import MANIFEST
from lplc.store.manifest import FORMAT_VERSION, SWEEP_VERSION, TIMING, RunManifest, SweepManifest, TimingManifest


@dataclass(frozen=True)
class StoredRun:
    """The files of ``lplc run``. Each frame is the CSV file of its name, or None if the folder lacks that."""

    manifest: RunManifest
    runs: pd.DataFrame
    summary: pd.DataFrame
    comparisons: pd.DataFrame | None
    predictions: pd.DataFrame | None
    confusion: pd.DataFrame | None

    @property
    def finished(self) -> pd.DataFrame:
        """The summary of the rows that finished every split, indexed by their names."""
        return self.summary[self.summary["n_splits"] == self.manifest.data.n_splits].set_index("method")


@dataclass(frozen=True)
class StoredTiming:
    """The files of ``lplc timing``."""

    manifest: TimingManifest
    runs: pd.DataFrame
    summary: pd.DataFrame


@dataclass(frozen=True)
class StoredSweep:
    """The files of one sweep."""

    manifest: SweepManifest
    frame: pd.DataFrame
    picture: bytes  # its figure as a PNG file
    pdf: bytes | None  # the same as a PDF file, unless that was deleted


@dataclass(frozen=True)
class StoredFolder:
    """A result folder. It holds a run, sweeps or both, or else the times of ``lplc timing``."""

    path: Path
    name: str
    run: StoredRun | None
    sweeps: list[StoredSweep]
    timing: StoredTiming | None = None


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Blame errors on the folder's files. One that was edited or cut short shows as almost any type of error."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, ValidationError):
            key, problem = locate(error)
            cause = f"{dotted(key)} {problem}"
        raise InputError(
            f"{folder} has a file that is not as lplc wrote it ({cause}). "
            "Move that file away, and run its command again: the stored fits are used."
        ) from error


def read_folder(folder: Path) -> StoredFolder:
    """Read all results in a folder. Its sweeps come in their config's order."""
    with reading(folder):
        manifest = _read_json(folder / MANIFEST, FORMAT_VERSION) if (folder / MANIFEST).exists() else {}
        if manifest.get("command") == TIMING:
            frames = read_frame(folder / "runs.csv"), read_frame(folder / "summary.csv")
            return StoredFolder(folder, TIMING, None, [], StoredTiming(TimingManifest(**manifest), *frames))
        run = _read_run(folder, RunManifest(**manifest)) if manifest else None
        found = [_read_sweep(path) for path in sorted((folder / sweeps.FOLDER).glob("[!.]*.json"))]
        if not (run or found):
            raise InputError(
                f"{folder} is no result folder: it has neither manifest.json nor sweeps. Run a config first."
            )
        found.sort(key=lambda sweep: list(sweep.manifest.config.sweeps).index(sweep.manifest.name))
        return StoredFolder(folder, (run or found[0]).manifest.config.name, run, found)


def _read_json(path: Path, known_version: int) -> dict[str, Any]:
    keys = json.loads(path.read_bytes())
    refuse_newer(path, keys["format_version"], known_version)
    return keys


def _read_run(folder: Path, manifest: RunManifest) -> StoredRun:
    runs, summary = read_frame(folder / "runs.csv"), read_frame(folder / "summary.csv")
    if list(summary["method"]) != list(manifest.config.methods):
        raise ValueError("summary.csv does not have the manifest's rows in their order")
    names = ("comparisons.csv", "predictions.csv", "confusion.csv")
    # A run of several splits writes no predictions, so a file of that name is the user's.
    written = [name for name in names if name != "predictions.csv" or manifest.data.n_splits == 1]
    frames = {name: read_frame(folder / name) for name in written if (folder / name).exists()}
    return StoredRun(manifest, runs, summary, *map(frames.get, names))


def _read_sweep(path: Path) -> StoredSweep:
    manifest = SweepManifest(**_read_json(path, SWEEP_VERSION))
    frame = read_frame(path.with_suffix(".csv"), manifest.axes)
    pdf = path.with_suffix(".pdf").read_bytes() if path.with_suffix(".pdf").exists() else None
    return StoredSweep(manifest, frame, path.with_suffix(".png").read_bytes(), pdf)
