"""--allow, --used-in and --skip."""

import json

import pytest
from upgrading_helpers import generate, package_in

from cudagen.cli.usage import names_used_in
from helpers import cudagen, python, write

STATUS = {"gear_status", "GEAR_OK", "GEAR_JAMMED"}
TRAIN = {"gear_train", "gear_train_st", "gear_train_st__bindgen_ty_1", "gear_wheel"}
SORT = {"gear_sort", "GEAR_SPUR", "GEAR_WORM"}
TEETH = {"gear_teeth", "gear_teeth_v2"}
OPEN = {"gear_open", "gear_box", "gear_box_st"}


def names_in(folder):
    """Each is built, so that a missing dependency shows."""
    code = "import json, cuda_sys.gear as m; print(json.dumps([n for n in m.__all__ if getattr(m, n) is not None]))"
    return set(json.loads(python(code, path=folder / "generated").stdout))


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--allow", "gear_teeth"], TEETH | TRAIN | SORT | STATUS),
        (["--allow", "gear_(open|spin)", "--allow", "GEAR_LIMIT"], OPEN | STATUS | {"gear_spin", "GEAR_LIMIT"}),
        (["--allow", "GEAR_WORM"], SORT),
        (["--skip", "gear_teeth", "--skip", "GEAR_LIMIT"], TRAIN | SORT | STATUS | OPEN | {"gear_spin"}),
        (["--allow", "gear_(open|spin)", "--skip", "gear_open"], STATUS | {"gear_spin"}),
    ],
)
def test_a_subset_has_the_names_and_what_they_need(tmp_path, options, kept):
    generate(tmp_path, *options)
    assert names_in(tmp_path) == kept
    cudagen("verify", package_in(tmp_path), "--header", "gear.h", "--profile", "gear.toml", cwd=tmp_path)


def test_skipping_a_type_takes_its_holders_but_not_pointers_to_them(tmp_path):
    assert "skipped: gear_wheel" in generate(tmp_path, "--skip", "gear_wheel").stdout
    names = names_in(tmp_path)
    assert "gear_wheel" not in names and names >= TEETH


def test_used_in_follows_the_code_and_not_the_package_inside_it(tmp_path):
    app = write(tmp_path / "app.py", "from cuda_sys.checked.gear import gear_open, gear_spin\n")
    generate(tmp_path, "--used-in", ".")
    assert names_in(tmp_path) == OPEN | {"gear_status", "gear_spin"}
    write(app, "from cuda_sys.checked.gear import gear_spin\n")
    write(package_in(tmp_path) / "mine.py", "from .gear import GEAR_LIMIT\n")
    generate(tmp_path, "--used-in", ".", "--allow", "gear_sort")
    assert names_in(tmp_path) == SORT - {"GEAR_SPUR", "GEAR_WORM"} | {"gear_status", "gear_spin", "GEAR_LIMIT"}
    for module in ("cuda_sys.gear", "cuda_sys.checked.gear"):
        failure = python(f"import {module} as m; m.gear_open", path=tmp_path / "generated", status=1)
        assert "--allow gear_open" in failure.stderr


def test_names_are_found_wherever_code_can_hold_them(tmp_path):
    code = '''"""Calls in_prose often."""
from pkg.a_module import imported as other
value: "list[m.annotated] | None" = (m
    .attribute)
getattr(m, "by_string")(by_keyword=starred)  # in_comment
'''
    write(tmp_path / "app.py", code)
    for unread in (".hidden/a.py", "env/a.py", "notes.txt"):
        write(tmp_path / unread, "elsewhere")
    write(tmp_path / "env" / "pyvenv.cfg", "")
    lines = {name: places[0].line for name, places in names_used_in([tmp_path]).items()}
    expected = {"a_module": 2, "imported": 2, "annotated": 3, "attribute": 4, "by_string": 5, "by_keyword": 5}
    assert lines.items() >= (expected | {"starred": 5}).items()
    assert not lines.keys() & {"in_prose", "in_comment", "elsewhere"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--allow", "gear_("], "is not a regular expression"),
        (["--allow", "gear_"], "must match a whole name"),
        (["--used-in", "absent"], "no such file or folder"),
        (["--used-in", "broken.py"], "broken.py:2: cannot read this as Python"),
    ],
)
def test_a_subset_that_cannot_be_made_writes_nothing(tmp_path, options, message):
    write(tmp_path / "broken.py", "x = 1\ndef (\n")
    assert message in generate(tmp_path, *options, status=1).stderr
    assert not (tmp_path / "generated").exists()


def test_an_option_that_matches_nothing_gets_a_warning(tmp_path):
    said = generate(tmp_path, "--allow", "gear_spin", "--allow", "gaer.*", "--skip", "gaer").stdout
    assert "--allow gaer.* matches no" in said and "--skip gaer matches no" in said
