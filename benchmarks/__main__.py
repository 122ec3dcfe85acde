import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from . import calls, commands, every_function, gpu, growth, imports, libraries, pages, records, tensors
from .harness import ROOT, Bench

SECTIONS = {
    "imports": imports.run,
    "records": records.run,
    "calls": calls.run,
    "every-function": every_function.run,
    "releases": imports.releases,
    "growth": growth.run,
    "generation": commands.generation,
    "commands": commands.commands,
    "scale": commands.scale,
    "pages": pages.run,
    "gpu": gpu.run,
    "libraries": libraries.run,
    "tensors": tensors.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument(
        "--toolkit", type=Path, default=ROOT / ".toolkits" / "bench", help="where the header wheels are"
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the peers were compiled when they were installed
    sys.path[:0] = [str(ROOT / "generated"), str(ROOT / "tests")]
    cpu = next(
        (
            line.partition(":")[2].strip()
            for line in Path("/proc/cpuinfo").read_text().splitlines()
            if "model name" in line
        ),
        platform.machine(),
    )
    print(f"{cpu}, {os.cpu_count()} cores, Python {platform.python_version()}. A ratio above 1 favours cudagen.")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.toolkit.resolve())
        for name in options.sections or SECTIONS:
            print(f"\n## {name}\n\n| What | cudagen | Peer | Its figure | Ratio | Goal |\n|---|---|---|---|---|---|")
            SECTIONS[name](bench)


main()
