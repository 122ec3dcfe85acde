"""Seeded random C: records and constant expressions."""

import random

INTEGERS = {
    "_Bool": 1,
    "char": 8,
    "signed char": 8,
    "unsigned char": 8,
    "short": 16,
    "unsigned short": 16,
    "int": 32,
    "unsigned": 32,
    "long": 32,  # as wide as every platform allows
    "unsigned long": 32,
    "long long": 64,
    "unsigned long long": 64,
}
OTHERS = ["float", "double", "void *", "long double", "enum small", "enum plain", "wide_int", "loose_long"]
PRELUDE = """
enum __attribute__((packed)) small { SMALL_A, SMALL_B = 200 };
enum plain { PLAIN_A = -1, PLAIN_B };
typedef int wide_int __attribute__((aligned(16)));
typedef long long loose_long __attribute__((aligned(2)));
"""


class Records:
    def __init__(self, seed):
        self.random, self.fields, self.defined = random.Random(seed), 0, []

    def chance(self, probability):
        return self.random.random() < probability

    def maybe(self, text, probability):
        return text if self.chance(probability) else ""

    def attributes(self):
        packed = self.maybe(" __attribute__((packed))", 0.15)
        return packed + self.maybe(f" __attribute__((aligned({1 << self.random.randrange(7)})))", 0.12)

    def member(self, depth):
        self.fields += 1
        name = f"f{self.fields}"
        if self.chance(0.3):
            type_, bits = self.random.choice(list(INTEGERS.items()))
            if self.chance(0.2):
                return f"{type_} : {self.random.choice([0, self.random.randint(1, bits)])};"
            return f"{type_} {name} : {self.random.randint(1, bits)}{self.maybe(' __attribute__((packed))', 0.1)};"
        if depth < 2 and self.chance(0.2):
            return f"{self.record('', depth + 1)} {self.maybe(name, 0.5)};"
        type_ = self.random.choice(self.defined if self.defined and self.chance(0.15) else [*INTEGERS, *OTHERS])
        lengths = (self.random.randint(1, 3) for _ in range(2) if type_ != "wide_int" and self.chance(0.15))
        return f"{type_} {name}{''.join(f'[{length}]' for length in lengths)}{self.attributes()};"

    def record(self, tag, depth=0, keyword=""):
        self.fields += 1
        members = [f"char f{self.fields};", *(self.member(depth) for _ in range(self.random.randint(1, 5)))]
        self.random.shuffle(members)
        keyword = keyword or ("union" if self.chance(0.25) else "struct")
        before, after = self.random.sample([self.attributes(), ""], 2)
        return f"{keyword}{before} {tag} {{ {' '.join(members)} }}{after}"

    def header(self, count):
        lines = [PRELUDE]
        for index in range(count):
            keyword = "union" if self.chance(0.2) else "struct"
            text = f"{self.record(f'r{index}', keyword=keyword)};"
            if self.chance(0.2):
                text = f"#pragma pack(push, {1 << self.random.randrange(5)})\n{text}\n#pragma pack(pop)"
            lines.append(text)
            self.defined = [*self.defined[:20], f"{keyword} r{index}"]
        return "\n".join([*lines, ""])


class Expressions:
    """Integer expressions whose value C defines, or gcc and clang both do."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def literal(self):
        pick = self.random.choice
        number = pick([0, 1, 2, 7, 127, 128, 255, 65535, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**63 - 1])
        spelled = pick([str(number), hex(number), f"0{number:o}"]) + pick(["", "", "u", "l", "UL", "ll", "ULL"])
        other = [
            "'a'",
            r"'\377'",
            r"'\x7f'",
            "sizeof(long)",
            "sizeof(int[3])",
            "PLAIN_A",
            "SMALL_B",
            "(int)2.9",
            "L'x'",
        ]
        return pick([spelled, spelled, spelled, pick(other)])

    def integer(self, depth):
        pick = self.random.choice
        if not depth:
            return self.literal()
        left, right = self.integer(depth - 1), self.integer(self.random.randrange(depth))
        return pick(
            [
                f"({left} {pick('+ - * & | ^ < > <= >= == != && ||'.split())} {right})",  # noqa: SIM905
                f"({left} {pick('+-*&|^')} {right})",
                f"({left} {pick('/%')} {pick(['3', '-7', '5u', '-2LL', '9ULL'])})",
                f"({left} {pick(['<<', '>>'])} {self.random.randrange(32)})",
                f"({pick('-~!+')}{left})",
                f"(({pick(list(INTEGERS))}){left})",
                f"({self.literal()} ? {left} : {right})",
                f"({left} + sizeof({right}))",
            ]
        )

    def floating(self):
        pick = self.random.choice
        literals = ["0.1f", "1e-3", "3.5", "16777217.0f", "0x1.8p-2", "1e30f", "1e-42f", ".3", "7.F"]
        operand = f"({pick(['float', 'double'])}){self.integer(1)}"
        return f"({pick([operand, self.integer(1)])} {pick('+-*/')} {pick(literals)} {pick('+-*')} {pick(literals)})"

    def header(self, count):
        macros = (f"#define M{at} {self.integer(3) if at % 5 else self.floating()}" for at in range(count))
        return "\n".join([PRELUDE, *macros, ""])
