"""Allocating memory, and asking about it."""

import ctypes
import mmap
import os

import pytest
from core_helpers import DATA, MIB, Api, host_bytes, in_fresh_process, on_device, read
from on_gpu import attribute

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime as rt

DESCRIPTOR = cu.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR


def test_device_memory(api, context):
    pointer = api.Malloc(1000)
    assert cu.cuMemGetAddressRange(pointer + 8) == (pointer, 1000)
    free, total = api.MemGetInfo()
    assert 0 < free < total == cu.cuDeviceTotalMem(0)
    cu.cuPointerSetAttribute(True, cu.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, pointer)
    assert cu.cuPointerGetAttribute(cu.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, pointer) is True
    asked = [cu.CU_POINTER_ATTRIBUTE_CONTEXT, cu.CU_POINTER_ATTRIBUTE_RANGE_SIZE]
    assert cu.cuPointerGetAttributes(asked, pointer) == [context, 1000]
    assert rt.cudaPointerGetAttributes(pointer).type is rt.cudaMemoryTypeDevice
    api.Free(pointer)
    assert rt.cudaPointerGetAttributes(pointer).type is rt.cudaMemoryTypeUnregistered


def test_pitched_memory(api):
    pointer, pitch = api.MallocPitch(100, 3, *api.pick([4], []))
    assert pitch >= 100 and cu.cuMemGetAddressRange(pointer) == (pointer, 3 * pitch)
    volume = rt.cudaMalloc3D(rt.cudaExtent(100, 3, 2))
    assert (volume.pitch, volume.xsize, volume.ysize) == (pitch, 100, 3)


def test_pinned_memory(api):
    for address in (api.MallocHost(64), api.HostAlloc(64, rt.cudaHostAllocWriteCombined)):
        host_bytes(address)[:] = DATA
        assert read(api.HostGetDevicePointer(address, 0)) == DATA
        flags = api.HostGetFlags(address)
        api.FreeHost(address)
    assert flags & rt.cudaHostAllocWriteCombined


def test_registered_memory(api):
    with mmap.mmap(-1, 4096) as pages:
        pages[:64] = DATA
        api.HostRegister(pages, 4096, rt.cudaHostRegisterMapped)
        assert read(api.HostGetDevicePointer(pages, 0)) == DATA
        api.HostUnregister(pages)


def test_managed_memory(api, stream):
    pointer = api.MallocManaged(MIB, api.MemAttachGlobal)
    host_bytes(pointer)[:] = DATA
    api.MemAdvise(pointer, MIB, api.MemAdviseSetAccessedBy, api.on_device())
    api.MemPrefetchAsync(pointer, MIB, api.on_device(), 0, stream)
    api.StreamAttachMemAsync(stream, pointer, 0, api.MemAttachSingle)
    api.StreamSynchronize(stream)
    last, by = api.MemRangeAttributeLastPrefetchLocation, api.MemRangeAttributeAccessedBy
    assert api.MemRangeGetAttribute(8, by, pointer, MIB) == [0, rt.cudaInvalidDeviceId]
    assert api.MemRangeGetAttributes([4, 4], [last, by], pointer, MIB) == [0, [0]]
    assert read(pointer) == DATA
    api.Free(pointer)


def test_batches_of_managed_memory(api, stream):
    pointers = [api.MallocManaged(2 * MIB, api.MemAttachGlobal) for _ in range(2)]
    sizes = [2 * MIB] * 2

    def places():
        api.StreamSynchronize(stream)
        return [api.MemRangeGetAttribute(4, api.MemRangeAttributeLastPrefetchLocation, at, MIB) for at in pointers]

    api.MemPrefetchBatchAsync(pointers, sizes, [api.on_device(), api.on_host()], [0, 1], 0, stream)
    assert places() == [0, rt.cudaCpuDeviceId]
    api.MemDiscardBatchAsync(pointers, sizes, 0, stream)
    api.MemDiscardAndPrefetchBatchAsync(pointers, sizes, [api.on_host(), api.on_device()], [0, 1], 0, stream)
    assert places() == [rt.cudaCpuDeviceId, 0]


def new_pool(api, handles=0):
    return api.MemPoolCreate(api.MemPoolProps(api.MemAllocationTypePinned, int(handles), api.on_device()))


