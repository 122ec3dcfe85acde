"""Real work through the bindings of nvJitLink and NVML."""

import array
import ctypes
import shutil
from types import SimpleNamespace

import pytest

from helpers import run

pytestmark = pytest.mark.gpu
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
