"""Arrays, scalars and handles of other libraries, and the pointers inside records."""

import ctypes
import gc
import random
import struct
import traceback
import weakref
from ctypes import POINTER, c_double, c_float, c_int, c_void_p

import numpy as np
import pytest
from small_driver import DeviceArray, build_runtime, private_module
from small_driver import cu as cu
from small_driver import driver as driver

from helpers import compile_library, package_of


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def typed(typestr, **more):
    (array := DeviceArray()).__cuda_array_interface__.update(typestr=typestr, **more)
    return array


def frozen(array):
    array.flags.writeable = False
    return array


DATA = bytes(range(1, 17))
HOST_FORMS = {
    "DLPack": lambda array: OnlyDLPack(array),
    "read-only": frozen,
    "no buffer format": lambda array: array.view("datetime64[s]"),
    "Fortran order": lambda array: array.reshape(4, 4).T,
    "records": lambda array: array.view([("O", "i4"), ("b", "f4")]),
    "a 0-d array": lambda array: array.view("c16").reshape(()),
}


@pytest.mark.parametrize("form", HOST_FORMS)
def test_host_memory_in_any_form(cu, driver, form):
    given = HOST_FORMS[form](np.frombuffer(DATA, "u1").copy())
    cu.cuMemcpyHtoD(1, given, 16)
    assert driver.memory.raw[:16] == DATA
    with pytest.raises(ValueError, match="has 16 bytes"):
        cu.cuMemcpyHtoD(1, given, 17)


def launch(cu, *arguments):
    cu.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, None, list(arguments))


def copy_2d(cu, **fields):
    plain = {"srcMemoryType": 2, "srcDevice": 4096, "dstMemoryType": 1, "srcPitch": 16, "dstPitch": 16}
    cu.cuMemcpy2D(cu.CUDA_MEMCPY2D(**plain | {"WidthInBytes": 16, "Height": 4} | fields))


def node(cu, **fields):
    cu.cuGraphAddNode(1, [], None, cu.CUgraphNodeParams(**fields))


def batch_copy(cu, target, **extent):
    operation = cu.CUDA_MEMCPY3D_BATCH_OP(extent=cu.CUextent3D(**extent))
    operation.dst.type, operation.dst.op.ptr.ptr = cu.CU_MEMCPY_OPERAND_TYPE_POINTER, target
    cu.cuMemcpy3DBatchAsync([operation], 0, None)


