"""What the proofs of the driver and the runtime share."""

import ctypes
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from ctypes import c_int, c_void_p
from functools import cache

from on_gpu import attribute

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime as rt

MIB = 1 << 20
DATA = bytes(range(64))
SOURCE = """
__device__ int table[4] = {1, 2, 3, 4};
__managed__ int shared_with_host = 7;
extern "C" __global__ void add(int *values, int amount) {
    atomicAdd(values + blockIdx.x * blockDim.x + threadIdx.x, amount);
}
extern "C" __global__ void fetch(int *out, unsigned long long texture) { *out = tex2D<unsigned char>(texture, 3, 2); }
extern "C" __global__ void store(unsigned long long surface) { surf2Dwrite((unsigned char)99, surface, 1, 0); }
"""
# The runtime's names, without their prefix, whose twins in the driver are spelled otherwise.
_TWINS = {
    "DeviceFlushGPUDirectRDMAWrites": "FlushGPUDirectRDMAWrites",
    "FlushGPUDirectRDMAWritesTargetCurrentDevice": "FlushGPUDirectRDMAWritesTargetCurrentCtx",
    "MemsetParams": "MemsetNodeParams",
    "StreamCreateWithFlags": "StreamCreate",
    "EventCreateWithFlags": "EventCreate",
    "Free": "MemFree",
    "FreeArray": "ArrayDestroy",
    "FreeMipmappedArray": "MipmappedArrayDestroy",
    "GetMipmappedArrayLevel": "MipmappedArrayGetLevel",
    "CreateTextureObject": "TexObjectCreate",
    "DestroyTextureObject": "TexObjectDestroy",
    "CreateSurfaceObject": "SurfObjectCreate",
    "DestroySurfaceObject": "SurfObjectDestroy",
    "GetSurfaceObjectResourceDesc": "SurfObjectGetResourceDesc",
}
_PATTERNS = {
    r"^Malloc": "MemAlloc",
    r"^(Free|Host)(Host|Async|Alloc$|Register$|Unregister|Get)": r"Mem\g<0>",
    r"^Device(Synchronize|[GS]et(Limit|CacheConfig|SharedMemConfig|StreamPriorityRange))": r"Ctx\1",
    r"^GetTextureObject": "TexObjectGet",
    r"^MemPoolReuse": "MemPoolAttrReuse",
    r"^SharedMemBankSize(\w+)": r"SharedMemConfig\1BankSize",
}


def _plain(name):
    return re.sub("^cu(da)?", "", name.lower()).replace("_", "")


@cache
def _driver_names():
    return {_plain(name): name for name in dir(cu)}


class Api:
    """The driver or the runtime, by the runtime's names without their prefix: `api.Malloc` is `cuMemAlloc` too."""

    def __init__(self, module):
        self.is_driver, self.Error = module is cu, module.Error

    def __getattr__(self, name):
        if not self.is_driver:
            return getattr(rt, f"cuda{name}")
        for pattern, replacement in _PATTERNS.items():
            name = re.sub(pattern, replacement, name)
        return getattr(cu, _driver_names()[_plain(_TWINS.get(name, name))])

    def pick(self, driver, runtime):
        return driver if self.is_driver else runtime

    def on_device(self):
        return self.MemLocation(self.MemLocationTypeDevice, id=0)

    def on_host(self):
        return self.MemLocation(self.MemLocationTypeHost)

    def kernel_node(self, kernel, values, amount, threads=1):
        """The record that runs `add`."""
        arguments = [c_void_p(values), c_int(amount)]
        if self.is_driver:
            function = cu.cuKernelGetFunction(kernel)
            return cu.CUDA_KERNEL_NODE_PARAMS(function, 1, 1, 1, threads, 1, 1, kernelParams=arguments)
        return rt.cudaKernelNodeParams(int(kernel), rt.dim3(), rt.dim3(threads), kernelParams=arguments)

    def launch_config(self, blocks, stream=None, **fields):
        if self.is_driver:
            return cu.CUlaunchConfig(blocks, 1, 1, 1, 1, 1, 0, stream, **fields)
        return rt.cudaLaunchConfig_t(rt.dim3(blocks), rt.dim3(), 0, stream, **fields)

    def array(self, width, height, flags=0, levels=0):
        """A CUDA array of bytes, which is mipmapped if it has levels."""
        if self.is_driver:
            shape = cu.CUDA_ARRAY3D_DESCRIPTOR(width, height, 0, cu.CU_AD_FORMAT_UNSIGNED_INT8, 1, flags)
            return cu.cuMipmappedArrayCreate(shape, levels) if levels else cu.cuArray3DCreate(shape)
        channels = rt.cudaCreateChannelDesc(8, 0, 0, 0, rt.cudaChannelFormatKindUnsigned)
        if levels:
            return rt.cudaMallocMipmappedArray(channels, rt.cudaExtent(width, height, 0), levels, flags)
        return rt.cudaMallocArray(channels, width, height, flags)

    def copy_3d(self, to, source, size):
        """The record for one row, between device addresses."""
        if self.is_driver:
            sides = {"srcMemoryType": cu.CU_MEMORYTYPE_DEVICE, "dstMemoryType": cu.CU_MEMORYTYPE_DEVICE}
            return cu.CUDA_MEMCPY3D(srcDevice=source, dstDevice=to, WidthInBytes=size, Height=1, Depth=1, **sides)
        source, to = (rt.cudaPitchedPtr(address, size, size, 1) for address in (source, to))
        return rt.cudaMemcpy3DParms(
            srcPtr=source, dstPtr=to, extent=rt.cudaExtent(size, 1, 1), kind=rt.cudaMemcpyDefault
        )


def architecture():
    return 10 * attribute("COMPUTE_CAPABILITY_MAJOR") + attribute("COMPUTE_CAPABILITY_MINOR")


def on_device(data=bytes(64)):
    pointer = cu.cuMemAlloc(len(data))
    cu.cuMemcpyHtoD(pointer, data, len(data))
    cu.cuCtxSynchronize()
    return pointer


def read(pointer, size=64):
    data = bytearray(size)
    cu.cuCtxSynchronize()
    cu.cuMemcpyDtoH(data, pointer, size)
    return data


def host_bytes(address, size=64):
    return memoryview((ctypes.c_ubyte * size).from_address(address)).cast("B")


def in_fresh_process(function, *arguments):
    """For what ends a context, or needs a second process. Its trace goes to this one's standard error."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
