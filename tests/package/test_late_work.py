"""Order and lifetimes, against a driver that runs work late and notices freed memory."""

import ctypes
import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from late_program import SIZE, Program, World


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


def left_alive(world):
    world.cu.cuCtxSynchronize()
    world.cu.cuGraphDestroy(world.cu.cuGraphCreate(0))
    gc.collect()
    return world.alive


@pytest.mark.parametrize("seed", range(4))
def test_a_random_program_uses_nothing_freed_and_leaves_nothing(world, seed):
    (program := Program(world, seed)).run(3000)
    program.finish()
    assert world.counter("faults") == 0
    assert program.calls_made == program.calls_owed > 100
    assert left_alive(world) == 0 and world.counter("events") <= 64


@pytest.mark.parametrize("name", ["hold_until_done", "hold_in_graph"])
def test_the_program_notices_a_hold_that_is_missing(world, monkeypatch, name):
    support = sys.modules[f"{world.cu.__name__.partition('.')[0]}._support.core"]
    monkeypatch.setattr(support, name, lambda *_: None)
    kept = world.cu.CUhostFn(lambda _: None)  # a freed callback would crash
    monkeypatch.setattr(Program, "callback", lambda _: kept)
    monkeypatch.setattr(world.cu, "CUhostFn", lambda _: kept)
    (program := Program(world, 0)).run(2000)
    program.finish()
    assert world.counter("faults") > 0


def test_programs_in_several_threads(world):
    programs = [Program(world, seed, [stream]) for seed, stream in enumerate(world.streams)]
    with ThreadPoolExecutor(len(programs)) as pool:
        list(pool.map(lambda program: program.run(1000), programs))
    for program in programs:
        program.finish()
    assert world.counter("faults") == 0 and left_alive(world) == 0


def test_work_that_ends_unseen_is_let_go(world):
    stream = world.streams[0]
    for _ in range(2000):
        world.cu.cuMemcpyAsync(world.host(), world.device(), SIZE, stream)
        world.advance(stream)
    assert world.alive <= 40 and world.counter("host_waits") == 0


def produced_late(world, stream):
    """An array that will hold 7 once its stream has run."""
    array = world.device(1, stream)
    world.cu.cuMemcpyAsync(ctypes.addressof(array.block), world.host(7), SIZE, stream)
    return array


@pytest.mark.parametrize("way", ["copy", "launch", "prepared"])
@pytest.mark.parametrize("named", [False, True])
def test_work_waits_for_the_stream_that_an_array_names(world, way, named):
    cu, stream = world.cu, world.streams[1] if named else None
    source, target = produced_late(world, world.streams[0]), world.device()
    if way == "copy":
        cu.cuMemcpyAsync(target, source, SIZE, stream)
    elif way == "launch":
        cu.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, stream, [target, source])
    else:
        world.launch(1, 1, target, source, stream=stream)
    world.advance(stream if named else world.streams[0])  # with no stream named, the array's waits in turn
    assert target.block.raw[0] == 7 and world.counter("host_waits") == 0


def test_later_order_is_the_callers_once_a_stream_is_named(world):
    target = world.device(1, world.streams[0])
    world.cu.cuMemcpyAsync(target, world.host(7), SIZE, world.streams[1])
    world.advance(world.streams[0])
    assert target.block.raw[0] == 1


def test_plain_addresses_are_neither_ordered_nor_held(world):
    source, target = world.host(7), world.host()
    world.cu.cuMemcpyAsync(ctypes.addressof(target), ctypes.addressof(source), SIZE, world.streams[0])
    assert world.counter("events") == 0
    world.advance(world.streams[0])
    assert target.raw[0] == 7


def test_a_destructor_that_is_a_c_function_pointer_ends_with_its_call(world):
    cu, seen = world.cu, []
    graph, data = cu.cuGraphCreate(0), world.host()
    made = cu.cuUserObjectCreate(data, cu.CUhostFn(seen.append), 1, 1)
    cu.cuGraphRetainUserObject(graph, made, 1, cu.CU_GRAPH_USER_OBJECT_MOVE)
    address = ctypes.addressof(data)
    del data
    assert left_alive(world) == 1
    cu.cuGraphDestroy(graph)
    assert seen == [address] and left_alive(world) == 0
