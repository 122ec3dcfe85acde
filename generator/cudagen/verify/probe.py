"""Has the C compiler evaluate expressions. It compiles to assembly and reads the data there.

Nothing is linked or run, so it needs no library and works for other platforms too.
"""

import re
import struct
from collections.abc import Collection, Iterable, Iterator, Sequence

from ..diagnostics import InputError
from ..frontend.rejection import rejection
from ..toolchain.compiler import Compiler
from ..toolchain.linux_target import is_clang

_DATA_SIZES = {"byte": 1, "value": 2, "short": 2, "hword": 2, "long": 4, "word": 4, "quad": 8, "xword": 8}
_LINE = re.compile(r"^(?:(cudagen_\w+):|\s+\.(\w+)\s+([^\s#/]+))", re.MULTILINE)
_MOST_ATTEMPTS = 8
# These do not change the ABI, and the package does not record them.
_IGNORED = ("volatile", "restrict", "__restrict", "__restrict__", "noreturn", "__noreturn__")
_FLAGS = ("-S", "-o-", "-g0", "-fno-common", "-fno-lto")
# For `_string_reader`. The header must not see a change.
_OPTIMIZED = ("-O1", "-U__OPTIMIZE__", "-D__NO_INLINE__")
Question = tuple[str, str]  # form and expression


def _integers(form: str, expression: str) -> list[str]:
    if form == "integer":
        return [expression, f"({expression}) < 0"]
    return [expression] if form in ("unsigned", "int32") else []


def _units(form: str, expression: str) -> Iterator[str]:
    sort, length, *element = form.split(maxsplit=2)
    for at in range(int(length)):
        if sort == "string":
            yield f"((const {element[0]} *)({expression}))[{at}]"
        else:  # some releases of clang know a null pointer, but not its bytes
            byte = f"((const unsigned char *)&{expression})[{at}]"
            pointer = f"(unsigned long long)((void *const *)&{expression})[{at // 8}]"
            yield f"(__builtin_constant_p({byte}) ? {byte} : {pointer} >> {at % 8 * 8} & 255)"


def _string_reader(name: str, form: str, expression: str) -> str:
    """C does not count a string's characters or an object's bytes as constants, but the optimizer knows them."""
    reads = (f'__asm__(".long %c0" :: "i"((int){unit}));' for unit in _units(form, expression))
    return f'void {name}_reader(void) {{ __asm__("\\n{name}:"); {"".join(reads)} }}'


def _source(questions: dict[int, Question], preamble: Iterable[str]) -> tuple[str, list[int | None]]:
    """One line for each question, so that a complaint can be traced to it."""
    lines: list[tuple[int | None, str]] = [(None, line) for line in preamble]
    lines.append((None, "const unsigned long long cudagen_integers[] = {"))
    for index, question in questions.items():
        if integers := _integers(*question):
            lines.append((index, "".join(f"(unsigned long long)({entry}), " for entry in integers)))
    lines.append((None, "1};"))
    for index, (form, expression) in questions.items():
        name = f"cudagen_{index}"
        if form in ("float", "symbol"):
            lines.append(
                (
                    index,
                    f"const double {name} = {expression};"
                    if form == "float"
                    else f"const void *const {name} = &{expression};",
                )
            )
        elif form.startswith(("string", "object")):
            lines.append((index, _string_reader(name, form, expression)))
        elif form == "bytes":
            lines.append((index, f"const {expression.format(name)};"))
    return "".join(f"{line}\n" for _, line in lines), [index for index, _ in lines]


def _objects(assembly: str) -> dict[str, bytearray | str]:
    """Each object's bytes, or the symbol whose address it holds."""
    objects: dict[str, bytearray | str] = {}
    name = ""
    for label, directive, operand in _LINE.findall(assembly):
        if label:
            objects[name := label] = bytearray()
        elif directive not in _DATA_SIZES and directive not in ("zero", "space"):
            name = name if directive == "set" else ""
        elif name and isinstance(data := objects[name], bytearray):
            if not operand.lstrip("-")[:1].isdigit():
                objects[name] = operand.strip('"')
            elif size := _DATA_SIZES.get(directive):
                data += (int(operand, 0) % (1 << 8 * size)).to_bytes(size, "little")
            else:
                data += bytes(int(operand.partition(",")[0], 0))
    return objects


def _answers(questions: dict[int, Question], assembly: str) -> Iterator[tuple[int, object]]:
    objects = _objects(assembly)
    table = objects.get("cudagen_integers")
    if not isinstance(table, bytearray):
        raise InputError(
            "cannot read this compiler's assembly", remedy="Set CC to gcc or clang, for Linux or with --target."
        )
    integers = (number for (number,) in struct.iter_unpack("<Q", table))
    for index, (form, expression) in questions.items():
        values, data = [next(integers) for _ in _integers(form, expression)], objects.get(f"cudagen_{index}", "")
        if form == "integer":
            yield index, values[0] - (values[1] << 64)
        elif values:
            yield index, values[0] % (1 << (32 if form == "int32" else 64))
        elif isinstance(data, str):
            yield index, data
        elif form.startswith(("string", "object")):
            yield index, [unit for (unit,) in struct.iter_unpack("<I", data)]
        else:
            yield index, repr(struct.unpack("<d", data)[0]) if form == "float" else data.hex()


def evaluate(
    compiler: Compiler, questions: Sequence[Question], preamble: Sequence[str], names: Collection[str]
) -> list[object]:
    """An answer for each question, or the compiler's complaint about it. `names` are those that the header declares."""
    ignored = [f"-D{keyword}=" for keyword in _IGNORED if keyword not in names]
    answers: dict[int, object] = {}
    lines = list(preamble)
    # Each error is wanted, and at our line rather than inside a macro.
    every_error = ["-ferror-limit=0"] if is_clang(compiler.command) else ["-ftrack-macro-expansion=0"]
    for _ in range(_MOST_ATTEMPTS):
        remaining = {index: question for index, question in enumerate(questions) if index not in answers}
        source, owners = _source(remaining, lines)
        outcome = compiler.run(*_FLAGS, *_OPTIMIZED, *ignored, *every_error, source=source)
        if outcome.ok:
            answers.update(_answers(remaining, outcome.output))
            return [answers[index] for index in range(len(questions))]
        complaints = [
            (location.line - 1, message) for location, message in outcome.complaints() if location.file == "<stdin>"
        ]
        if not complaints:
            break
        for line, message in reversed(complaints):
            if line < len(lines):
                lines[line] = ""
            elif (owner := owners[min(line, len(owners) - 1)]) is not None:
                answers[owner] = f"an error ({message})"
    raise rejection(outcome, compiler)
