import ast
import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from helpers import CASES, GENERATED, ROOT, cudagen, import_from, run, write

USER_CODE = Path(__file__).with_name("user_code.txt").read_text()
WRONG_LINES = {number for number, line in enumerate(USER_CODE.splitlines(), 1) if "# wrong" in line}
REFUSED = ("--skip=wide_on_stack", "--skip=last_register")


def project_with(folder):
    """The committed package, the examples, a user's code, and a package of all the sample headers."""
    shutil.copytree(GENERATED, folder / "cuda_sys", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "examples", folder / "examples")
    headers = [f"--header={header}" for header in CASES.glob("*.h")]
    cudagen(*headers, *REFUSED, "-o", folder, "--package", "samples", "--emit", "python,stubs", "--docstrings")
    write(folder / "user.py", USER_CODE)
    return folder


def test_mypy_flags_the_mistakes_and_nothing_else(tmp_path):
    options = ["--strict", "--enable-error-code=deprecated", "--config-file=mypy.ini", "--no-error-summary"]
    write(
        tmp_path / "mypy.ini", "[mypy]\n[mypy-torch.*,numpy.*]\nfollow_imports = skip\nignore_missing_imports = true\n"
    )
    output = run(sys.executable, "-m", "mypy", *options, ".", cwd=project_with(tmp_path), status=1).stdout
    errors = re.findall(r"^(.+?):(\d+): error: (.*)", output, re.MULTILINE)
    assert [error for error in errors if error[0] != "user.py" and "[deprecated]" not in error[2]] == []
    assert {int(line) for file, line, _ in errors if file == "user.py"} == WRONG_LINES


def test_pyright_flags_the_mistakes_and_nothing_else(tmp_path):
    settings = {"strict": ["**/*.pyi", "user.py"], "reportDeprecated": "error", "reportMissingImports": "warning"}
    write(tmp_path / "pyrightconfig.json", json.dumps(settings))
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable]
    output = run(*command, cwd=project_with(tmp_path), status=1, env={"PYRIGHT_PYTHON_IGNORE_WARNINGS": 1}).stdout
    found = [entry for entry in json.loads(output)["generalDiagnostics"] if entry["severity"] == "error"]
    errors = [(entry["file"], entry["range"]["start"]["line"] + 1, entry["message"]) for entry in found]
    assert [error for error in errors if not error[0].endswith("user.py")] == []
    assert {line for _, line, _ in errors} == WRONG_LINES


def test_stubtest_agrees(tmp_path):
    write(tmp_path / "allowed", "samples.handles_and_cycles.library_revision  # its library is not there\n")
    options = ["--concise", "--allowlist=allowed"]
    run(sys.executable, "-m", "mypy.stubtest", *options, "cuda_sys", "samples", cwd=project_with(tmp_path))


@pytest.mark.parametrize("module", ["driver", "runtime", "nvrtc", "checked.driver", "checked.runtime", "checked.nvrtc"])
def test_the_stubs_cover_every_name(module):
    stub = ast.parse((GENERATED / f"{module.replace('.', '/')}.pyi").read_text())
    assert ast.literal_eval(stub.body[-1].value) == dir(import_from(GENERATED.parent, f"cuda_sys.{module}"))
    assert (GENERATED / "py.typed").exists()


def test_docstrings_are_the_headers_text_and_only_on_request(tmp_path):
    header = CASES / "doc_markup.h"
    for package, options in (("plain", ()), ("documented", ("--docstrings",))):
        cudagen("--header", header, "-o", tmp_path, "--package", package, "--emit", "python,stubs", *options)
    assert not any(b"File to read" in path.read_bytes() for path in (tmp_path / "plain").rglob("*.*"))
    stub = ast.parse((tmp_path / "documented/doc_markup.pyi").read_text(encoding="utf-8"))
    (function,) = (node for node in stub.body if getattr(node, "name", "") == "load_one")
    for text in (ast.get_docstring(function), import_from(tmp_path, "documented.doc_markup").load_one.__doc__):
        assert r'C:\Users\New\x and returns """quoted""" text, café' in text and text.strip().endswith("backslash \\")
