import ctypes
import mmap
import os
import pickle
from array import array

import pytest
from on_gpu import ADD_TYPES, download, in_new_process

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime

pytestmark = pytest.mark.gpu


def location_of(device):
    return cu.CUmemLocation(cu.CU_MEM_LOCATION_TYPE_DEVICE, id=device)


@pytest.fixture
def gate(kernel, stream):
    """Holds up the stream until its value is set."""
    pinned = cu.cuMemAllocHost(4)
    flag = ctypes.c_int.from_address(pinned)
    flag.value = 0
    yield flag
    flag.value = 1
    cu.cuStreamSynchronize(stream)
    cu.cuMemFreeHost(pinned)


def test_async_copies_with_events(kernel, upload, stream, gate):
    pointer, pages = upload([0] * 1024), mmap.mmap(-1, 8192)
    cu.cuMemHostRegister(pages, len(pages), 0)
    pages[:4096] = data = array("i", range(1024)).tobytes()
    start, end = cu.cuEventCreate(0), cu.cuEventCreate(0)

    cu.cuEventRecord(start, stream)
    cu.prepare_kernel(kernel("wait_for"), [ctypes.c_void_p])(1, 1, ctypes.addressof(gate), stream=stream)
    cu.cuMemcpyHtoDAsync(pointer, pages, 4096, stream)
    cu.cuMemcpyDtoHAsync(memoryview(pages)[4096:], pointer, 4096, stream)
    cu.cuEventRecord(end, stream)
    assert (cu.cuEventQuery(end), cu.cuStreamQuery(stream), runtime.cudaStreamQuery(stream)) == (False,) * 3
    with pytest.raises(cu.Error, match="CUDA_ERROR_NOT_READY"):
        cu.cuEventElapsedTime(start, end)

    gate.value = 1
    cu.cuEventSynchronize(end)
    assert cu.cuEventQuery(end) is True
    assert cu.cuEventElapsedTime(start, end) > 0
    assert pages[4096:] == data
    with pytest.raises(BufferError):
        pages.close()
    cu.cuMemHostUnregister(pages)
    pages.close()


@pytest.mark.parametrize("count", [16, 2**20])
def test_an_async_copy_has_read_pageable_memory_when_it_returns(upload, stream, count):
    pointer, source = upload([0] * count), array("i", [7]) * count
    cu.cuMemcpyHtoDAsync(pointer, source, 4 * count, stream)
    source[:] = array("i", [0]) * count
    assert set(download(pointer, count)) == {7}


def test_memory_pools(device, stream):
    pool = cu.cuMemPoolCreate(cu.CUmemPoolProps(cu.CU_MEM_ALLOCATION_TYPE_PINNED, location=location_of(device)))
    cu.cuMemPoolSetAttribute(pool, cu.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 2**40)
    cu.cuMemPoolSetAttribute(pool, cu.CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, False)
    assert runtime.cudaMemPoolGetAttribute(pool, runtime.cudaMemPoolAttrReleaseThreshold) == 2**40
    assert cu.cuMemPoolGetAttribute(pool, cu.CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC) is False
    pointer = cu.cuMemAllocFromPoolAsync(4096, pool, stream)
    cu.cuMemsetD32Async(pointer, 9, 1024, stream)
    assert download(pointer, 1024) == [9] * 1024
    assert cu.cuMemPoolGetAttribute(pool, cu.CU_MEMPOOL_ATTR_USED_MEM_CURRENT) == 4096
    assert cu.cuPointerGetAttribute(cu.CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, pointer) == pool
    cu.cuMemFreeAsync(pointer, stream)
    cu.cuStreamSynchronize(stream)
    cu.cuMemPoolDestroy(pool)


