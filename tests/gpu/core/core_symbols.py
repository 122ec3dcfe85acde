"""The runtime's functions for variables and kernels that nvcc has registered."""

import ctypes
import shutil

import pytest
from core_helpers import DATA, architecture, on_device, read

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime as rt
from helpers import run, write

ANY = rt.cudaMemcpyDefault
SOURCE = """
__device__ char bytes[64];
extern "C" __global__ void nothing() {}
extern "C" { void *variable = bytes, *kernel = (void *)nothing; }
"""


@pytest.fixture(scope="module")
def registered(tmp_path_factory):
    """The host's addresses for the variable and for the kernel."""
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    source = write(tmp_path_factory.mktemp("symbols") / "symbols.cu", SOURCE)
    built = source.with_suffix(".so")
    run("nvcc", f"-arch=sm_{architecture()}", "-shared", "-Xcompiler=-fPIC", "-cudart=shared", "-o", built, source)
    rt.cudaSetDevice(0)  # so that the library finds this cudart loaded
    library = ctypes.CDLL(built)
    return [ctypes.c_void_p.in_dll(library, name).value for name in ("variable", "kernel")]


def test_a_kernel(registered):
    _, kernel = registered
    assert cu.cuKernelGetName(rt.cudaGetKernel(kernel)) == cu.cuFuncGetName(rt.cudaGetFuncBySymbol(kernel)) == "nothing"
    node = rt.cudaGraphAddKernelNode(rt.cudaGraphCreate(0), [], rt.cudaKernelNodeParams(kernel, rt.dim3(), rt.dim3(3)))
    found = rt.cudaGraphKernelNodeGetParams(node)
    assert (found.func, found.blockDim) == (kernel, rt.dim3(3))


def test_copies(registered, stream):
    symbol, first, second = registered[0], bytearray(8), bytearray(8)
    assert rt.cudaGetSymbolSize(symbol) == 64
    rt.cudaMemcpyToSymbol(symbol, DATA, 64, 0, ANY)
    assert read(rt.cudaGetSymbolAddress(symbol)) == DATA
    rt.cudaMemcpyFromSymbol(first, symbol, 8, 16, ANY)
    rt.cudaMemcpyToSymbolAsync(symbol, b"abcd", 4, 20, ANY, stream)
    rt.cudaMemcpyFromSymbolAsync(second, symbol, 8, 16, ANY, stream)
    rt.cudaStreamSynchronize(stream)
    assert (first, second) == (DATA[16:24], DATA[16:20] + b"abcd")


def test_copies_in_a_graph(registered, stream):
    symbol, source, out, graph = registered[0], on_device(DATA), on_device(), rt.cudaGraphCreate(0)
    inward = rt.cudaGraphAddMemcpyNodeToSymbol(graph, [], symbol, source, 4, 0, ANY)
    outward = rt.cudaGraphAddMemcpyNodeFromSymbol(graph, [inward], out, symbol, 4, 0, ANY)
    rt.cudaGraphLaunch(rt.cudaGraphInstantiate(graph, 0), stream)
    rt.cudaGraphMemcpyNodeSetParamsToSymbol(inward, symbol, source + 4, 4, 8, ANY)
    rt.cudaGraphMemcpyNodeSetParamsFromSymbol(outward, out + 4, symbol, 4, 8, ANY)
    rt.cudaGraphLaunch(executable := rt.cudaGraphInstantiate(graph, 0), stream)
    rt.cudaGraphExecMemcpyNodeSetParamsToSymbol(executable, inward, symbol, source + 8, 4, 32, ANY)
    rt.cudaGraphExecMemcpyNodeSetParamsFromSymbol(executable, outward, out + 8, symbol, 4, 32, ANY)
    rt.cudaGraphLaunch(executable, stream)
    assert read(out) == DATA[:12] + bytes(52)
