"""The math libraries' roles, in a library that works on the host."""

import contextlib
import ctypes
import gc
import itertools
import random
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from typed_library import build
from typed_library import engine as engine
from typed_library import lib as lib


@pytest.mark.parametrize(("name", "dtype"), [("tSscal", "f4"), ("tDscal", "f8"), ("tCscal", "c8")])
def test_one_rule_serves_each_type(lib, engine, name, dtype):
    scale, x = getattr(lib, name), np.ones(5, dtype)
    for alpha in (2, 2.0, np.float16(2), np.int64(2), np.array([2], dtype)):
        scale(engine, 3, alpha, x, 2)
    assert x.tolist() == [32, 1, 32, 1, 32]
    for step in (2, -2):
        with pytest.raises(ValueError, match="x: the array has 4 items, but the call needs 5"):
            scale(engine, 3, 2, x[1:], step)
    for other in ("f2", "i4", ">f4"):
        with pytest.raises(TypeError, match="x: expected items of type"):
            scale(engine, 1, 2, np.ones(9, other), 1)
    with pytest.raises(TypeError, match="x: it may be written to"):
        scale(engine, 1, 2, np.frombuffer(bytes(8), dtype), 1)
    with pytest.raises(TypeError, match="x: expected an array or an address, not None"):
        scale(engine, 1, 2, None, 1)
    scale(engine, 0, 2, None, 1)


def test_scalars(lib, engine):
    x, z, three = np.ones(1, "f4"), np.ones(1, "c8"), ctypes.c_float(3)
    for alpha in (three, ctypes.byref(three), ctypes.c_void_p(ctypes.addressof(three))):
        lib.tSscal(engine, 1, alpha, x, 1)
    lib.tCscal(engine, 1, 1 + 2j, z, 1)
    lib.tCscal(engine, 1, lib.pair(0, 1), z, 1)
    assert (x[0], z[0], lib.tCdouble(engine, 1 - 3j), lib.tCdouble(engine, z), z[0]) == (
        27,
        -2 + 1j,
        2 - 6j,
        None,
        -4 + 2j,
    )
    for wrong in (1j, np.complex64(1), ctypes.c_double(1), "1", None, 1e39, 0x7F00_0000_0000, [1, 2]):
        with pytest.raises((TypeError, OverflowError, ValueError), match="^alpha: "):
            lib.tSscal(engine, 1, wrong, x, 1)


def test_the_pointer_mode_is_asked_for_at_each_call(lib, engine):
    x, alpha = np.ones(1, "f4"), np.full(1, 2, "f4")
    on_device = SimpleNamespace(__cuda_array_interface__=alpha.__array_interface__)
    with pytest.raises(TypeError, match="alpha: expected host memory"):
        lib.tSscal(engine, 1, on_device, x, 1)
    lib._raw.tSetMode(engine, 1)
    lib.tSscal(engine, 1, on_device, x, 1)
    assert x[0] == 2
    for call in (lambda: lib.tSscal(engine, 1, 2.0, x, 1), lambda: lib.tSsum(engine, 0, 1, 1, x, 1)):
        with pytest.raises(TypeError, match="the library expects it on the device"):
            call()


def test_the_type_that_an_argument_names(lib, engine):
    x = np.ones(2, "f8")
    lib.tScalEx(engine, 2, 0.1, lib.REAL64, x, lib.REAL64, 1)
    assert x.tolist() == [0.1, 0.1]
    with pytest.raises(TypeError, match="x: expected items of type float32, not float64"):
        lib.tScalEx(engine, 2, 0.1, lib.REAL32, x, lib.REAL32, 1)
    lib.tScalEx(engine, 99, x, lib.ODD, x, lib.ODD, 1)  # the table lacks it, so nothing is certain
    with pytest.raises(TypeError, match="alpha: a number cannot be converted"):
        lib.tScalEx(engine, 2, 0.1, lib.ODD, x, lib.ODD, 1)


def test_a_result_is_returned_or_stored(lib, engine):
    a, result = np.arange(6, dtype="f4"), np.zeros(1, "f4")
    assert (lib.tSsum(engine, 0, 2, 2, a, 4), lib.tSsum(engine, 1, 2, 3, a, 3, result), result[0]) == (10, None, 15)


