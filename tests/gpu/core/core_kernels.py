"""Loading code, asking about kernels, and every way to launch one."""

import struct
from ctypes import c_int, c_void_p

import pytest
from core_helpers import SOURCE, architecture, host_bytes, on_device
from on_gpu import attribute, download

from cuda_sys.checked import driver as cu
from cuda_sys.checked import nvrtc
from cuda_sys.checked import runtime as rt

KERNELS = ["add", "fetch", "store"]


def ptx_of(source, *options):
    program = nvrtc.nvrtcCreateProgram(source)
    nvrtc.nvrtcCompileProgram(program, [f"--gpu-architecture=compute_{architecture()}", *options])
    return nvrtc.nvrtcGetPTX(program)


@pytest.fixture
def file(image, tmp_path):
    (tmp_path / "kernels.cubin").write_bytes(image)
    return tmp_path / "kernels.cubin"


def test_modules(image, file):
    options = {cu.CU_JIT_WALL_TIME: None, cu.CU_JIT_MAX_REGISTERS: 32}
    for module in (
        cu.cuModuleLoad(file),
        cu.cuModuleLoadData(image),
        cu.cuModuleLoadFatBinary(image),
        cu.cuModuleLoadDataEx(ptx_of(SOURCE), options),
    ):
        functions = cu.cuModuleEnumerateFunctions(cu.cuModuleGetFunctionCount(module), module)
        assert sorted(map(cu.cuFuncGetName, functions)) == KERNELS
        assert cu.cuModuleEnumerateFunctions(9, module) == functions
        cu.cuFuncLoad(functions[0])
        assert cu.cuFuncIsLoaded(functions[0]) is cu.CU_FUNCTION_LOADING_STATE_LOADED
        assert cu.cuModuleGetFunction(module, "add") in functions and cu.cuFuncGetModule(functions[0]) == module
        table, size = cu.cuModuleGetGlobal(module, "table")
        assert (download(table, 4), size) == ([1, 2, 3, 4], 16)
        cu.cuModuleUnload(module)
    assert isinstance(options[cu.CU_JIT_WALL_TIME], float)
    assert cu.cuModuleGetLoadingMode() in (cu.CU_MODULE_LAZY_LOADING, cu.CU_MODULE_EAGER_LOADING)


def test_linking(tmp_path):
    caller = 'extern __device__ int five(); extern "C" __global__ void ask(int *out) { *out = five(); }'
    (tmp_path / "five.ptx").write_text(ptx_of("__device__ int five() { return 5; }", "-rdc=true"))
    linker, out = cu.cuLinkCreate(), on_device()
    cu.cuLinkAddData(linker, cu.CU_JIT_INPUT_PTX, ptx_of(caller, "-rdc=true"), "caller")
    cu.cuLinkAddFile(linker, cu.CU_JIT_INPUT_PTX, tmp_path / "five.ptx")
    linked = cu.cuLinkComplete(linker)
    cu.cuLinkDestroy(linker)
    cu.prepare_kernel(cu.cuModuleGetFunction(cu.cuModuleLoadData(linked), "ask"), [c_void_p])(1, 1, out)
    assert download(out, 1) == [5]


def test_libraries(api, image, file):
    for library in (api.LibraryLoadData(image), api.LibraryLoadFromFile(file)):
        kernels = api.LibraryEnumerateKernels(api.LibraryGetKernelCount(library), library)
        assert sorted(map(cu.cuKernelGetName, kernels)) == KERNELS
        assert api.LibraryEnumerateKernels(9, library) == kernels
        assert api.LibraryGetKernel(library, "add") in kernels and cu.cuKernelGetLibrary(kernels[0]) == library
        assert cu.cuFuncGetModule(cu.cuKernelGetFunction(kernels[0])) == cu.cuLibraryGetModule(library)
        table, size = api.LibraryGetGlobal(library, "table")
        assert (download(table, 4), size) == ([1, 2, 3, 4], 16)
        assert host_bytes(*api.LibraryGetManaged(library, "shared_with_host")) == struct.pack("i", 7)
        api.LibraryUnload(library)


def test_a_kernels_attributes(image):
    kernel, most = (
        cu.cuLibraryGetKernel(cu.cuLibraryLoadData(image), "add"),
        cu.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
    )
    cu.cuKernelSetAttribute(most, 1024, kernel, 0)
    assert cu.cuKernelGetAttribute(most, kernel, 0) == 1024
    rt.cudaKernelSetAttributeForDevice(kernel, rt.cudaFuncAttributeMaxDynamicSharedMemorySize, 2048, 0)
    assert cu.cuKernelGetAttribute(most, kernel, 0) == 2048
    cu.cuKernelSetCacheConfig(kernel, cu.CU_FUNC_CACHE_PREFER_L1, 0)
    assert cu.cuKernelGetParamInfo(kernel, 1) == (8, 4)


