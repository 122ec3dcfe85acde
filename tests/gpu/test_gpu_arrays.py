"""Each kind of array, scalar, stream and event, from each library that people use."""

import ctypes
import struct
import warnings

import pytest
from on_gpu import compile_cubin, peer

import cuda_sys
from cuda_sys import bfloat16, float16, owned
from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime as rt

pytestmark = pytest.mark.gpu
VALUES = [float(number) for number in range(32)]
DATA = struct.pack("32f", *VALUES)
HALVES = """
#include <cuda_fp16.h>
#include <cuda_bf16.h>
extern "C" __global__ void halves(short *out, __half a, __nv_bfloat16 b, double exact) {
    short all[] = {__half_as_short(a), __bfloat16_as_short(b),
                   __half_as_short(__double2half(exact)), __bfloat16_as_short(__double2bfloat16(exact))};
    for (int i = 0; i < 4; i++) out[i] = all[i];
}
"""


@pytest.fixture(autouse=True)
def quiet_peers():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def core_device():
    (device := peer("cuda.core").Device(0)).set_current()
    return device


def core_buffer():
    device = core_device()
    buffer = device.allocate(128, stream=device.default_stream)
    device.sync()
    cu.cuMemcpyHtoD(buffer, DATA, 128)
    return buffer


def tensor(**options):
    return peer("torch").tensor(VALUES, **options)


def host_array():
    return peer("numpy").array(VALUES, "f")


ON_DEVICE = {
    "torch": lambda: tensor(device="cuda"),
    "torch parameter": lambda: peer("torch").nn.Parameter(tensor(device="cuda")),
    "torch slice": lambda: peer("torch").arange(-32.0, 32, device="cuda")[32:],
    "torch through DLPack": lambda: OnlyDLPack(tensor(device="cuda")),
    "cupy": lambda: peer("cupy").asarray(host_array()),
    "cupy in Fortran order": lambda: peer("cupy").asarray(host_array()).reshape(4, 8).T,
    "cupy through DLPack": lambda: OnlyDLPack(peer("cupy").asarray(host_array())),
    "jax": lambda: peer("jax.numpy").arange(32, dtype="float32"),
    "numba": lambda: peer("numba.cuda").to_device(host_array()),
    "cuda.core": core_buffer,
}
ON_HOST = {
    "torch": tensor,
    "torch pinned": lambda: tensor().pin_memory(),
    "numpy through DLPack": lambda: OnlyDLPack(host_array()),
    "numpy without a buffer format": lambda: host_array().view("datetime64[s]"),
    "numba pinned": lambda: peer("numba.cuda").pinned_array(32, "f"),
}


def read(array, size=128):
    cu.cuMemcpyDtoH(found := bytearray(size), array, size)
    return found


@pytest.mark.parametrize("kind", ON_DEVICE)
def test_a_device_array_goes_into_calls_records_and_kernels(kind, torch, accumulate, kernel, stream):
    array, total = ON_DEVICE[kind](), torch.zeros(32, device="cuda")
    assert read(array) == DATA
    copy = cu.CUDA_MEMCPY2D(srcMemoryType=2, srcDevice=array, srcPitch=32, WidthInBytes=32, Height=4)
    copy.dstMemoryType, copy.dstHost, copy.dstPitch = 1, (found := bytearray(128)), 32
    cu.cuMemcpy2D(copy)
    assert found == DATA
    accumulate(1, 32, total, array, 32)
    cu.cuLaunchKernel(kernel("accumulate"), 1, 1, 1, 32, 1, 1, 0, stream, [total, array, ctypes.c_int(32)])
    cu.cuStreamSynchronize(stream)
    assert total.tolist() == [2 * value for value in VALUES]
    with pytest.raises(ValueError, match="has 128 bytes"):
        read(array, 129)
    with pytest.raises(TypeError, match="expected host memory"):
        cu.cuMemcpyHtoD(total, array, 128)


@pytest.mark.parametrize("kind", ON_HOST)
def test_a_host_array_is_read_and_written(kind, torch):
    array, device = ON_HOST[kind](), torch.full((32,), 3.0, device="cuda")
    cu.cuMemcpyDtoH(array, device, 128)
    cu.cuMemcpy(other := torch.zeros_like(device), array, 128)
    assert other.tolist() == [3] * 32
    with pytest.raises(TypeError, match="not host memory"):
        cu.cuMemsetD8(array, 0, 128)


def test_jax_arrays_are_never_written_to():
    for dtype in ("float32", "bfloat16"):
        array = peer("jax.numpy").ones(32, dtype=dtype)
        assert read(array, 4) == {"float32": struct.pack("f", 1), "bfloat16": b"\x80\x3f" * 2}[dtype]
        with pytest.raises(TypeError, match="read-only"):
            cu.cuMemsetD8(array, 0, 4)


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "complex64", "bool"])
def test_tensors_of_every_type_are_memory(torch, dtype):
    array = torch.ones(32, device="cuda").to(getattr(torch, dtype))
    cu.cuMemsetD8(array, 0, array.nbytes)
    assert not array.view(torch.uint8).any()


