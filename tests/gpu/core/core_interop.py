"""Semaphores that Vulkan made, and resources of OpenGL's."""

import pytest
from core_helpers import DATA, read
from graphics_apis import OpenGl, Vulkan

from cuda_sys.checked import driver as cu


@pytest.fixture(scope="module")
def vulkan():
    return Vulkan()


@pytest.fixture(scope="module")
def opengl():
    return OpenGl()


@pytest.fixture
def timeline(api, vulkan):
    """A semaphore, and a function that asks Vulkan for its value."""
    description = api.ExternalSemaphoreHandleDesc(api.ExternalSemaphoreHandleTypeTimelineSemaphoreFd)
    description.handle.fd, value = vulkan.timeline()
    semaphore = api.ImportExternalSemaphore(description)
    yield semaphore, value
    api.DestroyExternalSemaphore(semaphore)


def at_value(api, action, value):
    settings = getattr(api, f"ExternalSemaphore{action}Params")()
    settings.params.fence.value = value
    return settings


def test_semaphores(api, timeline, stream):
    semaphore, value = timeline
    api.SignalExternalSemaphoresAsync([semaphore], [at_value(api, "Signal", 5)], stream)
    api.WaitExternalSemaphoresAsync([semaphore], [at_value(api, "Wait", 5)], stream)
    api.StreamSynchronize(stream)
    assert value() == 5


def test_semaphore_nodes(api, timeline, stream):
    (semaphore, value), graph, nodes = timeline, api.GraphCreate(0), {}

    def node_at(action, value):
        record = getattr(api, f"{api.pick('ExtSem', 'ExternalSemaphore')}{action}NodeParams")
        return record([semaphore], [at_value(api, action, value)], 1)

    for action in ("Signal", "Wait"):
        add = getattr(api, f"GraphAddExternalSemaphores{action}Node")
        nodes[action] = node = add(graph, list(nodes.values()), node_at(action, 1))
        getattr(api, f"GraphExternalSemaphores{action}NodeSetParams")(node, node_at(action, 2))
        assert (
            getattr(api, f"GraphExternalSemaphores{action}NodeGetParams")(node).paramsArray[0].params.fence.value == 2
        )
    executable = api.GraphInstantiate(graph, 0)
    for action, node in nodes.items():
        getattr(api, f"GraphExecExternalSemaphores{action}NodeSetParams")(executable, node, node_at(action, 3))
    api.GraphLaunch(executable, stream)
    api.StreamSynchronize(stream)
    assert value() == 3


def test_graphics_resources(api, opengl, stream):
    buffer, texture = opengl.buffer(DATA), opengl.texture(2, 16, 8)
    api.GraphicsResourceSetMapFlags(buffer, cu.CU_GRAPHICS_MAP_RESOURCE_FLAGS_READ_ONLY.value)
    api.GraphicsMapResources([buffer, texture], stream)
    assert read(*api.GraphicsResourceGetMappedPointer(buffer)) == DATA
    first = api.GetMipmappedArrayLevel(api.GraphicsResourceGetMappedMipmappedArray(texture), 0)
    second = api.GraphicsSubResourceGetMappedArray(texture, 0, 1)
    assert [cu.cuArray3DGetDescriptor(int(level)).Width for level in (first, second)] == [16, 8]
    api.GraphicsUnmapResources([buffer, texture], stream)
    api.GraphicsUnregisterResource(buffer)
    api.GraphicsUnregisterResource(texture)
