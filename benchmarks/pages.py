"""Building the reference site, and searching it."""

import shutil

from .commands import clear, cudagen
from .harness import Bench, costs, row, run_once

_QUERIES = ["c", "cu", "memalloc", "700", "launch kernel", "CU_DEVICE_ATTRIBUTE", "poolprops", "zzzz"]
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
    row("the driver and runtime site", cost["site"].milliseconds, "ms", "ctypesgen, two modules", theirs, 1 / 3)
    run_once(site)
    folder = bench.scratch / "out/html"
    row("its size", sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6, "MB", most=25)
    if not (chromium := shutil.which("chromium")):
        print("\nSearch is not timed: chromium is not on PATH.")
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"]).new_page()
        page.goto((folder / "index.html").as_uri())
        page.keyboard.press("/")
        page.keyboard.type("cuInit")
        page.wait_for_selector("#results a")
        row(f"the slowest of {len(_QUERIES)} searches", page.evaluate(_SLOWEST_SEARCH, _QUERIES), "ms", most=50)
