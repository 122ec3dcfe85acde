"""Fuzzes statement cutting, pragmas and attributes: python tests/fuzz/fuzz_attributes.py SECONDS [libFuzzer options]"""

import contextlib
import re
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["cudagen"]):
    from cudagen.diagnostics import InputError
    from cudagen.frontend.declarations import DeclarationReader, own_typedef_tags, parse
    from cudagen.frontend.file_owners import needed_statements
    from cudagen.frontend.first_run import start_preprocessing
    from cudagen.frontend.parser import Parser
    from cudagen.frontend.preprocess import Preprocessed
    from cudagen.frontend.reader import start_reading
    from cudagen.frontend.type_reader import BUILTIN_TYPES
    from cudagen.ir.targets import TARGETS
    from cudagen.toolchain.compiler import Compiler
    from cudagen.toolchain.linux_target import reading_command

CASES = Path(__file__).parent.parent / "cases"
# Coverage cannot see into a regular expression, so the fuzzer is told the words.
WORDS = """__attribute__(( )) [[ ]] gnu:: __declspec( __extension__ __asm__("x") aligned(8) packed mode(QI) typedef
deprecated("x") vector_size(16) _Alignas( _Static_assert( struct union enum static inline const sizeof( :3 ... push
pop""".split()  # noqa: SIM905
LINES = ("\n#pragma pack(", "\n#define ", '\n# 1 "other.h" 1 3\n', '\n# 1 "own.h" 2\n')


def cut(text):
    """Any text must pass here, since it is cut before the compiler's verdict is in."""
    parser, statements = Parser(BUILTIN_TYPES), list(Preprocessed(text, lambda file, system: not system).statements())
    for statement in statements:
        assert len(statement.tokens) == len(statement.locations) and statement.tokens[-1] == ";"
        assert all(0 <= index <= len(statement.tokens) for index in statement.attributes)
    return parser, [parse(statement, parser) for statement in needed_statements(statements, ())]


def check(text, header):
    parser, parsed = cut(text)
    try:
        for target in TARGETS:
            reader = DeclarationReader(target, parser, own_typedef_tags(parsed))
            for statement in parsed:
                reader.read(statement)
    except InputError:
        raise
    except Exception:  # this stage may rely on valid C, so the failure counts only if a real run has it too
        header.write_text(text, encoding="utf-8")
        compiler = Compiler(tuple(reading_command()), header)
        with start_preprocessing(compiler) as job, start_reading("m", compiler, job, {}) as result:
            result()


def main(seconds, *options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "corpus").mkdir()
        for case in CASES.glob("*.h"):
            (folder / "corpus" / case.name).write_text(re.sub(r"(?s)/\*.*?\*/", "", case.read_text()))
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in (*WORDS, *LINES))
        (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped))

        def one_input(data):
            with contextlib.suppress(InputError):
                check(data.decode(errors="replace"), folder / "input.h")

        limits = [f"-max_total_time={seconds}", "-timeout=10", "-max_len=1024", f"-dict={folder / 'words'}"]
        atheris.Setup([sys.argv[0], *limits, *options, str(folder / "corpus")], one_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:] or ["60"])
