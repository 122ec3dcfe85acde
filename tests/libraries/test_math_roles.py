"""The math libraries' roles, held against the headers of CUDA 12 and 13, and against nvmath.bindings."""

import copy
import re
from functools import cache

import pytest

from cudagen.emit.package import view_of
from cudagen.emit.raw_module import raw_table
from cudagen.passes.pipeline import read_releases
from cudagen.passes.profile_check import idle_entries
from cudagen.settings import Settings
from helpers import ROOT, cudagen

pytestmark = pytest.mark.libraries
TOOLKITS = ROOT / ".toolkits"
HEADERS = ("cublas_v2.h", "cublasLt.h", "cufft.h", "curand.h", "cusparse.h", "cusolverDn.h", "cusolverSp.h")
# NCCL has the same header for both major versions.
RELEASES = {
    "libraries": ("cusolverRf.h", "nccl.h"),
    "headers-12.9": ("cusolverRf.h",),
    "headers-13.0": ("cusolverRf.h",),
}
PEERS = {"cublas": "cublas", "cublaslt": "cublasLt", "cufft": "cufft", "curand": "curand", "cusparse": "cusparse"}
PEERS |= {"cusolver": "cusolverDn", "cusolver_sp": "cusolverSp"}
# Where nvmath.bindings differs, and why that is no fault: patterns for a function and a parameter.
EXCEPTIONS = {
    "they take it": [  # an output on the host, for which their caller brings the memory
        r"cublas.(geqrf|gels|getrs)Batched.info",
        r"\w+GetAttribute.(buf|data)",
        r"\w+.heuristicResultsArray",
        r"cufftPlan\w+.plan",
        r"cusparse.csrcolor.ncolors",
        r"cusparseSDDMM_bufferSize.bufferSize",
        r"cusolverDn\w+.(residual_history|meig)",
        r"cusolverSp\w+.(issym|singularity|rankA|min_norm|num_eigs|numnz)",
    ],
    "they take a sequence": [r"cusolverDn.potr[fs]Batched.(Aarray|A|B)"],  # but the library reads it on the device
    "they take an address": [r"cufftGetSizeMany.(n|inembed|onembed)"],  # unlike their other functions for many
}


@cache
def views(release):
    headers = (*HEADERS, *RELEASES[release])
    settings = Settings(headers=headers, toolkits=(TOOLKITS / release,), emit=("python",))
    (units,) = read_releases(settings, lambda name: True, print)
    return {unit.module.name: view_of(unit) for unit in units if unit.profile.header in headers}


@pytest.mark.parametrize("release", RELEASES)
def test_no_function_lacks_roles(release):
    plans = [plan for view in views(release).values() for plan in view.checked]
    assert len(plans) > 1500 and len(views(release)) == len(HEADERS) + len(RELEASES[release])
    assert [plan.name for plan in plans if not plan.has_roles or any(role.word == "raw" for role in plan.roles)] == []


def test_raw_functions_take_no_bytes_where_the_checked_ones_write():
    marked = 0
    for view in views("libraries").values():
        entries = {
            "".join(lines).split('"')[1]: "".join(lines)
            for lines in raw_table(view.spelling, set(), False, False).entries
        }
        for plan in view.checked:
            for role in (role for role in plan.roles if view.spelling.spec(role.type) in ("*void", "*char")):
                is_written = bool(role.result) or bool(role.input and "writable" in role.input.description)
                assert (f"out {role.name}:" in re.sub(r'"\s+"', "", entries[plan.declared])) == is_written, (
                    plan.name,
                    role.name,
                )
                marked += is_written
    assert marked > 300


def test_every_rule_applies_to_some_release():
    for name, view in views("libraries").items():
        items = [
            item for found in map(views, RELEASES) if name in found for item in found[name].unit.module.items.values()
        ]
        assert idle_entries(items, view.unit.profile) == []


