"""Measuring, reporting, and the inputs that several sections share."""

import importlib
import os
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parent.parent
CUDAGEN = (sys.executable, "-m", "cudagen")
CTYPESGEN = (sys.executable, "-c", "from ctypesgen.main import main; main()")
# The flags with which ctypesgen drops nothing.
CTYPESGEN_FLAGS = {"cuda.h": ("-D_Alignas(x)=",)}
CTYPESGEN_GNU = ("--allow-gnu-c", "-a")
# A child's peak memory starts at its parent's, so a small process has to stand in between.
_LAUNCHER = """
import os, sys, time
silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence), 0)
print((time.perf_counter() - start) * 1e3, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""
Command = Sequence[str | Path]


class Cost(NamedTuple):
    milliseconds: float
    megabytes: float


def row(what: str, ours: float, unit: str, peer: str = "", theirs: float = 0, goal: float = 0, most: float = 0) -> None:
    """`goal` is the least ratio that is wanted, `most` the highest figure."""

    def shown(value: float) -> str:
        return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f} {unit}"

    ratio = theirs / ours if ours > 0 else float("inf")
    aims = [f"{goal:.3g}x: {'met' if ratio >= goal else 'MISSED'}"] if goal else []
    aims += [f"at most {most:g}: {'met' if ours <= most else 'MISSED'}"] if most else []
    cells = [what, shown(ours), peer, *([shown(theirs), f"{ratio:.2f}x"] if peer else ["", ""]), "; ".join(aims)]
    print(f"| {' | '.join(cells)} |", flush=True)


def nanoseconds(
    statements: Mapping[str, str],
    names: dict[str, Any],
    batches: int = 21,
    size: int = 2000,
    between: Callable[[], object] = lambda: None,
) -> dict[str, float]:
    """The median batch of each statement. They take turns, so that noise falls on all alike."""
    timers = {key: timeit.Timer(statement, globals=names) for key, statement in statements.items()}
    samples: dict[str, list[float]] = {key: [] for key in timers}
    for _ in range(batches + 1):
        for key, timer in timers.items():
            samples[key].append(timer.timeit(size) / size * 1e9)
            between()
    return {key: statistics.median(times[1:]) for key, times in samples.items()}


def run_once(command: Command) -> Cost:
    result = subprocess.run([sys.executable, "-S", "-c", _LAUNCHER, *command], cwd=ROOT, capture_output=True)
    if result.returncode:
        raise SystemExit(f"this failed: {' '.join(map(str, command))}")
    return Cost(*map(float, result.stdout.split()))


def costs(
    commands: Mapping[str, Command], rounds: int = 7, before: Callable[[], object] = lambda: None
) -> dict[str, Cost]:
    """The median wall time and peak memory of each command, after one round to warm the disk's cache."""
    samples: dict[str, list[Cost]] = {key: [] for key in commands}
    for _ in range(rounds + 1):
        for key, command in commands.items():
            before()
            samples[key].append(run_once(command))
    return {key: Cost(*map(statistics.median, zip(*runs[1:], strict=True))) for key, runs in samples.items()}


@dataclass
class Bench:
    scratch: Path
    toolkit: Path

    @cached_property
    def include(self) -> Path:
        return next(self.toolkit.glob("nvidia/cu[0-9]*/include"))

    @cached_property
    def mock(self) -> dict[str, str]:
        """The environment that points the committed package at libraries whose functions do no work."""
        build = importlib.import_module("checked.mock").build
        own = {"omit": ["cuFuncGetParamInfo"], "flags": [str(ROOT / "tests/checked/mock/two_parameters.c")]}
        return dict(build(importlib.import_module("cuda_sys"), self.scratch, [self.include], logging=False, **own))

    def ctypesgen(self, header: Path, output: Path, *options: str) -> Command:
        flags = CTYPESGEN_FLAGS.get(
            header.name, CTYPESGEN_GNU if "cuda_runtime" in header.name or "cublas" in header.name else ()
        )
        return [*CTYPESGEN, *flags, f"-I{self.include}", *options, header, "-o", output]

    def peer_module(self, header: str, library: str) -> Any:
        """ctypesgen's module for a header."""
        name = f"peer_{Path(header).stem}_{Path(library).name.partition('.')[0]}"
        if not (self.scratch / f"{name}.py").exists():
            run_once(self.ctypesgen(self.include / header, self.scratch / f"{name}.py", f"-l{library}"))
            sys.path.append(str(self.scratch))
        return importlib.import_module(name)

    def package(self, name: str, environment: Mapping[str, str]) -> Any:
        """A private import of the committed package, bound to the libraries that the environment names."""
        if not (self.scratch / name).exists():
            (self.scratch / name).symlink_to(ROOT / "generated" / "cuda_sys")
            sys.path.append(str(self.scratch))
            importlib.invalidate_caches()
        package = importlib.import_module(name)
        os.environ.update(environment)
        try:
            for module in package.MODULES if environment else ():
                importlib.import_module(f"{name}.{module}").__table__.library.load()
        finally:
            for variable in environment:
                del os.environ[variable]
        return package


def check(status: int) -> None:
    """What people write around ctypesgen's functions."""
    if status:
        raise RuntimeError(status)