@pytest.fixture
def function(api, image):
    """An `add` of its own, as that API's functions take it."""
    kernel = cu.cuLibraryGetKernel(cu.cuLibraryLoadData(image), "add")
    return api.pick(cu.cuKernelGetFunction(kernel), kernel)


def test_a_functions_attributes(api, function):
    assert (api.FuncGetName(function), api.FuncGetParamInfo(function, 1)) == ("add", (8, 4))
    api.FuncSetCacheConfig(function, api.FuncCachePreferShared)
    api.FuncSetSharedMemConfig(function, api.SharedMemBankSizeFourByte)
    carveout = api.FuncAttributePreferredSharedMemoryCarveout
    api.FuncSetAttribute(function, carveout, 50)
    if api.is_driver:
        assert cu.cuFuncGetAttribute(carveout, function) == 50
    else:
        attributes = rt.cudaFuncGetAttributes(function)
        assert (attributes.preferredShmemCarveout, attributes.binaryVersion) == (50, architecture())


def test_occupancy(api, function):
    blocks = attribute("MAX_THREADS_PER_MULTIPROCESSOR") // 512
    assert api.OccupancyMaxActiveBlocksPerMultiprocessor(function, 512, 0) == blocks
    assert api.OccupancyMaxActiveBlocksPerMultiprocessorWithFlags(function, 512, 0, 0) == blocks
    assert (
        0
        < api.OccupancyAvailableDynamicSMemPerBlock(function, 1, 512)
        <= attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN")
    )


def test_block_sizes(add):
    function, asked = cu.cuKernelGetFunction(add), []
    grid, block = cu.cuOccupancyMaxPotentialBlockSize(function, lambda size: asked.append(size) or 0, 0, 256)
    assert block == max(asked) == 256
    assert grid * block == attribute("MULTIPROCESSOR_COUNT") * attribute("MAX_THREADS_PER_MULTIPROCESSOR")
    assert cu.cuOccupancyMaxPotentialBlockSizeWithFlags(function, None, 0, 256, 0) == (grid, block)


def test_clusters(api, function):
    if not attribute("CLUSTER_LAUNCH"):
        pytest.skip("the device has no clusters")
    assert api.OccupancyMaxPotentialClusterSize(function, api.launch_config(64)) == 8
    cluster = api.LaunchAttribute(api.LaunchAttributeClusterDimension)
    size = getattr(cluster, api.pick("value", "val")).clusterDim
    size.x, size.y, size.z = 2, 1, 1
    configuration = api.launch_config(64, attrs=[cluster], numAttrs=1)
    assert api.OccupancyMaxActiveClusters(function, configuration) >= attribute("MULTIPROCESSOR_COUNT") // 4


def test_launches(api, function, stream):
    values = on_device()
    first, second, third = ([c_void_p(values), c_int(amount)] for amount in (1, 10, 100))
    if api.is_driver:
        cu.cuLaunchKernel(function, 2, 1, 1, 2, 1, 1, 0, stream, first)
        cu.cuLaunchCooperativeKernel(function, 1, 1, 1, 3, 1, 1, 0, stream, second)
        cu.cuLaunchKernelEx(api.launch_config(2, stream), function, third)
    else:
        rt.cudaLaunchKernel(function, rt.dim3(2), rt.dim3(2), first, 0, stream)
        rt.cudaLaunchCooperativeKernel(function, rt.dim3(1), rt.dim3(3), second, 0, stream)
        rt.cudaLaunchKernelExC(api.launch_config(2, stream), function, third)
    assert download(values, 5) == [111, 111, 11, 1, 0]


def test_the_oldest_launches(image, stream):
    function, values = cu.cuModuleGetFunction(cu.cuModuleLoadData(image), "add"), on_device()
    cu.cuFuncSetBlockShape(function, 1, 1, 1)
    cu.cuFuncSetSharedSize(function, 0)
    cu.cuParamSetv(function, 0, struct.pack("P", values))
    cu.cuParamSetSize(function, 12)
    cu.cuParamSetf(function, 8, struct.unpack("f", struct.pack("i", 2**30))[0])
    cu.cuLaunch(function)
    cu.cuParamSeti(function, 8, 1)
    cu.cuLaunchGrid(function, 2, 1)
    cu.cuLaunchGridAsync(function, 3, 1, stream)
    assert download(values, 4) == [2**30 + 2, 2, 1, 0]


def test_a_launch_on_a_list_of_devices(add, stream):
    values = on_device()
    launch = cu.CUDA_LAUNCH_PARAMS(
        cu.cuKernelGetFunction(add), 1, 1, 1, 2, 1, 1, 0, stream, [c_void_p(values), c_int(3)]
    )
    cu.cuLaunchCooperativeKernelMultiDevice([launch], 0)
    assert download(values, 3) == [3, 3, 0]
