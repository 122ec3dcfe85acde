"""Real work through the bindings of the libraries.

CUDAGEN_TEST_PACKAGE names a package that was generated from HEADERS elsewhere. Without it, cudagen makes one here.
"""

import array
import cmath
import ctypes
import os
import shutil
import statistics
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from helpers import CUDAGEN, ROOT, cudagen, import_from, run

pytestmark = pytest.mark.gpu
HEADERS = ("cuda.h", "cublas_v2.h", "cufft.h", "curand.h", "nvJitLink.h", "nvml.h")
WHEELS = ROOT / ".toolkits" / "libraries"
PTX = ".version 7.0\n.target sm_75\n.address_size 64\n"
TRIPLE = """
.visible .func (.param .b32 result) triple(.param .b32 x) {
    .reg .b32 %r;
    ld.param.b32 %r, [x];
    mul.lo.s32 %r, %r, 3;
    st.param.b32 [result], %r;
    ret;
}
"""
STORE = """
.extern .func (.param .b32 result) triple(.param .b32 x);
.visible .entry store(.param .u64 out, .param .b32 value) {
    .reg .b32 %r;
    .reg .b64 %p;
    .param .b32 given;
    .param .b32 returned;
    ld.param.u64 %p, [out];
    ld.param.b32 %r, [value];
    st.param.b32 [given], %r;
    call (returned), triple, (given);
    ld.param.b32 %r, [returned];
    st.b32 [%p], %r;
    ret;
}
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        pytest.skip("there is no CUDA driver")
    if driver.cuInit(0):
        pytest.skip("there is no CUDA device")
    if ready := os.environ.get("CUDAGEN_TEST_PACKAGE"):
        yield Path(ready).absolute()
        return
    if not CUDAGEN.exists():
        pytest.skip("cudagen is not installed, and CUDAGEN_TEST_PACKAGE names no package")
    folder = tmp_path_factory.mktemp("gpu_libraries")
    options = [f"--header={header}" for header in HEADERS] + [f"--toolkit={WHEELS}"] * WHEELS.is_dir()
    result = cudagen(*options, "-o", folder, "--package", "gpu_libraries_sys", "--emit", "python", status=None)
    if "was not found" in result.stderr:
        pytest.skip(f"{result.stderr.splitlines()[0]} (make test-libraries installs it)")
    assert not result.returncode, result.stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(WHEELS)  # the loader finds wheels on sys.path
        yield folder / "gpu_libraries_sys"


@pytest.fixture(scope="module")
def cuda(package):
    names = ("driver", "runtime", "cublas", "cufft", "curand", "nvjitlink", "nvml")
    modules = SimpleNamespace(**{name: import_from(package.parent, f"{package.name}.checked.{name}") for name in names})
    modules.runtime.cudaSetDevice(0)
    return modules


@pytest.fixture
def upload(cuda):
    """Gives objects with `__cuda_array_interface__`, as CuPy and PyTorch do."""
    runtime, addresses = cuda.runtime, []

    def upload(values):
        host = array.array("f", values)
        addresses.append(address := runtime.cudaMalloc(4 * len(host)))
        runtime.cudaMemcpy(address, host, 4 * len(host), runtime.cudaMemcpyHostToDevice)

        def download():
            runtime.cudaDeviceSynchronize()
            runtime.cudaMemcpy(host, address, 4 * len(host), runtime.cudaMemcpyDeviceToHost)
            return host

        interface = {"version": 3, "shape": (len(host),), "typestr": "<f4", "data": (address, False)}
        return SimpleNamespace(__cuda_array_interface__=interface, address=address, download=download)

    yield upload
    for address in addresses:
        runtime.cudaFree(address)


def test_cublas_multiplies_matrices_on_a_stream_of_the_runtime(cuda, upload):
    blas, (m, n, k) = cuda.cublas, (3, 4, 5)
    a, b, c = list(range(m * k)), [7 - value for value in range(k * n)], [1.0] * (m * n)
    expected = [2 * sum(a[i + m * p] * b[p + k * j] for p in range(k)) + 3 for j in range(n) for i in range(m)]
    handle, stream, result = blas.cublasCreate(), cuda.runtime.cudaStreamCreate(), upload(c)
    blas.cublasSetStream(handle, stream)
    alpha, beta, plain = ctypes.byref(ctypes.c_float(2)), ctypes.byref(ctypes.c_float(3)), blas.CUBLAS_OP_N
    blas.cublasSgemm(handle, plain, plain, m, n, k, alpha, upload(a), m, upload(b).address, k, beta, result, m)
    assert list(result.download()) == expected
    with pytest.raises(blas.Error, match="cublasSgemm failed with CUBLAS_STATUS_INVALID_VALUE"):
        blas.cublasSgemm(handle, plain, plain, -1, n, k, alpha, result, m, result, k, beta, result, m)
    blas.cublasDestroy(handle)
    cuda.runtime.cudaStreamDestroy(stream)


def test_cufft_agrees_with_the_definition(cuda, upload):
    fft, size = cuda.cufft, 12
    signal = [complex(at % 5, -at) for at in range(size)]
    expected = [sum(x * cmath.exp(-2j * cmath.pi * k * at / size) for at, x in enumerate(signal)) for k in range(size)]
    for plan in (
        fft.cufftPlan1d(size, fft.CUFFT_C2C, 1),
        fft.cufftPlanMany([size], None, 1, size, None, 1, size, fft.CUFFT_C2C, 1),
    ):
        data = upload(part for x in signal for part in (x.real, x.imag))
        fft.cufftExecC2C(plan, data.address, data.address, fft.CUFFT_FORWARD)
        parts = data.download()
        assert list(map(complex, parts[::2], parts[1::2])) == pytest.approx(expected, abs=1e-3)
        fft.cufftDestroy(plan)


def test_curand_fills_device_memory_as_its_host_generator_does(cuda, upload):
    rand, count = cuda.curand, 4096
    on_device, on_host = upload([0] * count), (ctypes.c_float * count)()
    for create, output in ((rand.curandCreateGenerator, on_device), (rand.curandCreateGeneratorHost, on_host)):
        generator = create(rand.CURAND_RNG_PSEUDO_XORWOW)
        rand.curandSetPseudoRandomGeneratorSeed(generator, 2**40 + 7)
        rand.curandGenerateUniform(generator, output, count)
        rand.curandDestroyGenerator(generator)
    values = list(on_device.download())
    assert values == pytest.approx(list(on_host), abs=1e-6)
    assert statistics.mean(values) == pytest.approx(0.5, abs=0.03)


def test_nvjitlink_links_a_kernel_that_runs(cuda, upload):
    link, cu, properties = cuda.nvjitlink, cuda.driver, cuda.runtime.cudaGetDeviceProperties(0)
    linker = link.nvJitLinkCreate([f"-arch=sm_{properties.major}{properties.minor}"])
    link.nvJitLinkAddData(linker, link.NVJITLINK_INPUT_PTX, PTX + TRIPLE, "triple")
    link.nvJitLinkAddData(linker, link.NVJITLINK_INPUT_PTX, PTX + STORE, "store")
    link.nvJitLinkComplete(linker)
    result, module = upload([0]), cu.cuModuleLoadData(link.nvJitLinkGetLinkedCubin(linker))
    link.nvJitLinkDestroy(linker)
    arguments = [ctypes.c_uint64(result.address), ctypes.c_int(14)]
    cu.cuLaunchKernel(cu.cuModuleGetFunction(module, "store"), 1, 1, 1, 1, 1, 1, 0, None, arguments, None)
    assert array.array("i", result.download().tobytes())[0] == 42
    cu.cuModuleUnload(module)


def test_nvml_agrees_with_the_runtime_and_nvidia_smi(cuda):
    nvml, properties = cuda.nvml, cuda.runtime.cudaGetDeviceProperties(0)
    nvml.nvmlInit()
    device = nvml.nvmlDeviceGetHandleByPciBusId(cuda.runtime.cudaDeviceGetPCIBusId(0))
    assert nvml.nvmlDeviceGetName(device) == properties.name.decode()
    assert nvml.nvmlDeviceGetCudaComputeCapability(device) == (properties.major, properties.minor)
    uuid, memory = nvml.nvmlDeviceGetUUID(device), nvml.nvmlDeviceGetMemoryInfo_v2(device)
    assert uuid.removeprefix("GPU-").replace("-", "") == bytes(properties.uuid).hex()
    assert memory.total == pytest.approx(properties.totalGlobalMem, rel=0.1)
    assert all(process.pid for process in nvml.nvmlDeviceGetComputeRunningProcesses(device))
    with pytest.raises(nvml.Error, match="NVML_ERROR_INVALID_ARGUMENT"):
        nvml.nvmlDeviceGetHandleByIndex(nvml.nvmlDeviceGetCount())
    if shutil.which("nvidia-smi"):
        query = ("--query-gpu=driver_version,pci.bus_id,memory.total", "--format=csv,noheader,nounits")
        bus = nvml.nvmlDeviceGetPciInfo(device).busId.decode()
        ours = nvml.nvmlSystemGetDriverVersion(), bus, str(memory.total >> 20)
        assert run("nvidia-smi", "-i", uuid, *query).stdout.strip() == ", ".join(ours)
    nvml.nvmlShutdown()
