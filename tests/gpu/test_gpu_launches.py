import ctypes
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_byte, c_double, c_float, c_int, c_short, c_uint64, c_void_p
from threading import Barrier

import pytest
from on_gpu import ADD_TYPES, attribute, compile_cubin, download

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime

pytestmark = pytest.mark.gpu
TENSOR_COPY = r"""
struct alignas(64) TensorMap { unsigned long long opaque[16]; };
extern "C" __global__ void tile(const __grid_constant__ TensorMap map, int x, int y, int *out) {
    __shared__ alignas(128) int box[16];
    __shared__ alignas(8) unsigned long long barrier;
    unsigned to = __cvta_generic_to_shared(box), done = __cvta_generic_to_shared(&barrier);
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" :: "r"(done) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 64;" :: "r"(done) : "memory");
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" :: "r"(to), "l"(&map), "r"(x), "r"(y), "r"(done) : "memory");
    asm volatile("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0; @!p bra AGAIN; }"
                 :: "r"(done) : "memory");
    for (int i = 0; i < 16; i++) out[i] = box[i];
}
"""
BAD_PTX = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry k() { nonsense; }\n"
GOOD_PTX = BAD_PTX.replace("nonsense", "ret")


class Pair(ctypes.Structure):
    _fields_ = [("tag", c_byte), ("value", c_double)]


def test_a_compiled_kernel_takes_ctypes_values(kernel, upload, stream):
    values = upload(range(64))
    cu.cuLaunchKernel(kernel("add"), 2, 1, 1, 32, 1, 1, 0, stream, [cu.CUdeviceptr(values), c_int(-5)])
    assert download(values, 64) == list(range(-5, 59))


def test_a_prepared_kernel_takes_plain_values_and_records(kernel, upload, stream):
    out = upload([0] * 18)
    launch = cu.prepare_kernel(kernel("mixed"), [c_void_p, c_byte, c_double, c_short, Pair, c_float, c_uint64])
    launch((1, 2), (1, 1, 3), out, -3, 0.1, -300, Pair(7, 2.5), 1.5, 2**40, stream=stream)
    assert download(out, 9, "d") == [-3, 0.1, -300, 7, 2.5, 1.5, 2**40, 2, 3]
    launch.bind((1, 1), (1, 1, 2), stream=stream)(out, 4, 0.2, 400, Pair(8, 3.5), 2.5, 2**41)
    assert download(out, 9, "d") == [4, 0.2, 400, 8, 3.5, 2.5, 2**41, 1, 2]


@pytest.mark.parametrize("types", [[c_void_p], [c_void_p, c_int, c_int], [c_void_p, c_double]])
def test_declared_types_are_held_against_the_kernel(kernel, types):
    with pytest.raises(TypeError, match="but the kernel"):
        cu.prepare_kernel(kernel("add"), types)


def test_a_library_kernel_launches_through_both_apis(cubin, upload, stream):
    library = cu.cuLibraryLoadData(bytearray(cubin))
    add, values = cu.cuLibraryGetKernel(library, "add"), upload([0] * 4)
    cu.prepare_kernel(add, ADD_TYPES)(1, 4, values, 1, stream=stream)
    runtime.cudaLaunchKernel(add, (1,), runtime.dim3(4), [c_void_p(values), c_int(10)], 0, stream)
    assert download(values, 4) == [11] * 4
    cu.cuLibraryUnload(library)


def test_a_refused_launch_raises(kernel):
    with pytest.raises(cu.Error) as caught:
        cu.prepare_kernel(kernel("add"), ADD_TYPES)(1, 5000, 0, 0)
    assert caught.value.status is cu.CUDA_ERROR_INVALID_VALUE


def test_eight_threads_launch_at_once(kernel, upload, context):
    values, add, start = upload([0] * 8), cu.prepare_kernel(kernel("add"), ADD_TYPES), Barrier(8, timeout=60)

    def work(number):
        cu.cuCtxSetCurrent(context)
        stream = cu.cuStreamCreate(cu.CU_STREAM_NON_BLOCKING)
        start.wait()
        for _ in range(500):
            add(1, 1, values + 4 * number, number + 1, stream=stream)
            cu.cuLaunchKernel(kernel("add"), 1, 1, 1, 1, 1, 1, 0, stream, [c_void_p(values + 4 * number), c_int(1)])
        cu.cuStreamSynchronize(stream)
        cu.cuStreamDestroy(stream)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert download(values, 8) == [500 * (number + 2) for number in range(8)]


def test_a_kernel_reads_through_a_tensor_map(upload):
    if attribute("COMPUTE_CAPABILITY_MAJOR") < 9:
        pytest.skip("tensor maps need compute capability 9.0")
    tile = cu.cuModuleGetFunction(cu.cuModuleLoadData(compile_cubin(TENSOR_COPY)), "tile")
    out = upload([0] * 16)
    tensor_map = cu.cuTensorMapEncodeTiled(
        cu.CU_TENSOR_MAP_DATA_TYPE_INT32, upload(range(256)), [16, 16], [64], [4, 4], [1, 1], 0, 0, 0, 0
    )
    expected = [16 * row + column for row in range(8, 12) for column in range(4, 8)]
    cu.prepare_kernel(tile, [cu.CUtensorMap, c_int, c_int, c_void_p])(1, 1, tensor_map, 4, 8, out)
    assert download(out, 16) == expected

    cu.cuTensorMapReplaceAddress(tensor_map, upload(range(1000, 1256)))
    cu.cuLaunchKernel(tile, 1, 1, 1, 1, 1, 1, 0, None, [tensor_map, c_int(4), c_int(8), c_void_p(out)])
    assert download(out, 16) == [1000 + value for value in expected]


def test_jit_options_bring_back_the_log():
    log = bytearray(4096)
    with pytest.raises(cu.Error) as caught:
        cu.cuModuleLoadDataEx(BAD_PTX, {cu.CU_JIT_ERROR_LOG_BUFFER: log})
    assert caught.value.status is cu.CUDA_ERROR_INVALID_PTX
    assert b"nonsense" in log


def test_the_linker_gives_a_cubin():
    state = cu.cuLinkCreate({cu.CU_JIT_OPTIMIZATION_LEVEL: 1})
    cu.cuLinkAddData(state, cu.CU_JIT_INPUT_PTX, GOOD_PTX)
    cubin = cu.cuLinkComplete(state)
    cu.cuLinkDestroy(state)
    assert cu.cuFuncGetName(cu.cuModuleGetFunction(cu.cuModuleLoadData(cubin), "k")) == "k"


def test_the_occupancy_callback_limits_the_block(kernel):
    def shared_bytes(threads):
        return 0 if threads <= 64 else 2**20

    assert cu.cuOccupancyMaxPotentialBlockSize(kernel("add"), shared_bytes, 0, 0)[1] == 64
