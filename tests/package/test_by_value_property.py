"""Random small records go to compiled C and back: as arguments, results and callback arguments."""

import os
import random
import re

import pytest

from helpers import bind, cudagen, write

SCALARS = ["char", "short", "int", "long long", "float", "float", "double", "double"]
COUNT = 120


def random_body(rng, path, depth=0):
    """A record's text, and the members that hold its value: of a union, only one."""
    union, members, leaves = rng.random() < 0.3, [], []
    for index in range(rng.randint(1, 3)):
        name, kind = f"m{index}", rng.random()
        if kind < 0.2 and depth < 2:
            text, inner = random_body(rng, f"{path}.{name}", depth + 1)
            members.append(f"{text} {name};")
        elif kind < 0.4:
            members.append(f"{rng.choice(SCALARS)} {name}[2];")
            inner = [f"{path}.{name}[0]", f"{path}.{name}[1]"]
        else:
            members.append(f"unsigned {name} : 7;" if kind < 0.5 else f"{rng.choice(SCALARS)} {name};")
            inner = [f"{path}.{name}"]
        leaves.append(inner)
    attribute = rng.choice(["", "", "", "", "", "", "__attribute__((aligned(16)))", "__attribute__((packed))"])
    held = rng.choice(leaves) if union else [leaf for inner in leaves for leaf in inner]
    return f"{'union' if union else 'struct'} {attribute} {{ {' '.join(members)} }}", held


def sample(rng, index):
    body, leaves = random_body(rng, "r")
    before = [rng.choice(["long long", "double"]) for _ in range(rng.choice([0, 1, 4, 7, 12, 16]))]
    parameters = ", ".join([*(f"{type_} a{at}" for at, type_ in enumerate(before)), f"t{index} r", "int i", "float f"])
    checks = [f"a{at} == {at + 1}" for at in range(len(before))] + [
        f"{leaf} == {at + 3}" for at, leaf in enumerate(leaves)
    ]
    header = f"""typedef {body} t{index};
t{index} make{index}(void);
int take{index}({parameters});
typedef int (*callback{index})({parameters});
int call{index}(callback{index} function);
"""
    fill = "".join(f"{leaf} = {at + 3};" for at, leaf in enumerate(leaves))
    passed = "".join(f"{at + 1}, " for at in range(len(before)))
    source = f"""
t{index} make{index}(void) {{ t{index} r; __builtin_memset(&r, 0, sizeof r); {fill} return r; }}
int take{index}({parameters}) {{ return {" && ".join(checks)} && i == -1 && f == 0.5; }}
int call{index}(callback{index} function) {{ return function({passed}make{index}(), -1, 0.5); }}
"""
    return header, source, len(before), leaves


@pytest.mark.parametrize("seed", range(int(os.environ.get("CUDAGEN_TEST_SEEDS", "2"))))
def test_records_survive_calls_or_are_refused(tmp_path, seed):
    rng = random.Random(seed)
    samples = [sample(rng, index) for index in range(COUNT)]
    header = write(tmp_path / "calls.h", "".join(entry[0] for entry in samples))
    refusal = cudagen("--header", header, "-o", tmp_path, "--emit", "python", status=None).stderr
    skipped = re.findall(r"--skip (\w+)", refusal)
    m = bind(tmp_path, header, *(f"--skip={name}" for name in skipped), source="".join(entry[1] for entry in samples))
    bound = [index for index in range(COUNT) if hasattr(m, f"take{index}")]
    assert len(bound) > 0.8 * COUNT
    for index in bound:
        text, _, before, leaves = samples[index]
        take, record = getattr(m, f"take{index}"), getattr(m, f"make{index}")()
        assert [eval(leaf, {"r": record}) for leaf in leaves] == list(range(3, len(leaves) + 3)), text
        assert take(*range(1, before + 1), record, -1, 0.5) == 1, text
        assert getattr(m, f"call{index}")(getattr(m, f"callback{index}")(lambda *a, f=take: f(*a))) == 1, text