def test_an_extent_is_refused_exactly_if_the_call_leaves_the_array(lib, engine):
    """Each item holds its own position, so a view's values say which positions it has."""
    chance, whole, outcomes = random.Random(14), np.arange(120, dtype="f4").reshape(4, 5, 6), set()
    for _ in range(3000):
        starts = [chance.choice([0, 0, 1, 2]) for _ in range(3)]
        view = whole[tuple(slice(start, start + chance.choice([1, 2, 3, 9])) for start in starts)]
        trans, m, n, batch = chance.randrange(2), chance.randrange(5), chance.randrange(4), chance.randrange(1, 4)
        lda, stride = chance.choice([6, 6, 7, 12, 30]), chance.choice([0, 1, 30, 30, 36])
        reached = [
            view.flat[0] + b * stride + (j + i * lda if trans else i + j * lda)
            for b, i, j in itertools.product(range(batch), range(m), range(n))
        ]
        outcomes.add((fits := set(reached) <= set(view.flat), view.flags.contiguous))
        if fits:
            assert lib.tSsumBatched(engine, trans, m, n, view, lda, stride, batch) == sum(reached)
        else:
            with pytest.raises(ValueError, match="^A: the array "):
                lib.tSsumBatched(engine, trans, m, n, view, lda, stride, batch)
    assert len(outcomes) == 4


def test_broadcast_and_reversed_views(lib, engine):
    a = np.arange(4, dtype="f4").reshape(2, 2)
    assert lib.tSsumBatched(engine, 0, 4, 1, np.broadcast_to(a, (3, 2, 2)), 4, 0, 3) == 18
    for view, stride in ((np.broadcast_to(a, (3, 2, 2)), 4), (a[::-1], 0)):
        with pytest.raises(ValueError, match="reaches outside"):
            lib.tSsumBatched(engine, 0, 4, 1, view, 4, stride, 3)


def test_counts_by_rank(lib, engine):
    lib.tGather(engine, 2, into := np.zeros(6, "f4"), 1)
    assert into.tolist() == [*range(6)]
    with pytest.raises(ValueError, match="into: the array has 5 items, but the call needs 6"):
        lib.tGather(engine, 2, into[1:], 1)
    lib.tGather(engine, 2, into[1:], 0), lib.tGather(engine, 2, None, 0)


@pytest.fixture(scope="module")
def tensor():
    with stand_in_torch(devices=1) as cls:
        yield cls


@contextlib.contextmanager
def stand_in_torch(devices):
    """Gives what makes stand-ins for PyTorch's tensors from NumPy's arrays, with just what the package reads."""

    class DataType(str):
        is_complex = False

    module = SimpleNamespace(dtype=DataType, float32=DataType("float32"), float64=DataType("float64"), strided=None)

    class Tensor:
        __module__, __torch_dispatch__ = "torch", None
        layout, is_cuda, is_cpu = None, True, False
        is_conj = is_neg = lambda self: 0

        def __init__(self, array, device=0):
            self.device = device
            self.array, self.shape, self.nbytes = array, array.shape, array.nbytes
            self.dtype, self.untyped_storage = getattr(module, array.dtype.name), lambda: array
            self.element_size, self.stride = lambda: array.itemsize, lambda: np.divide(array.strides, 4).astype(int)

        def get_device(self):
            return self.device

        def data_ptr(self):
            return self.array.ctypes.data

        def is_contiguous(self):
            return self.array.flags.c_contiguous

    def is_float(tensor):
        return tensor.is_cuda and tensor.dtype is module.float32

    module.Tensor, module.nn, module.cuda = (
        Tensor,
        SimpleNamespace(Parameter=Tensor),
        SimpleNamespace(device_count=lambda: devices, FloatTensor=SimpleNamespace(__instancecheck__=is_float)),
    )
    module._C = SimpleNamespace(_cuda_getCurrentRawStream=int, _cuda_getDevice=int, _cuda_isCurrentStreamCapturing=bool)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "torch", module)
        yield Tensor


def test_the_quick_way_for_tensors_checks_as_much(lib, engine, tensor):
    x, y = np.arange(5, dtype="f4"), np.zeros(3, "f4")
    for source in (tensor(x), tensor(x), tensor(x[::2]), x.ctypes.data):
        y[:] = 0
        lib.tScopy(engine, 3, source, 2, tensor(y), 1)
        assert y.tolist() == [0, 2, 4]
    for wrong in (tensor(y[1:]), tensor(y.astype("f8")), tensor(x[::2]), y, None):
        with pytest.raises((TypeError, ValueError), match="^y: "):
            lib.tScopy(engine, 3, tensor(x), 2, wrong, 1)
    with pytest.raises(ValueError, match="^x: "):
        lib.tScopy(engine, 3, tensor(x), -3, tensor(y), 1)


@pytest.fixture(params=[1, 2])
def watched(request, tmp_path):
    """A new copy of the library, and a list of the arrays that have not passed the inline test."""
    with stand_in_torch(devices=request.param) as tensor:
        lib, slow = build(tmp_path), []
        lib.tSaxpy(engine := lib.tCreate(1), 1, 1.0, tensor(np.ones(1, "f4")), 1, tensor(np.ones(1, "f4")), 1)
        take = lib._operands.take
        lib._operands.take = lambda given, name, *rest, **more: slow.append(name) or take(given, name, *rest, **more)
        yield SimpleNamespace(lib=lib, engine=engine, tensor=tensor, slow=slow, devices=request.param)


