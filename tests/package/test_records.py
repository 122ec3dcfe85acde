import copy
import ctypes
import gc
import inspect
import pickle
import weakref
from ctypes import addressof, byref, c_int, c_void_p, sizeof

import pytest

from cuda_sys import CudaError, alignment, copy_into, snapshot, zero
from cuda_sys import driver as cu
from cuda_sys import runtime as rt
from helpers import python


class Buffer(bytearray):
    """A bytearray that can be watched through a weak reference."""


def watched(make=lambda: Buffer(8)):
    target = make()
    return target, weakref.ref(target)


def test_records_are_real_ctypes_classes():
    assert issubclass(cu.CUDA_MEMCPY3D, ctypes.Structure) and issubclass(cu.CUlaunchAttributeValue, ctypes.Union)
    record = rt.cudaExtent(1, 2, 3)
    assert (sizeof(rt.cudaExtent), rt.cudaExtent.depth.offset, rt.cudaExtent.depth.size) == (24, 16, 8)
    assert ctypes.cast(byref(record), ctypes.POINTER(ctypes.c_size_t))[2] == 3
    view = rt.cudaExtent.from_address(addressof(record))
    view.height = 9
    assert record.height == 9 and len(memoryview(record).cast("B")) == 24


def test_a_new_record_is_zeroed():
    assert bytes(cu.CUDA_MEMCPY3D()) == bytes(sizeof(cu.CUDA_MEMCPY3D))
    assert bytes(cu.CUtensorMap()) == bytes(128)


def test_keywords_and_repr():
    attributes = cu.CUmemcpyAttributes(srcAccessOrder=cu.CU_MEMCPY_SRC_ACCESS_ORDER_ANY, flags=1)
    assert attributes.srcAccessOrder is cu.CU_MEMCPY_SRC_ACCESS_ORDER_ANY
    assert "CU_MEMCPY_SRC_ACCESS_ORDER_ANY" in repr(attributes) and repr(attributes).endswith("flags=1)")
    assert repr(rt.cudaExtent(1, depth=3)) == "cudaExtent(width=1, height=0, depth=3)"


def test_repr_does_not_follow_pointers():
    assert "name=0x10" in repr(cu.CUDA_EXTERNAL_MEMORY_HANDLE_DESC().handle.win32.__class__(name=16))


def test_dim3_has_the_defaults_of_cplusplus():
    assert [snapshot(size) for size in (rt.dim3(4), rt.dim3(), rt.dim3(z=0))] == [(4, 1, 1), (1, 1, 1), (1, 1, 0)]


@pytest.mark.parametrize("cls", [rt.cudaExtent, rt.dim3, cu.CUtensorMap, cu.CUlaunchAttributeValue])
def test_a_misspelt_name_raises(cls):
    with pytest.raises(AttributeError, match="widht"):
        cls().widht = 1
    with pytest.raises(AttributeError, match="widht"):
        cls(widht=1)


@pytest.mark.parametrize("cls", [rt.cudaExtent, rt.dim3])
def test_surplus_arguments_raise(cls):
    with pytest.raises(TypeError):
        cls(1, 2, 3, 4)
    with pytest.raises(TypeError):
        cls(1, **{"x" if cls is rt.dim3 else "width": 1})


@pytest.mark.parametrize(
    ("cls", "field", "least", "most"),
    [
        (rt.char1, "x", -128, 127),
        (rt.ushort1, "x", 0, 65535),
        (rt.int1, "x", -(2**31), 2**31 - 1),
        (rt.dim3, "x", 0, 2**32 - 1),
        (rt.longlong1, "x", -(2**63), 2**63 - 1),
        (rt.cudaExtent, "width", 0, 2**64 - 1),
        (cu.CUDA_MEMCPY3D, "srcDevice", 0, 2**64 - 1),
        (cu.CUDA_MEMCPY3D, "srcMemoryType", 0, 2**32 - 1),
        (cu.CUmemLocation, "id", -(2**31), 2**31 - 1),
    ],
)
def test_integers_must_fit(cls, field, least, most):
    for value in (least, most):
        record = cls(**{field: value})
        for wrong in (least - 1, most + 1):
            with pytest.raises(OverflowError, match=field):
                setattr(record, field, wrong)
        assert getattr(record, field) == value
    with pytest.raises(TypeError, match=field):
        cls(**{field: 1.0})


