"""`cudagen diff`: what differs between two generated packages, and whose code it touches."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from .. import ir
from ..diagnostics import Location
from ..ir import api_json
from .package_changes import compare_packages
from .report import FORMS, Report, summary_lines


def run_diff(old: Path, new: Path, used: Mapping[str, Sequence[Location]] | None, form: str) -> tuple[str, bool]:
    """The report as text, markdown or json, and whether anything in it is breaking."""
    before, after = api_json.load(old), api_json.load(new)
    changes = compare_packages(before, after)
    shown = changes
    if used is not None:
        from .touched import touching

        shown = touching(changes, used)
    report = Report(before, after, shown, len(changes) - len(shown) if used is not None else None)
    return FORMS[form](report), any(change.kind.breaking for change in shown)


def summarize(old: ir.Api, new: ir.Api) -> list[str]:
    """The few lines that a regeneration prints. Empty if no declaration changed."""
    changes = compare_packages(old, new)
    return summary_lines(Report(old, new, changes)) if changes else []