REFUSED = [
    (lambda cu: cu.cuMemcpyHtoD(1, np.int32(7), 4), "data or an address"),
    (lambda cu: cu.cuMemcpy(1, np.uint64(7), 4), "data or an address"),
    (lambda cu: cu.cuMemsetD8(np.array(5), 0, 4), "not host memory"),
    (lambda cu: cu.cuMemcpyHtoD(1, DeviceArray(), 4), "expected host memory"),
    (lambda cu: cu.cuMemcpyDtoH(np.zeros(1, [("a", "O")]), 1, 8), "Python objects"),
    (lambda cu: cu.cuMemcpyDtoH(np.zeros(1, [("a", "O"), ("b", "M8[s]")]), 1, 8), "Python objects"),
    (lambda cu: cu.cuMemcpyDtoH((ctypes.py_object * 1)(), 1, 8), "Python objects"),
    (lambda cu: cu.cuMemcpyHtoD(1, np.ma.array([1, 2], mask=[0, 1]), 8), "mask"),
    (lambda cu: cu.cuMemsetD8(typed("<f4", mask=DeviceArray()), 0, 4), "mask"),
    (lambda cu: cu.cuMemcpyDtoH(ctypes.c_char_p(b"abcd"), 1, 4), "read-only"),
    (lambda cu: cu.cuMemcpyDtoH(frozen(np.zeros(4)), 1, 4), "read-only"),
    (lambda cu: cu.cuMemcpyDtoH(ctypes.byref(cu.CU_STREAM_LEGACY), 1, 4), "constant"),
    (lambda cu: cu.cuMemcpyDtoH(ctypes.byref(c_int()), 1, 8), "has 4 bytes"),
    (lambda cu: cu.cuMemsetD2D8(DeviceArray((4, 2), (16, 4)), 16, 0, 12, 4), "reaches outside"),
    (lambda cu: cu.cuMemsetD2D8(DeviceArray((4, 2), (16, 4)), 8, 0, 8, 4), "16 bytes apart, not 8"),
    (lambda cu: cu.cuStreamWriteValue64(None, DeviceArray((1,)), 0, 0), "has 4 bytes"),
    (lambda cu: cu.CUmemDecompressParams(dstActBytes=np.zeros(1, "f4")), "not float32"),
    (lambda cu: cu.CUmemDecompressParams(dstActBytes=np.zeros(1, ">u4")), "byte-swapped"),
    (lambda cu: cu.CUmemDecompressParams(dst=np.zeros(4)[::2]), "not contiguous"),
    (lambda cu: copy_2d(cu, dstHost=bytearray(63)), "pCopy.dstHost: the buffer has 63 bytes, but the call needs 64"),
    (lambda cu: copy_2d(cu, dstHost=bytearray(64), dstY=1), "needs 80"),
    (lambda cu: copy_2d(cu, dstHost=bytearray(63), dstPitch=0), "needs 64"),
    (lambda cu: copy_2d(cu, dstHost=DeviceArray((64,))), "expected host memory"),
    (lambda cu: copy_2d(cu, dstMemoryType=2, dstDevice=DeviceArray((64,), read_only=True)), "read-only"),
    (lambda cu: batch_copy(cu, bytearray(23), width=4, height=3, depth=2), r"opList\[0\].dst.op.ptr.ptr.*needs 24"),
    (lambda cu: node(cu, type=2, memset=(DeviceArray(), 0, 0, 4, 5, 1)), "nodeParams.memset.dst.*needs 20"),
    (lambda cu: node(cu, type=0, kernel=cu.CUDA_KERNEL_NODE_PARAMS_v3(1, kernelParams=[])), "there are 0 arguments"),
    (lambda cu: cu.cuLaunchKernelEx(cu.CUlaunchConfig(attrs=[()] * 17, numAttrs=18), 1, [c_double()]), "only 17 items"),
    (lambda cu: launch(cu), "there are 0 arguments"),
    (lambda cu: cu.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, None), "there are 0 arguments"),
    (lambda cu: launch(cu, c_int()), "item 0 has 4 bytes, but the kernel takes 8"),
    (lambda cu: launch(cu, c_double(), c_int()), "has 1 parameters"),
    (lambda cu: launch(cu, ctypes.pointer(c_double())), "the value itself"),
    (lambda cu: launch(cu, ctypes.cast(ctypes.pointer(c_double()), c_void_p)), "the value itself"),
    (lambda cu: launch(cu, ctypes.byref(c_double())), "the value itself"),
    (lambda cu: launch(cu, np.zeros(1)), "not host memory"),
    (lambda cu: launch(cu, ctypes.c_char_p(b"text")), "host memory"),
    (lambda cu: cu.prepare_kernel(1, [c_void_p])(1, 1, ctypes.pointer(c_int())), "not host memory"),
    (lambda cu: package_of(cu).owned(package_of(cu).driver.cuMemAlloc, 4), "not a checked function"),
    (lambda cu: cu.prepare_kernel(1, [ctypes.c_size_t])(1, 1, np.array([5])), "not an array"),
    (lambda cu: cu.prepare_kernel(1, [POINTER(c_float)])(1, 1, typed("<f8")), "not float64"),
    (lambda cu: cu.prepare_kernel(1, [POINTER(c_float)])(1, 1, typed(">f4")), "byte-swapped"),
    (lambda cu: cu.prepare_kernel(1, [POINTER(package_of(cu).bfloat16)])(1, 1, typed("<f2")), "not float16"),
]


@pytest.mark.parametrize(("call", "words"), REFUSED)
def test_refused(cu, driver, call, words):
    driver.declare(8)
    with pytest.raises((TypeError, ValueError), match=words):
        call(cu)
    assert driver.calls.value == 0


def test_rows_are_refused_exactly_when_they_leave_the_view(cu):
    """NumPy says which bytes belong to the view."""
    chance, taken = random.Random(1), 0
    for _ in range(1500):
        whole = np.zeros((4, 6, 8), "u1")
        view = whole[tuple(slice(chance.randrange(2), None, None) for _ in range(3))]
        view[...] = 1
        width, height, depth = (chance.randint(most - 2, most) for most in (8, 6, 4))
        x, y, z = (int(chance.random() < 0.2) for _ in range(3))
        start = view.ctypes.data - whole.ctypes.data
        touched = start + np.ravel_multi_index(np.indices((depth, height, width)), (9, 6, 8)) + (z * 6 + y) * 8 + x
        fits = touched.max() < whole.size and whole.ravel()[touched].all()
        copy = cu.CUDA_MEMCPY3D(dstMemoryType=1, dstHost=view, dstPitch=8, dstHeight=6, dstXInBytes=x, dstY=y, dstZ=z)
        copy.WidthInBytes, copy.Height, copy.Depth = width, height, depth
        try:
            cu.cuMemcpy3D(copy)
        except ValueError:
            assert not fits or x + width > 8 or y + height > 6, (view.shape, copy)  # such rows wrap round
        else:
            taken += 1
            assert fits, (view.shape, copy)
    assert 300 < taken < 1200


def test_a_copys_kind_must_agree_with_its_sides(tmp_path):
    rt = private_module(tmp_path, "runtime", build_runtime(tmp_path / "libsmall.so"))
    with pytest.raises(TypeError, match="dst: expected device memory"):
        rt.cudaMemcpy(bytearray(4), DeviceArray(), 4, rt.cudaMemcpyHostToDevice)
    with pytest.raises(TypeError, match="p.srcPtr.ptr: expected host memory"):
        rt.cudaMemcpy3D(rt.cudaMemcpy3DParms(srcPtr=(DeviceArray(), 4, 4, 1), extent=(4, 1, 1), kind=1))
    with pytest.raises(ValueError, match="pitchedDevPtr.ptr: the buffer has 16 bytes, but the call needs 32"):
        rt.cudaMemset3D((DeviceArray(), 8, 8, 2), 0, (8, 2, 2))


