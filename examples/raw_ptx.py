"""Runs a PTX kernel through the raw layer, by C's rules, and reads the device's properties."""

from ctypes import addressof, byref, c_int, c_uint32, c_void_p, sizeof

from cuda_sys import driver as cu
from cuda_sys import runtime

PTX = b"""
.version 7.0
.target sm_75
.address_size 64
.visible .entry squares(.param .u64 out) {
    .reg .u32 %index, %square;
    .reg .u64 %address;
    ld.param.u64 %address, [out];
    cvta.to.global.u64 %address, %address;
    mov.u32 %index, %tid.x;
    mul.lo.u32 %square, %index, %index;
    mad.wide.u32 %address, %index, 4, %address;
    st.global.u32 [%address], %square;
    ret;
}
"""


def check(status: int) -> None:
    if status:
        raise RuntimeError(repr(status))


device, context, module, function = c_int(), cu.CUcontext(), cu.CUmodule(), cu.CUfunction()
check(cu.cuInit(0))
check(cu.cuDeviceGet(byref(device), 0))
check(cu.cuDevicePrimaryCtxRetain(byref(context), device))
check(cu.cuCtxSetCurrent(context))
check(cu.cuModuleLoadData(byref(module), PTX))
check(cu.cuModuleGetFunction(byref(function), module, b"squares"))

squares, pointer = (c_uint32 * 64)(), cu.CUdeviceptr()
check(cu.cuMemAlloc(byref(pointer), sizeof(squares)))
arguments = (c_void_p * 1)(addressof(pointer))
check(cu.cuLaunchKernel(function, 1, 1, 1, len(squares), 1, 1, 0, None, arguments, None))
check(cu.cuMemcpyDtoH(squares, pointer, sizeof(squares)))
check(cu.cuMemFree(pointer))
assert list(squares) == [number * number for number in range(64)]

properties = runtime.cudaDeviceProp()
check(runtime.cudaGetDeviceProperties(byref(properties), 0))
print(f"{properties.name.decode()} with {properties.multiProcessorCount} multiprocessors: 63 squared is {squares[63]}")
