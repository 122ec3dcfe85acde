"""A small driver and runtime, and private copies of the package that use them."""

import ctypes
import itertools
import shutil
from importlib import import_module

import pytest

from helpers import GENERATED, compile_library, import_from, pinned_include

_serial = itertools.count()
DRIVER = r"""
#include <cuda.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

long long status, calls, capturing, parameter_count, parameter_sizes[8], seen[8];
unsigned char memory[256];
#define DONE return calls++, status
#define ADDRESS(x) ((long long)(x))

CUresult cuInit(unsigned flags) { seen[0] = flags; DONE; }
CUresult cuDriverGetVersion(int *version) { *version = 13000; return 0; }
CUresult cuGetErrorString(CUresult error, const char **text) {
    *text = error > 1000 ? NULL : "the driver's words";
    return !*text;
}
CUresult cuDeviceGetCount(int *count) { *count = 2; DONE; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { *device = ordinal; DONE; }
CUresult cuDeviceGetName(char *name, int size, CUdevice device) { strcpy(name, device ? "Second" : "First"); DONE; }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) { *bytes = 8ULL << 30; DONE; }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 8 : 6;
    DONE;
}
CUresult cuStreamQuery(CUstream stream) { seen[0] = ADDRESS(stream); DONE; }
CUresult cuEventQuery(CUevent event) { DONE; }
CUresult cuEventElapsedTime(float *time, CUevent start, CUevent end) { DONE; }
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) { seen[0] = to; memcpy(memory, from, size); DONE; }
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) { memcpy(to, memory, size); DONE; }
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    seen[0] = ADDRESS(from);
    DONE;
}
CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) { DONE; }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D *copy) { DONE; }
CUresult cuMemHostRegister(void *start, size_t size, unsigned flags) { seen[0] = ADDRESS(start); DONE; }
CUresult cuMemHostUnregister(void *start) { DONE; }
CUresult cuTensorMapReplaceAddress(CUtensorMap *map, void *address) { DONE; }
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    if (nodes && !*count) return CUDA_ERROR_INVALID_VALUE;
    if (nodes) nodes[0] = (CUgraphNode)7;
    *count = nodes ? 1 : seen[0];
    DONE;
}
CUresult cuModuleLoadData(CUmodule *module, const void *image) { strcpy(memory, image); DONE; }
CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *keys, void **values) {
    for (unsigned at = 0; at < count; at++) {
        if (keys[at] == CU_JIT_ERROR_LOG_BUFFER) strcpy(values[at], "bad");
        if (keys[at] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) seen[0] = ADDRESS(values[at]), values[at] = (void *)3;
        if (keys[at] == CU_JIT_WALL_TIME) *(float *)&values[at] = 1.5;
        if (keys[at] == CU_JIT_GLOBAL_SYMBOL_NAMES) strcpy(memory, ((char **)values[at])[1]);
        if (keys[at] == CU_JIT_GLOBAL_SYMBOL_ADDRESSES) seen[1] = ADDRESS(((void **)values[at])[1]);
        if (keys[at] == CU_JIT_GLOBAL_SYMBOL_COUNT) seen[2] = ADDRESS(values[at]);
    }
    DONE;
}

/* Every library gets the same handle. `hook` stands for what another thread does during the unload. */
void (*hook)(void);
CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *a, void **b, unsigned c,
                           CUlibraryOption *d, void **e, unsigned f) { *library = (CUlibrary)8; DONE; }
CUresult cuLibraryUnload(CUlibrary library) { if (hook) hook(); DONE; }

/* Two callers meet here, which they can only do if neither holds the GIL. */
static atomic_int arrived;
static CUresult meet(void) {
    int both = (arrived++ | 1) + 1;
    for (int tries = 0; arrived < both; tries++, usleep(1000)) if (tries > 30000) return CUDA_ERROR_TIMEOUT;
    return 0;
}
CUresult cuCtxSynchronize(void) { return meet(); }
CUresult cuMemAlloc(CUdeviceptr *pointer, size_t size) { usleep(1); *pointer = 3 * size; return 0; }

/* Callbacks wait until `fire` runs them on a thread that Python does not know. */
static CUhostFn host_function;
static CUlogsCallback log_function;
static void *user_data;
static void *run(void *unused) {
    if (host_function) host_function(user_data); else log_function(user_data, CU_LOG_LEVEL_WARNING, "note", 4);
    return NULL;
}
void fire(void) { pthread_t thread; pthread_create(&thread, NULL, run, NULL); pthread_join(thread, NULL); }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *state) { *state = capturing; return 0; }
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *user) {
    host_function = function, user_data = user;
    if (stream) fire();
    DONE;
}
CUresult cuGraphAddHostNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                            const CUDA_HOST_NODE_PARAMS *params) {
    return cuLaunchHostFunc(0, params->fn, params->userData);
}
CUresult cuLogsRegisterCallback(CUlogsCallback function, void *user, CUlogsCallbackHandle *handle) {
    host_function = NULL, log_function = function, user_data = user, *handle = (CUlogsCallbackHandle)16;
    DONE;
}
CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) { DONE; }
CUresult cuStreamBeginRecaptureToGraph(CUstream stream, CUstreamCaptureMode mode, CUgraph graph,
                                       CUgraphRecaptureCallback function, void *user) {
    return function ? function(user, NULL, NULL, NULL, 0) : 0;
}
CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function, CUoccupancyB2DSize size_of,
                                          size_t size, int limit) { *block = size_of ? size_of(32) : -1; DONE; }

/* A launch leaves its configuration in `seen`, and its arguments end to end in `memory`. */
CUresult cuFuncGetParamInfo(CUfunction function, size_t at, size_t *offset, size_t *size) {
    if (!function) return CUDA_ERROR_INVALID_HANDLE;
    if (at >= parameter_count) return CUDA_ERROR_INVALID_VALUE;
    *size = parameter_sizes[at];
    return 0;
}
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t at, size_t *offset, size_t *size) {
    *size = 2;
    return at ? CUDA_ERROR_INVALID_VALUE : 0;
}
CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void **arguments, void **extra) {
    memcpy(seen, (long long[]){gx, gy, gz, bx, by, bz, shared, ADDRESS(stream)}, sizeof seen);
    for (size_t at = 0, end = 0; at < parameter_count; end += parameter_sizes[at++])
        memcpy(memory + end, arguments[at], parameter_sizes[at]);
    DONE;
}
CUresult cuLaunchKernelEx(const CUlaunchConfig *c, CUfunction function, void **arguments, void **extra) {
    if (c->attrs || c->numAttrs || extra) return CUDA_ERROR_INVALID_VALUE;
    if (function == (CUfunction)2) return meet() || *(int *)arguments[0] != c->gridDimX;
    return cuLaunchKernel(function, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX, c->blockDimY, c->blockDimZ,
                          c->sharedMemBytes, c->hStream, arguments, extra);
}
"""
RUNTIME = r"""
#include <cuda_runtime_api.h>
static cudaError_t last;
cudaError_t cudaRuntimeGetVersion(int *version) { *version = VERSION; return 0; }
cudaError_t cudaSetDevice(int device) { return last = device; }
cudaError_t cudaPeekAtLastError(void) { return last; }
cudaError_t cudaGetLastError(void) { cudaError_t was = last; last = 0; return was; }
cudaError_t cudaMemcpy2D(void *to, size_t a, const void *from, size_t b, size_t w, size_t h, enum cudaMemcpyKind k) {
    return 0;
}
"""


