"""What the GPU tests share."""

import warnings
from array import array
from ctypes import c_int, c_void_p
from pathlib import Path

import pytest

import cuda_sys
from cuda_sys.checked import driver as cu
from cuda_sys.checked import nvrtc
from helpers import python

OUTPUT = Path(cuda_sys.__file__).parent.parent
MAJOR = int(cuda_sys.CUDA_RELEASE.partition(".")[0])
ADD_TYPES = [c_void_p, c_int]
KERNELS = """
extern "C" __global__ void add(int *values, int amount) {
    atomicAdd(values + blockIdx.x * blockDim.x + threadIdx.x, amount);
}
extern "C" __global__ void wait_for(volatile int *flag) { while (!*flag) {} }
extern "C" __global__ void spin(long long cycles) { long long start = clock64(); while (clock64() - start < cycles); }
extern "C" __global__ void accumulate(float *y, const float *x, int n) {
    if (threadIdx.x < n) y[threadIdx.x] += x[threadIdx.x];
}

struct Pair { char tag; double value; };
extern "C" __global__ void mixed(double *out, char a, double b, short c, Pair d, float e, unsigned long long f) {
    double all[] = {(double)(signed char)a, b, (double)c, (double)d.tag, d.value, e, (double)f,
                    (double)gridDim.y, (double)blockDim.z};
    for (int i = 0; i < 9; i++) out[i] = all[i];
}
"""


def attribute(name):
    return cu.cuDeviceGetAttribute(getattr(cu, f"CU_DEVICE_ATTRIBUTE_{name}"), cu.cuDeviceGet(0))


def peer(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return pytest.importorskip(name)


def compile_cubin(source, *options):
    program = nvrtc.nvrtcCreateProgram(source, "test.cu", [], [])
    architecture = f"sm_{attribute('COMPUTE_CAPABILITY_MAJOR')}{attribute('COMPUTE_CAPABILITY_MINOR')}"
    nvrtc.nvrtcCompileProgram(program, [f"--gpu-architecture={architecture}", *options])
    cubin = nvrtc.nvrtcGetCUBIN(program)
    nvrtc.nvrtcDestroyProgram(program)
    return cubin


def download(pointer, count, code="i"):
    values = array(code, [0] * count)
    cu.cuCtxSynchronize()
    cu.cuMemcpyDtoH(values, pointer, count * values.itemsize)
    return list(values)


def in_new_process(code):
    """What the code prints, in a process where `cu` has a current context."""
    start = (
        "from cuda_sys.checked import driver as cu\n"
        "cu.cuInit(0)\n"
        "cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(cu.cuDeviceGet(0)))\n"
    )
    return python(start + code, path=OUTPUT, timeout=120).stdout
