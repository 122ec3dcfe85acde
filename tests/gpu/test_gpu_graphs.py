import gc
import threading
from ctypes import c_int, c_void_p

import pytest
from on_gpu import ADD_TYPES, MAJOR, download

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime

pytestmark = pytest.mark.gpu


def launch_twice(graph, stream):
    executable = cu.cuGraphInstantiateWithFlags(graph, 0)
    cu.cuGraphDestroy(graph)
    gc.collect()
    cu.cuGraphLaunch(executable, stream)
    cu.cuGraphLaunch(executable, stream)
    cu.cuStreamSynchronize(stream)
    cu.cuGraphExecDestroy(executable)


def test_host_callbacks_run_in_order_on_another_thread(stream):
    seen = []
    cu.cuLaunchHostFunc(stream, lambda user: seen.append((user, threading.get_ident())), "driver")
    runtime.cudaLaunchHostFunc(stream, lambda user: seen.append((user, threading.get_ident())), "runtime")
    cu.cuStreamAddCallback(stream, lambda *arguments: seen.append(arguments), "old", 0)
    gc.collect()
    cu.cuStreamSynchronize(stream)
    assert [user for user, _ in seen[:2]] == ["driver", "runtime"]
    assert seen[0][1] != threading.get_ident()
    assert seen[2:] == [(stream, cu.CUDA_SUCCESS, "old")]


def test_capture(kernel, upload, stream):
    values, seen = upload([0, 100]), []
    add = cu.prepare_kernel(kernel("add"), ADD_TYPES)
    cu.cuStreamBeginCapture(stream, cu.CU_STREAM_CAPTURE_MODE_GLOBAL)
    add(1, 2, values, 3, stream=stream)
    cu.cuLaunchHostFunc(stream, lambda user: seen.append(user), "ran")
    status, _, captured, last, *_ = cu.cuStreamGetCaptureInfo(stream)
    graph = cu.cuStreamEndCapture(stream)
    assert (status, captured) == (cu.CU_STREAM_CAPTURE_STATUS_ACTIVE, graph)
    assert list(map(cu.cuGraphNodeGetType, last)) == [cu.CU_GRAPH_NODE_TYPE_HOST]
    assert len(cu.cuGraphGetNodes(graph)) == 2
    launch_twice(graph, stream)
    assert (download(values, 2), seen) == ([6, 106], ["ran", "ran"])


def test_an_explicit_graph(kernel, upload, stream, context):
    values, seen, graph = upload([0] * 4), [], cu.cuGraphCreate(0)
    assert cu.cuGraphGetNodes(graph) == []
    filling = cu.CUDA_MEMSET_NODE_PARAMS(dst=values, value=5, elementSize=4, width=2, height=1)
    fill = cu.cuGraphAddMemsetNode(graph, [], filling, context)
    adding = cu.CUDA_KERNEL_NODE_PARAMS(kernel("add"), 1, 1, 1, 4, 1, 1, kernelParams=[c_void_p(values), c_int(2)])
    add = cu.cuGraphAddKernelNode(graph, [fill], adding)
    host = cu.cuGraphAddHostNode(graph, [add], cu.CUDA_HOST_NODE_PARAMS(fn=lambda _: seen.append("ran")))
    assert set(zip(*cu.cuGraphGetEdges(graph)[:2], strict=True)) == {(fill, add), (add, host)}
    assert cu.cuGraphGetRootNodes(graph) == [fill]
    assert cu.cuGraphKernelNodeGetParams(add).blockDimX == 4
    launch_twice(graph, stream)
    assert (download(values, 4), seen) == ([7, 7, 4, 4], ["ran", "ran"])


def test_a_graph_allocates_through_the_runtime(upload, stream, device):
    graph, out = runtime.cudaGraphCreate(0), upload([0] * 4)
    location = runtime.cudaMemLocation(runtime.cudaMemLocationTypeDevice, id=device)
    pool = runtime.cudaMemPoolProps(runtime.cudaMemAllocationTypePinned, location=location)
    parameters = runtime.cudaGraphNodeParams(runtime.cudaGraphNodeTypeMemAlloc)
    parameters.alloc = runtime.cudaMemAllocNodeParamsV2(poolProps=pool, bytesize=16)
    edges = {"dependencyData": None} if MAJOR >= 13 else {}
    node = runtime.cudaGraphAddNode(graph, [], nodeParams=parameters, **edges)
    pointer = parameters.alloc.dptr
    filling = runtime.cudaMemsetParams(dst=pointer, value=8, elementSize=4, width=4, height=1)
    node = runtime.cudaGraphAddMemsetNode(graph, [node], filling)
    node = runtime.cudaGraphAddMemcpyNode1D(graph, [node], out, pointer, 16, runtime.cudaMemcpyDeviceToDevice)
    node = runtime.cudaGraphAddMemFreeNode(graph, [node], pointer)
    assert runtime.cudaGraphMemFreeNodeGetParams(node) == pointer
    launch_twice(graph, stream)
    assert download(out, 4) == [8] * 4


def test_a_failed_update_reports_why():
    graph = cu.cuGraphCreate(0)
    cu.cuGraphAddEmptyNode(graph)
    executable = cu.cuGraphInstantiateWithFlags(graph, 0)
    cu.cuGraphAddEmptyNode(graph)
    with pytest.raises(cu.Error) as caught:
        cu.cuGraphExecUpdate(executable, graph)
    assert caught.value.outputs[0].result is cu.CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED


def test_a_user_object_calls_its_destructor():
    destroyed = threading.Event()
    handle = cu.cuUserObjectCreate(destroyed, lambda event: event.set(), 1, cu.CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)
    gc.collect()
    cu.cuUserObjectRelease(handle, 1)
    assert destroyed.wait(60)
