"""The committed package against C programs. Functions, enumerators and macros are listed from the headers."""

import ctypes
import json
import re

import pytest

import cuda_sys
from cuda_sys import driver, runtime
from helpers import CC, CROSS_TARGETS, GENERATED, cudagen, needs_clang, pinned_include, pinned_toolkit, run, write

MODULES = {"cuda.h": driver, "cuda_runtime_api.h": runtime}


def named_records(module):
    """The records that C can name."""
    items = json.loads((GENERATED / "api.json").read_text())["modules"][module.__name__.rpartition(".")[2]]["items"]
    return [(name, item) for name, item in items.items() if item.get("spelling") and "size" in item]


def preprocess(header, *flags):
    return run(*CC, "-E", *flags, f"-I{pinned_include()}", pinned_include() / header).stdout


def own_text(header):
    """The preprocessed text that comes from NVIDIA's files."""
    pieces = re.split(r'^# \d+ "(.*)".*$', preprocess(header, "-dD"), flags=re.MULTILINE)
    return "".join(text for file, text in zip(pieces[1::2], pieces[2::2], strict=True) if "nvidia" in file)


def enumerators_in(text):
    bodies = re.findall(r"\benum\b[^{};()]*\{([^}]*)\}", re.sub(r"^#.*", "", text, flags=re.MULTILINE))
    return [name for body in bodies for name in re.findall(r"(?:^|,)\s*([A-Za-z_]\w*)", body)]


@pytest.mark.parametrize(
    ("header", "functions", "enumerators"), [("cuda.h", 492, 991), ("cuda_runtime_api.h", 338, 728)]
)
def test_a_c_program_finds_no_difference(tmp_path, header, functions, enumerators):
    module, text = MODULES[header], own_text(header)
    declared = set(re.findall(r"\b(cu[A-Z]\w+|cuda[A-Z]\w+)\s*\((?!\s*\*)", re.sub(r"^#.*", "", text, flags=re.M)))
    assert len(declared) == functions and all(hasattr(getattr(module, name), "argtypes") for name in declared)
    assert len(enumerators_in(text)) == enumerators
    still_defined = preprocess(header, "-dM")
    macros = re.findall(r"^#define (\w+) +[(~-]*(?:\d|\(\w+ ?\*?\))", text, re.MULTILINE)
    macros = [name for name in macros if f"#define {name} " in still_defined]
    assert len(macros) > 50

    expected = {f"(long long)({name})": int(getattr(module, name)) for name in enumerators_in(text) + macros}
    for name, item in named_records(module):
        cls, spelled = getattr(module, name), item["spelling"]
        expected[f"sizeof({spelled})"], expected[f"_Alignof({spelled})"] = ctypes.sizeof(cls), cuda_sys.alignment(cls)
        fields = (field for field in vars(cls) if hasattr(getattr(cls, field), "bit_size") and "_anon_" not in field)
        for field in (field for field in fields if not field.endswith("_")):
            expected[f"__builtin_offsetof({spelled}, {field})"] = getattr(cls, field).offset
    prints = "".join(f'printf("%lld\\n", (long long)({expression}));\n' for expression in expected)
    source = write(tmp_path / "probe.c", f'#include <stdio.h>\n#include "{header}"\nint main(void) {{\n{prints}}}\n')
    run(*CC, "-w", f"-I{pinned_include()}", source, "-o", tmp_path / "probe")
    assert dict(zip(expected, map(int, run(tmp_path / "probe").stdout.split()), strict=True)) == expected


@needs_clang
@pytest.mark.parametrize(("triple", "platform"), [*zip(CROSS_TARGETS, ["linux-aarch64", "windows-x64"], strict=True)])
def test_static_assertions_hold_on_the_other_platforms(tmp_path, triple, platform):
    modules = json.loads((GENERATED / "api.json").read_text())["modules"]
    lines = [f"#include <{module['header']}>" for module in modules.values()]
    for module in modules.values():
        for item in (module["items"] | module["variants"][platform]).values():
            if (spelled := item.get("spelling")) and "size" in item:
                facts = {f"sizeof({spelled})": item["size"], f"_Alignof({spelled})": item["align"]}
                for name, field in item["fields"].items():
                    facts |= {} if field.get("anonymous") else {f"offsetof({spelled}, {name})": field["offset"]}
                lines += [f'_Static_assert({expression} == {value}, "");' for expression, value in facts.items()]
    attributes = 56 if platform == "windows-x64" else 88
    assert f'_Static_assert(sizeof(struct cudaPointerAttributes) == {attributes}, "");' in lines and len(lines) > 1400
    write(tmp_path / "stdlib.h", "#include <stddef.h>\n")
    flags = ["-target", triple, "-ffreestanding", "-nostdlibinc", "-w", f"-I{tmp_path}", f"-I{pinned_include()}"]
    run("clang", *flags, "-fsyntax-only", write(tmp_path / "layouts.c", "\n".join(lines)))
    cudagen("verify", GENERATED, "--toolkit", pinned_toolkit(), "--target", triple)
