"""The whole programs that the reference pages show."""

import re
import sys

import pytest
from on_gpu import OUTPUT

from helpers import ROOT, run

pytestmark = pytest.mark.gpu
EXAMPLES = sorted((ROOT / "generator/cudagen/profiles/notes/examples").glob("*.py"))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_prints_what_its_comments_say(path):
    printed = run(sys.executable, path, env={"PYTHONPATH": OUTPUT}, timeout=120).stdout.splitlines()
    promised = re.findall(r"(?m)^ *print\(.*?(?:  # (.*))?$", path.read_text())
    assert len(printed) == len(promised) > 0
    assert [line for line, promise in zip(printed, promised, strict=True) if promise] == list(filter(None, promised))
