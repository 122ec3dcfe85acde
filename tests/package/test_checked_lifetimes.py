"""Callbacks and buffers live for as long as the library may use them, and no longer where that is known."""

import ctypes
import gc
import sys
import weakref

import pytest
from small_driver import cu as cu
from small_driver import driver as driver

from helpers import bind, import_from, python, write


class Recorder:
    def __init__(self, seen):
        self.seen = seen

    def __call__(self, *arguments):
        self.seen.append(arguments)


def handed_to(register):
    """Registers a callable that nothing else holds. Returns what it sees, and whether it lives."""
    callback = Recorder([])
    reference = weakref.ref(callback)
    register(callback)
    return callback.seen, lambda: (gc.collect(), reference())[1] is not None


def test_a_host_function_lives_until_its_one_call(cu, driver):
    seen, alive = handed_to(lambda callback: cu.cuLaunchHostFunc(None, callback, {"any": "object"}))
    assert alive()
    driver.library.fire()
    assert seen == [({"any": "object"},)] and not alive()


def test_a_host_function_may_run_before_the_call_returns(cu):
    seen, alive = handed_to(lambda callback: cu.cuLaunchHostFunc(1, callback))
    assert seen == [(None,)] and not alive()


def test_a_captured_host_function_runs_again(cu, driver):
    driver.capturing.value = 1
    seen, alive = handed_to(lambda callback: cu.cuLaunchHostFunc(None, callback, 5))
    for _ in range(3):
        assert alive()
        driver.library.fire()
    assert seen == [(5,)] * 3


def test_a_refused_callback_is_dropped(cu, driver):
    def register(callback):
        with pytest.raises(cu.Error):
            cu.cuLaunchHostFunc(None, callback)

    driver.status.value = 1
    assert not handed_to(register)[1]()


def test_a_c_function_pointer_gets_a_plain_address(cu, driver):
    seen, _ = handed_to(lambda callback: cu.cuLaunchHostFunc(1, cu.CUhostFn(callback), 2**40))
    assert seen == [(2**40,)]


def test_a_callback_in_a_record_outlives_the_record(cu, driver):
    seen, alive = handed_to(lambda callback: cu.cuGraphAddHostNode(1, [], cu.CUDA_HOST_NODE_PARAMS(callback, 9)))
    assert alive()
    driver.library.fire()
    assert seen == [(9,)]


@pytest.mark.parametrize(
    ("member", "value"),
    [
        ("hook on[2]", lambda callback: [callback]),
        ("struct one on[1]", lambda callback: [(callback,)]),
        ("struct one on[1][1]", lambda callback: [[(callback,)]]),
    ],
)
def test_a_callback_in_an_array_outlives_the_record(member, value, tmp_path):
    header = f"""typedef void (*hook)(int); struct one {{ hook run; }}; struct hooks {{ {member}; }};
        int install(const struct hooks *given); int fire(void);"""
    source = """static hook kept;
        int install(const struct hooks *given) { kept = *(const hook *)given; return 0; }
        int fire(void) { kept(7); return 0; }"""
    roles = 'header = "sample.h"\nstatus.type = "int"\nroles.install = "const hooks* given = in"'
    profile = write(tmp_path / "sample.toml", roles)
    raw = bind(tmp_path, header, f"--profile={profile}", source=source)
    checked = import_from(tmp_path, f"{raw.__package__}.checked.sample")
    seen, alive = handed_to(lambda callback: checked.install(raw.hooks(value(callback))))
    assert alive()
    checked.fire()
    assert seen == [(7,)]


def test_a_registered_callback_lives_until_it_is_unregistered(cu, driver):
    seen, alive = handed_to(lambda callback: cu.cuLogsRegisterCallback(callback, "user"))
    driver.status.value = 1
    with pytest.raises(cu.Error):
        cu.cuLogsUnregisterCallback(16)
    assert alive()
    driver.library.fire()
    assert [(user, level, size) for user, level, _, size in seen] == [("user", cu.CU_LOG_LEVEL_WARNING, 4)]
    driver.status.value = 0
    cu.cuLogsUnregisterCallback(16)
    assert not alive()


def test_an_exception_in_a_callback_is_reported(cu, monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, *_: reported.append(kind))
    cu.cuLaunchHostFunc(1, lambda _: 1 / 0)
    cu.cuLaunchHostFunc(1, sys.exit)
    assert reported == [ZeroDivisionError, SystemExit]


def test_a_callback_that_raises_does_not_return_success(cu, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", lambda *_: None)
    cu.cuStreamBeginRecaptureToGraph(1, 0, 1)
    cu.cuStreamBeginRecaptureToGraph(1, 0, 1, lambda *_: None)
    with pytest.raises(cu.Error, match="CUDA_ERROR_UNKNOWN"):
        cu.cuStreamBeginRecaptureToGraph(1, 0, 1, lambda *_: 1 / 0)


def test_an_exception_during_the_call_is_raised_by_it(cu):
    assert cu.cuOccupancyMaxPotentialBlockSize(1, lambda threads: 2 * threads, 0, 0)[1] == 64
    assert cu.cuOccupancyMaxPotentialBlockSize(1, None, 0, 0)[1] == -1
    with pytest.raises(ZeroDivisionError):
        cu.cuOccupancyMaxPotentialBlockSize(1, lambda _: 1 / 0, 0, 0)
    with pytest.raises(OverflowError):
        cu.cuOccupancyMaxPotentialBlockSize(1, lambda _: -1, 0, 0)


def test_registered_memory_stays_in_place(cu, driver):
    buffer = bytearray(64)
    cu.cuMemHostRegister(buffer, 64, 0)
    with pytest.raises(BufferError):
        buffer.clear()
    cu.cuMemHostUnregister(driver.seen[0])
    buffer.clear()


def test_an_image_outlives_the_unload_of_an_earlier_library_with_its_handle(cu, driver):
    class Image(bytes):
        def __del__(self):
            freed.append(True)

    freed, images = [], [Image(b"code")]
    library = cu.cuLibraryLoadData(images[0])
    load_again = ctypes.CFUNCTYPE(None)(lambda: cu.cuLibraryLoadData(images.pop()) and None)
    driver.hook.value = ctypes.cast(load_again, ctypes.c_void_p).value
    cu.cuLibraryUnload(library)
    assert not images and not freed
    driver.hook.value = None
    cu.cuLibraryUnload(library)
    assert freed


def test_a_first_use_in_a_finalizer_at_exit(driver):
    code = """
from cuda_sys.checked import driver as cu
class Block:
    def __del__(self, cu=cu):
        cu.cuMemcpyHtoDAsync(1, bytearray(4), 4, 1), cu.cuStreamQuery(cu.CUstream(1))
        print(cu.cuDeviceGetName(0), cu.CUDA_MEMCPY2D(Height=3).Height, cu.CUresult(1).name)
block = Block()
"""
    done = python(code, env={"CUDAGEN_DRIVER_LIBRARY": driver.path})
    assert (done.stdout, done.stderr) == ("First 3 CUDA_ERROR_INVALID_VALUE\n", "")