def test_a_pool(api, stream):
    pool = new_pool(api)
    api.MemPoolSetAttribute(pool, api.MemPoolAttrReleaseThreshold, 2**40)
    assert api.MemPoolGetAttribute(pool, api.MemPoolAttrReleaseThreshold) == 2**40
    api.MemPoolSetAccess(pool, [api.MemAccessDesc(api.on_device(), api.MemAccessFlagsProtReadWrite)])
    assert api.MemPoolGetAccess(pool, api.on_device()) == api.MemAccessFlagsProtReadWrite
    pointer = api.MallocFromPoolAsync(MIB, pool, stream)
    assert api.MemPoolGetAttribute(pool, api.MemPoolAttrUsedMemCurrent) == MIB
    api.FreeAsync(pointer, stream)
    api.StreamSynchronize(stream)
    assert api.MemPoolGetAttribute(pool, api.MemPoolAttrReservedMemCurrent) >= MIB
    api.MemPoolTrimTo(pool, 0)
    assert api.MemPoolGetAttribute(pool, api.MemPoolAttrReservedMemCurrent) == 0
    api.MemPoolDestroy(pool)


def test_the_current_pool(api, stream):
    pool, default, where = new_pool(api), api.DeviceGetDefaultMemPool(0), (api.on_device(), api.MemAllocationTypePinned)
    assert api.MemGetDefaultMemPool(*where) == default != pool
    api.DeviceSetMemPool(0, pool)
    assert api.MemGetMemPool(*where) == pool
    pointer = api.MallocAsync(64, stream)
    assert cu.cuPointerGetAttribute(cu.CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, pointer) == pool
    api.MemSetMemPool(*where, default)
    assert api.DeviceGetMemPool(0) == default


def test_a_shared_pool(api, stream):
    pool = new_pool(api, DESCRIPTOR)
    pointer = api.MallocFromPoolAsync(64, pool, stream)
    cu.cuMemcpyHtoDAsync(pointer, DATA, 64, stream)
    api.StreamSynchronize(stream)
    descriptor = api.MemPoolExportToShareableHandle(pool, int(DESCRIPTOR), 0)
    imported = api.MemPoolImportFromShareableHandle(descriptor, int(DESCRIPTOR), 0)
    os.close(descriptor)
    assert read(api.MemPoolImportPointer(imported, api.MemPoolExportPointer(pointer))) == DATA


def write_through_handles(is_driver, memory, event):
    api = Api(cu if is_driver else rt)
    rt.cudaSetDevice(0)
    pointer = api.IpcOpenMemHandle(memory, api.IpcMemLazyEnablePeerAccess)
    is_done = api.EventQuery(api.IpcOpenEventHandle(event))
    cu.cuMemcpyHtoD(pointer, DATA, 64)
    cu.cuCtxSynchronize()
    api.IpcCloseMemHandle(pointer)
    return is_done


def test_another_process_writes_through_a_handle(api):
    pointer, event = on_device(), api.EventCreateWithFlags(api.EventInterprocess | api.EventDisableTiming)
    assert in_fresh_process(
        write_through_handles, api.is_driver, api.IpcGetMemHandle(pointer), api.IpcGetEventHandle(event)
    )
    assert read(pointer) == DATA


def physical(**fields):
    properties = cu.CUmemAllocationProp(cu.CU_MEM_ALLOCATION_TYPE_PINNED, location=Api(cu).on_device(), **fields)
    size = cu.cuMemGetAllocationGranularity(properties, cu.CU_MEM_ALLOC_GRANULARITY_MINIMUM)
    return cu.cuMemCreate(size, properties, 0), size


def mapped(handle, size):
    address = cu.cuMemAddressReserve(size, 0, 0, 0)
    cu.cuMemMap(address, size, 0, handle, 0)
    cu.cuMemSetAccess(address, size, [cu.CUmemAccessDesc(Api(cu).on_device(), cu.CU_MEM_ACCESS_FLAGS_PROT_READWRITE)])
    return address


def test_virtual_memory():
    handle, size = physical(requestedHandleTypes=DESCRIPTOR)
    descriptor = cu.cuMemExportToShareableHandle(handle, DESCRIPTOR, 0)
    first, second = mapped(handle, size), mapped(cu.cuMemImportFromShareableHandle(descriptor, DESCRIPTOR), size)
    os.close(descriptor)
    cu.cuMemcpyHtoD(first, DATA, 64)
    assert first != second and read(second) == DATA
    assert cu.cuMemGetAccess(Api(cu).on_device(), first) == cu.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
    assert cu.cuMemRetainAllocationHandle(first) == handle
    assert cu.cuMemGetAllocationPropertiesFromHandle(handle).requestedHandleTypes == DESCRIPTOR
    cu.cuMemUnmap(first, size)
    cu.cuMemAddressFree(first, size)
    cu.cuMemRelease(handle)


