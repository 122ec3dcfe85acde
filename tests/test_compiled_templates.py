"""The cache of compiled templates, in a copy of the generator."""

import shutil
import sys

import pytest

from helpers import ROOT, run, write


@pytest.fixture
def copy(tmp_path):
    for folder in ("generator", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def rendered(copy, text):
    write(copy / "templates/sample.j2", text)
    code = "from cudagen.emit.environment import render; print(render('sample', name='box'))"
    return run(sys.executable, "-c", code, env={"PYTHONPATH": copy / "generator"}).stdout.strip()


def test_an_edited_template_is_compiled_again(copy):
    assert rendered(copy, "one {{ name }}") == "one box"
    assert list(copy.rglob("template.*.pyc"))
    assert rendered(copy, "two {{ name }}") == "two box"


def test_a_cache_that_cannot_be_written_is_done_without(copy):
    write(copy / "generator/cudagen/emit/__pycache__", "a file, where the folder would be")
    assert rendered(copy, "one {{ name }}") == "one box"
