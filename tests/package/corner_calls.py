"""Calls by value that random ones seldom reach. Needs only the standard library."""

_TYPES = """
typedef struct { _Alignas(16) long long a; long long b; } wide;
typedef struct { _Alignas(16) double a; double b; } wide_floats;
typedef union { float all[2]; struct { _Alignas(8) float one; } padded; } gapped;
typedef struct { float a, b, none[0]; } tailed;
typedef struct { double a, b, c; int : 0; } ended;
typedef struct { char a, b, c; } three;
typedef struct { long long a, b, c; } large;
typedef int (*on_wide)(int i, wide w);
typedef struct { on_wide function; } holder;
"""


def _listed(pattern, count):
    return ", ".join(pattern.format(at) for at in range(count))


def _many(count):
    condition = " && ".join(f"r{at}.c == {at}" for at in range(count))
    return _listed("large r{}", count), condition, _listed("m.large(c={})", count)


# The parameters, what C requires of them, and the arguments.
CALLS = {
    "after_int": ("int i, wide w", "w.a == 2 && w.b == 3", "1, m.wide(2, 3)"),
    "after_two_ints": ("int i, int j, wide w", "w.a == 2 && w.b == 3", "0, 1, m.wide(2, 3)"),
    "odd_slot": (
        f"{_listed('double d{}', 9)}, {_listed('int i{}', 7)}, wide_floats w",
        "w.a == 2 && w.b == 3",
        "*range(16), m.wide_floats(2, 3)",
    ),
    "with_gap": ("gapped g, float f", "g.all[1] == 3 && f == 4", "m.gapped(all=(2, 3)), 4"),
    "with_tail": ("tailed t, float f", "t.b == 3 && f == 4", "m.tailed(2, 3), 4"),
    "with_unnamed_bits": ("ended e", "e.c == 3", "m.ended(1, 2, 3)"),
    "overwriting": ("three t", "t.c == 3 && !(*(volatile char *)&t.c = 0)", "kept"),
    "eight_large": _many(8),
    "twelve_large": _many(12),
    "through_holder": ("holder *h", "!h", "None"),
}
REFUSED_ON_ARM = ["after_int", "odd_slot", "with_unnamed_bits", "twelve_large", "through_holder"]
HEADER = _TYPES + "".join(f"int {name}({parameters});\n" for name, (parameters, _, _) in CALLS.items())
SOURCE = "".join(f"int {name}({parameters}) {{ return {test}; }}\n" for name, (parameters, test, _) in CALLS.items())


def call_all(module):
    """Returns the names that the platform lacks."""
    kept = module.three(1, 2, 3)
    for name, (_, _, arguments) in CALLS.items():
        if getattr(module, name):
            assert eval(f"m.{name}({arguments})", {"m": module, "kept": kept}) == 1, name
    assert kept.c == 3
    return [name for name in CALLS if not getattr(module, name)]
