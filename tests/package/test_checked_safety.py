"""What is refused before the call, and what passes."""

import ctypes
import mmap
import random
from array import array
from concurrent.futures import ThreadPoolExecutor

import pytest
from small_driver import DeviceArray, build_runtime, private_module
from small_driver import cu as cu
from small_driver import driver as driver

from helpers import python


def misaligned_map(cu):
    space = bytearray(512)
    start = ctypes.addressof(ctypes.c_char.from_buffer(space))
    return cu.CUtensorMap.from_buffer(space, -start % 128 + 8)


REFUSED = [
    (lambda cu: cu.cuInit(2**32), OverflowError, "Flags"),
    (lambda cu: cu.cuInit(-1), OverflowError, "Flags"),
    (lambda cu: cu.cuDeviceGet(2**31), OverflowError, "ordinal"),
    (lambda cu: cu.cuDeviceGet(-(2**31) - 1), OverflowError, "ordinal"),
    (lambda cu: cu.cuMemAlloc(-1), OverflowError, "bytesize"),
    (lambda cu: cu.cuMemAlloc(1.0), TypeError, "bytesize"),
    (lambda cu: cu.cuStreamQuery(cu.CUevent(1)), TypeError, "expected CUstream"),
    (lambda cu: cu.cuDeviceGetAttribute(cu.CU_LIMIT_STACK_SIZE, 0), TypeError, "expected CUdevice_attribute"),
    (lambda cu: cu.cuMemcpyHtoD(1, b"abc", 4), ValueError, "has 3 bytes, but the call needs 4"),
    (lambda cu: cu.cuMemcpyDtoH(array("i", [0]), 1, 5), ValueError, "has 4 bytes"),
    (lambda cu: cu.cuMemcpyDtoH(ctypes.c_int(), 1, 5), ValueError, "has 4 bytes"),
    (lambda cu: cu.cuMemcpyDtoH(b"abcd", 1, 4), TypeError, "read-only"),
    (lambda cu: cu.cuMemcpyDtoH(mmap.mmap(-1, 4, access=mmap.ACCESS_READ), 1, 4), TypeError, "read-only"),
    (lambda cu: cu.cuMemcpyDtoH(memoryview(bytearray(8))[::2], 1, 4), ValueError, "not contiguous"),
    (lambda cu: cu.cuMemcpyHtoD(1, memoryview(b"abcd")[::-1], 4), ValueError, "not contiguous"),
    (lambda cu: cu.cuMemcpyHtoD(1, None, 4), TypeError, "not None"),
    (lambda cu: cu.cuMemcpyHtoD(1, "text", 4), TypeError, "srcHost"),
    (lambda cu: cu.cuMemcpyHtoD(bytearray(4), b"abcd", 4), TypeError, "dstDevice"),
    (lambda cu: cu.cuMemcpyHtoD(DeviceArray(), bytes(17), 17), ValueError, "dstDevice: the buffer has 16 bytes"),
    (lambda cu: cu.cuMemcpyHtoD(DeviceArray(read_only=True), b"a", 1), TypeError, "read-only"),
    (lambda cu: cu.cuMemsetD32(DeviceArray(), 0, 5), ValueError, "needs 20"),
    (lambda cu: cu.cuMemsetD32(DeviceArray(strides=(8,)), 0, 1), ValueError, "not contiguous"),
    (lambda cu: cu.cuMemcpyBatchAsync([1], [DeviceArray()], [17], [], [], None), ValueError, "srcs: item 0"),
    (lambda cu: cu.cuMemcpyBatchAsync([DeviceArray(read_only=True)], [1], [4], [], [], None), TypeError, "read-only"),
    (lambda cu: cu.cuMemcpyBatchAsync([1, 2], [1], [4, 4], [], [], None), ValueError, "srcs: expected 2 items"),
    (lambda cu: cu.cuMemcpyBatchAsync([1], [1], [-4], [], [], None), OverflowError, "sizes: item 0"),
    (lambda cu: cu.cuTensorMapReplaceAddress(misaligned_map(cu), 1), ValueError, "multiple of 128"),
    (lambda cu: cu.cuTensorMapReplaceAddress(cu.CUtensorMap(), bytearray(4)), TypeError, "not host memory"),
    (lambda cu: cu.cuTensorMapReplaceAddress(None, 1), TypeError, "tensorMap"),
    (lambda cu: cu.cuMemGetLocationInfo(1, 4096, 0, 1), ValueError, "summaryGranularity"),
    (lambda cu: cu.cuModuleGetFunction(1, "a\0b"), ValueError, "zero byte"),
    (lambda cu: cu.cuModuleLoadData(None), TypeError, "image"),
    (lambda cu: cu.cuLaunchHostFunc(None, None), TypeError, "fn: expected a callable"),
    (lambda cu: cu.cuGraphAddDependencies(1, [1], [2], []), ValueError, "edgeData: expected 1"),
    (
        lambda cu: cu.cuStreamBeginCaptureToGraph(1, 1, None, [cu.CUgraphEdgeData()], 0),
        ValueError,
        "dependencyData: expected 0",
    ),
    (lambda cu: cu.cuPointerGetAttribute(9999, 1), ValueError, "raw function"),
    (lambda cu: cu.cuCoredumpSetAttribute(cu.CU_COREDUMP_FILE, "x" * 1024), ValueError, "at most 1023"),
]
REFUSED_OPTIONS = [
    ({"CU_JIT_NUM_OPTIONS": 1}, ValueError, "raw function"),
    ({"CU_JIT_MAX_REGISTERS": -1}, OverflowError, "CU_JIT_MAX_REGISTERS"),
    ({"CU_JIT_ERROR_LOG_BUFFER": bytes(8)}, TypeError, "read-only"),
    ({"CU_JIT_ERROR_LOG_BUFFER": bytearray(8), "CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES": 9}, ValueError, "only 8"),
    ({"CU_JIT_GLOBAL_SYMBOL_NAMES": "name"}, TypeError, "sequence"),
    ({"CU_JIT_GLOBAL_SYMBOL_NAMES": ["a", "b"], "CU_JIT_GLOBAL_SYMBOL_ADDRESSES": [1]}, ValueError, "expected 2"),
]


