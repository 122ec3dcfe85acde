"""Python for aarch64 under qemu, and for Windows under Wine. Each is installed in .pythons on first use."""

import re
import runpy
import shlex
import shutil
import sys
import tempfile
import threading
import tomllib
from functools import cache
from pathlib import Path
from xmlrpc.server import SimpleXMLRPCServer

import pytest

from helpers import CUDAGEN, ROOT, cudagen, run, write

WINE = Path("/usr/lib/wine/wine64")
PYTHON = "3.12"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DEBIAN_PACKAGES = "qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross wine wine64 gcc-mingw-w64-x86-64-win32"
CORNERS = runpy.run_path(ROOT / "tests/package/corner_calls.py")
_AS_ON_LINUX = ("-static", "-pthread", "-DPTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP=PTHREAD_RECURSIVE_MUTEX_INITIALIZER")
_PYTEST = ("-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "--basetemp")


def _need(*programs):
    if missing := [str(program) for program in programs if not shutil.which(program)]:
        pytest.fail(f"{', '.join(missing)} not found. These tests need micromamba, and Debian's {DEBIAN_PACKAGES}")


class Emulator:
    conda_platform = compiler = suffix = site = ""
    wheel_platforms = wheels = ()

    def __init__(self):
        self.home = ROOT / ".pythons" / self.conda_platform
        recipe = repr((PYTHON, self.wheels))
        if not ((ready := self.home / ".ready").exists() and ready.read_text() == recipe):
            _need("micromamba")
            shutil.rmtree(self.home, ignore_errors=True)
            source = ("--platform", self.conda_platform, "-c", "conda-forge", f"python={PYTHON}")
            run("micromamba", "create", "-y", "-p", self.home, *source)
            self.prepare()
            target = (*(f"--platform={name}" for name in self.wheel_platforms), f"--python-version={PYTHON}")
            options = ("--only-binary=:all:", "--no-compile", "--upgrade", "--target", self.home / self.site)
            run(sys.executable, "-m", "pip", "install", *options, *target, *self.wheels)
            write(ready, recipe)

    def compile(self, path, source, *flags):
        path.parent.mkdir(parents=True, exist_ok=True)
        run(self.compiler, "-shared", "-fPIC", "-w", "-O1", "-o", path, "-xc", "-", "-xnone", *flags, input=source)
        return path

    def python(self, code, *path, **options):
        return self.run("-c", code, path=path, **options)

    def refused_corners(self, folder):
        """Calls each function of corner_calls.py, and gives those that are unavailable."""
        header = write(folder / "calls.h", CORNERS["HEADER"])
        cudagen("--header", header, "-o", folder, "--emit=python")
        library = self.compile(folder / f"calls{self.suffix}", CORNERS["HEADER"] + CORNERS["SOURCE"])
        code = "import corner_calls, cuda_sys.calls; print(*corner_calls.call_all(cuda_sys.calls))"
        return self.python(code, folder, ROOT / "tests/package", env={"CUDAGEN_CALLS_LIBRARY": library}).split()


class Arm(Emulator):
    conda_platform, compiler, suffix = "linux-aarch64", "aarch64-linux-gnu-gcc", ".so"
    site, wheel_platforms = f"lib/python{PYTHON}/site-packages", ("manylinux_2_28_aarch64", "manylinux2014_aarch64")
    wheels = (*PROJECT["optional-dependencies"]["cuda13"], "pytest", "numpy<2")  # NumPy 2 aborts under Wine 8

    def prepare(self):
        """The launcher becomes sys.executable, so that the Python there can start another."""
        script = 'exec qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu -0 "$0" "${0%/*}/python3" "$@"'
        write(self.home / "bin/emulated", f"#!/bin/sh\n{script}\n").chmod(0o755)
        # The tests look for the wheels beside cudagen. It runs on the host, which is quicker.
        write(self.home / "bin/cudagen", '#!/bin/sh\nPYTHONPATH= exec "$HOST_CUDAGEN" "$@"\n').chmod(0o755)

    def run(self, *arguments, path=(), env=None, **options):
        env = {"PYTHONPATH": ":".join(map(str, path)), "PYTHONDONTWRITEBYTECODE": None} | (env or {})
        return run(self.home / "bin/emulated", *arguments, env=env, **options).stdout.strip()

    def pytest(self, folder, *arguments):
        env = {"CUDAGEN_TEST_CC": self.compiler, "CUDAGEN": self.home / "bin/cudagen", "HOST_CUDAGEN": CUDAGEN}
        return self.run(*_PYTEST, folder, *arguments, env=env, cwd=ROOT)


class Windows(Emulator):
    conda_platform, compiler, suffix = "win-64", "x86_64-w64-mingw32-gcc", ".dll"
    site, wheel_platforms = "Lib/site-packages", ("win_amd64",)
    # pip judges markers by this machine, so it would miss colorama.
    wheels = (*Arm.wheels, *PROJECT["dependencies"], *PROJECT["optional-dependencies"]["compiler"], "colorama")

    def __init__(self):
        """With cudagen from its wheel, as a user would have it."""
        super().__init__()
        with tempfile.TemporaryDirectory() as folder:
            run(sys.executable, "-m", "hatchling", "build", "--target=wheel", "--directory", folder, cwd=ROOT)
            wheel = windows_path(next(Path(folder).iterdir()))
            self.run("-m", "pip", "install", "--isolated", "--no-index", "--no-deps", "--force-reinstall", wheel)

    def prepare(self):
        shutil.rmtree(self.home / "lib", ignore_errors=True)  # Wine would take it for Lib
        # Wine 8 aborts in these two, which the standard library can do without.
        (self.home / "DLLs/_wmi.pyd").unlink(missing_ok=True)
        write(self.home / self.site / "wine.pth", 'import _winapi; vars(_winapi).pop("CopyFile2", None)')
        self._wine("winecfg", "-v", "win10")
        # Wine 8 lacks this DLL, which extensions written in Rust link to.
        source = (
            "int SystemFunction036(void *, int); int ProcessPrng(void *to, int n) { return SystemFunction036(to, n); }"
        )
        self.compile(self.home / "bcryptprimitives.dll", source, "-ladvapi32")

    def _wine(self, *command, env=None, **options):
        quiet = {"WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe="}
        hosts = dict.fromkeys(
            ["CC", "CUDAGEN", "PIP_CONSTRAINT", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "PYTHONDONTWRITEBYTECODE"]
        )
        env = quiet | hosts | {"WINEPREFIX": self.home / "wine", "LC_ALL": "C.UTF-8"} | (env or {})
        return run(WINE, *command, env=env, input="", **options).stdout.strip()

    def run(self, *arguments, path=(), on_path=(), env=None, **options):
        """`on_path` are entries for Windows' PATH."""
        paths = {
            "PYTHONPATH": ";".join(map(windows_path, path)),
            "WINEPATH": ";".join([windows_path(self.home / "Library/bin"), *on_path]),
        }
        return self._wine(self.home / "python.exe", *arguments, env=paths | (env or {}), **options)

    def cudagen(self, *arguments, **options):
        return self._wine(self.home / "Scripts/cudagen.exe", *arguments, **options)

    def _compile_for_wine(self, arguments, source):
        paths = (re.sub(r"Z:\\.*", lambda path: path[0][2:].replace("\\", "/"), argument) for argument in arguments)
        done = run(self.compiler, *paths, *_AS_ON_LINUX, input=source, status=None)
        return done.returncode, done.stderr

    def pytest(self, folder, *arguments):
        with SimpleXMLRPCServer(("127.0.0.1", 0), logRequests=False) as server:
            server.register_function(self._compile_for_wine, "compile")
            threading.Thread(target=server.serve_forever, daemon=True).start()
            client = (self.home / "python.exe", Path(__file__).with_name("host_compiler.py"))
            compiler = shlex.join([*map(windows_path, client), str(server.server_address[1])])
            env = {"CUDAGEN": windows_path(self.home / "Scripts/cudagen.exe"), "CUDAGEN_TEST_CC": compiler}
            try:
                return self.run(*_PYTEST, windows_path(folder), *arguments, env=env, cwd=ROOT)
            finally:
                server.shutdown()


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@cache
def arm():
    _need("qemu-aarch64", Arm.compiler)
    return Arm()


@cache
def windows():
    _need(WINE, Windows.compiler)
    return Windows()