def test_the_inline_test_passes_only_what_the_long_way_would(watched):
    lib, tensor, chance, passed = watched.lib, watched.tensor, random.Random(14), 0

    def outcome(wrap, n, alpha, x, incx, y, incy):
        y = y.copy()
        try:
            lib.tSaxpy(watched.engine, n, alpha, wrap(x), incx, wrap(y), incy)
        except (TypeError, ValueError, OverflowError) as error:
            return str(error)
        return y.tolist()

    def through_the_interface(array):
        return SimpleNamespace(__cuda_array_interface__=array.__array_interface__, array=array)

    for _ in range(1500):
        n, incx, incy = (chance.choice([1, 2, 3] * 6 + [0, True, np.int64(2), 2.0, 2**31, "2", None]) for _ in range(3))
        alpha = chance.choice([2.0, -0.5] * 6 + [2, 1e39, float("inf"), "2", 1j])
        x, y = (np.arange(chance.randint(3, 8), dtype=chance.choice(["f4"] * 9 + ["f8"])) for _ in range(2))
        x = x[:: chance.choice([1] * 9 + [2])]
        expected = outcome(through_the_interface, n, alpha, x, incx, y, incy)
        watched.slow.clear()
        found = outcome(tensor, n, alpha, x, incx, y, incy)
        assert found == expected or "nan" in str(expected) and str(found) == str(expected)
        passed += not watched.slow and type(found) is list
    assert passed > 150


def test_the_inline_test_asks_the_handle_and_the_device_each_time(watched):
    lib, engine, tensor = watched.lib, watched.engine, watched.tensor
    x, y = np.ones(2, "f4"), np.zeros(2, "f4")
    lib.tSaxpy(engine, 2, 3.0, tensor(x), 1, tensor(y), 1)
    assert (y.tolist(), watched.slow) == ([3, 3], [])
    lib._raw.tSetMode(other := lib.tCreate(1), 1)
    lib._raw.tSetMode(engine, 1)
    for handle in (engine, other, int(engine)):
        with pytest.raises(TypeError, match="alpha: the library expects it on the device"):
            lib.tSaxpy(handle, 2, 3.0, tensor(x), 1, tensor(y), 1)
    lib._raw.tSetMode(engine, 0)
    lib._raw.tSetStream(engine, 2**40)
    lib._calls.run = lambda *_: 0  # no driver knows that stream
    lib.tSaxpy(engine, 2, 3.0, tensor(x), 1, tensor(y), 1)
    assert watched.slow == ["x", "y"]
    lib._raw.tSetStream(engine, None)
    lib.tSaxpy(engine, 2, 3.0, tensor(x), 1, tensor(y, device=watched.devices - 1), 1)
    assert watched.slow == ["x", "y"] * watched.devices


def test_a_group_keeps_its_arrays_until_the_outermost_end(lib, engine, tensor):
    lib.tScopy(engine, 0, tensor(np.ones(1, "f4")), 1, None, 1)
    lib.tGroupStart(), lib.tGroupStart()
    is_alive = given(lambda array: lib.tSend(tensor(array), 2, engine, None))
    lib.tGroupEnd()
    assert is_alive()
    lib.tGroupEnd()
    assert not is_alive()


def given(call):
    """Whether the array that only this call has seen is still alive."""
    call(array := np.ones(2, "f4"))
    reference = weakref.ref(array)
    return lambda: gc.collect() >= 0 and reference() is not None


def test_a_handle_keeps_an_array_until_it_is_replaced_or_destroyed(lib):
    engine = lib.tCreate(1)
    first = given(lambda array: lib.tAttach(engine, array))
    assert first()
    second = given(lambda array: lib.tAttach(engine, array))
    assert second() and not first()
    lib.tDestroy(engine)
    assert not second()


def test_work_in_progress_keeps_its_arrays_and_its_outputs(lib, tensor):
    engine = lib.tCreate(1)
    lib.tScopy(engine, 0, tensor(np.ones(1, "f4")), 1, None, 1)
    is_alive, part = given(lambda array: lib.tSend(tensor(array), 2, engine, None)), lib.tSplit(engine)
    assert lib.tPoll(engine) is lib.BUSY and is_alive() and not part
    references = sys.getrefcount(part)
    lib.tFinish(engine)
    assert lib.tPoll(engine) is lib.OK and not is_alive()
    assert lib.tRanks(part) == 9
    lib.tDestroy(engine)
    assert sys.getrefcount(part) == references - 1  # the library's own


def test_an_error_has_the_librarys_last_words(lib):
    with pytest.raises(lib.Error, match=r"tCreate failed with FAILED \(1\)\nthere must be a rank"):
        lib.tCreate(0)


def test_letters_and_hooks(lib):
    assert lib.tJob("A") == lib.tJob(65) == 65
    seen = []
    lib.tSetLogger(lambda number: seen.append(number))
    gc.collect()
    lib.tLog(7)
    assert seen == [7]
