"""Each copy and fill moves the right bytes, and no others."""

import struct

import pytest
from core_helpers import DATA, Api, on_device, read

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime as rt

DEVICE = cu.CU_MEMORYTYPE_DEVICE
ANY = rt.cudaMemcpyDefault
PART = DATA[:40] + bytes(24)
CORNER = DATA[:4] + bytes(12) + DATA[16:20] + bytes(44)  # 4 bytes of 2 rows, with a pitch of 16


@pytest.fixture(params=["", "Async"])
def call(request, stream):
    """Calls a function by its name, or its asynchronous twin, and waits."""

    def call(name, *arguments):
        module = rt if name.startswith("cuda") else cu
        getattr(module, name + request.param)(*arguments, *([stream] if request.param else []))
        cu.cuCtxSynchronize()

    return call


def test_linear_copies(call, context):
    source, seen = on_device(DATA), bytearray(64)
    for copy in (
        lambda to: call("cuMemcpy", to, source, 40),
        lambda to: call("cuMemcpyHtoD", to, DATA, 40),
        lambda to: call("cuMemcpyDtoD", to, source, 40),
        lambda to: call("cuMemcpyPeer", to, context, source, context, 40),
        lambda to: call("cudaMemcpy", to, DATA, 40, rt.cudaMemcpyHostToDevice),
        lambda to: call("cudaMemcpyPeer", to, 0, source, 0, 40),
    ):
        copy(to := on_device())
        assert read(to) == PART
    call("cuMemcpyDtoH", seen, source, 40)
    assert seen == PART


def test_pitched_copies(call, context):
    source, extent = on_device(DATA), rt.cudaExtent(4, 2, 1)
    plane = {"srcMemoryType": DEVICE, "srcDevice": source, "srcPitch": 16, "dstMemoryType": DEVICE, "dstPitch": 16}
    plane |= {"WidthInBytes": 4, "Height": 2}
    volume = plane | {"srcHeight": 4, "dstHeight": 4, "Depth": 1}

    def sides(to):
        return {"srcPtr": rt.cudaPitchedPtr(source, 16, 16, 4), "dstPtr": rt.cudaPitchedPtr(to, 16, 16, 4)}

    for copy in (
        lambda to: call("cuMemcpy2D", cu.CUDA_MEMCPY2D(dstDevice=to, **plane)),
        lambda to: cu.cuMemcpy2DUnaligned(cu.CUDA_MEMCPY2D(dstDevice=to, **plane)),
        lambda to: call("cuMemcpy3D", cu.CUDA_MEMCPY3D(dstDevice=to, **volume)),
        lambda to: call(
            "cuMemcpy3DPeer", cu.CUDA_MEMCPY3D_PEER(dstDevice=to, srcContext=context, dstContext=context, **volume)
        ),
        lambda to: call("cudaMemcpy2D", to, 16, DATA, 16, 4, 2, ANY),
        lambda to: call("cudaMemcpy3D", rt.cudaMemcpy3DParms(extent=extent, kind=ANY, **sides(to))),
        lambda to: call("cudaMemcpy3DPeer", rt.cudaMemcpy3DPeerParms(extent=extent, **sides(to))),
    ):
        copy(to := on_device())
        assert read(to) == CORNER


def test_copies_through_the_drivers_arrays(call):
    first, second, middle, seen = Api(cu).array(64, 0), Api(cu).array(64, 0), on_device(), bytearray(64)
    call("cuMemcpyHtoA", first, 0, DATA, 64)
    cu.cuMemcpyAtoA(second, 8, first, 0, 40)
    cu.cuMemcpyAtoD(middle, second, 8, 40)
    cu.cuMemcpyDtoA(first, 16, middle, 40)
    cu.cuCtxSynchronize()
    call("cuMemcpyAtoH", seen, first, 16, 40)
    assert seen == PART


def test_copies_through_the_runtimes_arrays(call):
    first, second, linear, corner = Api(rt).array(16, 4), Api(rt).array(16, 4), bytearray(64), bytearray(64)
    call("cudaMemcpyToArray", first, 0, 0, DATA, 64, ANY)
    rt.cudaMemcpyArrayToArray(second, 0, 1, first, 0, 0, 40, ANY)
    rt.cudaDeviceSynchronize()
    call("cudaMemcpyFromArray", linear, second, 0, 1, 40, ANY)
    assert linear == PART
    call("cudaMemcpy2DToArray", first, 8, 1, DATA, 16, 4, 2, ANY)
    rt.cudaMemcpy2DArrayToArray(second, 4, 2, first, 8, 1, 4, 2, ANY)
    rt.cudaDeviceSynchronize()
    call("cudaMemcpy2DFromArray", corner, 16, second, 4, 2, 4, 2, ANY)
    assert corner == CORNER


def test_batches(api, stream):
    source, first, second, third = on_device(DATA), on_device(), on_device(), on_device()
    order = api.MemcpySrcAccessOrderStream
    api.MemcpyBatchAsync([first, second], [source, source], [40, 64], [api.MemcpyAttributes(order)], [0], stream)
    assert (read(first), read(second)) == (PART, DATA)
    operation = api.Memcpy3DBatchOp(srcAccessOrder=order)
    operation.extent.width, operation.extent.height, operation.extent.depth = 4, 2, 1
    for side, address in ((operation.src, source), (operation.dst, third)):
        side.type, side.op.ptr.ptr, side.op.ptr.rowLength = api.MemcpyOperandTypePointer, address, 16
    api.Memcpy3DBatchAsync([operation], 0, stream)
    assert read(third) == CORNER


@pytest.mark.parametrize(("bits", "code"), [(8, "B"), (16, "H"), (32, "I")])
def test_the_drivers_fills(call, bits, code):
    value, linear, pitched = 2**bits - 2, on_device(), on_device()
    items = struct.pack(code, value) * 3
    call(f"cuMemsetD{bits}", linear, value, 3)
    call(f"cuMemsetD2D{bits}", pitched, 32, value, 3, 2)
    assert (read(linear), read(pitched)) == (items.ljust(64, b"\0"), items.ljust(32, b"\0") * 2)


def test_the_runtimes_fills(call):
    linear, plane, volume = on_device(), on_device(), on_device()
    call("cudaMemset", linear, 7, 3)
    call("cudaMemset2D", plane, 32, 7, 3, 2)
    call("cudaMemset3D", rt.cudaPitchedPtr(volume, 16, 16, 2), 7, rt.cudaExtent(3, 2, 2))
    assert [read(linear), read(plane), read(volume)] == [
        b"\7\7\7".ljust(64 // rows, b"\0") * rows for rows in (1, 2, 4)
    ]
