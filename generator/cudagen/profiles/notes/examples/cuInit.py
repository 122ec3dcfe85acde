from cuda_sys.checked import driver as cu

cu.cuInit(0)
device = cu.cuDeviceGet(0)
# Most calls also need a context on their thread. This is the one that the runtime and PyTorch use.
cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(device))
print(cu.cuDeviceGetName(device))
