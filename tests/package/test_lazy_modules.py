import ast
import ctypes
import importlib
import json
from pathlib import Path

import pytest

from cuda_sys import runtime as rt
from helpers import GENERATED, bind, cudagen, needs_fork, needs_whole_runtime, python, write

NO_CUDA = {f"CUDAGEN_{name}_LIBRARY": "/nowhere/library.so" for name in ("DRIVER", "RUNTIME", "NVRTC")}


def test_importing_builds_nothing_and_opens_no_library():
    code = """
import ctypes, sys
opened = []
sys.addaudithook(lambda event, arguments: event == "ctypes.dlopen" and opened.append(arguments))
from cuda_sys import driver, nvrtc, runtime
from cuda_sys.checked import driver as cu
assert "CUDA_MEMCPY3D" in dir(driver) and "cuInit" in dir(cu) and "CUDA_SUCCESS" in dir(driver)
assert not any(name.startswith("CU") for name in vars(driver))
driver.CUDA_MEMCPY3D(Depth=1)
assert "CUDA_MEMCPY3D" in vars(driver) and not opened
"""
    python(code)


@pytest.mark.parametrize("module", ["driver", "runtime", "nvrtc", "checked.driver", "checked.runtime"])
def test_star_import_works_without_cuda(module):
    code = f"from cuda_sys.{module} import *\nimport cuda_sys.{module} as m\nassert set(dir(m)) <= set(globals())"
    python(code, env=NO_CUDA)


def test_only_the_call_raises_and_says_why():
    code = """
import ctypes, cuda_sys
from cuda_sys.driver import cuInit
assert cuInit.argtypes == (ctypes.c_uint,) and not cuInit
try:
    cuInit(0)
except cuda_sys.UnavailableError as error:
    print(error)
"""
    assert "CUDAGEN_DRIVER_LIBRARY names a library that does not load" in python(code, env=NO_CUDA).stdout


def test_threads_that_race_for_a_type_get_the_same_finished_class():
    code = """
import ctypes, sys, threading
from cuda_sys import driver, runtime
sys.setswitchinterval(1e-6)
names = [(module, name) for module in (runtime, driver) for name in dir(module) if "Params" in name or "PARAMS" in name]
names = [pair for pair in names if not pair[1].startswith(("cuG", "cudaGraph"))]
def build(order):
    found = {pair: getattr(*pair) for pair in order}
    results.append({pair: (cls, ctypes.sizeof(cls)) for pair, cls in found.items() if hasattr(cls, "_fields_")})
results = []
threads = [threading.Thread(target=build, args=(names[::step],)) for step in (1, -1, 1, -1)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
assert len(results) == 4 and len(results[0]) > 50 and all(result == results[0] for result in results)
"""
    python(code, env=NO_CUDA)


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="cudaMaloc"):
        _ = rt.cudaMaloc


@needs_whole_runtime
def test_a_raw_function_is_a_ctypes_function_that_counts_its_arguments():
    assert isinstance(rt.cudaGetErrorName, ctypes._CFuncPtr) and rt.cudaGetErrorName.restype is ctypes.c_char_p
    assert rt.cudaGetErrorName(error=rt.cudaErrorInvalidValue) == b"cudaErrorInvalidValue"
    with pytest.raises(TypeError):
        rt.cudaGetErrorName(1, 2)
    version = ctypes.c_int()
    assert rt.cudaRuntimeGetVersion(ctypes.byref(version)) is rt.cudaSuccess and version.value // 1000 == 13


@needs_whole_runtime
def test_the_real_runtime_returns_a_struct():
    description = rt.cudaCreateChannelDesc(8, 16, 24, 32, rt.cudaChannelFormatKindFloat)
    assert description == rt.cudaChannelFormatDesc(8, 16, 24, 32, rt.cudaChannelFormatKindFloat)


