"""Lifetimes, order and sizes, with PyTorch's and CuPy's allocators and streams."""

import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_int, c_longlong, pointer

import pytest
from on_gpu import MAJOR, peer

from cuda_sys import owned
from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime as rt
from helpers import UNDER_SANITIZER

pytestmark = pytest.mark.gpu
HOST, DEVICE = cu.CU_MEMORYTYPE_HOST, cu.CU_MEMORYTYPE_DEVICE


@pytest.fixture
def full(torch):
    """The first use of an operation loads its kernel, which waits for the device and would hide a race."""
    torch.full((32,), 1.0, device="cuda").mul_(1).add(1).clone()
    torch.zeros(32).pin_memory()
    yield lambda value: torch.full((32,), float(value), device="cuda")
    torch.cuda.synchronize()


def is_gone(reference):
    """CUDA ends a user object on a thread of its own."""
    for _ in range(200):
        cu.cuGraphDestroy(cu.cuGraphCreate(0))
        gc.collect()
        if reference() is None:
            return True
        time.sleep(0.01)
    return False


def test_a_temporary_tensor_outlives_a_kernel_on_another_stream(torch, full, accumulate, keep_busy, stream):
    total = full(1)
    keep_busy(stream)
    accumulate(1, 32, total, full(2), 32, stream=stream)
    others = [full(99) for _ in range(4)]
    assert not cu.cuStreamQuery(stream), "the host was made to wait"
    cu.cuStreamSynchronize(stream)
    assert total.tolist() == [3] * 32 and others


@pytest.mark.parametrize("form", ["tensor", "numpy", "record"])
def test_a_temporary_pinned_source_outlives_its_copy(torch, full, keep_busy, stream, form):
    target, source = full(1), torch.full((32,), 5.0).pin_memory()
    keep_busy(stream)
    if form == "record":
        sides = {"srcMemoryType": HOST, "srcHost": source, "dstMemoryType": DEVICE, "dstDevice": target}
        cu.cuMemcpy2DAsync(cu.CUDA_MEMCPY2D(**sides, srcPitch=128, dstPitch=128, WidthInBytes=128, Height=1), stream)
        del sides
    else:
        cu.cuMemcpyHtoDAsync(target, source.numpy() if form == "numpy" else source, 128, stream)
    del source
    others = [torch.full((32,), 99.0).pin_memory() for _ in range(4)]
    cu.cuStreamSynchronize(stream)
    assert target.tolist() == [5] * 32 and others


def test_a_loop_that_waits_only_through_torch_does_not_grow(torch, stream):
    for _ in range(2):
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        for _ in range(200):
            cu.cuMemsetD8Async(torch.empty(1 << 20, dtype=torch.uint8, device="cuda"), 0, 1 << 20, stream)
            torch.cuda.synchronize()
    assert torch.cuda.max_memory_allocated() - before <= 4 << 20


def calls(accumulate, kernel):
    """Ways to add the second array to the first, with no stream named."""
    return {
        "prepared": lambda y, x: accumulate(1, 32, y, x, 32),
        "bound": lambda y, x: accumulate.bind(1, 32)(y, x, 32),
        "plain": lambda y, x: cu.cuLaunchKernel(kernel("accumulate"), 1, 1, 1, 32, 1, 1, 0, None, [y, x, c_int(32)]),
        "configured": lambda y, x: cu.cuLaunchKernelEx(
            cu.CUlaunchConfig(1, 1, 1, 32, 1, 1), kernel("accumulate"), [y, x, c_int(32)]
        ),
    }


@pytest.mark.parametrize("way", ["prepared", "bound", "plain", "configured"])
def test_work_is_ordered_both_ways_with_a_side_stream(torch, cupy, full, accumulate, kernel, keep_busy, way):
    add = calls(accumulate, kernel)[way]
    y, x = full(1), full(1)
    add(full(0), x)
    torch.cuda.synchronize()
    with torch.cuda.stream(side := torch.cuda.Stream()):
        keep_busy(side)
        x *= 7
        add(y, x)
        assert y.clone().tolist() == [8] * 32
    y, x = cupy.ones(32, "f"), cupy.ones(32, "f")
    x *= 1
    cu.cuCtxSynchronize()
    with cupy.cuda.Stream(non_blocking=True) as side:
        keep_busy(side)
        x *= 7
        add(y, x)
        assert y.tolist() == [8] * 32


def test_later_work_of_the_library_waits_for_the_default_stream(torch, full, keep_busy):
    x = full(1)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        keep_busy(None)
        cu.cuMemsetD32(x, 0, 32)
        assert x.clone().tolist() == [0] * 32


def test_work_on_a_named_stream_waits_for_the_arrays(torch, full, keep_busy, stream):
    x, host = full(1), torch.zeros(32).pin_memory()
    with torch.cuda.stream(side := torch.cuda.Stream()):
        side.wait_stream(torch.cuda.default_stream())
        keep_busy(side)
        x *= 7
        rt.cudaMemcpyAsync(host, x, 128, rt.cudaMemcpyDeviceToHost, stream)
        assert not side.query(), "the host was made to wait"
    rt.cudaStreamSynchronize(stream)
    assert host.tolist() == [7] * 32