@pytest.mark.parametrize("release", RELEASES)
def test_an_array_is_held_to_the_type_and_the_stride_beside_it(release):
    missed = []
    for plan in (plan for view in views(release).values() for plan in view.checked):
        names = [role.name for role in plan.roles]
        for role in (role for role in plan.roles if role.template == "operand" and "when=0" not in role.arguments):
            letters = re.escape(role.name.removeprefix("d_"))
            beside = (
                name for name in names if re.fullmatch(f"(ld|inc|stride|dataType){letters}|{letters}type", name, re.I)
            )
            used = re.findall(r"\w+", " ".join(role.arguments))
            if role.type_in_words != "addresses" and role.word != "strided":
                missed += [f"{plan.name}.{name}" for name in beside if name not in used]
    assert missed == []


def test_the_command_lists_them():
    listing = cudagen(
        "roles", "--header", "cublas_v2.h", "--toolkit", TOOLKITS / "headers-12.9", "gemm(_v2)?_64"
    ).stdout
    assert len(re.findall(r"^cublas[SDCZH]gemm.* C = matrix\(m, n, ldc\); int64_t ldc'$", listing, re.M)) == 5


def plain(name):
    """The same for `cusolverDnDgetrf_bufferSize` and `dgetrf_buffer_size`, and for `lambda` and `lambda_`."""
    return re.sub(r"^cu(blaslt|blas|fft|rand|sparse|solverdn|solversp)|_v2|_", "", name.lower())


def peer_signatures(module):
    """For each function, the type of each parameter. A sequence has none."""
    text = (TOOLKITS / "nvmath" / "nvmath" / "bindings" / f"{PEERS[module]}.pxd").read_text()
    found = re.findall(r"^cpdef .*?(\w+)\((.*)\)", text, re.M)
    split = {name: [entry.strip().rpartition(" ") for entry in listed.split(",") if entry] for name, listed in found}
    return {plain(name): {plain(label): type_ for type_, _, label in entries} for name, entries in split.items()}


def disagreement(role, theirs):
    """`theirs` is the type of the parameter, or None if they do not take it."""
    is_on_host = role.word in ("array", "string") or getattr(role, "given", {}).get("device") == "0"
    is_record = role.template in ("in_place", "out_record")
    if theirs is None and role.input and not role.result:
        return "they return it"
    if theirs == "" and not (is_on_host or is_record):
        return "they take a sequence"
    if theirs and role.word == "array":
        return "they take an address"
    return "they take it" if theirs is not None and role.result and not role.input and not is_record else ""


@cache
def pairs():
    """For each pointer of each function that both have: its label, its role, and their type for it."""
    found = []
    for module in PEERS:
        signatures = peer_signatures(module)
        for plan in views("libraries")[module].checked:
            theirs = signatures.get(plain(plan.name))
            for role in plan.roles if theirs is not None else ():
                if role.draft.pointee(role.type):
                    name = role.parameter.c_name
                    found.append((f"{plan.name}.{name}", role, theirs.get(plain(name))))
    return found


def excuse(label, text):
    return next((pattern for pattern in EXCEPTIONS.get(text, ()) if re.fullmatch(pattern, label)), None)


def test_nvmath_takes_and_returns_the_same():
    assert len({label.partition(".")[0] for label, _, _ in pairs()}) > 1400
    found = {label: text for label, role, theirs in pairs() if (text := disagreement(role, theirs))}
    assert {label: text for label, text in found.items() if not excuse(label, text)} == {}
    needed = {excuse(label, text) for label, text in found.items()}
    assert needed == {pattern for patterns in EXCEPTIONS.values() for pattern in patterns}


def test_nvmath_contradicts_a_role_whose_direction_is_turned():
    turned = caught = 0
    for label, role, theirs in pairs():
        if role.word and bool(role.input) != bool(role.result):
            mutant = copy.copy(role)
            mutant.input, mutant.result = role.result, role.input
            turned += 1
            caught += bool((text := disagreement(mutant, theirs)) and not excuse(label, text))
    print(f"{caught} of {turned}")
    assert caught > 0.95 * turned
