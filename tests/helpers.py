"""What the tests share. It drives cudagen as a command, so tests of generated code run on any Python."""

import importlib
import itertools
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
GENERATED = ROOT / "generated" / "cuda_sys"
CUDAGEN = Path(os.environ.get("CUDAGEN") or Path(sys.executable).with_name("cudagen"))
CC = shlex.split(os.environ.get("CUDAGEN_TEST_CC") or os.environ.get("CC") or "cc")
PINNED_HEADERS = ("--header", "cuda.h", "--header", "cuda_runtime_api.h", "--header", "nvrtc.h")
CROSS_TARGETS = ("aarch64-linux-gnu", "x86_64-pc-windows-msvc")
needs_clang = pytest.mark.skipif(not shutil.which("clang"), reason="clang is not installed")
on_x86_linux = pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="for Linux x86-64")
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform has no fork")
needs_whole_runtime = pytest.mark.skipif(sys.platform == "win32", reason="there, most of cudart comes with the driver")
# compute-sanitizer never lets go of the Python frames that launch work, nor of their variables.
UNDER_SANITIZER = any("SANITIZER" in name or "INJECTION" in name for name in os.environ)
_serial = itertools.count()


def pinned_toolkit():
    """The folder of the wheels that `make regen` installs beside cudagen."""
    site = "Lib" if sys.platform == "win32" else "lib/python*"
    return next(CUDAGEN.parent.parent.glob(f"{site}/site-packages/nvidia"))


def pinned_nvrtc():
    return (
        pinned_toolkit()
        / "cu13"
        / ("bin/x86_64/nvrtc64_130_0.dll" if sys.platform == "win32" else "lib/libnvrtc.so.13")
    )


def pinned_include():
    return pinned_toolkit() / "cu13" / "include"


def run(*command, status=0, env=None, **options):
    """`env` adds to the environment; None as a value removes a variable."""
    merged = {name: str(value) for name, value in (os.environ | (env or {})).items() if value is not None}
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, errors="replace", env=merged, **options
    )
    assert status is None or result.returncode == status, f"{result.stdout}\n{result.stderr}"
    return result


def cudagen(*arguments, **options):
    # An editable install would otherwise be compiled anew for each of hundreds of runs.
    options["env"] = {"PYTHONDONTWRITEBYTECODE": None} | (options.get("env") or {})
    result = run(CUDAGEN, *arguments, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def python(code, *, path=GENERATED.parent, env=None, **options):
    """Runs code in a fresh interpreter, with warnings as errors."""
    return run(sys.executable, "-W", "error", "-c", code, env={"PYTHONPATH": path} | (env or {}), **options)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def compile_library(path, source, *flags):
    """Builds a shared library from C source text."""
    path.parent.mkdir(parents=True, exist_ok=True)
    run(*CC, "-shared", "-fPIC", "-w", "-O1", *flags, "-o", path, "-x", "c", "-", input=source)
    return path


def import_from(folder, name):
    sys.path.insert(0, str(folder))
    try:
        importlib.invalidate_caches()
        return importlib.import_module(name)
    finally:
        sys.path.remove(str(folder))


def bind(folder, header, *options, source=None):
    """Generates a package with a fresh name and imports the header's module.

    `header` is a path or text. `source` is C that implements it, and sees it included.
    """
    if not isinstance(header, Path):
        header = write(folder / "sample.h", header)
    package = f"bound_{next(_serial)}"
    if source is not None:
        defines = [option for option in options if option.startswith("-D")]
        library = compile_library(folder / f"lib{package}.so", source, "-include", header, *defines)
        options = (*options, "--library", library)
    cudagen("--header", header, "-o", folder, "--package", package, "--emit", "python,stubs", *options)
    return import_from(folder, f"{package}.{header.stem}")


def package_of(module):
    return sys.modules[module.__name__.partition(".")[0]]


def files_in(folder):
    """Each file's bytes by its relative path, without Python's caches."""
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
