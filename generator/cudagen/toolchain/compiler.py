"""Runs the user's C compiler within the limits, and turns its complaints into ours."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import InputError, Location
from . import limits

_COMPLAINT = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", re.MULTILINE)
_OUT_OF_MEMORY = re.compile(r"out of memory|memory exhausted|cannot allocate|size limit|too large$", re.I | re.M)
_POLL_SECONDS = 0.0003


class Complaint(NamedTuple):
    location: Location
    message: str


class Outcome(NamedTuple):
    ok: bool
    output: str
    errors: str

    def complaints(self) -> list[Complaint]:
        found = _COMPLAINT.findall(self.errors)
        return [Complaint(Location(file, int(line)), message) for file, line, message in found]


class PastLimit(InputError):
    """The compiler was stopped, so it has named no line."""


class Job:
    """One compiler process, running beside us. Files take its output, so it never waits for a reader."""

    def __init__(self, command: Sequence[str], source: str, subject: Path) -> None:
        self._subject = subject
        self._files = contextlib.ExitStack()
        temporary = (tempfile.TemporaryFile() for _ in range(3))  # noqa: SIM115
        stdin, self._output, self._errors = map(self._files.enter_context, temporary)
        stdin.write(source.encode(errors="surrogateescape"))
        stdin.seek(0)
        self._process = subprocess.Popen(
            _limited(command),
            stdin=stdin,
            stdout=self._output,
            stderr=self._errors,
            env=os.environ | {"LC_ALL": "C"},
            start_new_session=True,
        )

    def wait(self) -> Outcome:
        # Popen.wait with a timeout sleeps in ever longer steps, and would lose milliseconds.
        deadline = time.monotonic() + limits.COMPILER_SECONDS
        while (status := self._process.poll()) is None:
            if time.monotonic() > deadline:
                raise self._past_limit(f"takes more than {limits.COMPILER_SECONDS} seconds")
            time.sleep(_POLL_SECONDS)
        if os.fstat(self._output.fileno()).st_size >= limits.PREPROCESSED_BYTES:
            raise self._past_limit(f"writes more than {limits.PREPROCESSED_BYTES >> 20} MB")
        self._output.seek(0)
        self._errors.seek(0)
        output, errors = (file.read().replace(b"\r\n", b"\n") for file in (self._output, self._errors))
        outcome = Outcome(status == 0, output.decode(errors="surrogateescape"), errors.decode(errors="replace"))
        if status and not outcome.complaints() and _OUT_OF_MEMORY.search(outcome.errors):
            raise self._past_limit(f"needs more than {limits.COMPILER_MEMORY_BYTES >> 20} MB")
        return outcome

    def close(self) -> None:
        if self._process.poll() is None:
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)  # the driver's children too
            self._process.wait()
        self._files.close()

    def _past_limit(self, what: str) -> PastLimit:
        return PastLimit(
            f"{self._subject}: past the limit: the C compiler {what} for this header",
            remedy="Look for a macro that doubles at each step, or for files that include each other.",
        )


def _limited(command: Sequence[str]) -> Sequence[str]:
    """The shell sets the limits, because `preexec_fn` would cost a full fork of this process."""
    if sys.platform != "linux":
        return command
    memory, blocks = limits.COMPILER_MEMORY_BYTES >> 10, limits.PREPROCESSED_BYTES >> 9
    # Not every kernel counts mappings as data. The address space also holds the compiler's libraries.
    script = f'ulimit -c 0; ulimit -d {memory}; ulimit -v {2 * memory}; ulimit -f {blocks}; exec "$@"'
    return ["sh", "-c", script, "sh", *command]


class Compiler(NamedTuple):
    """A compiler with one header's flags."""

    command: tuple[str, ...]
    header: Path
    revealed: str = ""  # declarations that the header shows only to C++

    @contextlib.contextmanager
    def start(self, *flags: str, source: str = "", language: str = "c") -> Iterator[Job]:
        """Runs it on the header, followed by `source`."""
        standard = "-std=gnu11" if language == "c" else "-std=gnu++17"
        command = [*self.command, standard, "-w", *flags, "-include", str(self.header), "-x", language, "-"]
        source = self.revealed + source if language == "c" else source
        with contextlib.closing(Job(command, source, self.header)) as job:
            yield job

    def run(self, *flags: str, source: str = "", language: str = "c") -> Outcome:
        with self.start(*flags, source=source, language=language) as job:
            return job.wait()
