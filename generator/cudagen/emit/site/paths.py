"""File names that are safe in a URL and distinct on a disk that ignores case."""

import re

_LONGEST = 180
_UNSAFE = re.compile(r"[^A-Za-z0-9_.]")


class Paths:
    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def claim(self, folder: str, stem: str) -> str:
        """The second of two names that differ only in case gets `-2`."""
        path = f"{folder}/{_UNSAFE.sub('_', stem)[:_LONGEST]}"
        count = self._uses[path.lower()] = self._uses.get(path.lower(), 0) + 1
        return f"{path}.html" if count == 1 else f"{path}-{count}.html"
