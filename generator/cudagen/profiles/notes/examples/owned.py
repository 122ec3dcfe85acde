from cuda_sys import owned
from cuda_sys.checked import driver as cu

cu.cuInit(0)
values = bytearray(4)
with owned(cu.cuDevicePrimaryCtxRetain, cu.cuDeviceGet(0)) as context:
    cu.cuCtxSetCurrent(context)
    with owned(cu.cuMemAlloc, 4) as pointer:  # cuMemFree follows, also after an exception
        cu.cuMemsetD8(pointer, 7, 4)
        cu.cuMemcpyDtoH(values, pointer, 4)
print(list(values))  # [7, 7, 7, 7]
