import ctypes
import struct
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, c_bool, c_byte, c_double, c_float, c_int, c_short, c_uint64, c_void_p
from types import SimpleNamespace

import pytest
from small_driver import DeviceArray, build_driver, private_module
from small_driver import cu as cu
from small_driver import driver as driver

from helpers import cudagen, pinned_toolkit, python

STREAMS = {
    "int": 2**41,
    "protocol": SimpleNamespace(__cuda_stream__=lambda: (0, 2**41)),
    "torch": SimpleNamespace(cuda_stream=2**41),
    "cupy": SimpleNamespace(ptr=2**41, launch_host_func=None),
}


class Pair(ctypes.Structure):
    _fields_ = [("first", c_int), ("second", c_float)]


def prepared(cu, driver, *types):
    driver.declare(*map(ctypes.sizeof, types))
    return cu.prepare_kernel(cu.CUfunction(1), types)


def test_launch_kernel_takes_ctypes_values_and_device_arrays(cu, driver):
    driver.declare(2, 8, 8)
    cu.cuLaunchKernel(1, 2, 3, 4, 5, 6, 7, 8, 9, (c_short(-2), Pair(3, 0.5), DeviceArray()))
    assert driver.seen[:] == list(range(2, 10))
    assert struct.unpack_from("=hifQ", driver.memory) == (-2, 3, 0.5, 2**40)


def test_launch_kernel_keeps_values_that_nothing_else_holds(cu, driver):
    class Scribbling(c_int):
        def __del__(self):
            self.value = -1

    driver.declare(4)
    cu.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, None, [Scribbling(7)])
    assert struct.unpack_from("=i", driver.memory) == (7,)


def test_a_temporary_device_array_or_stream_outlives_the_call(cu, driver):
    calls_when_freed = []

    class Watched:
        def __del__(self):
            calls_when_freed.append(driver.calls.value)

    class Array(Watched, DeviceArray):
        pass

    class Stream(Watched):
        cuda_stream = 5

    cu.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, Stream(), None)
    cu.cuMemcpyDtoH(bytearray(4), Array(), 4)
    assert calls_when_freed == [1, 2]


def test_launch_kernel_does_not_guess_a_size(cu):
    with pytest.raises(TypeError, match="item 1: it needs a C type"):
        cu.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, None, [c_int(1), 2])


def test_a_prepared_kernel_takes_plain_values(cu, driver):
    launch = prepared(cu, driver, c_byte, c_double, c_bool, Pair, c_float, POINTER(c_float), c_uint64, c_void_p)
    launch((2, 3), [4, 5, 6], -1, 0.1, True, Pair(3, 0.5), 2, DeviceArray(), 2**64 - 1, None, shared=7, stream=8)
    assert driver.seen[:] == [2, 3, 1, 4, 5, 6, 7, 8]
    assert struct.unpack_from("=bd?iffQQQ", driver.memory) == (-1, 0.1, True, 3, 0.5, 2.0, 2**40, 2**64 - 1, 0)


def test_a_prepared_kernel_takes_the_packages_own_types(cu, driver):
    driver.declare(4, 8, 8, 128)
    launch = cu.prepare_kernel(1, [cu.CUresult, cu.CUdeviceptr, cu.CUevent, cu.CUtensorMap])
    tensor_map = cu.CUtensorMap.from_buffer_copy(bytes(range(128)))
    launch(1, 1, cu.CUDA_ERROR_OUT_OF_MEMORY, DeviceArray(), cu.CUevent(5), tensor_map)
    assert struct.unpack_from("=IQQ128s", driver.memory) == (2, 2**40, 5, bytes(range(128)))


def test_a_bound_kernel_keeps_its_configuration(cu, driver):
    launch = prepared(cu, driver, c_byte, Pair, c_void_p, c_int)
    first, second = launch.bind((2, 3), 4, stream=STREAMS["torch"], shared=7), launch.bind(5, 6)
    second(1, Pair(), None, 1)
    assert driver.seen[:] == [5, 1, 1, 6, 1, 1, 0, 0]
    first(-1, Pair(3, 0.5), DeviceArray(), c_int(9))
    assert driver.seen[:] == [2, 3, 1, 4, 1, 1, 7, 2**41]
    assert struct.unpack_from("=bifQi", driver.memory) == (-1, 3, 0.5, 2**40, 9)