def test_external_memory(api):
    handle, size = physical(requestedHandleTypes=DESCRIPTOR)
    cu.cuMemcpyHtoD(mapped(handle, size), DATA, 64)
    description = api.ExternalMemoryHandleDesc(api.ExternalMemoryHandleTypeOpaqueFd, size=size)
    description.handle.fd = cu.cuMemExportToShareableHandle(handle, DESCRIPTOR, 0)
    memory = api.ImportExternalMemory(description)
    assert read(api.ExternalMemoryGetMappedBuffer(memory, api.ExternalMemoryBufferDesc(0, size))) == DATA
    levels = api.ExternalMemoryMipmappedArrayDesc(numLevels=1)
    if api.is_driver:
        levels.arrayDesc = cu.CUDA_ARRAY3D_DESCRIPTOR(8, 4, 0, cu.CU_AD_FORMAT_UNSIGNED_INT8, 1)
    else:
        levels.formatDesc, levels.extent = rt.cudaChannelFormatDesc(8, f=1), rt.cudaExtent(8, 4, 0)
    array = api.GetMipmappedArrayLevel(api.ExternalMemoryGetMappedMipmappedArray(memory, levels), 0)
    assert cu.cuArray3DGetDescriptor(int(array)).Height == 4
    api.DestroyExternalMemory(memory)


def test_a_dma_buffer():
    if not attribute("DMA_BUF_SUPPORTED"):
        pytest.skip("the system has no dma-buf")
    descriptor = cu.cuMemGetHandleForAddressRange(
        cu.cuMemAlloc(2 * MIB), 2 * MIB, cu.CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0
    )
    assert os.lseek(descriptor, 0, os.SEEK_END) == 2 * MIB
    os.close(descriptor)


def test_memory_for_an_array_is_mapped_later(stream):
    array = Api(cu).array(64, 0, cu.CUDA_ARRAY3D_DEFERRED_MAPPING)
    flags = cu.CUmemAllocationProp().allocFlags
    flags.usage = cu.CU_MEM_CREATE_USAGE_TILE_POOL
    mapping = cu.CUarrayMapInfo(
        cu.CU_RESOURCE_TYPE_ARRAY, memOperationType=cu.CU_MEM_OPERATION_TYPE_MAP, deviceBitMask=1
    )
    mapping.resource.array, mapping.memHandle.memHandle = array, physical(allocFlags=flags)[0]
    cu.cuMemMapArrayAsync([mapping], stream)
    cu.cuStreamSynchronize(stream)
    cu.cuMemcpyHtoA(array, 0, DATA, 64)
    cu.cuMemcpyAtoH(seen := bytearray(64), array, 0, 64)
    assert seen == DATA


def test_tensor_maps():
    if attribute("COMPUTE_CAPABILITY_MAJOR") < 9:
        pytest.skip("the device has no tensor maps")
    first, second, kind = cu.cuMemAlloc(MIB), cu.cuMemAlloc(MIB), cu.CU_TENSOR_MAP_DATA_TYPE_FLOAT32

    def address_in(tensor_map):
        return ctypes.c_uint64.from_buffer(tensor_map).value

    tiled = cu.cuTensorMapEncodeTiled(kind, first, [64, 64], [256], [8, 8], [1, 1], 0, 0, 0, 0)
    assert address_in(tiled) == first
    cu.cuTensorMapReplaceAddress(tiled, second)
    assert address_in(tiled) == second
    shape = kind, first, [32, 8, 2], [128, 1024]
    assert address_in(cu.cuTensorMapEncodeIm2col(*shape, [0], [0], 32, 8, [1, 1, 1], 0, 0, 0, 0)) == first


def test_wide_tensor_maps():
    memory, swizzle = cu.cuMemAlloc(MIB), cu.CU_TENSOR_MAP_SWIZZLE_128B
    shape = cu.CU_TENSOR_MAP_DATA_TYPE_FLOAT32, memory, [32, 8, 2], [128, 1024]
    encoded = cu.cuTensorMapEncodeIm2colWide(*shape, 0, 0, 32, 8, [1, 1, 1], 0, 0, swizzle, 0, 0)
    assert ctypes.c_uint64.from_buffer(encoded).value == memory
