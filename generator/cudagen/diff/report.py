"""The changes as text, Markdown, JSON, or a few lines."""

import itertools
import json
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .. import ir
from ..phrases import counted, some
from .changes import Change, Kind

_WIDTH = 110
_MOST_NEW, _MOST_USES = 3, 5
_NEW = (Kind.NEW_FUNCTION, Kind.NEW_TYPE, Kind.NEW_VALUE)


class Report(NamedTuple):
    old: ir.Api
    new: ir.Api
    changes: Sequence[Change]
    untouched: int | None = None  # with --used-in, how many are not shown
    one_of_several: bool = False

    @property
    def breaking(self) -> bool:
        return any(change.kind.breaking for change in self.changes)

    @property
    def heading(self) -> str:
        breaking = sum(1 for change in self.changes if change.kind.breaking)
        others = len(self.changes) - breaking
        verdict = counted(breaking, "breaking change") if breaking else "no breaking change"
        verdict = f"{verdict}, {counted(others, 'other')}" if others else verdict if breaking else "no change"
        if self.untouched is not None:
            verdict += f" in what this code uses ({self.untouched} elsewhere)"
        if self.old.cuda and self.new.cuda and self.old.cuda != self.new.cuda:
            return f"CUDA {self.old.cuda} to {self.new.cuda}: {verdict}"
        if self.one_of_several:
            return f"CUDA {self.new.cuda}: {verdict}"
        return verdict[0].upper() + verdict[1:]

    @property
    def notes(self) -> list[str]:
        old, new = self.old.options, self.new.options
        differing = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
        return [f"The packages were made with different options: {', '.join(differing)}."] if differing else []

    def parts(self) -> Iterator[tuple[str, list["_Section"]]]:
        for breaking, changes in itertools.groupby(self.changes, lambda change: change.kind.breaking):
            groups = itertools.groupby(changes, lambda change: (change.module, change.kind))
            yield "Breaking" if breaking else "Not breaking", [_Section(*key, list(group)) for key, group in groups]


class _Section(NamedTuple):
    module: str
    kind: Kind
    changes: list[Change]

    @property
    def tally(self) -> str:
        return f"{counted(len(self.changes), self.kind.noun)} {self.kind.predicate}"

    @property
    def names(self) -> list[str]:
        return [change.name for change in self.changes]

    @property
    def explained(self) -> list[Change]:
        """Those that need a line of their own."""
        return [change for change in self.changes if _details(change) or change.uses]

    @property
    def bare(self) -> list[str]:
        return [change.name for change in self.changes if not (_details(change) or change.uses)]


def _details(change: Change) -> str:
    where = [f"only on {' and '.join(change.platforms)}"] if change.platforms else []
    return "; ".join([*where, *change.details])


def _uses(change: Change, most: int | None) -> list[str]:
    lines = [f"{place}: {name}" for place, name in change.uses[:most]]
    if len(lines) < len(change.uses):
        lines.append(f"and {len(change.uses) - len(lines)} more")
    return lines


def _wrapped(text: str, indent: int, hanging: int = 0) -> list[str]:
    first, later = " " * indent, " " * (indent + hanging)
    return textwrap.wrap(
        text, _WIDTH, initial_indent=first, subsequent_indent=later, break_long_words=False, break_on_hyphens=False
    )


def _text(report: Report) -> str:
    lines = [report.heading, *report.notes]
    for title, sections in report.parts():
        lines += ["", title.upper()]
        for section in sections:
            heading = f"{section.module}: {section.tally}"
            if not (section.explained or section.kind.breaking):
                lines += _wrapped(
                    f"{heading}: {some(section.names, _MOST_NEW if section.kind in _NEW else None)}", 0, 4
                )
                continue
            if section.kind.breaking:
                lines.append("")
            lines += [heading, *_wrapped(", ".join(section.bare), 2)]
            for change in section.explained:
                lines += _wrapped(": ".join(filter(None, (change.name, _details(change)))), 2, 4)
                lines += [f"      {use}" for use in _uses(change, _MOST_USES)]
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|~]", r"\\\g<0>", " ".join(text.split()).replace("->", "→"))


def _markdown(report: Report) -> str:
    lines = [f"## {report.heading}", *(f"\n{_escaped(note)}" for note in report.notes)]
    for title, sections in report.parts():
        lines += ["", f"### {title}"]
        for section in sections:
            body = ["- " + ", ".join(f"`{name}`" for name in section.bare)] if section.bare else []
            for change in section.explained:
                body.append(": ".join(filter(None, (f"- `{change.name}`", _escaped(_details(change))))))
                body += [f"  - {_escaped(use)}" for use in _uses(change, None)]
            heading = f"{section.module}: {section.tally}"
            if section.kind in _NEW:
                lines += ["", f"<details><summary>{heading}</summary>", "", *body, "", "</details>"]
            else:
                lines += ["", f"**{_escaped(heading)}**", "", *body]
    return "\n".join(lines)


def _json(reports: Sequence[Report]) -> str:
    changes = [
        {
            "module": change.module,
            "releases": [report.old.cuda, report.new.cuda],
            "kind": change.kind.name.lower(),
            "breaking": change.kind.breaking,
            "name": change.name,
            "names": change.names,
            "platforms": change.platforms,
            "details": change.details,
            **change.facts,
            "uses": [{"file": place.file, "line": place.line, "name": name} for place, name in change.uses],
        }
        for report in reports
        for change in report.changes
    ]
    newest = reports[-1]
    old, new = ({"cuda": api.cuda, "cudagen": api.cudagen, "options": api.options} for api in (newest.old, newest.new))
    breaking = any(report.breaking for report in reports)
    return json.dumps({"old": old, "new": new, "breaking": breaking, "changes": changes}, indent=1)


FORMS: dict[str, Callable[[Sequence[Report]], str]] = {
    "text": lambda reports: "\n\n".join(map(_text, reports)),
    "markdown": lambda reports: "\n\n".join(map(_markdown, reports)),
    "json": _json,
}


def summary_lines(reports: Sequence[Report]) -> list[str]:
    lines = []
    for report in reports:
        lines.append(report.heading)
        for title, sections in report.parts():
            for module, group in itertools.groupby(sections, lambda section: section.module):
                lines += _wrapped(f"{title}, in {module}: {'; '.join(section.tally for section in group)}", 2, 4)
    if reports:
        lines += [*reports[0].notes, "cudagen diff OLD NEW names them. OLD can be the earlier api.json alone."]
    return lines
