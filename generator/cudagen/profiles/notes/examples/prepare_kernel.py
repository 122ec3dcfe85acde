from array import array
from ctypes import c_int, c_void_p

from cuda_sys.checked import driver as cu

# __global__ void fill(int *out, int start) { out[threadIdx.x] = start + threadIdx.x; }
PTX = """
.version 7.0
.target sm_75
.address_size 64
.visible .entry fill(.param .u64 out, .param .u32 start) {
    .reg .u32 %index, %value;
    .reg .u64 %address;
    ld.param.u64 %address, [out];
    ld.param.u32 %value, [start];
    cvta.to.global.u64 %address, %address;
    mov.u32 %index, %tid.x;
    add.u32 %value, %value, %index;
    mad.wide.u32 %address, %index, 4, %address;
    st.global.u32 [%address], %value;
    ret;
}
"""

cu.cuInit(0)
cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(cu.cuDeviceGet(0)))
module = cu.cuModuleLoadData(PTX)
function = cu.cuModuleGetFunction(module, "fill")
out = cu.cuMemAlloc(16)

fill = cu.prepare_kernel(function, [c_void_p, c_int])
fill(1, 4, out, 100)  # the grid, the block, then the kernel's arguments

values = array("i", [0] * 4)
cu.cuMemcpyDtoH(values, out, 16)  # waits for the kernel
print(list(values))  # [100, 101, 102, 103]
cu.cuMemFree(out)
cu.cuModuleUnload(module)
