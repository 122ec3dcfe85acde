"""cudagen as users install it: outside the checkout, with nothing of it on the path."""

import shutil
import sys
import sysconfig

import pytest

from helpers import GENERATED, ROOT, cudagen, files_in, run, write

SHIPPED = ("generator", "templates", "pyproject.toml", "README.md", "LICENSE")


def copy_of_the_project(folder):
    folder.mkdir()
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


def as_wheel(project):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", project / "dist", project)
    return next((project / "dist").glob("*.whl"))


def as_git_url(project):
    identity = ["-c", "user.name=cudagen", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]):
        run("git", *command, cwd=project)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_cudagen_does_the_whole_job(tmp_path, package):
    requirement = package(copy_of_the_project(tmp_path / "project"))
    target = tmp_path / "installed"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", target, requirement)
    shutil.rmtree(tmp_path / "project")
    # Without `site`, the editable install is out of sight, while the dependencies and header wheels are not.
    environment = {"PYTHONPATH": f"{target}:{sysconfig.get_path('purelib')}", "CUDA_HOME": None, "CUDA_PATH": None}
    result = run(sys.executable, "-S", target / "bin/cudagen", "--header", "cuda.h", cwd=tmp_path, env=environment)
    assert "Using CUDA 13.5 from NVIDIA's wheels" in result.stdout
    made = files_in(tmp_path / "generated")
    for name in ("driver.py", "driver.pyi", "checked/driver.py", "_support/core.py"):
        assert made[f"cuda_sys/{name}"] == (GENERATED / name).read_bytes()
    assert made["cuda_sys/_support/LICENSE"] == (ROOT / "LICENSE").read_bytes()
    assert "License-Expression: MIT" in next(target.glob("cudagen-*.dist-info/METADATA")).read_text()
    assert "html/index.html" in made and any("CUmemcpyAttributes_v1" in name for name in made)


@pytest.mark.parametrize(
    "arguments", [(), ("--emit", "java", "--header", "a.h"), ("--nonsense",), ("--check", "diff", "a", "b")]
)
def test_wrong_usage_exits_with_2(tmp_path, arguments):
    assert "Usage:" in cudagen(*arguments, cwd=tmp_path, status=2).stderr


def test_help_loads_no_generator(tmp_path):
    script = write(tmp_path / "show.py", "import sys, cudagen.cli.commands\nprint(*sys.modules)")
    assert not {"pycparser", "jinja2"} & set(run(sys.executable, script).stdout.split())
    assert "--used-in" in cudagen("--help").stdout
