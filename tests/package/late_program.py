"""A random program for late_driver.c, whose memory is poisoned when Python frees it."""

import ctypes
import gc
import random
from collections import deque
from pathlib import Path

from small_driver import private_module

from helpers import compile_library, pinned_include

POISON, SIZE, SLOTS = 0xDD, 8, 1 << 14


class World:
    """The library, the package, and memory whose slots come back into use as late as can be."""

    def __init__(self, folder):
        source = Path(__file__).with_name("late_driver.c").read_text()
        path = compile_library(folder / "liblate.so", source, "-pthread", f"-I{pinned_include()}")
        self.library, self.cu = ctypes.CDLL(str(path)), private_module(folder, "driver", path)
        self.arena = ctypes.create_string_buffer(SIZE * SLOTS)
        self.free = deque(range(ctypes.addressof(self.arena), ctypes.addressof(self.arena) + SIZE * SLOTS, SIZE))
        self.launch = self.cu.prepare_kernel(1, [ctypes.c_void_p] * 2)
        self.streams = [self.cu.cuStreamCreate(1) for _ in range(4)]

    def counter(self, name):
        return ctypes.c_long.in_dll(self.library, name).value

    @property
    def alive(self):
        return SLOTS - len(self.free)

    def advance(self, stream, steps=1 << 30):
        self.library.make_progress(stream, ctypes.c_long(steps))

    def host(self, value=1):
        block = Block.from_address(self.free.popleft())
        block.raw, block.free = bytes([value]) * SIZE, self.free
        return block

    def device(self, value=1, stream=None):
        return DeviceBlock(self.host(value), stream)


class Block(ctypes.c_char * SIZE):
    def __del__(self):
        self.raw = bytes([POISON]) * SIZE
        self.free.append(ctypes.addressof(self))


class DeviceBlock:
    def __init__(self, block, stream):
        self.block, data = block, (ctypes.addressof(block), False)
        interface = {"version": 3, "data": data, "typestr": "|u1", "shape": (SIZE,), "stream": stream and int(stream)}
        self.__cuda_array_interface__ = interface


class Program:
    """Each method whose name starts with `do_` is an operation."""

    def __init__(self, world, seed, streams=None):
        self.world, self.cu, self.random = world, world.cu, random.Random(seed)
        self.streams = streams or [None, *world.streams]
        self.variables, self.graphs, self.executables = [], {}, {}
        self.calls_owed = self.calls_made = 0
        self.operations = [getattr(self, name) for name in dir(self) if name.startswith("do_")]

    def run(self, count):
        for _ in range(count):
            self.random.choice(self.operations)()

    def finish(self):
        while self.graphs or self.executables:
            self.do_destroy()
        self.variables.clear()
        self.cu.cuCtxSynchronize()

    def stream(self):
        return self.random.choice(self.streams)

    def device(self):
        """A variable or a temporary. Some are in a cycle, which only the collector frees."""
        if self.variables and self.random.random() < 0.4:
            return self.random.choice(self.variables)
        array = self.world.device(stream=self.stream())
        if self.random.random() < 0.1:
            array.itself = array
        if len(self.variables) < 8 and self.random.random() < 0.5:
            self.variables.append(array)
        return array

    def memory(self):
        return self.random.choice([self.device, self.world.host])()

    def callback(self):
        block = self.world.host()

        def called(user):
            self.calls_made += block.raw[0] != POISON

        return called

    def node_parameters(self):
        return self.cu.CUDA_KERNEL_NODE_PARAMS(func=1, kernelParams=[self.device(), self.device()])

    def some(self, table):
        return self.random.choice(list(table)) if table else None

    def work(self, stream):
        """One piece of work. Returns how many callbacks it has."""
        cu, choice = self.cu, self.random.randrange(8)
        if choice == 0:
            cu.cuMemcpyAsync(self.memory(), self.memory(), SIZE, stream)
        elif choice == 1:
            sides = {"srcMemoryType": 1, "srcHost": self.world.host(), "dstMemoryType": 2, "dstDevice": self.device()}
            cu.cuMemcpy2DAsync(copy := cu.CUDA_MEMCPY2D(**sides, WidthInBytes=SIZE, Height=1), stream)
            copy.srcHost = None
        elif choice == 2:
            cu.cuMemcpyBatchAsync([self.memory(), self.memory()], [self.memory()] * 2, [SIZE] * 2, [], [], stream)
        elif choice == 3:
            cu.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, stream, [self.device(), self.device()])
        elif choice == 4:
            cu.cuLaunchKernelEx(cu.CUlaunchConfig(hStream=stream), 1, [self.device(), self.device()])
        elif choice == 5:
            self.world.launch(1, 1, self.device(), self.device(), stream=stream)
        elif choice == 6:
            cu.cuLaunchHostFunc(stream, self.callback())
        else:
            cu.cuLaunchHostFunc(stream, cu.CUhostFn(self.callback()), self.world.host())
        return int(choice >= 6)

    def do_work(self):
        self.calls_owed += self.work(self.stream())

    do_more_work = do_yet_more_work = do_work

    def do_copy_on_the_default_stream(self):
        self.cu.cuMemcpyDtoD(self.device(), self.device(), SIZE)

    def do_del(self):
        del self.variables[: self.random.randrange(3)]

    def do_collect(self):
        gc.collect(0 if self.random.random() < 0.99 else 1)

    def do_advance(self):
        self.world.advance(self.stream(), self.random.randrange(30))

    def do_synchronize(self):
        if self.random.random() < 0.2:
            self.cu.cuStreamSynchronize(self.stream())

    def do_make_graph(self):
        """A graph is noted with its kernel nodes and the number of its callbacks."""
        cu, stream = self.cu, self.stream()
        if len(self.graphs) > 4:
            return
        if original := self.random.random() < 0.3 and self.some(self.graphs):
            self.graphs[cu.cuGraphClone(original)] = [], self.graphs[original][1]
        elif stream:
            cu.cuStreamBeginCapture(stream, 0)
            callbacks = sum(self.work(stream) for _ in range(3))
            self.graphs[cu.cuStreamEndCapture(stream)] = [], callbacks
        else:
            cu.cuGraphAddHostNode(graph := cu.cuGraphCreate(0), [], cu.CUDA_HOST_NODE_PARAMS(self.callback()))
            self.graphs[graph] = [cu.cuGraphAddKernelNode(graph, [], self.node_parameters()) for _ in range(2)], 1

    def do_instantiate(self):
        if len(self.executables) < 4 and (graph := self.some(self.graphs)):
            self.executables[self.cu.cuGraphInstantiate(graph, 0)] = self.graphs[graph]

    def do_set_node(self):
        if (graph := self.some(self.graphs)) and (node := self.some(self.graphs[graph][0])):
            self.cu.cuGraphKernelNodeSetParams(node, self.node_parameters())

    def do_set_node_in_executable(self):
        if (executable := self.some(self.executables)) and (node := self.some(self.executables[executable][0])):
            self.cu.cuGraphExecKernelNodeSetParams(executable, node, self.node_parameters())

    def do_launch_graph(self):
        if executable := self.some(self.executables):
            self.cu.cuGraphLaunch(executable, self.stream())
            self.calls_owed += self.executables[executable][1]

    def do_destroy(self):
        if graph := self.random.random() < 0.3 and self.some(self.graphs):
            self.graphs.pop(graph)[0].clear()
            self.cu.cuGraphDestroy(graph)
        elif executable := self.random.random() < 0.3 and self.some(self.executables):
            del self.executables[executable]
            self.cu.cuGraphExecDestroy(executable)