def test_array_items_and_addresses_must_fit():
    properties = rt.cudaDeviceProp(maxGridSize=[1, 2, 3])
    with pytest.raises(OverflowError):
        properties.maxGridSize[1] = 2**31
    with pytest.raises(OverflowError):
        properties.maxGridSize = (7, 2**31, 7)
    with pytest.raises(ValueError, match="maxGridSize"):
        properties.maxGridSize = (1, 2, 3, 4)
    assert list(properties.maxGridSize) == [1, 2, 3]
    with pytest.raises(OverflowError):
        cu.CUDA_MEMCPY3D(srcHost=-1)
    with pytest.raises(OverflowError):
        rt.float1(1e39)


def test_a_field_refuses_another_type():
    with pytest.raises(TypeError, match="srcLocHint"):
        cu.CUmemcpyAttributes(srcLocHint=rt.cudaExtent())
    with pytest.raises(TypeError, match="hStream"):
        cu.CUlaunchConfig(hStream=cu.CUevent(1))
    with pytest.raises(TypeError, match="srcMemoryType"):
        cu.CUDA_MEMCPY3D(srcMemoryType=cu.CU_MEM_LOCATION_TYPE_DEVICE)
    with pytest.raises(TypeError, match="read-only"):
        cu.CUDA_MEMCPY3D(dstHost=b"constant")
    with pytest.raises(TypeError, match="attrs"):
        cu.CUlaunchConfig(attrs=(c_int * 4)())
    with pytest.raises(TypeError, match="byref"):
        cu.CUDA_MEMCPY3D(dstHost=c_int(1))


def test_equality_ignores_padding():
    first, second = cu.CUlaunchConfig(gridDimX=3), cu.CUlaunchConfig(gridDimX=3)
    padding = cu.CUlaunchConfig.sharedMemBytes.offset + 4
    assert padding < cu.CUlaunchConfig.hStream.offset
    memoryview(second).cast("B")[padding] = 0xFF
    assert first == second and snapshot(first) == snapshot(second) and bytes(first) != bytes(second)
    second.hStream = cu.CUstream(1)
    assert first != second
    assert rt.uint3(1, 1, 1) != rt.dim3()


def test_order_follows_the_fields():
    assert sorted([rt.int2(2, 0), rt.int2(-1, 9), rt.int2(2, -5)]) == [rt.int2(-1, 9), rt.int2(2, -5), rt.int2(2, 0)]
    assert rt.int2(1, 1) <= rt.int2(1, 1) < rt.int2(1, 2)


def test_unions_compare_by_bytes_and_have_no_order():
    assert cu.CUlaunchAttributeValue(priority=1) == cu.CUlaunchAttributeValue(cooperative=1)
    for cls in (cu.CUlaunchAttributeValue, cu.CUlaunchAttribute):
        with pytest.raises(TypeError, match="union"):
            sorted([cls(), cls()])


def test_a_record_is_not_hashable_but_its_snapshot_is():
    record = cu.CUmemcpyAttributes(flags=1)
    with pytest.raises(TypeError):
        hash(record)
    seen = {snapshot(record)}
    record.srcLocHint.id = 2
    assert snapshot(record) not in seen and snapshot(cu.CUmemcpyAttributes(flags=1)) in seen


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies_are_independent(duplicate):
    record = cu.CUDA_MEMCPY3D(Depth=2, srcHost=4096)
    other = duplicate(record)
    record.Depth = 3
    assert (other.Depth, other.srcHost) == (2, 4096)


def test_copying_in_place_and_zeroing():
    outer = cu.CUmemcpyAttributes()
    copy_into(outer.dstLocHint, cu.CUmemLocation(id=5))
    assert (outer.dstLocHint.id, outer.srcLocHint.id) == (5, 0)
    with pytest.raises(TypeError):
        copy_into(outer, rt.dim3())
    zero(outer)
    assert outer == cu.CUmemcpyAttributes()


