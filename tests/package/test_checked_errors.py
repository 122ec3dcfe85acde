import pickle
import sys

import pytest
from small_driver import build_runtime, private_module
from small_driver import cu as cu
from small_driver import driver as driver

from helpers import needs_fork, needs_whole_runtime, pinned_nvrtc, pinned_toolkit, python

LIBRARIES = pinned_toolkit() / "cu13" / "lib"
FORK = """
import os
{before}
if not os.fork():
    from cuda_sys.checked import driver as cu
    import ctypes
    ctypes.c_longlong.in_dll(ctypes.CDLL(os.environ["CUDAGEN_DRIVER_LIBRARY"]), "status").value = 3
    try:
        cu.cuInit(0)
    except cu.Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""


@pytest.fixture(scope="module")
def nvrtc(tmp_path_factory):
    return private_module(tmp_path_factory.mktemp("nvrtc"), "nvrtc", pinned_nvrtc())


def failure(cu, driver, status, call=lambda cu: cu.cuMemcpyHtoD(1, b"", 0)):
    driver.status.value = status
    with pytest.raises(cu.Error) as caught:
        call(cu)
    return caught.value


def test_an_error_carries_the_status_and_the_function(cu, driver):
    error = failure(cu, driver, 2)
    assert error.status is cu.CUDA_ERROR_OUT_OF_MEMORY and error.function == "cuMemcpyHtoD"
    assert str(error) == "cuMemcpyHtoD failed with CUDA_ERROR_OUT_OF_MEMORY (2): the driver's words"
    assert isinstance(error, sys.modules[cu.__name__.partition(".")[0]].CudaError)


def test_an_error_survives_pickling(cu, driver):
    error = failure(cu, driver, 2)
    copied = pickle.loads(pickle.dumps(error))
    assert (type(copied), str(copied), vars(copied)) == (cu.Error, str(error), vars(error))


def test_an_unknown_code_is_kept(cu, driver):
    error = failure(cu, driver, 12345)
    assert error.status == 12345 and isinstance(error.status, cu.CUresult)
    assert str(error) == "cuMemcpyHtoD failed with unknown status (12345)"


def test_not_ready_is_a_result_only_for_queries(cu, driver):
    assert cu.cuStreamQuery(None) is cu.cuEventQuery(1) is True
    driver.status.value = 600
    assert cu.cuStreamQuery(None) is cu.cuEventQuery(1) is False
    assert failure(cu, driver, 600, lambda cu: cu.cuEventElapsedTime(1, 2)).status is cu.CUDA_ERROR_NOT_READY
    assert failure(cu, driver, 802, lambda cu: cu.cuStreamQuery(None)).status is cu.CUDA_ERROR_SYSTEM_NOT_READY


def test_sticky_errors_say_so(cu, driver, tmp_path):
    sticky = [226, 700, 702, 710, *range(714, 720), 721, 810, 911]
    runtime = private_module(tmp_path, "runtime", build_runtime(tmp_path / "libsmall.so"))
    assert [code for code in range(1, 1000) if "sticky" in str(failure(cu, driver, code))] == sticky
    messages = {code: str(pytest.raises(runtime.Error, runtime.cudaSetDevice, code).value) for code in range(1, 1000)}
    assert [code for code, message in messages.items() if "sticky" in message] == sticky


@pytest.mark.parametrize("before", ["import cuda_sys", ""])
@needs_fork
def test_use_after_fork_says_so(driver, before):
    printed = python(FORK.format(before=before), env={"CUDAGEN_DRIVER_LIBRARY": driver.path}).stdout
    assert "CUDA_ERROR_NOT_INITIALIZED" in printed and "'spawn'" in printed


def test_there_is_no_word_of_a_fork_without_one(cu, driver):
    assert "fork" not in str(failure(cu, driver, 3))


def test_raising_clears_the_runtimes_last_error(tmp_path):
    runtime = private_module(tmp_path, "runtime", build_runtime(tmp_path / "libsmall.so"))
    sys.modules[runtime.__name__.replace(".checked", "")].cudaSetDevice(2)
    assert runtime.cudaPeekAtLastError() is runtime.cudaErrorMemoryAllocation
    with pytest.raises(runtime.Error):
        runtime.cudaSetDevice(1)
    assert runtime.cudaPeekAtLastError() is runtime.cudaSuccess


@needs_whole_runtime
def test_the_real_runtime_describes_its_errors(tmp_path):
    runtime = private_module(tmp_path, "runtime", LIBRARIES / "libcudart.so.13")
    with pytest.raises(runtime.Error) as caught:
        runtime.cudaSetDevice(9999)  # fails with or without a driver
    status = caught.value.status
    assert f"{runtime.cudaGetErrorName(status)} ({int(status)}): {runtime.cudaGetErrorString(status)}" in str(
        caught.value
    )


def test_the_real_nvrtc_compiles(nvrtc):
    program = nvrtc.nvrtcCreateProgram('#include "a.h"', "k.cu", ["template <int> __global__ void k() {}"], ["a.h"])
    nvrtc.nvrtcAddNameExpression(program, "k<3>")
    nvrtc.nvrtcCompileProgram(program, [f"--gpu-architecture=sm_{nvrtc.nvrtcGetSupportedArchs()[0]}"])
    assert f".entry {nvrtc.nvrtcGetLoweredName(program, 'k<3>')}(" in nvrtc.nvrtcGetPTX(program)
    cubin = nvrtc.nvrtcGetCUBIN(program)
    assert cubin[:4] == b"\x7fELF" and len(cubin) == nvrtc.nvrtcGetCUBINSize(program)
    assert nvrtc.nvrtcGetPCHCreateStatus(program) is nvrtc.NVRTC_ERROR_NO_PCH_CREATE_ATTEMPTED
    nvrtc.nvrtcDestroyProgram(program)
    assert not program


def test_a_failed_compilation_carries_the_log(nvrtc):
    program = nvrtc.nvrtcCreateProgram("__global__ void k() { misspelt; }", "k.cu", [], [])
    with pytest.raises(nvrtc.Error, match=r"(?s)NVRTC_ERROR_COMPILATION.*k\.cu.*misspelt"):
        nvrtc.nvrtcCompileProgram(program, [])


def test_a_callback_cancels_a_compilation(nvrtc):
    program = nvrtc.nvrtcCreateProgram("__global__ void k() {}")
    nvrtc.nvrtcSetFlowCallback(program, lambda payload, _: payload["cancel"], {"cancel": 1})
    with pytest.raises(nvrtc.Error, match="NVRTC_ERROR_CANCELLED"):
        nvrtc.nvrtcCompileProgram(program)


@pytest.mark.parametrize("options", ["-G", [None], [1]])
def test_options_must_be_a_list_of_strings(nvrtc, options):
    with pytest.raises(TypeError, match="options"):
        nvrtc.nvrtcCompileProgram(nvrtc.nvrtcCreateProgram(""), options)
