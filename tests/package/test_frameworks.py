"""The quick ways for PyTorch's tensors, with a stand-in that has just what they use. tests/gpu has the real one."""

import ctypes
import gc
import sys
from types import SimpleNamespace

import pytest
from late_program import SIZE, World


class DataType:
    is_complex = False

    def __init__(self, name):
        self._name = name

    def __str__(self):
        return f"torch.{self._name}"


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


@pytest.fixture
def torch(world, monkeypatch):
    module = SimpleNamespace(dtype=DataType, uint8=DataType("uint8"), int8=DataType("int8"), strided=object(), stream=0)

    class Tensor:
        __module__, __torch_dispatch__ = "torch", None
        layout, is_cuda, is_cpu, nbytes, shape = module.strided, True, False, SIZE, (SIZE,)
        get_device = is_conj = is_neg = lambda self: 0
        element_size = lambda self: 1  # noqa: E731

        def __init__(self, value=1, dtype=module.uint8, step=1):
            self.block, self.dtype, self._step = world.host(value), dtype, step

        def data_ptr(self):
            return ctypes.addressof(self.block)

        def untyped_storage(self):
            return self.block

        def is_contiguous(self):
            return self._step == 1

        def stride(self):
            return (self._step,)

    module.Tensor, module.nn = Tensor, SimpleNamespace(Parameter=type("Parameter", (Tensor,), {}))
    module.cuda = SimpleNamespace(device_count=lambda: 1)
    module._C = SimpleNamespace(
        _cuda_getCurrentRawStream=lambda device: int(module.stream),
        _cuda_getDevice=lambda: 0,
        _cuda_isCurrentStreamCapturing=lambda: bool(world.cu.cuStreamIsCapturing(module.stream)),
    )
    monkeypatch.setitem(sys.modules, "torch", module)
    return module


@pytest.fixture(params=["prepared", "bound", "plain", "copy"])
def copy(request, world, torch):
    """Copies its second tensor to its first. It has run often enough to take its quickest way."""
    cu, prepared = world.cu, world.cu.prepare_kernel(1, [ctypes.POINTER(ctypes.c_uint8)] * 2)
    bound = {stream: prepared.bind(1, 1, stream=stream) for stream in (None, *world.streams)}
    function = {
        "prepared": lambda to, source, stream: prepared(1, 1, to, source, stream=stream),
        "bound": lambda to, source, stream: bound[stream](to, source),
        "plain": lambda to, source, stream: cu.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, stream, [to, source]),
        "copy": lambda to, source, stream: cu.cuMemcpyAsync(to, source, SIZE, stream),
    }[request.param]
    tensor = torch.Tensor()
    for stream in [*bound] * 3:
        torch.stream = stream or 0
        function(tensor, tensor, stream)
    cu.cuCtxSynchronize()
    torch.stream, function.is_typed = world.streams[0], request.param in ("prepared", "bound")
    return function


def test_on_the_current_stream_nothing_is_held_or_ordered(world, torch, copy):
    target, source = torch.Tensor(), torch.nn.Parameter(7)
    copy(target, source, torch.stream)
    world.advance(torch.stream)
    assert target.block.raw[0] == 7 and world.counter("events") == 0


@pytest.mark.parametrize("named", [False, True])
def test_elsewhere_the_work_waits_for_the_current_stream(world, torch, copy, named):
    target, source, stream = torch.Tensor(), torch.Tensor(), world.streams[1] if named else None
    world.cu.cuMemcpyAsync(source.data_ptr(), world.host(7), SIZE, torch.stream)
    copy(target, source, stream)
    if named:
        source.block = None  # as `tensor.data = ...` does
    world.advance(stream or torch.stream)
    assert target.block.raw[0] == 7


def test_a_capture_holds_its_tensors(world, torch, copy):
    cu, target = world.cu, torch.Tensor()
    cu.cuStreamBeginCapture(torch.stream, 0)
    copy(target, torch.Tensor(7), None)
    graph = cu.cuStreamEndCapture(torch.stream)
    gc.collect()
    cu.cuGraphLaunch(cu.cuGraphInstantiate(graph, 0), None)
    cu.cuCtxSynchronize()
    assert target.block.raw[0] == 7


@pytest.mark.parametrize("has_classes", [False, True])
def test_a_pointer_to_one_type_refuses_another_also_after_its_own(world, torch, has_classes):
    torch.float32 = DataType("float32")
    if has_classes:
        torch.cuda.FloatTensor = SimpleNamespace(__instancecheck__=lambda tensor: tensor.dtype is torch.float32)
    launch = world.cu.prepare_kernel(1, [ctypes.POINTER(ctypes.c_float)] * 2).bind(1, 1)
    for value in (1, 2, 3, 4):
        launch(target := torch.Tensor(0, torch.float32), source := torch.Tensor(value, torch.float32))
        world.cu.cuCtxSynchronize()
        assert target.block.raw[0] == value
    for wrong in (torch.Tensor(), torch.Tensor(dtype=torch.float32, step=2)):
        with pytest.raises((TypeError, ValueError), match="argument 0"):
            launch(wrong, source)


def test_the_quick_ways_refuse_what_the_long_way_does(torch, copy):
    with pytest.raises(ValueError, match="not contiguous"):
        copy(torch.Tensor(), torch.Tensor(step=2), torch.stream)
    if copy.is_typed:
        with pytest.raises(TypeError, match="not int8"):
            copy(torch.Tensor(), torch.Tensor(dtype=torch.int8), torch.stream)