def test_pickling_keeps_every_byte():
    data = bytes(range(64))
    for value in (cu.CUipcMemHandle(data), (rt.int2 * 2)((1, 2), (3, 4)), cu.CUtensorMap(range(16))):
        restored = pickle.loads(pickle.dumps(value))
        assert type(restored) is type(value) and bytes(restored) == bytes(value)
    assert pickle.loads(pickle.dumps(cu.CUipcMemHandle(data))).reserved == data


@pytest.mark.parametrize("cls", [cu.CUDA_MEMCPY3D, cu.CUlaunchAttribute, cu.CUDA_HOST_NODE_PARAMS * 2])
def test_pointers_cannot_be_pickled(cls):
    with pytest.raises(TypeError, match="pointers"):
        pickle.dumps(cls())


def test_binary_arrays_keep_zero_bytes_and_text_does_not():
    data = b"\x01\0\0\xff" * 4
    properties = rt.cudaDeviceProp(name="H100", uuid=rt.cudaUUID_t(bytes=data), luid=data[:8])
    assert (properties.name, properties.uuid.bytes, properties.luid) == (b"H100", data, data[:8])
    assert bytes(properties.uuid) == data
    properties.name = b"A"
    assert bytes(properties)[:4] == b"A\0\0\0"
    with pytest.raises(ValueError, match="luid"):
        properties.luid = bytes(9)


@pytest.mark.parametrize(("cls", "align"), [(cu.CUtensorMap, 128), (rt.double4_32a, 32), (rt.float4, 16)])
def test_every_way_to_make_one_is_aligned(cls, align):
    makers = [
        cls,
        cls * 3,
        2 * cls,
        cls * 2 * 2,
        lambda: copy.copy(cls()),
        lambda: copy.deepcopy((cls * 2)()),
        lambda: cls.from_buffer_copy(bytes(sizeof(cls))),
        lambda: (cls * 1).from_buffer_copy(bytes(sizeof(cls))),
        lambda: pickle.loads(pickle.dumps(cls())),
    ]
    instances = [make() for make in makers for _ in range(50)]
    assert alignment(cls) == align and {addressof(instance) % align for instance in instances} == {0}


def test_the_fields_of_an_anonymous_member_are_on_the_parent():
    location = cu.CUmemLocation(id=0x0302)
    assert getattr(location, "__bindgen_anon_1").id == 0x0302
    assert (location.localized.deviceId, cu.CUmemLocation.id.offset) == (2, 4)


def moved_by_copy(record):
    return copy.copy(record)


def moved_into_array(record):
    array = (type(record) * 300)()
    array[299] = record
    return copy.copy(array[299])


def moved_into_parent(record):
    parent = cu.CUDA_MEMCPY_NODE_PARAMS(copyParams=record)
    return copy.deepcopy(parent)


def moved_in_place(record):
    other = type(record)()
    copy_into(other, record)
    return other


@pytest.mark.parametrize("move", [moved_by_copy, moved_into_array, moved_into_parent, moved_in_place])
def test_what_a_pointer_is_given_lives_as_long_as_any_copy(move):
    target, alive = watched()
    record = cu.CUDA_MEMCPY3D(dstHost=target)
    assert record.dstHost == addressof(ctypes.c_char.from_buffer(target))
    other = move(record)
    record.dstHost = Buffer(8)
    del target, record
    gc.collect()
    assert alive() is not None
    del other
    gc.collect()
    assert alive() is None


def test_a_replaced_target_is_let_go():
    target, alive = watched()
    record = cu.CUDA_MEMCPY3D(dstHost=target)
    record.dstHost = None
    del target
    assert alive() is None and record.dstHost is None


def test_a_target_that_is_set_through_a_view_lives_with_the_owner():
    (first, first_alive), (second, second_alive) = watched(), watched()
    parent = cu.CUDA_MEMCPY_NODE_PARAMS()
    parent.copyParams.dstHost = first
    ctypes.pointer(parent).contents.copyParams.srcHost = second
    del first, second
    gc.collect()
    assert first_alive() is not None and second_alive() is not None


