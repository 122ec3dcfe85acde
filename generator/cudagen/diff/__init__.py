"""`cudagen diff`: what differs between two generated packages, and whose code it touches."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .. import ir
from ..diagnostics import InputError, Location
from ..ir import api_json
from .package_changes import compare_packages
from .releases import differing_names, pairs_between, pairs_within
from .report import FORMS, Report, summary_lines

Used = Mapping[str, Sequence[Location]] | None


def _report(old: ir.Api, new: ir.Api, used: Used) -> Report:
    changes = compare_packages(old, new)
    if used is None:
        return Report(old, new, changes)
    from .touched import touching

    shown = touching(changes, used)
    return Report(old, new, shown, len(changes) - len(shown))


def run_diff(old: Path, new: Path | None, used: Used, form: str) -> tuple[str, bool]:
    """The report as text, markdown or json, and whether anything in it is breaking."""
    before = api_json.load(old)
    pairs = pairs_between(before, api_json.load(new)) if new else pairs_within(before)
    if not pairs:
        raise InputError(f"{old} has a single release", remedy="Name a second package to compare it with.")
    reports = [_report(*pair, used)._replace(one_of_several=len(pairs) > 1) for pair in pairs]
    return FORMS[form](reports), any(report.breaking for report in reports)


def summarize(old: ir.Api, new: ir.Api) -> list[str]:
    """The few lines that a regeneration prints. Empty if no declaration changed."""
    pairs = pairs_between(old, new)
    reports = (_report(*pair, None)._replace(one_of_several=len(pairs) > 1) for pair in pairs)
    return summary_lines([report for report in reports if report.changes])


def summarize_releases(api: ir.Api, used: Used, most: int | None) -> Iterator[str]:
    """The names that differ between a package's releases."""
    for old, new in pairs_within(api):
        yield from differing_names(old, new, _report(old, new, used).changes, most)
