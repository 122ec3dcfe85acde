"""Narrows the changes to those that a user's code meets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..binding.spelling import python_name
from ..diagnostics import Location
from .changes import Change


def touching(changes: Sequence[Change], used: Mapping[str, Sequence[Location]]) -> list[Change]:
    def uses(names: Iterable[str]) -> list[tuple[Location, str]]:
        return sorted((place, name) for name in map(python_name, set(names)) for place in used.get(name, ()))

    touched = []
    for change in changes:
        # A member's name, such as `flags`, says nothing unless the code also gets at its record.
        if of_record := uses([*change.names, *change.reached_by]):
            found = dict.fromkeys([*uses(change.members), *of_record])
            touched.append(replace(change, uses=tuple(found)))
    return touched
