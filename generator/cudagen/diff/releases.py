"""Which releases to compare, of two packages or within one."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .. import ir
from ..phrases import some
from .changes import Change, Kind

_ONLY_NEWER = (Kind.NEW_FUNCTION, Kind.NEW_TYPE, Kind.NEW_VALUE)
_ONLY_ADVICE = (Kind.DEPRECATED, Kind.NO_ROLES)


def _major(api: ir.Api) -> int:
    major = api.cuda.partition(".")[0]
    return int(major) if major.isdecimal() else 0


def pairs_between(old: ir.Api, new: ir.Api) -> list[tuple[ir.Api, ir.Api]]:
    """By major version. One that only one of the packages has is held against the nearest in the other."""
    before, after = old.releases, new.releases

    def nearest(api: ir.Api, others: Sequence[ir.Api]) -> int:
        return min(range(len(others)), key=lambda at: abs(_major(others[at]) - _major(api)))

    pairs = {(nearest(api, before), at) for at, api in enumerate(after)}
    pairs |= {(at, nearest(api, after)) for at, api in enumerate(before)}
    return [(before[first], after[second]) for first, second in sorted(pairs)]


def pairs_within(api: ir.Api) -> list[tuple[ir.Api, ir.Api]]:
    return list(itertools.pairwise(api.releases))


def differing_names(old: ir.Api, new: ir.Api, changes: Sequence[Change], most: int | None) -> Iterator[str]:
    labels = ["in both, but not alike", f"only in {old.cuda}", f"only in {new.cuda}"]
    names: dict[tuple[str, int], dict[str, None]] = defaultdict(dict)
    for change in changes:
        if change.kind not in _ONLY_ADVICE:
            label = 1 if change.kind is Kind.REMOVED else 2 if change.kind in _ONLY_NEWER else 0
            names[change.module, label][change.name] = None
    yield f"Names that differ between CUDA {old.cuda} and {new.cuda}{':' if names else ': none'}"
    for (module, label), found in sorted(names.items()):
        yield f"  {module}, {labels[label]}: {some(list(found), most)}"
