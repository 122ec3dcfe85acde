"""Random prototypes with awkward names and random roles, with C that folds all that it is given into one number."""

import random
import struct
from dataclasses import dataclass, field

PRELUDE = """
typedef enum { OK, BAD } status;
typedef enum { RED, GREEN = 5, BLUE = -3 } colour;
typedef struct context_s *context;
typedef struct info { int a; double b; } info_t;
typedef int (*visit)(int value, void *user);
extern unsigned long long seen;
extern int failing;
"""
C_PRELUDE = """#include <string.h>
unsigned long long seen;
int failing;
#define SEE(x) (seen = seen * 31 + (unsigned long long)(long long)(x))
"""
# Python's keywords and builtins, the header's own names, and names that a wrapper might pick for itself.
NAMES = """from lambda in is None class len type max bytes list range isinstance self info status Error CudaError
    _status _result _uses _call _calls _usual _c_x _kinds _word _byref _type _made _more result values
    values_array values_size
    values_pointer values_held size count n made name record release until _context _colour _info x__ _""".split()  # noqa: SIM905
INTEGERS = {
    "signed char": "b", "unsigned char": "B", "short": "h", "unsigned short": "H", "int": "i", "unsigned int": "I",
    "long long": "q", "unsigned long long": "Q",
}  # fmt: skip
NOTHING = object()


@dataclass
class Parameter:
    type: str
    name: str
    role: str = ""
    given: object = NOTHING  # a function of the module
    returned: object = NOTHING  # the same

    @property
    def c(self):
        return f"c_{self.name}"


@dataclass
class Function:
    name: str
    result: str
    parameters: list = field(default_factory=list)
    statements: list = field(default_factory=list)
    numbers: list = field(default_factory=list)  # what C sees, in order
    effects: list = field(default_factory=list)  # functions that are true after the call

    def prototype(self, in_c=False):
        listed = ", ".join(f"{entry.type} {entry.c if in_c else entry.name}" for entry in self.parameters)
        return f"{self.result} {self.name}({listed})"

    @property
    def definition(self):
        ending = {"status": "return failing;", "void": ""}.get(self.result, "return -77;")
        return f"{self.prototype(in_c=True)} {{ seen = 0; {' '.join(self.statements)} {ending} }}"

    @property
    def roles(self):
        listed = (
            f"{entry.type} {entry.name}" + (f" = {entry.role}" if entry.role else "") for entry in self.parameters
        )
        return f"roles.{self.name} = '{'; '.join(listed)}'"

    @property
    def seen(self):
        total = 0
        for number in self.numbers:
            total = (total * 31 + number) % 2**64
        return total


