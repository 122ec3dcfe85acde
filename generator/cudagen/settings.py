"""What one generation is asked to do."""

import keyword
import re
from dataclasses import dataclass
from pathlib import Path

from .diagnostics import InputError

OUTPUTS = ("python", "stubs", "html")


@dataclass(frozen=True)
class Settings:
    headers: tuple[str, ...] = ()
    output: Path = Path("generated")
    package: str = "cuda_sys"
    includes: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    toolkits: tuple[Path, ...] = ()
    cuda: tuple[str, ...] = ()
    profiles: tuple[Path, ...] = ()
    library: str = ""
    emit: tuple[str, ...] = OUTPUTS
    docstrings: bool = False
    skip: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    used_in: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        if not (self.package.isascii() and self.package.isidentifier()) or keyword.iskeyword(self.package):
            raise InputError(f"--package {self.package!r} is not a Python name", remedy="Use letters, digits and _.")
        if self.package.lower() == "html":
            raise InputError("--package html would share a folder with the pages", remedy="Choose another name.")
        for define in self.defines:
            if not re.fullmatch(r"[A-Za-z_]\w*(\(.*\))?(=.*)?", define):
                raise InputError(f"-D {define!r} is not NAME or NAME=VALUE")
        for release in self.cuda:
            if not re.fullmatch(r"[0-9]{2}\.[0-9]+(\.[0-9]+)?", release):
                raise InputError(f"--cuda {release!r} is not a release", remedy="Write it as 12.9, or as 12.9.1.")
        self.patterns()

    @property
    def subset(self) -> bool:
        return bool(self.allow or self.used_in)

    def patterns(self) -> list[re.Pattern[str]]:
        try:
            return [re.compile(pattern) for pattern in self.allow]
        except re.error as error:
            raise InputError(f"--allow {error.pattern!r} is not a regular expression: {error}") from None

    def recorded(self) -> dict[str, list[str] | bool | str]:
        """The options that shape a package, less the paths of this machine."""
        options: dict[str, list[str] | bool | str] = {
            "defines": list(self.defines),
            "profiles": [path.name for path in self.profiles],
            "library": Path(self.library).name,
            "docstrings": self.docstrings,
            "skip": sorted(set(self.skip)),
            "allow": sorted(set(self.allow)),
            "used_in": bool(self.used_in),
        }
        return {name: value for name, value in options.items() if value}
