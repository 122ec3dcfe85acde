"""NVRTC."""

import pytest

from cuda_sys.checked import nvrtc

SOURCE = "#include <five.h>\ntemplate <int N> __global__ void fill(int *out) { int unused; *out = N + FIVE; }"


def compiled(*options):
    program = nvrtc.nvrtcCreateProgram(SOURCE, "fill.cu", ["#define FIVE 5"], ["five.h"])
    nvrtc.nvrtcAddNameExpression(program, "fill<3>")
    nvrtc.nvrtcCompileProgram(program, options)
    return program


def test_versions():
    major, minor = nvrtc.nvrtcVersion()
    assert f"release {major}.{minor}" in nvrtc.nvrtcGetPTX(compiled())
    architectures = nvrtc.nvrtcGetSupportedArchs()
    assert 90 in architectures and len(architectures) == nvrtc.nvrtcGetNumSupportedArchs()
    assert nvrtc.nvrtcGetErrorString(nvrtc.NVRTC_ERROR_COMPILATION) == "NVRTC_ERROR_COMPILATION"


def test_texts():
    program = compiled()
    ptx, log = nvrtc.nvrtcGetPTX(program), nvrtc.nvrtcGetProgramLog(program)
    assert nvrtc.nvrtcGetLoweredName(program, "fill<3>") == "_Z4fillILi3EEvPi" and "_Z4fillILi3EEvPi" in ptx
    assert "unused" in log
    assert (nvrtc.nvrtcGetPTXSize(program), nvrtc.nvrtcGetProgramLogSize(program)) == (len(ptx) + 1, len(log) + 1)
    nvrtc.nvrtcDestroyProgram(program)


@pytest.mark.parametrize(
    ("form", "option", "start"),
    [("CUBIN", "-arch=sm_90", b"\x7fELF"), ("LTOIR", "-dlto", b"\xedCN\x7f"), ("OptiXIR", "--optix-ir", b"\xedCN\x7f")],
)
def test_binary_forms(form, option, start):
    program = compiled(option)
    data = getattr(nvrtc, f"nvrtcGet{form}")(program)
    assert data.startswith(start) and len(data) == getattr(nvrtc, f"nvrtcGet{form}Size")(program)


def test_precompiled_headers(tmp_path):
    nvrtc.nvrtcSetPCHHeapSize(300 << 20)
    assert nvrtc.nvrtcGetPCHHeapSize() == 300 << 20
    program = compiled(f"--create-pch={tmp_path}/five.pch")
    assert nvrtc.nvrtcGetPCHCreateStatus(program) is nvrtc.NVRTC_SUCCESS and (tmp_path / "five.pch").exists()
    assert 0 < nvrtc.nvrtcGetPCHHeapSizeRequired(program) <= 300 << 20


def test_a_callback_cancels_the_compilation():
    program = nvrtc.nvrtcCreateProgram("__global__ void nothing() {}")
    nvrtc.nvrtcSetFlowCallback(program, lambda *_: 1)
    with pytest.raises(nvrtc.Error, match="NVRTC_ERROR_CANCELLED"):
        nvrtc.nvrtcCompileProgram(program)