@needs_fork
def test_an_interrupt_at_any_point_of_a_first_use_leaves_nothing_broken():
    code = """
import ctypes, itertools, os, sys
from cuda_sys import driver
def use():
    config = driver.CUlaunchConfig(attrs=[driver.CUlaunchAttribute(id=4)])
    config.attrs[0].value.clusterDim.y = 3
    return repr(config.attrs[0]), repr(driver.CUlaunchConfig(1)), driver.CUmemLocation(id=3).localized.deviceId
def interrupted(steps):
    def trace(frame, event, argument):
        if frame.f_code.co_name != "__exit__" and "LOCK" not in frame.f_code.co_names and next(steps, None) is None:
            raise KeyboardInterrupt
        return trace
    sys.settrace(trace)
    try:
        driver.CUmemLocation, driver.CUlaunchConfig
    except (KeyboardInterrupt, RuntimeError):
        return True
    finally:
        sys.settrace(None)
for count in itertools.count(0, 97):
    if not (child := os.fork()):
        was_interrupted = interrupted(iter(range(count)))
        print(hash(use()), flush=True)
        os._exit(0 if was_interrupted else 9)
    if status := os.waitpid(child, 0)[1]:
        sys.exit(status != 9 << 8)
"""
    seen = python(code).stdout.split()
    assert len(seen) > 20 and len(set(seen)) == 1


@needs_fork
def test_a_fork_waits_for_a_thread_that_builds_a_type():
    code = """
import os, signal, sys, threading, time, warnings
from cuda_sys import driver
warnings.simplefilter("ignore", DeprecationWarning)
inside = threading.Event()
def pause(frame, event, argument):
    if frame.f_code.co_name == "make_field" and not inside.is_set():
        inside.set()
        time.sleep(0.2)
threading.settrace(pause)
threading.Thread(target=lambda: driver.CUDA_MEMCPY3D).start()
assert inside.wait(30)
if not (child := os.fork()):
    signal.alarm(20)
    os._exit(driver.CUDA_MEMCPY3D(Depth=7).Depth)
assert os.waitpid(child, 0)[1] == 7 << 8
"""
    python(code)


def test_reloading_keeps_the_classes():
    code = """
import importlib
from cuda_sys import driver, runtime
location, stream = driver.CUmemLocation(id=1), driver.CUstream(2)
importlib.reload(driver), importlib.reload(runtime)
assert driver.CUmemAccessDesc(location=location).location == location and runtime.cudaStream_t(2) == stream
"""
    python(code)


def test_reloading_takes_up_a_module_that_was_generated_again(tmp_path):
    module = bind(tmp_path, "struct box { int a; };\n#define OLD 1")
    assert (ctypes.sizeof(module.box), module.OLD) == (4, 1)
    header = write(tmp_path / "sample.h", "struct box { int a, longer; };")
    cudagen("--header", header, "-o", tmp_path, "--package", module.__package__, "--emit", "python")
    importlib.reload(module)
    assert ctypes.sizeof(module.box) == 8 and not hasattr(module, "OLD")


def test_long_declarations_are_broken_into_lines(tmp_path):
    parameters = ", ".join(f"const unsigned long long *parameter_{at}" for at in range(12))
    text = 'a "quoted\\\\" word, ' * 20 + "x" * 200
    header = f"struct box {{ void (*call)({parameters}); }};\n#define TEXT {json.dumps(text)}\n"
    module = bind(tmp_path, f"{header}void f({parameters}) __attribute__((deprecated({json.dumps(text)})));")
    assert text.encode() == module.TEXT and len(module.f.argtypes) == len(module.box().call.argtypes) == 12
    files = [*GENERATED.glob("[a-z]*.py*"), *Path(module.__file__).parent.glob("sample.py*")]
    for source in (path.read_text() for path in files):
        assert source.startswith("# Generated by cudagen") and max(map(len, source.splitlines())) <= 120
        ast.parse(source)
