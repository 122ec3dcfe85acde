"""Each kind of node is added, read back, changed in the graph and changed in the executable."""

import threading

import pytest
from core_helpers import DATA, MIB, on_device, read
from on_gpu import download

from cuda_sys.checked import driver as cu
from cuda_sys.checked import runtime as rt


@pytest.fixture
def graph(api):
    graph = api.GraphCreate(0)
    yield graph
    api.GraphDestroy(graph)


@pytest.fixture
def launch(api, graph, stream):
    """Runs an executable to its end, by default a new one of the graph, and returns it."""

    def launch(executable=None):
        executable = executable or api.GraphInstantiate(graph, 0)
        api.GraphLaunch(executable, stream)
        api.StreamSynchronize(stream)
        return executable

    return launch


def test_topology(api, graph, tmp_path):
    first, second = api.GraphAddEmptyNode(graph), api.GraphAddEmptyNode(graph)
    third, edge = api.GraphAddEmptyNode(graph, [second]), api.GraphEdgeData()
    api.GraphAddDependencies(graph, [first], [second])
    assert (set(api.GraphGetNodes(graph)), api.GraphGetRootNodes(graph)) == ({first, second, third}, [first])
    assert api.GraphNodeGetDependencies(second) == ([first], [edge])
    assert api.GraphNodeGetDependentNodes(second) == ([third], [edge])
    api.GraphRemoveDependencies(graph, [first], [second])
    assert api.GraphGetEdges(graph) == ([second], [third], [edge])
    clone = api.GraphClone(graph)
    assert api.GraphNodeFindInClone(first, clone) in api.GraphGetRootNodes(clone)
    api.GraphDestroyNode(first)
    assert api.GraphGetRootNodes(graph) == [second] and api.GraphNodeGetType(second) is api.GraphNodeTypeEmpty
    api.GraphDebugDotPrint(graph, tmp_path / "graph.dot", 0)
    assert (tmp_path / "graph.dot").read_text().count("->") == 1


def test_executables(api, graph, launch, add, stream):
    values, flag = on_device(), api.GraphInstantiateFlagAutoFreeOnLaunch
    node = api.GraphAddKernelNode(graph, [], api.kernel_node(add, values, 1))
    assert api.GraphExecGetFlags(api.GraphInstantiateWithFlags(graph, flag)) == flag
    settings = api.GraphInstantiateParams(result_out=1)
    executable = api.GraphInstantiateWithParams(graph, settings)
    assert settings.result_out == 0
    api.GraphUpload(executable, stream)
    api.GraphKernelNodeSetParams(node, api.kernel_node(add, values, 10))
    assert api.GraphExecUpdate(executable, graph).result is api.GraphExecUpdateSuccess
    for is_enabled in (0, 1):
        api.GraphNodeSetEnabled(executable, node, is_enabled)
        assert api.GraphNodeGetEnabled(executable, node) == is_enabled
        launch(executable)
    assert download(values, 1) == [10]
    api.GraphExecDestroy(executable)


def test_kernel_nodes(api, graph, launch, add):
    values, priority = on_device(), api.LaunchAttributePriority
    node, other = (api.GraphAddKernelNode(graph, [], api.kernel_node(add, values, 1, threads)) for threads in (2, 3))
    assert cu.cuGraphKernelNodeGetParams(other).blockDimX == 3
    api.GraphKernelNodeSetAttribute(node, priority, api.LaunchAttributeValue(priority=-1))
    api.GraphKernelNodeCopyAttributes(other, node)
    assert api.GraphKernelNodeGetAttribute(other, priority).priority == -1
    executable = launch()
    api.GraphExecKernelNodeSetParams(executable, node, api.kernel_node(add, values, 10))
    launch(executable)
    assert download(values, 4) == [13, 3, 2, 0]


