"""The example in docs/development.md works as it stands, in a copy of cudagen."""

import re
import shutil
import sys

from helpers import ROOT, compile_library, import_from, run, write

HEADER = "int wait_for(unsigned timeout, unsigned *seen);"
PROFILE = "header = 'clock.h'\nstatus.type = 'int'\nroles.wait_for = 'unsigned timeout = seconds; unsigned* seen = out'"


def test_it_takes_one_file_and_one_template(tmp_path):
    for folder in ("generator", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "LICENSE", tmp_path)
    section = (ROOT / "docs/development.md").read_text().partition("## Adding a role")[2]
    blocks = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
    for path, block in zip(
        ("generator/cudagen/binding/roles/strings.py", "templates/python/roles.j2"), blocks, strict=True
    ):
        write(tmp_path / path, f"{(tmp_path / path).read_text()}\n{block}")
    source = "int wait_for(unsigned timeout, unsigned *seen) { *seen = timeout; return 0; }"
    options = ["--header", write(tmp_path / "clock.h", HEADER), "--profile", write(tmp_path / "clock.toml", PROFILE)]
    options += [
        "--library",
        compile_library(tmp_path / "libclock.so", source),
        "--package",
        "clock_sys",
        "-o",
        tmp_path,
    ]
    run(sys.executable, "-m", "cudagen", *options, env={"PYTHONPATH": tmp_path / "generator"})
    wait_for = import_from(tmp_path, "clock_sys.checked.clock").wait_for
    assert wait_for(1.5) == 1500 and "a time in seconds" in wait_for.__doc__
    assert "timeout: float" in (tmp_path / "clock_sys/checked/clock.pyi").read_text()
