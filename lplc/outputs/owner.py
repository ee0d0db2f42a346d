"""The one way in which a command writes the user's files.

A file is replaced or deleted only if lplc wrote it, nobody has changed it since, and it is no input. To know that, each
folder has a hidden list of the digests that lplc wrote there. Lines are only added to the list, and before their files
are in place. So it needs no lock, and after a kill at any moment both the old and the new files are known.
"""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from lplc.errors import InputError
from lplc.files import draft_of, reading_files, to_disk, write_atomically, writing_to
from lplc.outputs.older import older_command

DIGESTS = ".lplc-digests"
ELSEWHERE = "Choose another place with --out."
_LINE_START = b'\n{"format_version": '


@dataclass(frozen=True)
class Output:
    """What one command writes to one folder. Files are named by their paths from that folder, with slashes."""

    folder: Path
    command: str
    inputs: Sequence[Path] = ()  # the files that the command reads

    def check(self, names: Iterable[str]) -> None:
        """Raise ``InputError`` if writing these files would lose something. It writes nothing itself."""
        if os.path.isfile(self.folder):  # noqa: PTH113 (Path.is_file raises where it may not look)
            raise InputError(f"cannot write to {self.folder}: it is a file. {ELSEWHERE}")
        noted = self._noted()
        reasons = {name: self._why_kept(name, noted) for name in names if os.path.lexists(self.folder / name)}
        if kept := [f"{self.folder / name} {reason}" for name, reason in reasons.items() if reason]:
            they, them = ("they", "them") if len(kept) > 1 else ("it", "it")
            raise InputError(
                f"{'; '.join(kept)}, so {they} will not be replaced. Move {them} away, or choose another place with "
                "--out."
            )

    def reserve(self, names: Iterable[str]) -> None:
        """Check the names and create the folder, so that a place that cannot serve is refused before the work."""
        self.check(names)
        with writing_to(self.folder, ELSEWHERE), tempfile.TemporaryFile(dir=self.folder):
            pass

    def own_files(self, *patterns: str) -> list[str]:
        """Name the files that match a glob pattern, and that this command wrote and may delete."""
        paths = [path for pattern in patterns for path in sorted(self.folder.glob(pattern))]
        names, noted = [path.relative_to(self.folder).as_posix() for path in paths], self._noted()
        return [name for name in names if not self._is_input(name) and self._writer(name, noted) == self.command]

    def holds(self, name: str, content: str | bytes) -> bool:
        """Tell whether the folder has this file with this content already."""
        with suppress(OSError):
            return (self.folder / name).read_bytes() == _encoded(content)
        return False

    def write(self, contents: Mapping[str, str | bytes], outdated: Iterable[str] = ()) -> None:
        """Write all files and delete the ``outdated`` ones, which come from ``own_files``, or else change nothing.

        The first file goes first and comes back last, so that no kill leaves a manifest beside another run's tables.
        """
        with ExitStack() as stack:
            drafts = {name: stack.enter_context(draft_of(self.folder / name)) for name in contents}
            for name, content in contents.items():
                with _filling(drafts[name]) as file:
                    file.write(_encoded(content))
            names = list(dict.fromkeys([*drafts, *outdated]))
            self._note(drafts, names)
            self._swap(drafts, names)

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        """Yield one file to fill, which may be large. It takes its place once it is whole."""
        with draft_of(self.folder / name) as draft:
            with _filling(draft) as file:
                yield file
            self._note({name: draft}, [name])
            with self._replacing(name):
                draft.replace(self.folder / name)

    def hand_over(self, name: str, text: str) -> None:
        """Write a file that is the user's from now on, so that no command replaces it."""
        self.check([name])
        with writing_to(self.folder, ELSEWHERE):
            write_atomically({self.folder / name: text})

    def _why_kept(self, name: str, noted: Mapping[str, Mapping[str, str]]) -> str | None:
        path = self.folder / name
        if self._is_input(name):
            return "is an input of this command"
        writer = self._writer(name, noted)
        if writer == self.command or (_is_plain_file(path) and path.stat().st_size == 0):
            return None
        if writer:
            return f"is a file of `lplc {writer}`"
        return "has changed since lplc wrote it" if name in noted else "was not written by lplc"

    def _is_input(self, name: str) -> bool:
        path = self.folder / name
        return path.exists() and any(os.access(file, os.F_OK) and path.samefile(file) for file in self.inputs)

    @reading_files()
    def _writer(self, name: str, noted: Mapping[str, Mapping[str, str]]) -> str | None:
        """Return the command that wrote the file as it is now, if any did."""
        path = self.folder / name
        if not _is_plain_file(path):
            return None
        return noted[name].get(_digest(path)) if name in noted else older_command(self.folder, name)

    @reading_files()
    def _noted(self) -> dict[str, dict[str, str]]:
        """Read the folder's list: for each name, the command that wrote each digest."""
        path = self.folder / DIGESTS
        text = path.read_bytes().replace(b"\r", b"") if os.path.lexists(path) else b""
        if not _LINE_START.startswith(text[: len(_LINE_START)]):
            raise InputError(f"{path} was not written by lplc, which needs that name. {ELSEWHERE}")
        noted: dict[str, dict[str, str]] = {}
        for line in text.splitlines():
            with suppress(ValueError):  # a line that a full disk has cut short
                match json.loads(line):
                    case {"format_version": 1, "file": name, "command": command, "digest": digest}:
                        noted.setdefault(name, {})[digest] = command
        return noted

    def _note(self, drafts: Mapping[str, Path], old_names: Sequence[str]) -> None:
        """Check the names once more, since the work may have been long, and add the drafts to the folder's list."""
        self.check(drafts)
        noted = self._noted()
        # Older files are noted too, since the manifest that implies them is about to go.
        older = {name: self._writer(name, noted) for name in old_names if name not in noted}
        entries = [(name, command, _digest(self.folder / name)) for name, command in older.items() if command]
        entries += [(name, self.command, _digest(draft)) for name, draft in drafts.items()]
        lines = [
            {"format_version": 1, "file": name, "command": command, "digest": digest}
            for name, command, digest in entries
            if noted.get(name, {}).get(digest) != command
        ]
        with writing_to(self.folder, ELSEWHERE), (self.folder / DIGESTS).open("ab") as file:
            file.write("".join(f"\n{json.dumps(line)}" for line in lines).encode())
            to_disk(file)

    def _swap(self, drafts: Mapping[str, Path], old_names: Sequence[str]) -> None:
        """Move all old files aside and then all drafts in. If a move fails, those before it are undone."""
        with ExitStack() as old_files, ExitStack() as undo:
            for name in old_names:
                if (path := self.folder / name).exists():
                    aside = old_files.enter_context(draft_of(path))
                    with self._replacing(name):
                        path.rename(aside)
                        undo.callback(aside.rename, path)
            for name, draft in reversed(list(drafts.items())):
                with self._replacing(name):
                    undo.callback(draft.replace(self.folder / name).unlink)
            undo.pop_all()

    @contextmanager
    def _replacing(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"cannot replace {self.folder / name}: {error.strerror}. If it is open in a program such as Excel, "
                "close it, and run the command again. The folder's files are as they were."
            ) from error


@contextmanager
def _filling(draft: Path) -> Iterator[BinaryIO]:
    with writing_to(draft.parent, ELSEWHERE), draft.open("xb") as file:
        yield file
        to_disk(file)


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _digest(path: Path) -> str:
    """Leave out carriage returns, which git adds to text files on Windows."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block.replace(b"\r", b""))
    return digest.hexdigest()
