import copy
import ctypes
import enum
import operator
import pickle
import sys

import pytest

from cuda_sys import driver as cu
from cuda_sys import runtime as rt
from helpers import bind


def test_an_enumerator_is_a_member_of_an_int_enum():
    assert issubclass(cu.CUresult, enum.IntEnum) and cu.CUresult is cu.cudaError_enum
    assert cu.CUDA_ERROR_ILLEGAL_ADDRESS is cu.CUresult(700) is cu.CUresult.CUDA_ERROR_ILLEGAL_ADDRESS
    assert (str(cu.CUDA_ERROR_NOT_READY), f"{cu.CUDA_ERROR_NOT_READY:#x}") == ("600", "0x258")


def test_the_storage_type_is_at_hand():
    assert (cu.CUresult.ctype, cu.CUshared_carveout.ctype) == (ctypes.c_uint, ctypes.c_int)


def test_aliases():
    assert cu.CU_CTX_BLOCKING_SYNC is cu.CU_CTX_SCHED_BLOCKING_SYNC
    assert cu.CU_STREAM_ATTRIBUTE_PRIORITY is cu.CU_LAUNCH_ATTRIBUTE_PRIORITY
    assert rt.cudaStreamAttrID is rt.cudaLaunchAttributeID


@pytest.mark.parametrize("cls", [cu.CUresult, cu.CUevent_flags])
def test_a_value_from_a_newer_driver_is_kept(cls):
    unknown = cls(12344)
    assert type(unknown) is cls and unknown == 12344 and "12344" in repr(unknown)
    assert pickle.loads(pickle.dumps(unknown)) is copy.deepcopy(unknown) is unknown
    assert 12344 not in list(cls)
    with pytest.raises(OverflowError):
        cls(2**32)


def test_flag_sets_combine():
    both = cu.CU_EVENT_DISABLE_TIMING | cu.CU_EVENT_INTERPROCESS
    assert isinstance(both, enum.IntFlag) and both == 6 and cu.CU_EVENT_INTERPROCESS in both
    assert not issubclass(cu.CUmemorytype, enum.IntFlag)


def test_a_flag_in_the_sign_bit_keeps_its_c_value():
    assert cu.CU_COREDUMP_LOG_ONLY == -(2**31) and cu.CU_COREDUMP_LOG_ONLY | cu.CU_COREDUMP_SKIP_ABORT < 0


def test_handles_are_values():
    assert int(cu.CUstream(2)) == 2 and cu.CUstream(2) == cu.CU_STREAM_PER_THREAD == rt.cudaStreamPerThread
    assert len({cu.CUstream(2), cu.CUstream(2), cu.CUstream(3), cu.CUevent(2)}) == 3
    assert not cu.CUstream() and not cu.CUstream(0) and cu.CUstream(1) and int(cu.CUstream()) == 0
    assert repr(copy.deepcopy(cu.CUevent(255))) == "CUevent(0xff)"


@pytest.mark.parametrize(("value", "error"), [(-1, OverflowError), (2**64, OverflowError), ("1", TypeError)])
def test_a_handle_refuses_what_is_no_address(value, error):
    with pytest.raises(error):
        cu.CUstream(value)


@pytest.mark.parametrize("wrong", [cu.CUevent(1), b"bytes", ctypes.byref(cu.CUstream()), 1.5])
def test_a_raw_function_refuses_what_is_not_its_handle(wrong):
    with pytest.raises(ctypes.ArgumentError, match="CUstream"):
        rt.cudaStreamQuery(wrong)


def test_a_handle_that_was_read_does_not_change_with_its_record():
    config = cu.CUlaunchConfig(hStream=cu.CUstream(1))
    before = config.hStream
    config.hStream = None
    assert before == cu.CUstream(1) and not config.hStream


def test_an_opaque_struct_has_only_its_handle():
    assert ctypes.POINTER(cu.CUstream_st) is cu.CUstream
    with pytest.raises(TypeError, match="CUstream"):
        cu.CUstream_st()


