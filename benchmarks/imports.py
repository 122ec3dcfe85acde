"""Import and first use: one short program against the mock driver, in fresh interpreters."""

import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from .harness import CUDAGEN, ROOT, Bench, Cost, row, run_once

_PEER = "cuda.bindings"
_TIMED = """
import sys, time
sys.path.insert(0, {path!r})
def resident():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * 4096 / 2**20
before, start = resident(), time.process_time()
{code}
print((time.process_time() - start) * 1e3, resident() - before)
"""
_OURS = """
from ctypes import c_int, c_void_p
from cuda_sys.checked import driver as cu
cu.cuInit(0)
device = cu.cuDeviceGet(0)
cu.cuDeviceGetName(device)
cu.cuDeviceGetAttribute(cu.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_WARP_SIZE, device)
cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(device))
kernel = cu.cuModuleGetFunction(cu.cuModuleLoadData(b"code\\0"), b"kernel")
stream, event, memory, data = cu.cuStreamCreate(0), cu.cuEventCreate(0), cu.cuMemAlloc(64), bytearray(64)
cu.cuMemcpyHtoD(memory, data, 64)
cu.cuLaunchKernel(kernel, 1, 1, 1, 16, 1, 1, 0, stream, [c_void_p(memory), c_int(16)])
cu.cuEventRecord(event, stream)
cu.cuStreamSynchronize(stream)
cu.cuMemcpyDtoH(data, memory, 64)
cu.CUDA_MEMCPY3D().WidthInBytes = 64
cu.cuMemFree(memory)
"""
_THEIRS = """
from ctypes import c_int, c_void_p
from cuda.bindings import driver as cu
def checked(result):
    assert not result[0], result
    return result[-1]
checked(cu.cuInit(0))
device = checked(cu.cuDeviceGet(0))
checked(cu.cuDeviceGetName(256, device))
checked(cu.cuDeviceGetAttribute(cu.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_WARP_SIZE, device))
checked(cu.cuCtxSetCurrent(checked(cu.cuDevicePrimaryCtxRetain(device))))
kernel = checked(cu.cuModuleGetFunction(checked(cu.cuModuleLoadData(b"code\\0")), b"kernel"))
stream, event = checked(cu.cuStreamCreate(0)), checked(cu.cuEventCreate(0))
memory, data = checked(cu.cuMemAlloc(64)), bytearray(64)
checked(cu.cuMemcpyHtoD(memory, data, 64))
checked(cu.cuLaunchKernel(kernel, 1, 1, 1, 16, 1, 1, 0, stream, ((int(memory), 16), (c_void_p, c_int)), 0))
checked(cu.cuEventRecord(event, stream))
checked(cu.cuStreamSynchronize(stream))
checked(cu.cuMemcpyDtoH(data, memory, 64))
cu.CUDA_MEMCPY3D().WidthInBytes = 64
checked(cu.cuMemFree(memory))
"""


def _driver(bench: Bench, folder: Path) -> dict[str, str]:
    """The environment in which both load the mock, and no real driver."""
    mock, source = bench.mock["CUDAGEN_DRIVER_LIBRARY"], Path(__file__).with_name("entry_points.c")
    options = ["-shared", "-fPIC", f'-DMOCK="{mock}"', "-Wl,--no-as-needed", mock]
    subprocess.run(["cc", source, *options, "-o", folder / "libcuda.so.1"], check=True)
    return {"LD_LIBRARY_PATH": str(folder)}


def _measure(programs: Mapping[str, str], folder: Path, environment: Mapping[str, str], rounds: int) -> dict[str, Cost]:
    """The median processor time and added memory of each. They take turns, and the first round caches bytecode."""
    samples: dict[str, list[list[float]]] = {key: [] for key in programs}
    for _ in range(rounds + 1):
        for key, code in programs.items():
            command = [sys.executable, "-c", _TIMED.format(path=str(folder), code=code)]
            output = subprocess.check_output(command, env={**os.environ, **environment})
            samples[key].append(list(map(float, output.split())))
    return {key: Cost(*map(statistics.median, zip(*runs[1:], strict=True))) for key, runs in samples.items()}


def run(bench: Bench) -> None:
    folder = bench.scratch / "imports"
    shutil.copytree(ROOT / "generated/cuda_sys", folder / "cuda_sys", ignore=shutil.ignore_patterns("__pycache__"))
    driver = _driver(bench, folder)
    cold = _measure({"ours": _OURS}, folder, driver | {"PYTHONDONTWRITEBYTECODE": "1"}, 3)["ours"]
    programs = {"ours": _OURS, "theirs": _THEIRS, "floor": "import ctypes, enum"}
    ours, theirs, floor = _measure(programs, folder, driver, 31).values()
    row("import, and a first call of 16 functions", ours.milliseconds, "ms", _PEER, theirs.milliseconds)
    row("the memory that this adds", ours.megabytes, "MB", _PEER, theirs.megabytes)
    row("of that time, `import ctypes, enum`", floor.milliseconds, "ms")
    row("the same program with no bytecode cache", cold.milliseconds, "ms")


def releases(bench: Bench) -> None:
    """The same program with a package for CUDA 12.9 and 13, which has to choose. Both are installed."""
    folder, toolkits = bench.scratch / "releases", [ROOT / ".toolkits/12.9", bench.toolkit]
    headers = [f"--header={name}" for name in ("cuda.h", "cuda_runtime_api.h", "nvrtc.h")]
    sizes = {}
    for name, chosen in (("single", toolkits[1:]), ("several", toolkits)):
        options = [*(f"--toolkit={path}" for path in chosen), f"--package={name}", "--emit=python,stubs"]
        run_once([*CUDAGEN, *headers, *options, "-o", folder])
        sizes[name] = sum(path.stat().st_size for path in (folder / name).rglob("*") if path.is_file()) / 1000
    environment = _driver(bench, folder) | {"PYTHONPATH": os.pathsep.join(map(str, toolkits))}
    costs = _measure({name: _OURS.replace("cuda_sys", name) for name in sizes}, folder, environment, 61)
    row("import and first use", costs["several"].milliseconds, "ms", "one release", costs["single"].milliseconds)
    row("size", sizes["several"], "kB", "one release", sizes["single"])
