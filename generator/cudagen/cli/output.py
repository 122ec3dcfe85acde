"""Writes folders of generated files. Nothing else in cudagen writes to the user's disk.

A folder is rebuilt beside the old one and swapped in whole. Unchanged files and other people's files
are carried over as hard links, so they keep their identity and their times.
"""

import contextlib
import ctypes
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import InputError

MANIFEST = "manifest.txt"
_MANIFEST_HEADING = "# The files here that cudagen wrote. It changes and removes no others."
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


class Plan(NamedTuple):
    folder: Path
    changed: dict[str, bytes]
    carried: list[str]
    stale: list[str]

    @property
    def differences(self) -> list[str]:
        return sorted([*self.changed, *self.stale])


def _entries(folder: Path, prefix: str = "") -> Iterator[str]:
    """Files, links and empty folders, without Python's caches."""
    entries = list(os.scandir(folder))
    if prefix and not entries:
        yield prefix.removesuffix("/")
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _entries(Path(entry), f"{prefix}{entry.name}/")
        elif not (folder.name == "__pycache__" and entry.name.endswith(".pyc")):
            yield prefix + entry.name


def written_in(folder: Path) -> set[str]:
    """The files that cudagen wrote there, by the manifest."""
    path = folder / MANIFEST
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines() if path.is_file() else []
    return {MANIFEST, *lines[1:]} if lines[:1] == [_MANIFEST_HEADING] else set()


def plan(folder: Path, files: Mapping[str, str], retains: Callable[[str], bool] = lambda name: False) -> Plan:
    """What it takes to make the folder hold `files`. `retains` picks earlier files of ours to keep as well."""
    folder = folder.resolve()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, where a folder is to be written", remedy="Choose another --output.")
    present = set(_entries(folder)) if folder.exists() else set()
    ours = written_in(folder) & present
    retained = {name for name in ours - files.keys() - {MANIFEST} if retains(name)}
    manifest = "\n".join([_MANIFEST_HEADING, *sorted(files.keys() | retained), ""])
    wanted = {name: text.encode(errors="replace") for name, text in {**files, MANIFEST: manifest}.items()}
    changed = {name: data for name, data in wanted.items() if not (name in present and _holds(folder / name, data))}
    folders = {name.rsplit("/", depth)[0] for name in wanted for depth in range(1, name.count("/") + 1)}
    for name in sorted(present - ours):
        inside_a_file = any(parent.as_posix() in wanted for parent in Path(name).parents)
        if (
            name in changed
            or inside_a_file
            or (name in folders and (os.path.islink(folder / name) or not (folder / name).is_dir()))
        ):
            raise InputError(
                f"{folder / name} is in the way, and cudagen did not write it",
                remedy="Move it, or choose another --output or --package. Nothing was changed.",
            )
    stale = ours - wanted.keys() - retained
    return Plan(folder, changed, sorted(present - stale - changed.keys()), sorted(stale))


def _holds(path: Path, data: bytes) -> bool:
    """A checkout on Windows may have turned the line ends into CRLF."""
    return path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == data


def _beside(folder: Path, purpose: str) -> Path:
    return folder.with_name(f".{folder.name}.cudagen-{purpose}")


def recover(folder: Path) -> None:
    """Clears up after a run. Where folders cannot be swapped in one step, a kill may have left the old one aside."""
    folder = folder.resolve()
    if (old := _beside(folder, "old")).is_dir() and not folder.exists():
        old.rename(folder)
    for purpose in ("new", "old"):
        shutil.rmtree(_beside(folder, purpose), ignore_errors=True)


def write(plans: Sequence[Plan]) -> None:
    """The plans are made under `exclusive`, and after `recover`."""
    plans = [plan for plan in plans if plan.differences]
    try:
        for plan in plans:
            _stage(plan)
        for plan in plans:
            _swap(_beside(plan.folder, "new"), plan.folder)
    except OSError as error:
        message = f"cannot write {plan.folder}: {error.strerror or error}"
        raise InputError(
            message, remedy="Its earlier contents are whole. Make room, or choose another --output."
        ) from None
    finally:
        for plan in plans:
            recover(plan.folder)


def _stage(plan: Plan) -> None:
    staging = _beside(plan.folder, "new")
    for parent in sorted({os.path.dirname(name) for name in (*plan.changed, *plan.carried)} | {""}):
        (staging / parent).mkdir(parents=True, exist_ok=True)
        if (plan.folder / parent).is_dir():
            shutil.copymode(plan.folder / parent, staging / parent)
    for name, data in plan.changed.items():
        (staging / name).write_bytes(data)
    for name in plan.carried:
        source, destination = plan.folder / name, staging / name
        if source.is_dir() and not source.is_symlink():
            destination.mkdir(exist_ok=True)
            continue
        try:
            os.link(source, destination, follow_symlinks=False)
        except (OSError, NotImplementedError):  # a file system without hard links
            shutil.copy2(source, destination, follow_symlinks=False)


def _swap(staging: Path, folder: Path) -> None:
    if folder.exists():
        exchange = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
        if exchange and not exchange(_AT_FDCWD, bytes(staging), _AT_FDCWD, bytes(folder), _RENAME_EXCHANGE):
            return
        folder.rename(_beside(folder, "old"))
    staging.rename(folder)


@contextlib.contextmanager
def exclusive(output: Path) -> Iterator[None]:
    """Makes the output folder, and keeps a second run from writing there at the same time."""
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}", remedy="Choose another --output.") from None
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(output, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            with contextlib.suppress(OSError):  # some network file systems have no locks
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
