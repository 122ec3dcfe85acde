"""Every checked function against a mock that does no work, so that all the time is overhead."""

import ctypes
import importlib
import statistics
from typing import Any

from cudagen import ir
from cudagen.ir import api_json
from cudagen.profiles import load_profiles
from cudagen.profiles.role_syntax import Role, roles_of

from .harness import ROOT, Bench, check, nanoseconds, row

_SHOWN = 20
_ADDRESS = 1 << 40
_MEMORY = ("read", "write", "host", "host_write", "device", "device_write")


def _peer_statement(function: Any, roles: list[Role], lengths: list[int], names: dict[str, Any]) -> str | None:
    """The same work by hand over ctypesgen's function. None for roles where that is a program of its own."""
    before, passed, after = [], [], []
    for at, (role, argtype) in enumerate(zip(roles, function.argtypes, strict=True)):
        target: Any = getattr(argtype, "_type_", None)
        names[f"T{at}"] = target
        if role.until or role.release:
            return None
        if role.kind in ("out", "report") and isinstance(target, type):
            before.append(f"o{at} = T{at}()")
            passed.append(f"byref(o{at})")
            after.append(f"o{at}.value" if hasattr(target, "value") else "pass")
        elif role.kind == "in":
            names[f"a{at}"] = target()
            passed.append(f"byref(a{at})")
        elif role.kind == "array" and getattr(target, "_type_", None) is ctypes.c_char:
            names[f"a{at}"] = ["--option"] * lengths.pop(0)
            passed.append(f"(T{at} * len(a{at}))(*[cast(text.encode(), T{at}) for text in a{at}])")
        elif role.kind == "array" and isinstance(target, type) and lengths:
            names[f"a{at}"] = [1 if issubclass(target, ctypes._SimpleCData) else target()] * lengths.pop(0)
            passed.append(f"(T{at} * len(a{at}))(*a{at})")
        elif role.kind in ("", "string", *_MEMORY):
            names[f"a{at}"] = "name" if role.kind == "string" else _ADDRESS if role.kind else argtype()
            if not role.kind and isinstance(target, str) and target != "P":
                names[f"a{at}"] = 1
            passed.append(f"a{at}.encode()" if role.kind == "string" else f"a{at}")
        else:
            return None
    return "; ".join([*before, f"check(peer({', '.join(passed)}))", *after])


def _measure(function: Any, given: tuple[Any, ...], roles: list[Role], peer: Any) -> tuple[float, float]:
    """Our time, and the ratio to the peer's, or 0 if there is no twin."""
    names = {"ours": function, "peer": peer, "check": check, "byref": ctypes.byref, "cast": ctypes.cast}
    # The mock's own test wants negative devices and counts, which no real call has.
    names |= {f"g{at}": abs(value) if type(value) is int else value for at, value in enumerate(given)}
    statements = {"ours": f"ours({', '.join(f'g{at}' for at in range(len(given)))})"}
    overhead = nanoseconds(statements, names, batches=3, size=100)["ours"]
    lengths = [len(value) for value in given if isinstance(value, list)]
    if not (twin := peer and _peer_statement(peer, roles, lengths, names)):
        return overhead, 0
    # The peer is given addresses for memory, so cudagen is too. The section `calls` covers buffers.
    memory = {role.parameter for role in roles if role.kind in _MEMORY}
    names |= {f"g{at}": _ADDRESS for at, name in enumerate(function.__code__.co_varnames) if name in memory}
    time = nanoseconds(statements | {"peer": twin}, names, batches=7, size=200)
    return overhead, time["peer"] / time["ours"]


def run(bench: Bench) -> None:
    package, mock = bench.package("on_mock", bench.mock), importlib.import_module("checked.mock")
    profiles = {profile.module: profile for profile in load_profiles()}
    results: dict[str, tuple[float, float]] = {}
    for module in api_json.load(ROOT / "generated/cuda_sys").modules:
        checked, profile = importlib.import_module(f"on_mock.checked.{module.name}"), profiles[module.name]
        peer = bench.peer_module(module.header, bench.mock[f"CUDAGEN_{module.name.upper()}_LIBRARY"])
        for name, given in mock.arguments(package, module.name).items():
            item = module.items[name]
            assert isinstance(item, ir.Function)
            roles = roles_of(item, profile) or [Role("")] * len(item.signature.parameters)
            is_checked = item.signature.result == ir.Named(profile.status.type)
            has_twin = is_checked and name not in profile.status.as_data
            results[name] = _measure(getattr(checked, name), given, roles, has_twin and getattr(peer, name, None))
    row(
        f"median of all {len(results)} checked functions", statistics.median(time for time, _ in results.values()), "ns"
    )
    for name in sorted(results, key=results.__getitem__, reverse=True)[:_SHOWN]:
        row(f"`{name}`", results[name][0], "ns")
    ratios = sorted((ratio, name) for name, (_, ratio) in results.items() if ratio)
    slower = [f"{name} {ratio:.2f}x" for ratio, name in ratios if ratio < 1]
    print(f"\n{len(ratios)} have a direct twin over ctypesgen. The median ratio is {ratios[len(ratios) // 2][0]:.2f}x.")
    print(
        f"Goal, never slower: {'MISSED' if slower else 'met'}. {len(slower)} are slower: {', '.join(slower[:_SHOWN])}"
    )
