"""Building the reference site, and searching the site of all libraries."""

import shutil
import statistics

from cudagen.profiles import load_profiles

from .commands import clear, cudagen
from .harness import CUDAGEN, ROOT, Bench, costs, row, run_once

_LIBRARIES = ROOT / ".toolkits" / "libraries"
_QUERIES = [
    *("c", "cu", "memalloc", "700", "error 700", "launch kernel", "CU_DEVICE_ATTRIBUTE", "poolprops", "page-locked"),
    *("cu.cuMemAloc(", "CUresult.CUDA_ERROR_ILEGAL_ADRESS", "the size of the buffer", "zzzz"),
    "cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY (2): out of memory",
]
_LOADING = """() => new Promise(done => {
  const [box, start] = [document.getElementById("search"), performance.now()];
  new MutationObserver(() => done(performance.now() - start)).observe(results, { childList: true });
  box.value = "cuInit";
  box.focus();
})"""
_SLOWEST_SEARCH = """queries => {
  const box = document.getElementById("search");
  return Math.max(...queries.map(query => {
    const start = performance.now();
    box.value = query;
    box.dispatchEvent(new Event("input"));
    document.body.offsetHeight;  // wait for the layout too
    return performance.now() - start;
  }));
}"""


def run(bench: Bench) -> None:
    headers = ("cuda.h", "cuda_runtime_api.h")
    site = cudagen(bench, *(f"--header={header}" for header in headers), "--emit=html")
    peers = {header: bench.ctypesgen(bench.include / header, bench.scratch / "peer.py") for header in headers}
    cost = costs({"site": site, **peers}, rounds=5, before=lambda: clear(bench))
    theirs = sum(cost[header].milliseconds for header in headers)
    row("the driver and runtime site", cost["site"].milliseconds, "ms", "ctypesgen, two modules", theirs)
    run_once(site)
    folder = bench.scratch / "out/html"
    row("its size", sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6, "MB")
    _search(bench)


def _search(bench: Bench) -> None:
    if not ((chromium := shutil.which("chromium")) and _LIBRARIES.is_dir()):
        print("\nSearch is not timed: it needs chromium on PATH, and the wheels of `make test-libraries`.")
        return
    from playwright.sync_api import sync_playwright

    libraries = [profile for profile in load_profiles() if profile.prefix and not profile.module.endswith("_gl")]
    headers = [f"--header={profile.header}" for profile in libraries]
    run_once([*CUDAGEN, *headers, "--toolkit", _LIBRARIES, "--emit=html", "-o", bench.scratch / "all"])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        loading, slowest = [], []
        for _ in range(7):
            page = browser.new_page()  # in a process of its own, so its scripts start cold
            page.goto((bench.scratch / "all/html/index.html").as_uri())
            loading.append(page.evaluate(_LOADING))
            slowest.append(page.evaluate(_SLOWEST_SEARCH, _QUERIES))
            page.close()
    row(f"loading the index of {len(libraries)} libraries, once for each page", statistics.median(loading), "ms")
    row(f"the slowest of {len(_QUERIES)} searches in it", statistics.median(slowest), "ms")
    row("the same, in the worst of 7 page loads", max(slowest), "ms")