def test_virtual_memory_maps_one_allocation_twice(device):
    as_file, location = cu.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, location_of(device)
    properties = cu.CUmemAllocationProp(cu.CU_MEM_ALLOCATION_TYPE_PINNED, as_file, location)
    size = cu.cuMemGetAllocationGranularity(properties, cu.CU_MEM_ALLOC_GRANULARITY_MINIMUM)
    first = cu.cuMemCreate(size, properties, 0)
    descriptor = cu.cuMemExportToShareableHandle(first, as_file, 0)
    second = cu.cuMemImportFromShareableHandle(descriptor, as_file)
    os.close(descriptor)
    base = cu.cuMemAddressReserve(2 * size, 0, 0, 0)
    cu.cuMemMap(base, size, 0, first, 0)
    cu.cuMemMap(base + size, size, 0, second, 0)
    cu.cuMemSetAccess(base, 2 * size, [cu.CUmemAccessDesc(location, cu.CU_MEM_ACCESS_FLAGS_PROT_READWRITE)])
    assert cu.cuMemGetAccess(location, base) == cu.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
    cu.cuMemsetD32(base, 77, 4)
    assert download(base + size, 4) == [77] * 4
    cu.cuMemUnmap(base, 2 * size)
    cu.cuMemAddressFree(base, 2 * size)
    cu.cuMemRelease(first)
    cu.cuMemRelease(second)


def test_a_batch_copy(upload, stream):
    sources, targets = [upload([1, 2, 3]), upload([4, 5, 6])], [upload([0] * 3), upload([0] * 3)]
    attributes = cu.CUmemcpyAttributes(srcAccessOrder=cu.CU_MEMCPY_SRC_ACCESS_ORDER_STREAM)
    cu.cuMemcpyBatchAsync(targets, sources, [12, 8], [attributes], [0], stream)
    assert [download(target, 3) for target in targets] == [[1, 2, 3], [4, 5, 0]]


def test_a_batch_copy_of_host_buffers_through_the_runtime(upload, stream):
    sources, targets = [array("i", [1, 2]), array("i", [3])], [upload([0, 0]), upload([0, 0])]
    attributes = runtime.cudaMemcpyAttributes(srcAccessOrder=runtime.cudaMemcpySrcAccessOrderDuringApiCall)
    runtime.cudaMemcpyBatchAsync(targets, sources, [8, 4], [attributes], [0], stream)
    assert [download(target, 2) for target in targets] == [[1, 2], [3, 0]]


def test_pointer_attributes(upload, context, device):
    pointer = upload([0] * 100)
    expected = {
        cu.CU_POINTER_ATTRIBUTE_CONTEXT: context,
        cu.CU_POINTER_ATTRIBUTE_MEMORY_TYPE: cu.CU_MEMORYTYPE_DEVICE,
        cu.CU_POINTER_ATTRIBUTE_DEVICE_POINTER: pointer + 8,
        cu.CU_POINTER_ATTRIBUTE_IS_MANAGED: False,
        cu.CU_POINTER_ATTRIBUTE_MAPPED: True,
        cu.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: device,
        cu.CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: pointer,
        cu.CU_POINTER_ATTRIBUTE_RANGE_SIZE: 400,
    }
    found = [cu.cuPointerGetAttribute(key, pointer + 8) for key in expected]
    assert found == cu.cuPointerGetAttributes(list(expected), pointer + 8) == list(expected.values())
    assert list(map(type, found)) == list(map(type, expected.values()))
    cu.cuPointerSetAttribute(True, cu.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, pointer)
    assert cu.cuPointerGetAttribute(cu.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, pointer) is True
    assert runtime.cudaPointerGetAttributes(pointer).type is runtime.cudaMemoryTypeDevice


def test_another_process_writes_through_an_ipc_handle(upload, kernel):
    pointer = upload([1, 2, 3, 4])
    cu.prepare_kernel(kernel("add"), ADD_TYPES)(1, 4, pointer, 10)
    cu.cuCtxSynchronize()
    printed = in_new_process(f"""
import array, pickle
handle = pickle.loads({pickle.dumps(cu.cuIpcGetMemHandle(pointer))!r})
pointer, values = cu.cuIpcOpenMemHandle(handle, cu.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS), array.array("i", [0] * 4)
cu.cuMemcpyDtoH(values, pointer, 16)
cu.cuMemsetD32(pointer, 99, 2)
cu.cuCtxSynchronize()
cu.cuIpcCloseMemHandle(pointer)
print(*values)
""")
    assert printed == "11 12 13 14\n"
    assert download(pointer, 4) == [99, 99, 13, 14]