def test_a_callback_field_keeps_its_function():
    calls = []
    function, alive = watched(lambda: lambda user: calls.append(user))
    first = cu.CUDA_HOST_NODE_PARAMS(fn=function)
    second = cu.CUDA_HOST_NODE_PARAMS(fn=first.fn)
    first.fn = None
    del function, first
    gc.collect()
    second.fn(7)
    assert calls == [7] and alive() is not None


def test_a_list_becomes_an_array_that_the_record_keeps():
    attribute = cu.CUlaunchAttribute(id=cu.CU_LAUNCH_ATTRIBUTE_PRIORITY)
    config = copy.copy(cu.CUlaunchConfig(attrs=[cu.CUlaunchAttribute(), attribute]))
    gc.collect()
    litter = [bytearray(b"\xff" * 2 * sizeof(attribute)) for _ in range(100)]
    assert config.attrs[1] == attribute and litter


def test_kernel_arguments_are_passed_by_address():
    node = cu.CUDA_KERNEL_NODE_PARAMS(kernelParams=[c_void_p(0x1234), c_int(-5)])
    gc.collect()
    assert c_void_p.from_address(node.kernelParams[0]).value == 0x1234
    assert c_int.from_address(node.kernelParams[1]).value == -5
    with pytest.raises(TypeError, match="kernelParams"):
        node.kernelParams = [5]


def test_a_device_pointer_field_takes_and_keeps_a_device_array():
    class Array:
        __cuda_array_interface__ = {"data": (1 << 40, False), "shape": (4,), "typestr": "<f4"}

    array, alive = watched(Array)
    record = cu.CUDA_MEMCPY3D(srcDevice=array)
    del array
    assert record.srcDevice == 1 << 40 and alive() is not None


def test_a_subclass_works_like_its_base():
    class Size(rt.dim3):
        pass

    assert Size(2) == rt.dim3(2) and copy.copy(Size(2)).y == 1
    assert type((Size * 2)()[1]) is Size


def test_array_fields_pickle_as_what_they_are():
    texture = cu.CUDA_TEXTURE_DESC(addressMode=[1, 2, 3], borderColor=[0.5])
    for array in (texture.addressMode, texture.borderColor, rt.cudaDeviceProp(maxGridSize=[1, 2, 3]).maxGridSize):
        restored = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(array))))
        assert type(restored) is type(array) and list(restored) == list(array)
    code = f"import pickle; print(pickle.loads({pickle.dumps(texture.addressMode)})[1].name)"
    assert python(code).stdout.strip() == "CU_TR_ADDRESS_MODE_MIRROR"


@pytest.mark.parametrize("duplicate", [copy.copy, lambda error: pickle.loads(pickle.dumps(error))])
def test_an_error_pickles_with_its_outputs(duplicate):
    report = cu.CUgraphExecUpdateResultInfo(result=2, errorNode=64)
    config = cu.CUlaunchConfig(gridDimX=4, attrs=[cu.CUlaunchAttribute()])
    error = duplicate(CudaError("text", cu.CUresult(910), "f", (report, [cu.CUgraphNode(8)], "log", config)))
    assert (str(error), error.function, error.outputs[:3]) == ("text", "f", (report, [cu.CUgraphNode(8)], "log"))
    assert error.status is cu.CUresult(910) and error.outputs[3] == cu.CUlaunchConfig(gridDimX=4)


def test_a_records_signature_has_its_fields():
    class Square(rt.dim3):
        def __init__(self, side):
            super().__init__(side, side)

    assert (str(inspect.signature(rt.dim3)), str(inspect.signature(Square))) == ("(x=1, y=1, z=1)", "(side)")
    assert str(inspect.signature(cu.CUmemLocation)) == "(type=0, __bindgen_anon_1=0, *, id=0, localized=0)"
    assert "priority" in inspect.signature(cu.CUlaunchAttributeValue).parameters


def test_lists_of_numbers_are_checked_item_by_item():
    assert cu.CUDA_KERNEL_NODE_PARAMS(extra=[1, 2**64 - 1]).extra[1] == 2**64 - 1
    with pytest.raises(OverflowError, match="extra: item 1"):
        cu.CUDA_KERNEL_NODE_PARAMS(extra=[1, -1])