def test_a_thread_without_a_context_may_use_the_runtime(torch, full):
    x = full(1)
    with ThreadPoolExecutor() as pool, owned(rt.cudaStreamCreateWithFlags, 1) as stream:
        pool.submit(rt.cudaMemsetAsync, x, 0, 128, stream).result()
        rt.cudaStreamSynchronize(stream)
    assert x.tolist() == [0] * 32


def test_torch_captures_a_kernel_that_names_no_stream(torch, full, accumulate):
    y, graph = full(0), torch.cuda.CUDAGraph()
    outside = [full(2)]
    with torch.cuda.graph(graph):
        accumulate(1, 32, y, outside.pop(), 32)
        cu.cuMemsetD32Async(y[16:], 0, 16, None)
    others = [full(99) for _ in range(4)]
    for _ in range(3):
        graph.replay()
    assert y.tolist() == [6] * 16 + [0] * 16 and others


def captured(stream, work):
    cu.cuStreamBeginCapture(stream, cu.CU_STREAM_CAPTURE_MODE_GLOBAL)
    work()
    return cu.cuStreamEndCapture(stream)


def kernel_node(kernel, y, x):
    sizes = dict.fromkeys(["gridDimX", "gridDimY", "gridDimZ", "blockDimY", "blockDimZ"], 1)
    return cu.CUDA_KERNEL_NODE_PARAMS(func=kernel("accumulate"), blockDimX=32, kernelParams=[y, x, c_int(32)], **sizes)


@pytest.mark.parametrize(
    "way", ["captured", "added", "set", "set in a child", "set in a record", "set in the executable"]
)
def test_what_a_graph_uses_lives_as_long_as_its_executables(torch, full, accumulate, kernel, stream, way):
    y, x, other = full(0), full(2), full(50)
    torch.cuda.synchronize()
    if way == "captured":
        graph = captured(stream, lambda x=x: accumulate(1, 32, y, x, 32, stream=stream))
    else:
        graph = cu.cuGraphCreate(0)
        node = cu.cuGraphAddKernelNode(graph, [], kernel_node(kernel, y, x if way == "added" else other))
    if way in ("set", "set in a child", "set in a record"):
        cu.cuGraphKernelNodeSetParams(node, kernel_node(kernel, y, x))
    if way == "set in the executable":
        executable = cu.cuGraphInstantiate(graph, 0)
        cu.cuGraphExecKernelNodeSetParams(executable, node, kernel_node(kernel, y, x))
    else:
        if way == "set in a child":
            cu.cuGraphAddChildGraphNode(copy := cu.cuGraphCreate(0), [], graph)
        elif way == "set in a record":
            child = cu.CUgraphNodeParams(type=cu.CU_GRAPH_NODE_TYPE_GRAPH, graph=(graph,))
            edges = {"dependencyData": None} if MAJOR >= 13 else {}
            cu.cuGraphAddNode(copy := cu.cuGraphCreate(0), dependencies=[], nodeParams=child, **edges)
        else:
            copy = cu.cuGraphClone(graph)
        executable = cu.cuGraphInstantiate(copy, 0)
        cu.cuGraphDestroy(copy)
    cu.cuGraphDestroy(graph)
    watched = weakref.ref(x)
    del x
    time.sleep(0.05)
    cu.cuGraphDestroy(cu.cuGraphCreate(0))
    others = [full(99) for _ in range(4)]
    torch.cuda.synchronize()
    for _ in range(3):
        cu.cuGraphLaunch(executable, stream)
    cu.cuGraphExecDestroy(executable)
    cu.cuStreamSynchronize(stream)
    assert y.tolist() == [6] * 32 and others
    assert UNDER_SANITIZER or is_gone(watched)


def test_a_captured_host_function_ends_with_its_graph(stream):
    class Counter:
        def __call__(self, seen):
            seen.append(1)

    seen, counter = [], Counter()
    graph = captured(stream, lambda counter=counter: cu.cuLaunchHostFunc(stream, counter, seen))
    executable, watched = cu.cuGraphInstantiate(graph, 0), weakref.ref(counter)
    del counter
    cu.cuGraphDestroy(graph)
    for _ in range(3):
        cu.cuGraphLaunch(executable, stream)
        cu.cuStreamSynchronize(stream)
    cu.cuGraphExecDestroy(executable)
    assert seen == [1] * 3 and is_gone(watched)


def test_holds_do_not_spoil_a_capture_elsewhere(torch, stream):
    big = torch.empty(2 << 20, dtype=torch.uint8, device="cuda")
    with owned(cu.cuStreamCreate, 1) as other:
        graph = captured(stream, lambda: [cu.cuMemsetD8Async(big, 0, 2 << 20, other) for _ in range(4)])
        cu.cuStreamSynchronize(other)
    assert cu.cuGraphGetNodes(graph) == []
    cu.cuGraphDestroy(graph)