class Builder:
    """Each `add_` method adds the parameters of one role."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.function = Function(f"f{seed}", self.random.choice(["status"] * 3 + ["void", "long long"]))
        self.names = self.random.sample(NAMES, len(NAMES))
        adders = [getattr(self, name) for name in dir(self) if name.startswith("add_")]
        for add in self.random.choices(adders, k=self.random.randint(1, 5)):
            add()
        self.random.shuffle(self.function.parameters)

    def parameter(self, type_, role="", given=NOTHING, returned=NOTHING):
        def of_module(value):
            return value if value is NOTHING or getattr(value, "__name__", "") == "<lambda>" else lambda _: value

        self.function.parameters.append(Parameter(type_, self.names.pop(), role, of_module(given), of_module(returned)))
        return self.function.parameters[-1]

    def c(self, statement, *numbers):
        self.function.statements.append(statement)
        self.function.numbers += numbers

    def integers(self, count=1):
        type_, code = self.random.choice(list(INTEGERS.items()))
        size = struct.calcsize(code)
        edges = [bytes(size), b"\xff" * size, bytes(size - 1) + b"\x80", self.random.randbytes(size)]
        return type_, [struct.unpack(code, self.random.choice(edges))[0] for _ in range(count)]

    def counter(self, pointer="", **more):
        return self.parameter(self.random.choice(["int", "unsigned short", "unsigned long long"]) + pointer, **more)

    def add_integer(self):
        type_, (number,) = self.integers()
        self.c(f"SEE({self.parameter(type_, given=number).c});", number)

    def add_float(self):
        self.c(f"SEE(4 * {self.parameter(self.random.choice(['float', 'double']), given=-2.25).c});", -9)

    def add_enum(self):
        self.c(f"SEE({self.parameter('colour', given=self.random.choice([-3, lambda t: t.BLUE])).c});", -3)

    def add_handle(self):
        given = self.random.choice([2**40, lambda t: t.context(2**40)])
        self.c(f"SEE({self.parameter('context', given=given).c});", 2**40)

    def add_record(self):
        type_, role, dot = self.random.choice([("info_t", "", "."), ("const info_t*", "in", "->")])
        name = self.parameter(type_, role, lambda t: t.info(4, 8.0)).c
        self.c(f"SEE({name}{dot}a); SEE({name}{dot}b);", 4, 8)

    def add_fixed(self):
        self.c(f"SEE({self.parameter('int', 'fixed(GREEN * 2)').c});", 10)

    def add_in_and_inout(self):
        type_, (number, later) = self.integers(2)
        if self.random.random() < 0.5:
            self.c(f"SEE(*{self.parameter(f'const {type_}*', 'in', number).c});", number)
        else:
            name = self.parameter(f"{type_}*", "inout", number, later).c
            self.c(f"SEE(*{name}); *{name} = {later % 2**64}ULL;", number)

    def add_string(self):
        given = self.random.choice(["é" * 3, None])
        name = self.parameter("const char*", "string?", given).c
        self.c(f"SEE({name} ? strlen({name}) : 99);", 6 if given else 99)

    def add_array(self):
        type_, numbers = self.integers(self.random.choice([0, 1, 3, 20]))
        count, const = self.counter(), self.random.choice(["const ", ""])
        name = self.parameter(f"{const}{type_}*", f"array({count.name})", numbers).c
        self.c(f"for (int at = 0; at < {count.c}; at++) SEE({name}[at]);", *numbers)

    def add_memory(self):
        size, data = self.counter(given=3), bytearray(self.random.randbytes(6))
        if self.random.random() < 0.5:
            name = self.parameter("const void*", f"read(2 * {size.name})", bytes(data)).c
            self.c(f"SEE(((unsigned char *){name})[2 * {size.c} - 1]);", data[5])
        else:
            self.c(f"memset({self.parameter('void*', f'write(2 * {size.name})', data).c}, 7, 2 * {size.c});")
            self.function.effects.append(lambda: data == b"\7" * 6)

    def add_data(self):
        size = self.counter()
        name = self.parameter("const void*", f"data({size.name})", b"abc").c
        self.c(f"SEE({size.c}); SEE(((char *){name})[2]);", 3, ord("c"))

    def add_callback(self):
        user, marker = self.parameter("void*", given=NOTHING), object()
        user.given = lambda _: marker

        def visit(value, got):
            return value + 1 if got is marker else 0

        self.c(f"SEE({self.parameter('visit', f'callback_once({user.name})', visit).c}(41, {user.c}));", 42)

    def add_out(self):
        type_, (number,) = self.integers()
        type_, in_c, returned = self.random.choice(
            [
                (type_, f"{number % 2**64}ULL", number),
                ("double", "1.5", 1.5),
                ("colour", "BLUE", lambda t: t.BLUE),
                ("context", "(context)(1LL << 40)", lambda t: t.context(2**40)),
                ("info_t", "(info_t){3, 0.5}", lambda t: t.info(3, 0.5)),
                ("const char*", '"word"', "word"),
            ]
        )
        self.c(f"*{self.parameter(f'{type_}*', 'out', returned=returned).c} = {in_c};")

    def add_text(self):
        size = self.counter()
        name = self.parameter("char*", f"text({size.name}, 9)", returned="x" * 8).c
        self.c(f"memset({name}, 'x', {size.c} - 1); {name}[{size.c} - 1] = 0;")

    def add_list(self):
        type_, numbers = self.integers(3)
        way = self.random.choice(["list", "query"])
        count = self.counter(given=3) if way == "list" else self.counter("*")
        name = self.parameter(f"{type_}*", f"{way}({count.name})", returned=numbers).c
        filling = " ".join(f"{name}[{at}] = {number % 2**64}ULL;" for at, number in enumerate(numbers))
        self.c(f"if ({name}) {{ {filling} }}" + (f" *{count.c} = 3;" if way == "query" else ""))


def random_functions(count):
    """A query calls twice, so beside a callback for one call it is refused."""
    built = (Builder(seed).function for seed in range(count))
    return [made for made in built if not ("query(" in made.roles and "callback_once(" in made.roles)]