@pytest.mark.parametrize(("call", "error", "words"), REFUSED)
def test_refused_before_the_call(cu, driver, call, error, words):
    with pytest.raises(error, match=words):
        call(cu)
    assert driver.calls.value == 0


@pytest.mark.parametrize(("options", "error", "words"), REFUSED_OPTIONS)
def test_refused_options(cu, options, error, words):
    with pytest.raises(error, match=words):
        cu.cuModuleLoadDataEx("", {getattr(cu, name): value for name, value in options.items()})


def test_the_runtime_checks_host_buffers_of_pitched_and_batch_copies(tmp_path):
    runtime = private_module(tmp_path, "runtime", build_runtime(tmp_path / "libsmall.so"))
    with pytest.raises(ValueError, match="needs 24"):
        runtime.cudaMemcpy2D(bytearray(23), 10, 1, 10, 4, 3, runtime.cudaMemcpyDefault)
    with pytest.raises(ValueError, match="dsts: item 1: the buffer has 3 bytes"):
        runtime.cudaMemcpyBatchAsync([1, bytearray(3)], [1, 1], [4, 4], [], [], None)
    with pytest.raises(TypeError, match="read-only"):
        runtime.cudaMemcpyBatchAsync([b"abcd"], [1], [4], [], [], None)


@pytest.mark.parametrize("buffer", [bytearray, lambda size: array("B", bytes(size))], ids=["bytearray", "array"])
def test_rows_need_memory_up_to_their_last_byte(tmp_path, buffer):
    runtime, numbers = private_module(tmp_path, "runtime", build_runtime(tmp_path / "libsmall.so")), random.Random(0)
    for _ in range(100):
        width, height = numbers.randint(1, 9), numbers.randint(1, 9)
        pitch = width + numbers.randint(0, 9)
        last = max(row * pitch + column for row in range(height) for column in range(width))
        rest = pitch, 1, pitch, width, height, runtime.cudaMemcpyDeviceToHost
        runtime.cudaMemcpy2D(buffer(last + 1), *rest)
        with pytest.raises(ValueError, match=f"dst: the buffer has {last} bytes, but the call needs {last + 1}"):
            runtime.cudaMemcpy2D(buffer(last), *rest)
        with pytest.raises(TypeError, match="read-only"):
            runtime.cudaMemcpy2D(memoryview(buffer(last + 1)).toreadonly(), *rest)