def test_copy_nodes(api, graph, launch, context):
    source, out, where = on_device(DATA), on_device(), api.pick([context], [])
    node = api.GraphAddMemcpyNode(graph, [], api.copy_3d(out, source, 4), *where)
    launch()
    api.GraphMemcpyNodeSetParams(node, api.copy_3d(out + 4, source + 4, 8))
    found = api.GraphMemcpyNodeGetParams(node)
    assert (found.WidthInBytes if api.is_driver else found.extent.width) == 8
    executable = launch()
    api.GraphExecMemcpyNodeSetParams(executable, node, api.copy_3d(out + 12, source + 12, 8), *where)
    launch(executable)
    assert read(out) == DATA[:20] + bytes(44)


def test_linear_copy_nodes(stream):
    source, out, graph, kind = on_device(DATA), on_device(), rt.cudaGraphCreate(0), rt.cudaMemcpyDeviceToDevice
    node = rt.cudaGraphAddMemcpyNode1D(graph, [], out, source, 4, kind)
    rt.cudaGraphLaunch(rt.cudaGraphInstantiate(graph, 0), stream)
    rt.cudaGraphMemcpyNodeSetParams1D(node, out + 4, source + 4, 4, kind)
    rt.cudaGraphLaunch(executable := rt.cudaGraphInstantiate(graph, 0), stream)
    rt.cudaGraphExecMemcpyNodeSetParams1D(executable, node, out + 8, source + 8, 4, kind)
    rt.cudaGraphLaunch(executable, stream)
    assert read(out) == DATA[:12] + bytes(52)


def test_fill_nodes(api, graph, launch, context):
    out, where = on_device(), api.pick([context], [])
    first, second, third = (api.MemsetParams(out + 4 * at, 0, at + 1, 4, 1, 1) for at in range(3))
    node = api.GraphAddMemsetNode(graph, [], first, *where)
    launch()
    api.GraphMemsetNodeSetParams(node, second)
    assert api.GraphMemsetNodeGetParams(node).value == 2
    executable = launch()
    api.GraphExecMemsetNodeSetParams(executable, node, third, *where)
    launch(executable)
    assert download(out, 4) == [1, 2, 3, 0]


def test_host_nodes(api, graph, launch):
    seen = []
    first, second, third = (api.HostNodeParams(seen.append, number) for number in (1, 2, 3))
    node = api.GraphAddHostNode(graph, [], first)
    launch()
    api.GraphHostNodeSetParams(node, second)
    assert api.GraphHostNodeGetParams(node).userData == 2
    executable = launch()
    api.GraphExecHostNodeSetParams(executable, node, third)
    launch(executable)
    assert seen == [1, 2, 3]


def test_child_graphs(api, graph, launch, add):
    values, children = on_device(), [api.GraphCreate(0), api.GraphCreate(0)]
    for child, amount in zip(children, (1, 10), strict=True):
        api.GraphAddKernelNode(child, [], api.kernel_node(add, values, amount))
    node = api.GraphAddChildGraphNode(graph, [], children[0])
    (inner,) = api.GraphGetNodes(api.GraphChildGraphNodeGetGraph(node))
    assert api.GraphNodeGetType(inner) is api.GraphNodeTypeKernel
    executable = launch()
    api.GraphExecChildGraphNodeSetParams(executable, node, children[1])
    launch(executable)
    assert download(values, 1) == [11]


@pytest.mark.parametrize("kind", ["EventRecord", "EventWait"])
def test_event_nodes(api, graph, launch, kind):
    first, second, third = (api.EventCreateWithFlags(0) for _ in range(3))
    node = getattr(api, f"GraphAdd{kind}Node")(graph, [], first)
    getattr(api, f"Graph{kind}NodeSetEvent")(node, second)
    assert getattr(api, f"Graph{kind}NodeGetEvent")(node) == second
    executable = launch()
    getattr(api, f"GraphExec{kind}NodeSetEvent")(executable, node, third)
    launch(executable)
    if kind == "EventRecord":  # the time between events that were never recorded is an error
        assert api.EventElapsedTime(second, third) > 0


