"""Import and first use, each in a fresh interpreter."""

import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Mapping

from .harness import ROOT, Bench, Cost, row

_PEER = "cuda.bindings"
_TIMED = """
import sys, time
sys.path.insert(0, {path!r})
def resident():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * 4096 / 2**20
memory, start = resident(), time.perf_counter()
{code}
print((time.perf_counter() - start) * 1e3, resident() - memory)
"""
_NAMES = """cuInit cuDeviceGet cuDeviceGetName cuDeviceGetAttribute cuDevicePrimaryCtxRetain cuCtxSetCurrent cuMemAlloc
cuMemFree cuMemcpyHtoD cuMemcpyDtoH cuModuleLoadData cuModuleGetFunction cuLaunchKernel cuStreamCreate
cuStreamSynchronize cuEventRecord CUstream CUdeviceptr CUDA_MEMCPY3D CUdevice_attribute""".split()  # noqa: SIM905
_OURS, _THEIRS = "from cuda_sys.checked import driver", "from cuda.bindings import driver"
_USE = "".join(f"\ndriver.{name}" for name in _NAMES)


def _measure(programs: Mapping[str, str], path: str, environment: Mapping[str, str], rounds: int) -> dict[str, Cost]:
    samples: dict[str, list[list[float]]] = {key: [] for key in programs}
    for _ in range(rounds + 1):
        for key, code in programs.items():
            command = [sys.executable, "-c", _TIMED.format(path=path, code=code)]
            output = subprocess.run(command, capture_output=True, check=True, env={**os.environ, **environment}).stdout
            samples[key].append(list(map(float, output.split())))
    return {key: Cost(*map(statistics.median, zip(*runs[1:], strict=True))) for key, runs in samples.items()}


def run(bench: Bench) -> None:
    folder = bench.scratch / "imports"
    shutil.copytree(ROOT / "generated/cuda_sys", folder / "cuda_sys", ignore=shutil.ignore_patterns("__pycache__"))
    ours = {"ours": _OURS, "ours used": _OURS + _USE}
    cold = _measure(ours, str(folder), bench.mock | {"PYTHONDONTWRITEBYTECODE": "1"}, 5)
    others = {
        "ctypes": "import ctypes",
        "raw": "from cuda_sys import driver",
        "theirs": _THEIRS,
        "theirs used": _THEIRS + _USE,
    }
    cost = _measure(ours | others, str(folder), bench.mock, 21)
    time = {key: value.milliseconds for key, value in cost.items()}
    row("import the checked driver", time["ours"], "ms", _PEER, time["theirs"], 10)
    row("the same", time["ours"], "ms", "`import ctypes`", time["ctypes"], most=round(time["ctypes"] + 3, 1))
    row("import the raw driver", time["raw"], "ms", _PEER, time["theirs"])
    row("import and first use of 20 names", time["ours used"], "ms", _PEER, time["theirs used"], 5)
    row("the memory that this adds", cost["ours used"].megabytes, "MB", _PEER, cost["theirs used"].megabytes, 3)
    row("import, no bytecode cache", cold["ours"].milliseconds, "ms")
    row("import and first use, no bytecode cache", cold["ours used"].milliseconds, "ms")