def test_a_texture_keeps_its_memory(full):
    memory = full(1)
    resource, watched = cu.CUDA_RESOURCE_DESC(resType=cu.CU_RESOURCE_TYPE_LINEAR), weakref.ref(memory)
    linear = resource.res.linear
    linear.devPtr, linear.format, linear.numChannels, linear.sizeInBytes = memory, cu.CU_AD_FORMAT_FLOAT, 1, 132
    with pytest.raises(ValueError, match="has 128 bytes"):
        cu.cuTexObjectCreate(resource, cu.CUDA_TEXTURE_DESC())
    linear.sizeInBytes = 128
    with owned(cu.cuTexObjectCreate, resource, cu.CUDA_TEXTURE_DESC()):
        linear.devPtr = memory = 0
        assert watched() is not None
    assert is_gone(watched)


@pytest.mark.parametrize("dtype", ["float64", "float16", "int32"])
def test_a_typed_pointer_refuses_other_items(torch, cupy, full, accumulate, dtype):
    for wrong in (torch.ones(64, dtype=getattr(torch, dtype), device="cuda"), cupy.ones(64, dtype)):
        with pytest.raises(TypeError, match=f"not {dtype}"):
            accumulate(1, 32, full(1), wrong, 32)


def test_pitched_views_are_copied_and_their_edges_held(torch):
    numpy = peer("numpy")
    source, host = torch.arange(64.0, device="cuda").reshape(8, 8), numpy.zeros((6, 6), "f")
    view, expected = host[1:4, 2:4], numpy.zeros((6, 6), "f")
    expected[1:4, 2:4] = source[2:5, 3:5].cpu()
    rt.cudaMemcpy2D(view, 24, source[2:5, 3:5], 32, 8, 3, rt.cudaMemcpyDeviceToHost)
    assert (host == expected).all()
    host[:] = 0
    copy = cu.CUDA_MEMCPY2D(srcMemoryType=DEVICE, srcDevice=source[2:5, 3:5], srcPitch=32, WidthInBytes=8, Height=3)
    copy.dstMemoryType, copy.dstHost, copy.dstPitch = HOST, view, 24
    cu.cuMemcpy2D(copy)
    assert (host == expected).all()
    for field, wrong in (("Height", 4), ("WidthInBytes", 12), ("dstPitch", 32), ("dstY", 1)):
        was = getattr(copy, field)
        setattr(copy, field, wrong)
        with pytest.raises(ValueError, match="pCopy"):
            cu.cuMemcpy2D(copy)
        setattr(copy, field, was)


def test_a_3d_copy_counts_the_elements_of_an_array():
    numpy = peer("numpy")
    data, back = numpy.arange(96, dtype="f").reshape(2, 3, 16), numpy.zeros((2, 3, 16), "f")
    extent, channels = rt.cudaExtent(4, 3, 2), rt.cudaChannelFormatDesc(32, 32, 32, 32, rt.cudaChannelFormatKindFloat)
    with owned(rt.cudaMalloc3DArray, channels, extent, 0) as array:
        rt.cudaMemcpy3D(rt.cudaMemcpy3DParms(srcPtr=(data, 64, 4, 3), dstArray=array, extent=extent, kind=1))
        rt.cudaMemcpy3D(rt.cudaMemcpy3DParms(dstPtr=(back, 64, 4, 3), srcArray=array, extent=extent, kind=2))
        assert (back == data).all()
        short = (back.reshape(-1)[:-1], 64, 4, 3)
        with pytest.raises(ValueError, match="has 380 bytes, but the call needs 384"):
            rt.cudaMemcpy3D(rt.cudaMemcpy3DParms(dstPtr=short, srcArray=array, extent=extent, kind=2))


def test_a_copy_kind_must_agree_with_its_sides(torch, full):
    host, x = torch.zeros(32), full(5)
    with pytest.raises(TypeError, match="dst: expected device memory"):
        rt.cudaMemcpy(host, x, 128, rt.cudaMemcpyHostToDevice)
    rt.cudaMemcpy(host, cu.CUdeviceptr(x.data_ptr()), 128, rt.cudaMemcpyDefault)
    assert host.tolist() == [5] * 32


def test_a_launch_is_held_against_the_kernel(kernel, cubin):
    with owned(cu.cuLibraryLoadData, cubin) as library:
        in_library = cu.cuLibraryGetKernel(library, "spin")
        for function in (kernel("spin"), in_library, int(in_library)):
            for wrong in ([], [c_int(1)], [c_longlong(1)] * 2, [pointer(c_longlong(1))]):
                with pytest.raises(TypeError, match="kernelParams"):
                    cu.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, wrong)
            cu.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, [c_longlong(1)])
        with pytest.raises(TypeError, match="has 4 bytes"):
            rt.cudaLaunchKernel(in_library, (1,), (1,), [c_int(1)], 0, None)
        rt.cudaLaunchKernel(in_library, (1,), (1,), [c_longlong(1)], 0, None)
        cu.cuCtxSynchronize()