def test_memory_operation_nodes(context, stream):
    out, graph = on_device(), cu.cuGraphCreate(0)

    def writing(at):
        operation = cu.CUstreamBatchMemOpParams(operation=cu.CU_STREAM_MEM_OP_WRITE_VALUE_32)
        operation.writeValue.address, operation.writeValue.value = out + 4 * at, at + 1
        return cu.CUDA_BATCH_MEM_OP_NODE_PARAMS(context, 1, [operation])

    node = cu.cuGraphAddBatchMemOpNode(graph, [], writing(0))
    cu.cuGraphLaunch(cu.cuGraphInstantiate(graph, 0), stream)
    cu.cuGraphBatchMemOpNodeSetParams(node, writing(1))
    assert cu.cuGraphBatchMemOpNodeGetParams(node).paramArray[0].writeValue.value == 2
    cu.cuGraphLaunch(executable := cu.cuGraphInstantiate(graph, 0), stream)
    cu.cuGraphExecBatchMemOpNodeSetParams(executable, node, writing(2))
    cu.cuGraphLaunch(executable, stream)
    assert download(out, 4) == [1, 2, 3, 0]


def test_allocation_nodes(api, graph, launch):
    wanted = api.MemAllocNodeParams(
        api.MemPoolProps(api.MemAllocationTypePinned, location=api.on_device()), bytesize=MIB
    )
    node = api.GraphAddMemAllocNode(graph, [], wanted)
    freeing = api.GraphAddMemFreeNode(graph, [node], wanted.dptr)
    assert api.GraphMemAllocNodeGetParams(node).dptr == api.GraphMemFreeNodeGetParams(freeing) == wanted.dptr != 0
    api.GraphExecDestroy(launch())
    assert api.DeviceGetGraphMemAttribute(0, api.GraphMemAttrReservedMemHigh) >= MIB
    api.DeviceGraphMemTrim(0)
    api.DeviceSetGraphMemAttribute(0, api.GraphMemAttrReservedMemHigh, 0)
    assert api.DeviceGetGraphMemAttribute(0, api.GraphMemAttrReservedMemHigh) == 0


def test_nodes_of_any_kind(api, graph, launch):
    seen = []
    first, second, third = (api.GraphNodeParams(api.GraphNodeTypeHost) for _ in range(3))
    for number, each in enumerate((first, second, third), 1):
        each.host.fn, each.host.userData = seen.append, number
    node = api.GraphAddNode(graph, [], None, first)
    launch()
    api.GraphNodeSetParams(node, second)
    executable = launch()
    api.GraphExecNodeSetParams(executable, node, third)
    launch(executable)
    assert seen == [1, 2, 3]


@pytest.mark.parametrize("condition", [0, 1])
def test_conditions(api, graph, launch, add, context, condition):
    values, settings = on_device(), api.GraphNodeParams(api.GraphNodeTypeConditional)
    handle = api.GraphConditionalHandleCreate(graph, *api.pick([context], []), condition, api.GraphCondAssignDefault)
    settings.conditional.handle, settings.conditional.size = handle, 1
    if api.is_driver:
        settings.conditional.ctx = context
    api.GraphAddNode(graph, [], None, settings)
    api.GraphAddKernelNode(settings.conditional.phGraph_out[0], [], api.kernel_node(add, values, 1))
    launch()
    assert download(values, 1) == [condition]


def test_user_objects(api, graph):
    ended = threading.Event()
    counted = api.UserObjectCreate(ended, threading.Event.set, 1, api.UserObjectNoDestructorSync)
    api.UserObjectRetain(counted, 2)
    api.GraphRetainUserObject(graph, counted, 1, 0)
    api.UserObjectRelease(counted, 3)
    assert not ended.wait(0.1)
    api.GraphReleaseUserObject(graph, counted, 1)
    assert ended.wait(20)
