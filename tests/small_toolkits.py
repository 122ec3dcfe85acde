"""Two small toolkits with libraries, of releases that no machine has."""

from helpers import PINNED_HEADERS, compile_library, cudagen, write

OLD, NEW = "97.1", "98.0"
_DRIVER = """
#define CUDA_VERSION NUMBER
typedef enum cudaError_enum { CUDA_SUCCESS } CUresult;
CUresult cuDriverGetVersion(int *driverVersion);
"""
_NVRTC = "typedef enum { NVRTC_SUCCESS } nvrtcResult; nvrtcResult nvrtcVersion(int *major, int *minor);"
_RUNTIME = """
#define CUDART_VERSION NUMBER
typedef enum cudaError { cudaSuccess, cudaErrorInvalidValue, ITS_ERROR } cudaError_t;
struct cudaDeviceProp { FIELDS };
cudaError_t cudaRuntimeGetVersion(int *runtimeVersion);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device);
cudaError_t cudaSetDevice(int device);
"""
_OWN = {
    OLD: ("cudaErrorOld", "int clockRate; int warpSize;", "cudaError_t cudaThreadExit(void), cudaTurn(int first);"),
    NEW: ("cudaErrorNew", "int warpSize; long long luid[4];", "cudaError_t cudaTurn(int first, int second);"),
}
_RUNTIME_SOURCE = """
cudaError_t cudaRuntimeGetVersion(int *version) { *version = CUDART_VERSION; return 0; }
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) { prop->warpSize = 32; return 0; }
cudaError_t cudaSetDevice(int device) { return device; }
"""


def _number(release):
    major, minor = map(int, release.split("."))
    return 1000 * major + 10 * minor


def headers(release):
    error, fields, functions = _OWN[release]
    runtime = _RUNTIME.replace("ITS_ERROR", error).replace("FIELDS", fields) + functions
    texts = {"cuda.h": _DRIVER, "nvrtc.h": _NVRTC, "cuda_runtime_api.h": runtime}
    return {name: text.replace("NUMBER", str(_number(release))) + "\n" for name, text in texts.items()}


def toolkit(folder, release):
    for name, text in headers(release).items():
        write(folder / release / "include" / name, text)
    return folder / release


def toolkit_options(folder, *releases):
    return [f"--toolkit={toolkit(folder, release)}" for release in releases]


def generate(folder, *options, releases=(OLD, NEW), **how):
    """The package is folder/cuda_sys."""
    toolkits = toolkit_options(folder, *releases)
    return cudagen(*PINNED_HEADERS, *toolkits, "-o", folder, "--emit=python,stubs", *options, **how)


def library(site, release, name):
    """`name` is cudart or nvrtc. It lies where a wheel would put it."""
    major, minor = release.split(".")
    source = headers(release)["cuda_runtime_api.h"] + _RUNTIME_SOURCE
    if name == "nvrtc":
        source = f"int nvrtcVersion(int *major, int *minor) {{ *major = {major}; *minor = {minor}; return 0; }}"
    soname = f"lib{name}.so.{major}"
    return compile_library(site / f"nvidia/cu{major}/lib/{soname}", source, f"-Wl,-soname,{soname}")


def driver(folder, release):
    source = f"int cuDriverGetVersion(int *version) {{ *version = {_number(release)}; return 0; }}"
    return compile_library(folder / f"driver-{release}" / "libcuda.so.1", source)
