"""One module for several CUDA releases, in which what they share stands once."""

import itertools
import re
import textwrap
from collections.abc import Hashable, Iterable, Mapping
from difflib import SequenceMatcher
from typing import TypeVar

from ..binding.spelling import literal
from .environment import render

_Part = TypeVar("_Part", bound=Hashable)
_BETWEEN_DEFINITIONS = re.compile(r"\n\n\n+(?=\S)")


def _condition(having: tuple[str, ...], releases: Iterable[str]) -> str:
    """Empty for what all releases have."""
    if set(having) == set(releases):
        return ""
    return f"__release__ == {literal(having[0])}" if len(having) == 1 else f"__release__ in {literal(having)}"


def grouped(parts: Mapping[str, Iterable[_Part]]) -> list[tuple[str, list[_Part]]]:
    """Parts whose order does not matter, under the condition on which each applies. The shared ones come first."""
    having: dict[_Part, tuple[str, ...]] = {}
    for release, its_parts in parts.items():
        for part in its_parts:
            having[part] = (*having.get(part, ()), release)
    groups: dict[tuple[str, ...], list[_Part]] = {tuple(parts): []}
    for part, releases in having.items():
        groups.setdefault(releases, []).append(part)
    return [(_condition(releases, parts), group) for releases, group in groups.items() if group]


def interleaved(codes: Mapping[str, str]) -> str:
    """Code that does what each release's own does, statement for statement and in the same order."""
    merged: list[tuple[str, tuple[str, ...]]] = []
    for release, code in codes.items():
        blocks = _BETWEEN_DEFINITIONS.split(code.strip()) if code else []
        matcher = SequenceMatcher(None, [block for block, _ in merged], blocks, autojunk=False)
        earlier, merged = merged, []
        for verdict, start, end, own_start, own_end in matcher.get_opcodes():
            if verdict == "equal":
                merged += [(block, (*having, release)) for block, having in earlier[start:end]]
            else:
                merged += [*earlier[start:end], *((block, (release,)) for block in blocks[own_start:own_end])]
    runs = []
    for having, run in itertools.groupby(merged, lambda entry: entry[1]):
        blocks = [block for block, _ in run]
        if condition := _condition(having, codes):
            blocks = [f"if {condition}:\n\n" + textwrap.indent("\n\n".join(blocks), "    ")]
        runs += blocks
    return "\n\n\n".join(runs) + "\n"


def module_files(folder: str, module: str, code: str, heading: str, releases: Iterable[str]) -> dict[str, str]:
    """The public module, which chooses no release when it is imported, and the one that has the code."""
    body = f"_{module}_by_release"
    values = {"heading": heading, "releases": list(releases), "top": ".." if folder else "."}
    return {
        f"{folder}{module}.py": render("python/forwarding.py", body=body, **values),
        f"{folder}{body}.py": render("python/by_release.py", module=module, code=code, **values),
    }
