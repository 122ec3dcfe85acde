"""CUDAGEN_TEST_OUTPUT names a folder whose cuda_sys is tested in place of the one in generated/."""

import os
import sys
from ctypes import POINTER, c_float, c_int, c_longlong

import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or JAX takes most of the device
if folder := os.environ.get("CUDAGEN_TEST_OUTPUT"):
    assert "cuda_sys" not in sys.modules, "with CUDAGEN_TEST_OUTPUT, run tests/gpu alone"
    assert os.path.isdir(os.path.join(folder, "cuda_sys")), f"there is no cuda_sys in {folder}"
    sys.path.insert(0, os.path.abspath(folder))

from on_gpu import KERNELS, compile_cubin, peer

from cuda_sys import CudaError, UnavailableError
from cuda_sys.checked import driver as cu


@pytest.fixture(scope="session")
def device():
    try:
        cu.cuInit(0)
        return cu.cuDeviceGet(0)
    except (UnavailableError, CudaError) as error:
        pytest.skip(f"no GPU: {str(error).splitlines()[0].partition('. ')[0]}")


@pytest.fixture(scope="session", autouse=True)
def context(device):
    context = cu.cuDevicePrimaryCtxRetain(device)
    cu.cuCtxSetCurrent(context)
    return context


@pytest.fixture(scope="session")
def cubin(context):
    return compile_cubin(KERNELS)


@pytest.fixture(scope="session")
def kernel(cubin):
    """Gives one of KERNELS by name."""
    module = cu.cuModuleLoadData(cubin)
    return lambda name: cu.cuModuleGetFunction(module, name)


@pytest.fixture(scope="session")
def accumulate(kernel):
    return cu.prepare_kernel(kernel("accumulate"), [POINTER(c_float), POINTER(c_float), c_int])


@pytest.fixture(scope="session")
def keep_busy(kernel):
    """Gives a stream about a twentieth of a second of work."""
    spin = cu.prepare_kernel(kernel("spin"), [c_longlong])
    return lambda stream: spin(1, 1, 100_000_000, stream=stream)


@pytest.fixture(scope="session")
def torch(context):
    return peer("torch")


@pytest.fixture(scope="session")
def cupy(context):
    return peer("cupy")


@pytest.fixture
def stream():
    stream = cu.cuStreamCreate(cu.CU_STREAM_NON_BLOCKING)
    yield stream
    cu.cuStreamSynchronize(stream)
    cu.cuStreamDestroy(stream)


@pytest.fixture
def upload():
    """Copies ints to new device memory."""
    pointers = []

    def upload(values):
        data = b"".join(value.to_bytes(4, "little", signed=True) for value in values)
        pointers.append(cu.cuMemAlloc(len(data)))
        cu.cuMemcpyHtoD(pointers[-1], data, len(data))
        cu.cuCtxSynchronize()  # the copy may return while the bytes are still on their way
        return pointers[-1]

    yield upload
    for pointer in pointers:
        cu.cuMemFree(pointer)
