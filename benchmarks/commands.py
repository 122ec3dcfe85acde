"""The command line and make, each as a whole process."""

import re
import shutil
from pathlib import Path

from .harness import CUDAGEN, ROOT, Bench, Command, costs, row, run_once

_TEN_LINES = """typedef struct { int x, y; } point;
typedef enum { OK, FAILED } status;
typedef struct canvas_st *canvas;
#define MOST_POINTS 64
status canvas_open(canvas *out, const char *title);
status canvas_draw(canvas on, const point *points, int count);
status canvas_size(canvas of, point *size);
status canvas_clear(canvas of, unsigned colour);
status canvas_save(canvas of, const char *path);
void canvas_close(canvas done);
"""
PINNED = ("--header=cuda.h", "--header=cuda_runtime_api.h", "--header=nvrtc.h")


def cudagen(bench: Bench, *options: str | Path, output: str = "out") -> Command:
    return [*CUDAGEN, "--toolkit", bench.toolkit, "-o", bench.scratch / output, *options]


def clear(bench: Bench) -> None:
    shutil.rmtree(bench.scratch / "out", ignore_errors=True)


def generation(bench: Bench) -> None:
    (small := bench.scratch / "ten_lines.h").write_text(_TEN_LINES)
    for header in (bench.include / "cuda.h", small, bench.include / "nvml.h", bench.include / "cublas_v2.h"):
        ours = cudagen(bench, "--header", header, "--emit=python,stubs")
        cost = costs(
            {"ours": ours, "peer": bench.ctypesgen(header, bench.scratch / "peer.py")}, before=lambda: clear(bench)
        )
        (time, memory), (their_time, their_memory) = cost.values()
        row(f"{header.name} to modules and stubs", time, "ms", "ctypesgen, module only", their_time)
        row("its peak memory", memory, "MB", "ctypesgen", their_memory)


def commands(bench: Bench) -> None:
    package, older = ROOT / "generated/cuda_sys", bench.scratch / "older"
    run_once(cudagen(bench, *PINNED, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM", "--emit=python", output="older"))
    bindings = [*PINNED, "--emit=python,stubs"]
    timed: dict[str, Command] = {
        "all three headers, with pages": cudagen(bench, *PINNED),
        "all three headers, without pages": cudagen(bench, *bindings),
        "`--help`": [*CUDAGEN, "--help"],
        "`diff`": [*CUDAGEN, "diff", older / "cuda_sys", package],
        "`verify`": [*CUDAGEN, "verify", package, "--toolkit", bench.toolkit],
        "`--check`": [*CUDAGEN, *bindings, "--toolkit", bench.toolkit, "--check"],
        "`make regen`, nothing changed": ["make", "regen", f"ARGS=-o {bench.scratch / 'made'}"],
    }
    cost = costs(timed, rounds=3, before=lambda: clear(bench))
    full = cost["all three headers, with pages"].milliseconds
    for what, (milliseconds, _) in cost.items():
        row(what, milliseconds, "ms", "a full generation", full)


def scale(bench: Bench) -> None:
    """cuda.h once and ten times over, each copy with its own names."""
    source = (bench.include / "cuda.h").read_text(errors="replace")
    own_name = re.compile(r"\b(_*(?:CU|cu|cl_|NVCL_|CIG_|STREAM_CIG_|RESOURCE_ABI|CONCAT)\w+)")
    timed = {}
    for copies in (1, 10):
        header = bench.scratch / f"times_{copies}.h"
        header.write_text("".join(own_name.sub(rf"c{copy}_\1", source) for copy in range(copies)))
        timed[f"{copies} python,stubs"] = cudagen(bench, "--header", header, "--emit=python,stubs")
        timed[f"{copies} python,stubs,html"] = cudagen(bench, "--header", header)
    cost = costs(timed, rounds=3, before=lambda: clear(bench))
    for emit in ("python,stubs", "python,stubs,html"):
        large, small = cost[f"10 {emit}"], cost[f"1 {emit}"]
        row(f"10 x cuda.h to {emit}: time", large.milliseconds / small.milliseconds, "times")
        row(f"10 x cuda.h to {emit}: memory", large.megabytes / small.megabytes, "times")
