"""[tool.cudagen]."""

import pytest
from upgrading_helpers import HEADER, PROFILE

from cudagen.cli.config import read_config
from cudagen.diagnostics import InputError
from helpers import cudagen, files_in, python, write

SETTINGS = """
[tool.cudagen]
headers = ["c/gear.h"]
include = ["c/more"]
define = ["EXTRA=5"]
profiles = ["c/gear.toml"]
library = "libother.so"
output = "mylib/_vendor"
package = "gpu"
emit = ["python"]
skip = ["gear_open"]
allow = ["FROM_.*"]
used-in = ["mylib"]
"""


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "pyproject.toml", SETTINGS)
    write(tmp_path / "c" / "gear.h", f"#include <more.h>\n{HEADER}#define FROM_OPTIONS (EXTRA + MORE)\n")
    write(tmp_path / "c" / "more" / "more.h", "#define MORE 2\n")
    write(tmp_path / "c" / "gear.toml", PROFILE)
    write(tmp_path / "mylib" / "app.py", "gear.gear_spin, gear.gear_open\n")
    return tmp_path


def test_a_bare_cudagen_regenerates_from_any_folder_of_the_project(project):
    cudagen(cwd=project / "mylib")
    code = """
from mylib._vendor import gpu
from mylib._vendor.gpu.checked import gear
assert gear.FROM_OPTIONS == 7
assert [name for name in ("gear_spin", "gear_open", "gear_teeth") if hasattr(gear, name)] == ["gear_spin"]
print(gpu.CUDAGEN_OPTIONS)
"""
    recorded = python(code, path=project).stdout
    assert all(option in recorded for option in ("EXTRA=5", "libother.so", "FROM_.*", "gear_open", "gear.toml"))
    assert not any(name.endswith((".pyi", ".html")) for name in files_in(project / "mylib"))
    # A soname stays one, even if the project has a file of that name.
    write(project / "libother.so", "")
    cudagen("--check", cwd=project)


def test_an_option_replaces_its_setting(project):
    cudagen("--package", "other", "-D", "EXTRA=10", cwd=project)
    python("from mylib._vendor.other import gear; assert gear.FROM_OPTIONS == 12", path=project)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tool.cudagen]\nheader = 'a.h'", "tool.cudagen.header: unknown key; the keys are headers,"),
        ("[tool.cudagen]\nheaders = [1]", "tool.cudagen.headers: expected a list of strings"),
        ("[tool.cudagen]\npackage = ['a']", "tool.cudagen.package: expected a string"),
        ("[tool.cudagen]\ndocstrings = 'yes'", "tool.cudagen.docstrings: expected true or false"),
        ("[tool]\ncudagen = 1", "tool.cudagen: expected a table"),
        ("[tool.cudagen]\nheaders = = 1", "line 2"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(tmp_path, monkeypatch, text, message):
    monkeypatch.chdir(write(tmp_path / "pyproject.toml", text).parent)
    with pytest.raises(InputError, match=f"pyproject.toml: .*{message}"):
        read_config()