def test_an_address_object_is_an_address_and_a_number(cu, driver):
    cu.cuMemcpyHtoDAsync(cu.CUdeviceptr(1), cu.CUdeviceptr(2**40), 4, None)
    assert driver.seen[0] == 2**40 and int(cu.CUdevice(3)) == 3


def test_scalars_of_numpy_and_halves_in_launches(cu, driver):
    package = package_of(cu)
    driver.declare(4, 2, 2, 1, 8)
    expected = struct.pack("<ie", 3, 1.5) + b"\xc0\x3f\x01" + struct.pack("<2f", 1, 2)
    launch(cu, np.int32(3), np.float16(1.5), package.bfloat16(1.5), np.True_, np.complex64(1 + 2j))
    assert driver.memory.raw[:17] == expected
    launch(cu, c_int(), *[package.float16()] * 2, ctypes.c_bool(), np.array([(5, 6)], "i4,i4")[0])
    assert driver.memory.raw[9:17] == struct.pack("2i", 5, 6)
    driver.memory.raw = bytes(256)
    types = [np.dtype("i4"), np.float16, package.bfloat16, ctypes.c_bool, np.complex64]
    cu.prepare_kernel(1, types)(1, 1, 3, 1.5, np.float32(1.5), np.True_, 1 + 2j)
    assert driver.memory.raw[:17] == expected


ROUNDING = """#include <math.h>
double nearest(double x, int digits, int least) {
    int exponent;
    frexp(x, &exponent);
    exponent = (exponent < least ? least : exponent) - digits;
    return ldexp(nearbyint(ldexp(x, -exponent)), exponent);
}"""


@pytest.mark.parametrize(("name", "digits", "least", "most"), [("float16", 11, -13, 14), ("bfloat16", 8, -125, 126)])
def test_halves_round_as_c_does(cu, tmp_path, name, digits, least, most):
    nearest = ctypes.CDLL(str(compile_library(tmp_path / "libround.so", ROUNDING, "-lm"))).nearest
    nearest.restype, half, chance = c_double, getattr(package_of(cu), name), random.Random(2)
    for _ in range(3000):
        tie = chance.randrange(2 ** (digits + 1)) + chance.choice([0, 0, 2**-30, -(2**-30), chance.random()])
        number = chance.choice([1, -1]) * tie * 2.0 ** (chance.randint(least - 12, most) - digits - 1)
        assert float(half(number)) == nearest(c_double(number), digits, least), number
    with pytest.raises(OverflowError):
        half(2.0 ** (most + 2))
    assert float(half(float("inf"))) == float("inf") and np.isnan(float(half(float("nan"))))


def test_streams_pass_both_ways(cu, driver):
    assert cu.CUstream(0x1234).__cuda_stream__() == (0, 0x1234) and not hasattr(cu.CUevent(1), "__cuda_stream__")
    for number in (0x55, 0x56, 0x55):
        for given in (number, c_void_p(number)):
            cu.cuStreamQuery(given)
            assert driver.seen[0] == number


def test_the_handles_of_cuda_bindings_go_by_their_type(cu, driver):
    theirs, runtime = (pytest.importorskip(f"cuda.bindings.{name}") for name in ("driver", "runtime"))
    for stream in (theirs.CUstream(0x55), runtime.cudaStream_t(0x55)):
        cu.cuStreamQuery(stream)
        assert driver.seen[0] == 0x55
    cu.cuMemcpyHtoD(theirs.CUdeviceptr(2**40), b"a", 1)
    assert driver.seen[0] == 2**40 and cu.cuDeviceGetName(theirs.CUdevice(1)) == "Second"
    handles = [
        name
        for name in dir(cu)
        if name[:2] == "CU" and not name.isupper() and hasattr(getattr(cu, name), "_sort_") and hasattr(theirs, name)
    ]
    assert len(handles) > 20 and [int(getattr(cu, name)(getattr(theirs, name)(8))) for name in handles] == [8] * len(
        handles
    )
    with pytest.raises(TypeError, match="expected CUevent, not CUstream"):
        cu.cuEventQuery(theirs.CUstream(1))
    with pytest.raises(TypeError, match="not CUevent"):
        cu.cuMemcpyHtoD(theirs.CUevent(1), b"a", 1)


def test_a_tensor_map_keeps_its_array(cu):
    tensor_map, watched = cu.CUtensorMap(), weakref.ref(array := DeviceArray())
    cu.cuTensorMapReplaceAddress(tensor_map, array)
    del array
    gc.collect()
    assert watched() is not None
    cu.cuTensorMapReplaceAddress(tensor_map, 4096)
    assert watched() is None


def test_a_traceback_through_a_prepared_kernel_shows_source(cu, driver):
    bound = cu.prepare_kernel(1, []).bind(1, 1)
    driver.status.value = 1
    with pytest.raises(cu.Error) as caught:
        bound()
    assert traceback.extract_tb(caught.tb)[-1].line == 'raise error(status, "cuLaunchKernelEx")'