def test_a_launch_keeps_nothing_of_the_last_one(cu, driver):
    launch = prepared(cu, driver)
    launch((2, 3, 4), (5, 6, 7), shared=8, stream=9)
    launch(10, 11)
    assert driver.seen[:] == [10, 1, 1, 11, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("changed", "error", "words"),
    [
        ({0: -1}, OverflowError, "grid"),
        ({0: 1.5}, TypeError, "grid"),
        ({1: (1, 2**32)}, OverflowError, "block"),
        ({1: (1, 1, 1, 1)}, ValueError, "block"),
        ({2: 2**31}, OverflowError, "argument 0"),
        ({2: 1.0}, TypeError, "argument 0"),
        ({3: 1e39}, OverflowError, "argument 1"),
        ({4: -1}, OverflowError, "argument 2"),
        ({4: bytearray(4)}, TypeError, "argument 2"),
        ({4: DeviceArray(strides=(8,))}, ValueError, "argument 2"),
        ({5: b"12345678"}, TypeError, "argument 3"),
    ],
)
def test_a_bad_launch_is_refused(cu, driver, changed, error, words):
    grid, block, *arguments = (dict(enumerate([1, 1, 1, 1.0, 1, Pair()])) | changed).values()
    launch = prepared(cu, driver, c_int, c_float, c_void_p, Pair)
    with pytest.raises(error, match=words):
        launch(grid, block, *arguments)
    with pytest.raises(error, match=words):
        launch.bind(grid, block)(*arguments)
    assert driver.calls.value == 0


@pytest.mark.parametrize(
    ("types", "words"),
    [
        ([c_int], "the kernel has more"),
        ([c_int, c_void_p, c_int], "the kernel has 2"),
        ([c_int, c_int], "argument 1 has 4 bytes, but the kernel takes 8"),
        ([int, c_void_p], "expected a ctypes type"),
    ],
)
def test_declared_types_are_held_against_the_driver(cu, driver, types, words):
    driver.declare(4, 8)
    with pytest.raises(TypeError, match=words):
        cu.prepare_kernel(1, types)


def test_a_library_kernel_is_asked_about_in_its_own_way(cu):
    with pytest.raises(TypeError, match="the kernel takes 2"):
        cu.prepare_kernel(cu.CUkernel(1), [c_int])


def test_failures_of_the_driver_raise(cu, driver):
    with pytest.raises(ValueError, match="null"):
        cu.prepare_kernel(None, [])
    driver.status.value = 701
    with pytest.raises(cu.Error, match="cuLaunchKernelEx failed with CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"):
        prepared(cu, driver)(1, 1)


def test_a_driver_that_cannot_tell_is_taken_on_trust(tmp_path):
    hiding = tmp_path / "hiding.map"
    hiding.write_text("{ local: cuFuncGetParamInfo; };")
    cu = private_module(tmp_path, "driver", build_driver(tmp_path / "libold.so", f"-Wl,--version-script={hiding}"))
    assert cu.prepare_kernel(1, [c_int])(1, 1, 5) is None


@pytest.mark.parametrize("stream", STREAMS.values(), ids=STREAMS)
def test_foreign_streams(cu, driver, stream):
    prepared(cu, driver)(1, 1, stream=stream)
    cu.cuStreamQuery(stream)
    assert driver.seen[0] == driver.seen[7] == 2**41


def test_launches_in_progress_at_once_keep_their_own_arguments(cu, driver):
    driver.declare(4)
    launch = cu.prepare_kernel(2, [c_int])  # for this function the mock waits for a second launch, then compares
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda number: launch(number, 1, number), range(1, 5))) == [None] * 4


def test_the_per_thread_symbols(tmp_path):
    define = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"
    cudagen("--header", "cuda.h", "--toolkit", pinned_toolkit(), define, "-o", tmp_path, "--emit", "python")
    code = """
from cuda_sys.checked import driver as cu
cu.cuMemcpyHtoD(1, b"a", 1)
cu.cuLaunchHostFunc(1, print, "called")
cu.prepare_kernel(1, [])(1, 1)
print(cu.cuStreamQuery(None), cu.cuStreamQuery.__name__, cu.cuMemcpyHtoD.__name__)
"""
    only_per_thread = build_driver(tmp_path / "libsmall.so", define)
    printed = python(code, path=tmp_path, env={"CUDAGEN_DRIVER_LIBRARY": only_per_thread}).stdout
    assert printed == "called\nTrue cuStreamQuery cuMemcpyHtoD\n"
