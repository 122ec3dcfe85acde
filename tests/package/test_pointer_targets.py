"""What records and arrays know of their pointers' targets, and how long those live."""

import copy
import ctypes
import gc
import weakref
from ctypes import addressof, sizeof

import pytest

from cuda_sys import copy_into, zero
from cuda_sys import driver as cu
from cuda_sys import runtime as rt
from cuda_sys._support.core import keep, targets_of


class Buffer(bytearray):
    """A bytearray that can be watched through a weak reference."""


class DeviceArray:
    __cuda_array_interface__ = {"data": (1 << 40, False), "shape": (4,), "typestr": "<f4", "version": 3}


class Stream:
    def __cuda_stream__(self):
        return 0, 16


def given(record, field, make=lambda: Buffer(64)):
    target = make()
    setattr(record, field, target)
    return lambda alive=weakref.ref(target): gc.collect() >= 0 and alive() is not None  # noqa: B008


def offsets(view):
    return {slot - addressof(view): target for slot, target in targets_of(view).items()}


def test_targets_follow_copies_and_nesting():
    record, target, offset = cu.CUDA_MEMCPY3D(), object(), cu.CUDA_MEMCPY3D.dstHost.offset
    assert targets_of(record) == {}
    keep(record, addressof(record) + offset, target)
    other, parent = cu.CUDA_MEMCPY3D(srcHost=Buffer(1)), cu.CUDA_MEMCPY_NODE_PARAMS(copyParams=record)
    copy_into(other, record)
    for view in (record, copy.copy(record), other, parent.copyParams, ctypes.pointer(parent)[0].copyParams):
        assert offsets(view) == {offset: target}
    assert offsets(parent) == {type(parent).copyParams.offset + offset: target}
    zero(parent.copyParams)
    copy_into(other, cu.CUDA_MEMCPY3D())
    assert targets_of(parent) == targets_of(other) == {} and offsets(record) == {offset: target}


def test_an_item_of_a_long_array_has_only_its_own_targets():
    array = (rt.cudaPitchedPtr * 200)()
    alive = [given(item, "ptr") for item in array]
    assert len(targets_of(array)) == 200 and list(targets_of(array[7])) == [addressof(array) + 7 * sizeof(array[7])]
    record = rt.cudaMemcpy3DParms(srcPtr=array[7])
    del array
    assert [alive[at]() for at in (6, 7, 8)] == [False, True, False]
    record.srcPtr = rt.cudaPitchedPtr()
    assert not alive[7]()


@pytest.mark.parametrize(
    ("make", "field", "target", "plain"),
    [
        (cu.CUDA_MEMCPY3D, "dstHost", lambda: Buffer(8), 4096),
        (cu.CUDA_MEMCPY3D, "dstDevice", DeviceArray, 4096),
        (lambda: cu.CUDA_MEMCPY_NODE_PARAMS().copyParams, "dstHost", lambda: Buffer(8), 0),
        (cu.CUlaunchConfig, "hStream", Stream, cu.CUstream(2)),
    ],
)
def test_a_plain_address_ends_a_target(make, field, target, plain):
    record = make()
    alive = given(record, field, target)
    assert alive() and len(targets_of(record)) == 1
    setattr(record, field, plain)
    assert not alive() and targets_of(record) == {}


def test_a_pointer_that_moves_inside_its_target_keeps_it():
    record = cu.CUDA_MEMCPY3D()
    alive = given(record, "dstHost")
    record.dstHost += 16
    record.dstHost += 16
    other = copy.copy(record)
    record.dstHost = 0
    assert alive() and targets_of(other) == {}
    other.dstHost = None
    assert not alive()


def test_an_item_read_through_a_pointer_outlives_the_field():
    config = cu.CUlaunchConfig(attrs=[cu.CUlaunchAttribute(id=2)] * 3)
    alive = given(config.attrs[1].value.accessPolicyWindow, "base_ptr")
    first, pointer = config.attrs[0], config.attrs
    config.attrs = None
    litter = [(cu.CUlaunchAttribute * 3)(*[cu.CUlaunchAttribute(id=7)] * 3) for _ in range(50)]
    assert first.id == pointer[2].id == 2 and alive() and litter
    del first, pointer
    assert not alive()


def test_a_callback_that_was_read_outlives_the_field():
    calls = []
    record = cu.CUDA_HOST_NODE_PARAMS()
    alive = given(record, "fn", lambda: lambda user: calls.append(user))
    function = record.fn
    record.fn = None
    assert alive()
    function(3)
    assert calls == [3]


def test_a_copy_out_of_a_users_structure_keeps_the_targets():
    class Own(ctypes.Structure):
        _fields_ = [("before", ctypes.c_int), ("inner", rt.cudaPitchedPtr)]

    record = rt.cudaPitchedPtr()
    alive = given(record, "ptr")
    other = copy.copy(Own(inner=record).inner)
    del record
    assert alive()
    zero(other)
    assert not alive()
