"""Compiles a kernel with NVRTC, and launches it as a prepared kernel."""

from array import array
from ctypes import c_float, c_int, c_void_p

from cuda_sys.checked import driver as cu
from cuda_sys.checked import nvrtc

SOURCE = """
extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
"""

cu.cuInit(0)
device = cu.cuDeviceGet(0)
cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(device))
major = cu.cuDeviceGetAttribute(cu.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device)
minor = cu.cuDeviceGetAttribute(cu.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device)

program = nvrtc.nvrtcCreateProgram(SOURCE, "saxpy.cu")
nvrtc.nvrtcCompileProgram(program, [f"--gpu-architecture=sm_{major}{minor}"])
module = cu.cuModuleLoadData(nvrtc.nvrtcGetCUBIN(program))
nvrtc.nvrtcDestroyProgram(program)
saxpy = cu.prepare_kernel(cu.cuModuleGetFunction(module, "saxpy"), [c_int, c_float, c_void_p, c_void_p])

count = 1000
values = array("f", range(count))
size = count * values.itemsize
x, y = cu.cuMemAlloc(size), cu.cuMemAlloc(size)
cu.cuMemcpyHtoD(x, values, size)
cu.cuMemcpyHtoD(y, values, size)
saxpy((count + 255) // 256, 256, count, 2.0, x, y)
cu.cuMemcpyDtoH(values, y, size)
cu.cuMemFree(x)
cu.cuMemFree(y)
assert list(values) == [3.0 * number for number in range(count)]
print(f"{cu.cuDeviceGetName(device)}: 2 * 999 + 999 is {values[-1]}")
