"""What a run may do to the output folder, and what --check says of it."""

import itertools
import resource
import shutil
import signal

import pytest
from upgrading_helpers import HEADER, generate, package_in

from cudagen.cli import output
from cudagen.diagnostics import InputError
from helpers import files_in, python, write

CHANGED = HEADER.replace("GEAR_LIMIT 40", "GEAR_LIMIT 41")
OLD = {"same.py": "same", "changed.py": "old", "gone/stale.py": "stale"}
NEW = {"same.py": "same", "changed.py": "new", "sub/added.py": "added"}


def put(folder, files):
    output.recover(folder)
    output.write([output.plan(folder, files)])


def identities(folder):
    return {name: ((stat := (folder / name).stat()).st_ino, stat.st_mtime_ns) for name in files_in(folder)}


def test_only_changed_files_are_rewritten(tmp_path):
    generate(tmp_path)
    before = identities(package := package_in(tmp_path))
    assert "unchanged" in generate(tmp_path).stdout
    assert identities(package) == before
    contents = files_in(package)
    generate(tmp_path, header=CHANGED)
    rewritten = {name for name, identity in identities(package).items() if identity != before[name]}
    assert {"gear.py", "api.json"} <= rewritten
    assert rewritten == {name for name, data in files_in(package).items() if data != contents[name]}


def test_check_writes_nothing_and_names_what_is_out_of_date(tmp_path):
    generate(tmp_path, "--check", status=1)
    assert not (tmp_path / "generated").exists()
    generate(tmp_path)
    module = package_in(tmp_path) / "gear.py"
    module.write_bytes(module.read_bytes().replace(b"\n", b"\r\n"))  # as a checkout on Windows may
    write(package_in(tmp_path) / "mine.py", "")
    before = identities(tmp_path / "generated")
    generate(tmp_path, "--check")
    assert "gear.py" in generate(tmp_path, "--check", header=CHANGED, status=1).stderr
    assert "gear.pyi" in generate(tmp_path, "--check", "--emit", "python", status=1).stderr
    assert identities(tmp_path / "generated") == before


def test_stubs_alone_leave_the_modules(tmp_path):
    generate(tmp_path)
    before = files_in(package_in(tmp_path))
    generate(tmp_path, "--emit", "stubs")
    assert files_in(package_in(tmp_path)) == before


def test_stale_files_go_and_other_peoples_stay(tmp_path):
    put(folder := tmp_path / "package", OLD)
    write(folder / "notes" / "mine.txt", "mine")
    write(folder / "gone" / "__pycache__" / "stale.cpython-311.pyc", "")
    (folder / "empty").mkdir()
    (folder / "link").symlink_to("nowhere")
    put(folder, NEW)
    assert files_in(folder).keys() == {*NEW, "notes/mine.txt", "manifest.txt"}
    assert (folder / "empty").is_dir() and (folder / "link").is_symlink() and not (folder / "gone").exists()
    assert [path.name for path in tmp_path.iterdir()] == ["package"]


@pytest.mark.parametrize("theirs", ["sub/added.py", "sub", "sub/added.py/inside", "manifest.txt"])
def test_a_clash_changes_nothing(tmp_path, theirs):
    put(tmp_path / "package", OLD)
    write(tmp_path / "package" / theirs, "mine")
    before = files_in(tmp_path)
    with pytest.raises(InputError, match="is in the way"):
        put(tmp_path / "package", NEW)
    assert files_in(tmp_path) == before


def test_a_package_of_the_users_own_is_not_taken_over(tmp_path):
    write(package_in(tmp_path) / "__init__.py", "mine = 1")
    assert "__init__.py is in the way" in generate(tmp_path, status=1).stderr
    assert files_in(tmp_path / "generated") == {"cuda_sys/__init__.py": b"mine = 1"}


def test_nothing_outside_the_folder_is_touched(tmp_path):
    put(folder := tmp_path / "package", OLD)
    outside = write(tmp_path / "outside.py", "mine")
    write(folder / "manifest.txt", (folder / "manifest.txt").read_text() + f"../outside.py\n{outside}\n")
    (folder / "changed.py").unlink()
    (folder / "changed.py").symlink_to(outside)
    put(folder, NEW)
    assert (outside.read_text(), (folder / "changed.py").read_text()) == ("mine", "new")


def test_a_write_that_runs_out_of_room_leaves_the_old_package(tmp_path):
    generate(tmp_path)
    before = files_in(tmp_path / "generated")
    large = HEADER + "".join(f"int f{number}(int a, int b);" for number in range(1000))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "earlier contents are whole" in generate(tmp_path, header=large, preexec_fn=limit, status=1).stderr
    assert files_in(tmp_path / "generated") == before


KILLED = """
import os, pathlib, signal, sys
from cudagen.cli import output
plan, left = output.plan(pathlib.Path({folder!r}), {files!r}), [{step}]
def count(event, arguments):
    if event in ("open", "os.mkdir", "os.link", "os.rename", "os.remove", "os.rmdir", "ctypes.dlsym"):
        left[0] -= 1
        if left[0] == -1:
            os.kill(os.getpid(), signal.SIGKILL)
sys.platform = {platform!r}
sys.addaudithook(count)
output.write([plan])
"""


@pytest.mark.parametrize("platform", ["linux", "one without an atomic exchange"])
def test_a_kill_at_any_step_leaves_the_old_package_or_the_new(tmp_path, platform):
    folder, states, seen = tmp_path / "out" / "package", [], set()
    write(folder / "mine.txt", "mine")
    for files in (OLD, NEW):
        put(folder, files)
        states.append(files_in(folder))
    for step in itertools.count():
        shutil.rmtree(folder.parent)
        write(folder / "mine.txt", "mine")
        put(folder, OLD)
        code = KILLED.format(folder=str(folder), files=NEW, step=step, platform=platform)
        if not (result := python(code, status=None)).returncode:
            break
        assert result.returncode == -signal.SIGKILL, result.stderr
        if platform != "linux" and not folder.exists():
            output.recover(folder)
        seen.add(states.index(files_in(folder)))
        put(folder, NEW)
        assert (files_in(folder), list(folder.parent.iterdir())) == (states[1], [folder])
    assert seen == {0, 1}
