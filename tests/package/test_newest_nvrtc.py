"""NVRTC's functions that are newer than the libraries which tests/gpu/core is counted with."""

import pytest
from small_driver import private_module

from helpers import pinned_nvrtc


@pytest.fixture(scope="module")
def nvrtc(tmp_path_factory):
    return private_module(tmp_path_factory.mktemp("nvrtc"), "nvrtc", pinned_nvrtc())


def test_bundled_headers(nvrtc, tmp_path):
    about, _ = nvrtc.nvrtcGetBundledHeadersInfo()
    assert (about.cudaVersionMajor, about.cudaVersionMinor) == nvrtc.nvrtcVersion()
    nvrtc.nvrtcInstallBundledHeaders(tmp_path / "headers", 0)
    assert (tmp_path / "headers/cuda_fp16.h").exists()
    nvrtc.nvrtcRemoveBundledHeaders(tmp_path / "headers")
    assert not (tmp_path / "headers").exists()


def test_tile_code(nvrtc):
    program = nvrtc.nvrtcCreateProgram("__tile_global__ void nothing() {}")
    nvrtc.nvrtcCompileProgram(program, ["--enable-tile", "-std=c++20", "-arch=sm_100"])
    code = nvrtc.nvrtcGetTileIR(program)
    assert code.startswith(b"\x7fTileIR") and len(code) == nvrtc.nvrtcGetTileIRSize(program)
