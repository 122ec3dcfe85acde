import pytest

from helpers import compile_library, cudagen, import_from, write

PROFILE = """
header = "spread.h"
[library]
linux = ["libspread.so"]
parts = ["libspread_a.so", "libspread_gone.so", "libspread_b.so", "spread_a.dll"]
"""


def test_functions_are_found_in_the_parts_beside_the_library(tmp_path, monkeypatch):
    header = write(tmp_path / "spread.h", "int core(void), first(void), second(void), nowhere(void);")
    for number, (suffix, function) in enumerate([("", "core"), ("_a", "first"), ("_b", "second")]):
        compile_library(tmp_path / f"lib/libspread{suffix}.so", f"int {function}(void) {{ return {number}; }}")
    profile = write(tmp_path / "spread.toml", PROFILE)
    cudagen("--header", header, "--profile", profile, "-o", tmp_path, "--package", "spread_out", "--emit", "python")
    monkeypatch.setenv("CUDAGEN_SPREAD_LIBRARY", str(tmp_path / "lib/libspread.so"))
    module = import_from(tmp_path, "spread_out.spread")
    assert (module.core(), module.first()) == (0, 1)
    with open("/proc/self/maps") as maps:
        assert str(tmp_path / "lib/libspread_b.so") not in maps.read()
    assert module.second() == 2
    with pytest.raises(RuntimeError, match=r"nor in libspread_a.so, libspread_gone.so \(not found beside it\), lib"):
        module.nowhere()