def build_driver(path, *flags):
    return compile_library(path, DRIVER, "-pthread", f"-I{pinned_include()}", *flags)


def build_runtime(path, version=13000):
    return compile_library(path, RUNTIME, f"-I{pinned_include()}", f"-DVERSION={version}")


def private_module(folder, module, library):
    """The checked module of a fresh copy of the package, with its library loaded."""
    name = f"private_{next(_serial)}"
    shutil.copytree(GENERATED, folder / name, ignore=shutil.ignore_patterns("*.pyi", "*.json"))
    import_from(folder, name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(f"CUDAGEN_{module.upper()}_LIBRARY", str(library))
        import_module(f"{name}.{module}").__table__.library.load()
    return import_module(f"{name}.checked.{module}")


class Driver:
    """The mock's variables."""

    def __init__(self, path):
        self.path, self.library = path, ctypes.CDLL(str(path))
        self.status, self.calls, self.capturing, self._count = (
            ctypes.c_longlong.in_dll(self.library, name) for name in ("status", "calls", "capturing", "parameter_count")
        )
        self.seen = (ctypes.c_longlong * 8).in_dll(self.library, "seen")
        self.memory = (ctypes.c_char * 256).in_dll(self.library, "memory")
        self.hook = ctypes.c_void_p.in_dll(self.library, "hook")

    def declare(self, *sizes):
        """Gives the kernel parameters of these sizes."""
        self._count.value = len(sizes)
        (ctypes.c_longlong * len(sizes)).in_dll(self.library, "parameter_sizes")[:] = sizes

    def reset(self):
        self.status.value = self.calls.value = self.capturing.value = self._count.value = self.hook.value = 0
        self.seen[:], self.memory.raw = [0] * 8, b"\xff" * 256


class DeviceArray:
    def __init__(self, shape=(4,), strides=None, read_only=False):
        self.__cuda_array_interface__ = {
            "version": 3, "data": (2**40, read_only), "typestr": "<f4", "shape": shape, "strides": strides,
        }  # fmt: skip


_shared = []


@pytest.fixture
def driver(tmp_path_factory):
    if not _shared:  # a fixture of wider scope would be set up again in each file that imports it
        folder = tmp_path_factory.mktemp("driver")
        library = build_driver(folder / "libsmall.so")
        _shared.extend([Driver(library), private_module(folder, "driver", library)])
    _shared[0].reset()
    return _shared[0]


@pytest.fixture
def cu(driver):
    return _shared[1]
