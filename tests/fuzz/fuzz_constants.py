"""Fuzzes literals and constant expressions: python tests/fuzz/fuzz_constants.py SECONDS [libFuzzer options]

No compiler judges the body of a macro, so any text must come out as a constant or as left out.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["cudagen"]):
    from cudagen import ir
    from cudagen.diagnostics import NOWHERE
    from cudagen.frontend.declarations import DeclarationReader, parse
    from cudagen.frontend.macros import read_macros
    from cudagen.frontend.parser import Parser
    from cudagen.frontend.preprocess import Macro, Preprocessed
    from cudagen.frontend.tokens import split_tokens
    from cudagen.frontend.type_reader import BUILTIN_TYPES
    from cudagen.ir.targets import TARGETS

HEADER = "typedef struct s { char a[3]; int b : 2; union { long c; }; } S; typedef struct o *H; enum e { E = -1 };"
SEEDS = r"""(1u << 31) / -3 % 7 >> 1 | ~0ULL ^ 010 & 0b1
0x1.8p-3f * 1e10 - .5L + __builtin_inf()
'a' + L'\x41' + u'\u00e9' + 'ab' + '\377'
u8"a\n" "b\U0001F600"
L"wide" "r"
sizeof(S) + _Alignof(long double) + sizeof "ab" + sizeof(int (*[2])(void)) + sizeof(char[E + 3])
__builtin_offsetof(S, a[1]) + (size_t)&((S *)0)->c + sizeof(*(S *)8).a
E < 0 && !1.5 || 2 != 3 ? (H)-1 : (void *)0
(unsigned char)300.7 + (_Bool)2 + (enum e)4 + (float)16777217
(const union u *)0""".split("\n")  # noqa: SIM905


def evaluate(words, target, header):
    parser = Parser(BUILTIN_TYPES)
    reader = DeclarationReader(target, parser, set())
    for statement in Preprocessed(header, lambda file, system: True).statements():
        reader.read(parse(statement, parser))
    items, left_out = read_macros({"M": Macro(NOWHERE, False, "", True)}, {"M": words}, reader.scope)
    assert ("M" in items) != ("M" in left_out)
    if isinstance(constant := items.get("M"), ir.Constant) and not isinstance(constant.value, str):
        scalar = reader.scope.evaluator.scalar(constant.type)[1]
        assert isinstance(constant.value, float) if scalar.floating else scalar.holds(constant.value), constant


def one_input(data):
    """The first byte chooses the platform, and whether the header declares anything."""
    choice, text = int.from_bytes(data[:1], "big"), data[1:].decode(errors="surrogateescape")
    evaluate(split_tokens(text), TARGETS[choice % len(TARGETS)], HEADER if choice < 128 else "")


def main(seconds, *options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "corpus").mkdir()
        for number, seed in enumerate(SEEDS):
            (folder / "corpus" / str(number)).write_text(f" {seed}")
        words = {word for seed in SEEDS for word in split_tokens(seed)}
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in sorted(words))
        (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped))
        limits = [f"-max_total_time={seconds}", "-timeout=5", "-max_len=256", f"-dict={folder / 'words'}"]
        atheris.Setup([sys.argv[0], *limits, *options, str(folder / "corpus")], one_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:] or ["60"])
