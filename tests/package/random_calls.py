"""Seeded random functions that take and return records by value. Needs only the standard library."""

import random
from typing import NamedTuple

COUNT = 120
_MIXED = ["char", "short", "int", "long long", "float", "float", "double", "double"]
# Each convention has rules of its own for records of one floating type, or of odd sizes.
_PALETTES = [_MIXED, _MIXED, _MIXED, ["float"], ["double"], ["char"], ["int", "long long"]]
_ALIGNED = "__attribute__((aligned(16)))"


class Sample(NamedTuple):
    header: str
    source: str
    leaves: list  # the members that hold the record's value: of a union, only one
    arguments: list  # a number, or None for the record


def random_body(rng, scalars, path, depth=0):
    union, members, leaves = rng.random() < 0.3, [], []
    for index in range(rng.randint(1, 3)):
        name, kind = f"m{index}", rng.random()
        inner = [f"{path}.{name}"]
        if kind < 0.2 and depth < 2:
            text, inner = random_body(rng, scalars, f"{path}.{name}", depth + 1)
            members.append(f"{text} {name};")
        elif kind < 0.4:
            members.append(f"{rng.choice(scalars)} {name}[2];")
            inner = [f"{path}.{name}[0]", f"{path}.{name}[1]"]
        elif kind < 0.5 and scalars is _MIXED:
            members.append(f"unsigned {name} : 7;")
        else:
            alignment = f"_Alignas({rng.choice([8, 16])}) " if rng.random() < (0.03 if index else 0.15) else ""
            members.append(f"{alignment}{rng.choice(scalars)} {name};")
        leaves.append(inner)
    attribute = rng.choice(["", "", "", "", "", "", "", "", _ALIGNED, "__attribute__((packed))"])
    held = rng.choice(leaves) if union else [leaf for inner in leaves for leaf in inner]
    return f"{'union' if union else 'struct'} {attribute} {{ {' '.join(members)} }}", held


def sample(rng, index):
    body, leaves = random_body(rng, rng.choice(_PALETTES), "r")
    record, choices = f"t{index}", rng.choice([["long long", "double"], ["long long", "double"], ["int"], ["float"]])
    types = [*(rng.choice(choices) for _ in range(rng.choice([0, 1, 4, 7, 9, 12, 16]))), record, "int", "float"]
    if rng.random() < 0.3:
        types += [record, "int"]
    parameters = ", ".join(f"{type_} a{at}" for at, type_ in enumerate(types))
    arguments = [None if type_ == record else at + 1 for at, type_ in enumerate(types)]
    header = f"""typedef {body} {record};
{record} make{index}(void);
int take{index}({parameters});
typedef int (*callback{index})({parameters});
int call{index}(callback{index} function);
"""
    # It wipes each record that it gets, which the caller must not notice.
    source = f"""
{record} make{index}(void) {{
    {record} r; __builtin_memset(&r, 0, sizeof r);
    {"".join(f"{leaf} = {at + 3};" for at, leaf in enumerate(leaves))} return r;
}}
#define GOOD{index}(r) ({" && ".join(f"{leaf} == {at + 3}" for at, leaf in enumerate(leaves))} && wipe(&r, sizeof r))
int take{index}({parameters}) {{
    return {" && ".join(f"a{at} == {value}" if value else f"GOOD{index}(a{at})" for at, value in enumerate(arguments))};
}}
int call{index}(callback{index} function) {{
    return function({", ".join(str(value or f"make{index}()") for value in arguments)});
}}
"""
    return Sample(header, source, leaves, arguments)


def samples(seed):
    rng = random.Random(seed)
    return [sample(rng, index) for index in range(COUNT)]


def c_text(seed):
    """The header, and the source that implements it."""
    wipe = "static int wipe(volatile void *p, int size) { while (size--) ((volatile char *)p)[size] = 0; return 1; }\n"
    return "".join(entry.header for entry in samples(seed)), wipe + "".join(entry.source for entry in samples(seed))


def call_all(module, seed):
    """Calls each function that the platform has. Returns their number."""
    called = 0
    for index, (text, _, leaves, numbers) in enumerate(samples(seed)):
        if not (take := getattr(module, f"take{index}", None)):
            continue
        record = getattr(module, f"make{index}")()
        assert take(*(number or record for number in numbers)) == 1, text
        assert [eval(leaf, {"r": record}) for leaf in leaves] == list(range(3, len(leaves) + 3)), text
        callback = getattr(module, f"callback{index}")(lambda *arguments, take=take: take(*arguments))
        assert getattr(module, f"call{index}")(callback) == 1, text
        called += 1
    return called
