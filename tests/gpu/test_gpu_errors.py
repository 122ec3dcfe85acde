import sys

import pytest
from on_gpu import OUTPUT, in_new_process

from cuda_sys import CUDA_RELEASE, UnavailableError
from cuda_sys import runtime as raw
from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime
from helpers import run

pytestmark = pytest.mark.gpu


def test_an_error_shows_the_drivers_description():
    with pytest.raises(cu.Error) as caught:
        cu.cuMemAlloc(2**50)
    assert (caught.value.status, caught.value.function) == (cu.CUDA_ERROR_OUT_OF_MEMORY, "cuMemAlloc")
    assert str(caught.value).endswith(f"CUDA_ERROR_OUT_OF_MEMORY (2): {cu.cuGetErrorString(2)}")


def test_raising_clears_the_last_error():

    assert raw.cudaSetDevice(999) == runtime.cudaPeekAtLastError() == runtime.cudaErrorInvalidDevice
    with pytest.raises(runtime.Error, match="cudaErrorInvalidDevice"):
        runtime.cudaSetDevice(999)
    assert runtime.cudaPeekAtLastError() is runtime.cudaSuccess


def test_a_sticky_error_says_so(cubin):
    printed = in_new_process(f"""
from ctypes import c_int, c_void_p
cu.prepare_kernel(cu.cuModuleGetFunction(cu.cuModuleLoadData({cubin!r}), "add"), [c_void_p, c_int])(1, 1, 0, 1)
try:
    cu.cuCtxSynchronize()
except cu.Error as error:
    print(error)
""")
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in printed and "sticky" in printed


def test_use_after_fork_says_so():
    printed = in_new_process("""
import os, warnings
warnings.simplefilter("ignore", DeprecationWarning)  # about the driver's threads
if not os.fork():
    try:
        cu.cuMemAlloc(4)
    except cu.Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
""")
    assert "forked" in printed


def test_a_call_that_is_newer_than_the_driver_says_what_it_needs(device):
    if CUDA_RELEASE != "13.5" or cu.cuDriverGetVersion() >= 13010:
        pytest.skip("needs 13.5 bindings on a 13.0 driver")
    with pytest.raises(UnavailableError, match=r"cuDeviceGetCliqueCount is not in .*13\.0.*needs CUDA 13\.[1-5] or"):
        cu.cuDeviceGetCliqueCount(device)
    if runtime.cudaRuntimeGetVersion() < 13010:
        with pytest.raises(UnavailableError, match=r"cudaFuncGetParamCount is not in .*13\.0.*CUDA 13\.5"):
            runtime.cudaFuncGetParamCount(0)


def test_the_report_names_the_device(device):
    printed = run(sys.executable, "-m", "cuda_sys", env={"PYTHONPATH": OUTPUT}).stdout
    assert f"device 0: {cu.cuDeviceGetName(device)}, sm_" in printed
