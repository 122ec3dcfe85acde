"""CUDAGEN_TEST_PACKAGE names a package that was generated from HEADERS elsewhere. Without it, one is made here."""

import ctypes
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from exact_arrays import OnDevice

from helpers import CUDAGEN, ROOT, cudagen, import_from

HEADERS = """cuda.h cublas_v2.h cublasLt.h cufft.h curand.h cusparse.h cusolverDn.h cusolverSp.h nccl.h nvJitLink.h
    nvml.h cudnn.h cupti.h cusparseLt.h cufile.h""".split()  # noqa: SIM905
WHEELS = ROOT / ".toolkits" / "libraries"


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        pytest.skip("there is no CUDA driver")
    if driver.cuInit(0):
        pytest.skip("there is no CUDA device")
    if ready := os.environ.get("CUDAGEN_TEST_PACKAGE"):
        yield Path(ready).absolute()
        return
    if not CUDAGEN.exists():
        pytest.skip("cudagen is not installed, and CUDAGEN_TEST_PACKAGE names no package")
    folder = tmp_path_factory.mktemp("gpu_libraries")
    options = [f"--header={header}" for header in HEADERS] + [f"--toolkit={WHEELS}"] * WHEELS.is_dir()
    result = cudagen(*options, "-o", folder, "--package", "gpu_libraries_sys", "--emit", "python", status=None)
    if "was not found" in result.stderr:
        pytest.skip(f"{result.stderr.splitlines()[0]} (make test-libraries installs it)")
    assert not result.returncode, result.stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(WHEELS)  # the loader finds wheels on sys.path
        yield folder / "gpu_libraries_sys"


@pytest.fixture(scope="session")
def cuda(package):
    """The checked modules, and the package as `top`."""
    names = (path.stem for path in (package / "checked").glob("[a-z]*.py"))
    modules = SimpleNamespace(**{name: import_from(package.parent, f"{package.name}.checked.{name}") for name in names})
    modules.top = import_from(package.parent, package.name)
    modules.runtime.cudaSetDevice(0)
    OnDevice.runtime = modules.runtime
    return modules
