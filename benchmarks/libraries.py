"""A small matrix product and a one-rank all-reduce with tensors, on a real device."""

import ctypes
import importlib
import importlib.util
import sys
from typing import Any

from .harness import ROOT, Bench, nanoseconds, row, run_once

_WHEELS = ROOT / ".toolkits" / "libraries"


def _by_hand(library: str, name: str, codes: str) -> Any:
    function = ctypes.CDLL(library)[name]
    types: dict[str, Any] = {"p": ctypes.c_void_p, "i": ctypes.c_int, "n": ctypes.c_size_t}
    function.argtypes = [types[code] for code in codes]
    return function


def measure(package: str) -> None:
    """`package` has cuBLAS and NCCL."""
    torch = importlib.import_module("torch")
    cublas, nccl = (importlib.import_module(f"{package}.checked.{name}") for name in ("cublas", "nccl"))
    names: dict[str, Any] = {name: torch.ones(8, 8, device="cuda") for name in "abc"}
    handle, comm, one = cublas.cublasCreate(), nccl.ncclCommInitRank(1, nccl.ncclGetUniqueId(), 0), ctypes.c_float(1)
    names |= {"torch": torch, "cublas": cublas, "nccl": nccl, "N": cublas.CUBLAS_OP_N, "one": ctypes.byref(one)}
    names |= {"handle": handle, "h": int(handle), "comm": comm, "m": int(comm), "at": ctypes.addressof(one)}
    names |= {"FLOAT": nccl.ncclFloat32, "SUM": nccl.ncclSum}
    shapes = {"x": (48, 320), "y": (320, 96), "z": (48, 96)}
    names |= {name: torch.ones(shape, device="cuda", dtype=torch.float16) for name, shape in shapes.items()}
    names |= {"H": cublas.CUDA_R_16F, "S": cublas.CUBLAS_COMPUTE_32F, "ANY": cublas.CUBLAS_GEMM_DEFAULT}
    paths = [importlib.import_module(f"{package}.{name}").__table__.library.path for name in ("cublas", "nccl")]
    names["sgemm"] = _by_hand(paths[0], "cublasSgemm_v2", "piiiiippipippi")
    names["all_reduce"] = _by_hand(paths[1], "ncclAllReduce", "ppniipp")
    addresses = "a.data_ptr(), 8, b.data_ptr(), 8, {0}, c.data_ptr(), 8"
    statements = {
        "tensors": "cublas.cublasSgemm(handle, N, N, 8, 8, 8, 1.0, a, 8, b, 8, 1.0, c, 8)",
        "addresses": f"cublas.cublasSgemm(handle, N, N, 8, 8, 8, 1.0, {addresses.format(1.0)})",
        "`torch.mm`": "torch.mm(a, b, out=c)",
        "hand-written ctypes": f"if sgemm(h, 0, 0, 8, 8, 8, one, {addresses.format('one')}): raise RuntimeError",
        "new": "torch.mm(a, b)",
        "half": "cublas.cublasGemmEx(handle, N, N, 96, 48, 320, 1.0, y, H, 96, x, H, 320, 0.0, z, H, 96, S, ANY)",
        "half in PyTorch": "torch.mm(x, y, out=z)",
        "reduce": "nccl.ncclAllReduce(a, c, 64, FLOAT, SUM, comm, None)",
        "reduce by hand": "if all_reduce(a.data_ptr(), c.data_ptr(), 64, 7, 0, m, None): raise RuntimeError",
    }
    if has_cupy := bool(importlib.util.find_spec("cupy")):
        names["cupy"] = cupy = importlib.import_module("cupy")
        names |= {name: cupy.ones((8, 8), "float32") for name in "pqr"}
        statements["arrays"] = "cublas.cublasSgemm(handle, N, N, 8, 8, 8, 1.0, p, 8, q, 8, 1.0, r, 8)"
        statements["CuPy"] = "cupy.matmul(p, q, out=r)"
    peers = {"`torch.mm`": 1, "hand-written ctypes": 1}
    if importlib.util.find_spec("nvmath"):
        names["theirs"], peers["nvmath.bindings"] = importlib.import_module("nvmath.bindings.cublas"), 0
        statements["nvmath.bindings"] = f"theirs.sgemm(h, 0, 0, 8, 8, 8, at, {addresses.format('at')})"
    time = nanoseconds(statements, names, batches=41, size=300, between=torch.cuda.synchronize)
    for rank, (peer, goal) in enumerate(peers.items()):
        row("the same" if rank else "8 by 8 `cublasSgemm` with tensors", time["tensors"], "ns", peer, time[peer], goal)
    row("the same", time["tensors"], "ns", "`torch.mm`, which also allocates", time["new"])
    row("the same with `data_ptr()`", time["addresses"], "ns", "hand-written ctypes", time["hand-written ctypes"])
    if has_cupy:
        row("the same with CuPy's arrays", time["arrays"], "ns", "`cupy.matmul`", time["CuPy"])
    row("48 by 320 by 96 `cublasGemmEx` with halves", time["half"], "ns", "`torch.mm`", time["half in PyTorch"], 1)
    what = "one-rank `ncclAllReduce` with tensors"
    row(what, time["reduce"], "ns", "hand-written ctypes", time["reduce by hand"], 0.8)
    nccl.ncclCommDestroy(comm)
    print(f"\nOn {torch.cuda.get_device_name()}.")


def run(bench: Bench) -> None:
    if not (importlib.util.find_spec("torch") and importlib.import_module("torch").cuda.is_available()):
        print("\nSkipped, for want of PyTorch or a GPU.")
    elif not _WHEELS.is_dir():
        print("\nSkipped, for want of the libraries' headers: make test-libraries fetches them.")
    else:
        options = "--header", "cublas_v2.h", "--header", "nccl.h", "--toolkit", _WHEELS, "--emit", "python"
        run_once([sys.executable, "-m", "cudagen", *options, "-o", bench.scratch, "--package", "libraries_sys"])
        sys.path += [str(bench.scratch), str(_WHEELS)]
        importlib.invalidate_caches()
        measure("libraries_sys")