def test_shared_types_are_one_class():
    assert cu.CUstream is rt.cudaStream_t and cu.CUevent is rt.cudaEvent_t and cu.CUuuid is rt.cudaUUID_t


def test_pointer_constants():
    assert (cu.CU_LAUNCH_PARAM_END, cu.CU_LAUNCH_PARAM_BUFFER_SIZE, cu.CU_DEVICE_INVALID) == (0, 2, -2)


def test_an_integer_typedef_works_as_a_number_and_as_its_ctypes_type():
    assert (int(cu.CUdevice(-2)), operator.index(cu.CUdeviceptr(2**63))) == (-2, 2**63)
    assert cu.CUdevice is cu.CUdevice_v1 and cu.CUdeviceptr is cu.CUdeviceptr_v2
    assert cu.CUdeviceptr._is_address_ and not cu.cuuint64_t._is_address_
    items = (cu.CUdevice * 2)(3, 4)
    assert [type(item) for item in (items[0], ctypes.pointer(cu.CUdevice())[0])] == [int, int]
    for reference in (items, cu.CUdevice(), ctypes.byref(cu.CUdevice()), ctypes.byref(ctypes.c_int())):
        cu.cuDeviceGet.argtypes[0].from_param(reference)
    assert pickle.loads(pickle.dumps(cu.CUdevice(5))).value == 5


@pytest.mark.parametrize("flag", [cu.CU_STREAM_NON_BLOCKING, cu.CU_EVENT_INTERPROCESS, cu.CU_COREDUMP_LOG_ONLY])
def test_operators_on_flags_give_what_they_give_on_ints(flag):
    for number in (0, 0x11, 0x7FFF, 2**32 - 1, 2**40 + 7, -1, -(2**31)):
        for operation in (operator.and_, operator.or_, operator.xor):
            assert operation(number, ~flag) == operation(~flag, number) == operation(number, ~int(flag))
            assert operation(number, flag) == operation(number, int(flag))
    assert ~~flag is flag and type(0x11 & ~flag) is type(flag)


def test_a_set_of_flags_names_and_yields_its_members():
    assert cu.CUevent_flags(0x16).name == "CU_EVENT_DISABLE_TIMING|CU_EVENT_INTERPROCESS|16"
    both = cu.CU_COREDUMP_LOG_ONLY | cu.CU_COREDUMP_SKIP_ABORT
    assert set(both) == {cu.CU_COREDUMP_LOG_ONLY, cu.CU_COREDUMP_SKIP_ABORT} and cu.CU_COREDUMP_LOG_ONLY in both


def test_an_enum_is_what_the_standard_library_would_build():
    ours = cu.CUdevice_attribute
    theirs = enum.IntEnum("theirs", {name: int(member) for name, member in ours.__members__.items()})

    def observed(cls):
        members = [(name, cls[name].name, getattr(cls, name).value, cls[name] in cls) for name in cls.__members__]
        has_value = sys.version_info >= (3, 12) and 10 in cls
        return (
            members,
            [member.name for member in reversed(cls)],
            len(cls),
            has_value,
            vars(cls(10)).keys() | {"_sort_order_"},
        )

    assert len(ours.__members__) > len(ours) > 100 and observed(ours) == observed(theirs)
    with pytest.raises(AttributeError):
        ours.CU_DEVICE_ATTRIBUTE_WARP_SIZE = 1


@pytest.mark.parametrize(
    ("name", "earlier", "added"),
    [("job_flags", "A = 0, B = 1, C = 2", "D = 1 << 31"), ("codecs", "UNSUPPORTED = 0, B = 1, C = 2", "D = 4")],
)
def test_a_set_of_flags_stays_one_when_it_grows(tmp_path, name, earlier, added):
    for members in (earlier, f"{earlier}, {added}"):
        assert issubclass(getattr(bind(tmp_path, f"enum {name} {{ {members} }};"), name), enum.IntFlag)
