"""PyInstaller finds all of a package by itself."""

import shutil
import sys

from helpers import GENERATED, run, write
from small_toolkits import OLD, generate, library

APPLICATION = """
import several
from cuda_sys.checked import driver
from several.checked import runtime
print(callable(driver.prepare_kernel), runtime.cudaGetDeviceProperties(0).warpSize, several.CUDA_RELEASE)
"""


def test_a_frozen_application_needs_no_flags(tmp_path):
    generate(source := tmp_path / "source", "--package=several")
    shutil.copytree(GENERATED, source / "cuda_sys")
    run(sys.executable, "-m", "PyInstaller", write(source / "app.py", APPLICATION), cwd=tmp_path)
    shutil.rmtree(source)
    installed = library(tmp_path / "site", OLD, "cudart").parent
    env = {"LD_LIBRARY_PATH": installed, "CUDAGEN_DRIVER_LIBRARY": "absent"}
    assert run(tmp_path / "dist/app/app", env=env).stdout == f"True 32 {OLD}\n"
