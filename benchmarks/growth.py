"""Whether memory grows over a million mixed copies, launches and graph operations, against a mock."""

import gc
import importlib
import sys
from pathlib import Path

from .harness import ROOT, Bench, row

_OPERATIONS, _WARMING = 1_000_000, 100_000


def _in_use() -> tuple[int, float]:
    """Python's blocks, and the megabytes of the whole process."""
    gc.collect()
    return sys.getallocatedblocks(), int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def run(bench: Bench) -> None:
    sys.path.append(str(ROOT / "tests" / "package"))
    late = importlib.import_module("late_program")
    world = late.World(bench.scratch)
    program, marks = late.Program(world, seed=1), []
    for count in (_WARMING, _OPERATIONS):
        program.run(count)
        program.finish()
        marks.append(_in_use())
    if world.counter("faults") or program.calls_made != program.calls_owed:
        raise SystemExit("the program used freed memory")
    row(f"growth over {_OPERATIONS:,} operations", marks[1][0] - marks[0][0], "of Python's blocks")
    row("the same, for the whole process", marks[1][1] - marks[0][1], "MB")