def test_a_tensor_of_one_integer_is_never_an_address(torch):
    cu.cuMemcpyDtoH(found := torch.zeros(1, dtype=torch.int64), torch.full((1,), 5, device="cuda"), 8)
    assert found.item() == 5
    with pytest.raises(TypeError, match="not host memory"):
        cu.cuMemsetD8(torch.tensor([4096]), 0, 8)


def test_managed_memory_is_host_memory_too(cupy, torch):
    array = cupy.ndarray(32, "f", cupy.cuda.malloc_managed(128))
    cu.cuMemcpyDtoH(array, tensor(device="cuda"), 128)
    assert array.tolist() == VALUES


def test_halves_round_as_the_device_does(torch):
    numpy = peer("numpy")
    cubin = compile_cubin(HALVES, *(f"-I{folder}" for folder in cuda_sys.include_folders()))
    out = torch.zeros(4, dtype=torch.int16, device="cuda")
    with owned(cu.cuModuleLoadData, cubin) as module:
        function = cu.cuModuleGetFunction(module, "halves")
        launch = cu.prepare_kernel(function, [ctypes.c_void_p, float16, bfloat16, numpy.dtype("f8")])
        ties = [1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-8, 1 + 2**-8 + 2**-40, 2**-25, 2**-134, 3 * 2**-134, -0.0]
        for number in [*ties, *numpy.random.default_rng(1).normal(size=50) * 100, float("inf")]:
            launch(1, 1, out, number, number, number)
            assert out[:2].tolist() == out[2:].tolist(), number
        values = [out, numpy.float16(1.5), bfloat16(1.5), numpy.float64(1.5)]
        cu.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, values)
        assert out.tolist() == [0x3E00, 0x3FC0] * 2


STREAMS = {
    "torch": lambda: (made := peer("torch").cuda.Stream(), made.cuda_stream),
    "cupy": lambda: (made := peer("cupy").cuda.Stream(), made.ptr),
    "numba": lambda: (made := peer("numba.cuda").stream(), int(made)),
    "cuda.core": lambda: (made := core_device().create_stream(), int(made.handle)),
    "cuda.bindings driver": lambda: (made := peer("cuda.bindings.driver").cuStreamCreate(0)[1], int(made)),
    "cuda.bindings runtime": lambda: (made := peer("cuda.bindings.runtime").cudaStreamCreate()[1], int(made)),
    "ctypes": lambda: (made := ctypes.c_void_p(int(cu.cuStreamCreate(0))), made.value),
}
EVENTS = {
    "torch": lambda: (made := peer("torch").cuda.Event(), made.query),
    "cupy": lambda: (made := peer("cupy").cuda.Event(), lambda: made.done),
    "numba": lambda: (made := peer("numba.cuda").event(), made.query),
    "cuda.core": lambda: (made := core_device().create_event(), lambda: made.is_done),
    "cuda.bindings": lambda: (
        made := (theirs := peer("cuda.bindings.driver")).cuEventCreate(0)[1],
        lambda: not theirs.cuEventQuery(made)[0],
    ),
}


@pytest.mark.parametrize("kind", STREAMS)
def test_another_librarys_stream(kind, keep_busy):
    stream, address = STREAMS[kind]()
    assert cu.cuStreamGetId(stream) == rt.cudaStreamGetId(stream) == cu.cuStreamGetId(address)
    assert int(cu.CUlaunchConfig(hStream=stream).hStream) == address
    keep_busy(stream)
    assert not cu.cuStreamQuery(address)
    cu.cuStreamSynchronize(stream)
    if kind != "ctypes":
        with pytest.raises(TypeError, match="hEvent"):
            cu.cuEventQuery(stream)


@pytest.mark.parametrize("kind", EVENTS)
def test_another_librarys_event(kind, keep_busy, stream):
    event, is_done = EVENTS[kind]()
    keep_busy(stream)
    cu.cuEventRecord(event, stream)
    assert not is_done()
    rt.cudaEventSynchronize(event)
    assert is_done()
    with pytest.raises(TypeError, match="hStream"):
        cu.cuStreamQuery(event)


def test_others_take_our_streams(cupy, stream):
    assert cupy.cuda.Stream.from_external(stream).ptr == int(stream)
    assert int(core_device().create_stream(stream).handle) == int(stream)


def test_the_handles_and_pointers_of_cuda_bindings(context):
    theirs = peer("cuda.bindings.driver")
    address, graph = theirs.cuMemAlloc(128)[1], theirs.cuGraphCreate(0)[1]
    cu.cuMemcpyHtoD(address, DATA, 128)
    rt.cudaMemcpy(found := bytearray(128), address, 128, rt.cudaMemcpyDefault)
    assert found == DATA and cu.cuGraphGetNodes(graph) == rt.cudaGraphGetNodes(graph) == []
    assert cu.cuCtxGetId(theirs.cuCtxGetCurrent()[1]) == cu.cuCtxGetId(context)
    assert cu.cuDeviceGetName(theirs.cuDeviceGet(0)[1]) == cu.cuDeviceGetName(0)
    with pytest.raises(TypeError, match="expected CUstream, not CUgraph"):
        cu.cuStreamQuery(graph)
    cu.cuGraphDestroy(graph)
    cu.cuMemFree(address)
