"""The release that first had each symbol, from a header that lists a typedef for each version."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .. import ir
from ..diagnostics import read_source
from ..profiles import Profile
from ..toolchain.toolkit import release

_SYMBOL = re.compile(r"(.*?)(?:_v(\d+))?(_pt(?:ds|sz))?")


def with_since(module: ir.Module, profile: Profile, folders: Sequence[Path]) -> ir.Module:
    paths = (folder / profile.since.file for folder in folders) if profile.since.file else ()
    path = next((path for path in paths if path.is_file()), None)
    if path is None:
        return module
    versions = defaultdict(set)
    try:
        for name, version, suffix in re.findall(profile.since.pattern, read_source(path)):
            versions[name, suffix].add(int(version))
    except (re.error, ValueError):
        raise profile.mistake("since.pattern", "expected a regex with groups for name, version and suffix") from None
    items = dict(module.items)
    for item in module.items.values():
        if isinstance(item, ir.Function) and (match := _SYMBOL.fullmatch(item.symbol)):
            known = sorted(versions[match[1], match[3] or ""])
            if known:  # `_v2` is the second; the per-thread forms began with the then newest
                items[item.name] = replace(item, since=release(known[min(int(match[2] or 1), len(known)) - 1]))
    return replace(module, items=items)