def test_the_ends_of_a_range_pass(cu, driver):
    cu.cuInit(2**32 - 1)
    assert driver.seen[0] == 2**32 - 1
    assert [cu.cuDeviceGet(number) for number in (-(2**31), 2**31 - 1)] == [-(2**31), 2**31 - 1]


@pytest.mark.parametrize(
    "make",
    [bytearray, lambda size: array("b", bytes(size)), lambda size: mmap.mmap(-1, size), lambda _: ctypes.c_int()],
)
def test_any_writable_buffer_is_a_destination(cu, make):
    cu.cuMemcpyHtoD(1, memoryview(b"-abcd")[1:], 4)
    cu.cuMemcpyDtoH(target := make(4), 1, 4)
    assert bytes(target) == b"abcd"


def test_a_device_address_comes_in_any_form(cu, driver):
    for given in (DeviceArray(), DeviceArray((2, 2), (4, 8)), cu.CUdeviceptr(2**40), ctypes.c_void_p(2**40)):
        driver.seen[0] = 0
        cu.cuMemcpyHtoD(given, bytes(16), 16)
        assert driver.seen[0] == 2**40


def test_an_async_copy_is_given_the_callers_own_memory(cu, driver):
    """A copy of it would be gone before the stream reads it."""
    source = array("i", [1, 2])
    for given in (source, memoryview(source).toreadonly()):
        cu.cuMemcpyHtoDAsync(1, given, 8, None)
        assert driver.seen[0] == source.buffer_info()[0]


def test_an_image_ends_in_a_zero_byte(cu, driver):
    cu.cuModuleLoadData(memoryview(b"ptx and more")[:3])
    assert driver.memory.value == b"ptx"


def test_a_list_follows_the_count(cu, driver):
    assert cu.cuGraphGetNodes(1) == []
    driver.seen[0] = 20  # then only one is there
    assert cu.cuGraphGetNodes(1) == [cu.CUgraphNode(7)]


def test_options_are_written_back_even_after_a_failure(cu, driver):
    log = bytearray(16)
    options = {cu.CU_JIT_ERROR_LOG_BUFFER: log, cu.CU_JIT_WALL_TIME: None}
    options |= {cu.CU_JIT_GLOBAL_SYMBOL_NAMES: ["a", "b"], cu.CU_JIT_GLOBAL_SYMBOL_ADDRESSES: [1, 2**40]}
    driver.status.value = cu.CUDA_ERROR_INVALID_PTX
    with pytest.raises(cu.Error):
        cu.cuModuleLoadDataEx("", options)
    assert (driver.seen[:3], driver.memory.value) == ([16, 2**40, 2], b"b")
    assert (log[:4], options[cu.CU_JIT_WALL_TIME]) == (b"bad\0", 1.5)


def test_calls_release_the_gil(cu):
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: cu.cuCtxSynchronize(), range(2))) == [None, None]


def test_many_threads_make_their_first_calls_at_once(driver):
    code = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from cuda_sys.checked import driver as cu
sys.setswitchinterval(1e-6)
start = threading.Barrier(16)
def work(number):
    start.wait()
    sizes = range(1000 * number, 1000 * number + 100)
    assert [cu.cuMemAlloc(size) for size in sizes] == [3 * size for size in sizes]
    assert cu.cuDeviceGetAttribute(cu.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0) == 8
    return cu.cuMemAlloc, cu.CUstream, cu.CUresult, cu.Error
with ThreadPoolExecutor(16) as pool:
    print(len(set(pool.map(work, range(16)))))
"""
    assert python(code, env={"CUDAGEN_DRIVER_LIBRARY": driver.path}, timeout=120).stdout == "1\n"
