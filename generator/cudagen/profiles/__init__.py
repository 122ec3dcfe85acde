"""What a header cannot say: libraries, statuses and parameter roles. docs/profiles.md gives the format."""

import re
import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from ..diagnostics import InputError, read_source
from ..schema import NOT_A_KEY, read_as
from .tables import Calls, CPlusPlus, Extra, Library, Since, Status, Types, Work

_BUILT_IN = Path(__file__).parent
_HELPERS = ("launch",)  # the modules in support/calls/ that have a function bound_<module>
_T = TypeVar("_T")


class Profile(NamedTuple):
    header: str
    module: str = ""
    folder: str = ""
    title: str = ""
    selected_by: Sequence[str] = ()
    files: Sequence[str] = ()
    requires: Sequence[str] = ()
    defines: Sequence[str] = ()
    renames: Mapping[str, str] = {}
    prefix: str = ""
    older_symbols: str = ""
    since: Since = Since()
    cplusplus: CPlusPlus = CPlusPlus()
    library: Library = Library()
    types: Types = Types()
    status: Status = Status()
    work: Work = Work()
    extras: Mapping[str, Extra] = {}
    path: Annotated[Path | None, NOT_A_KEY] = None
    own_calls: Annotated[Calls, NOT_A_KEY] = Calls()
    built_in: Annotated[bool, NOT_A_KEY] = False

    @property
    def calls(self) -> Calls:
        return _built_in_calls(self.module) if self.built_in else self.own_calls

    def defines_for(self, header: Path) -> list[str]:
        """With a macro for each name in the header that `renames` matches, unless it declares the new name itself."""
        text = read_source(str(header)) if self.renames else ""
        declared = set(re.findall(r"\bextern\b[^;{(]*\b(\w+)\s*\(", text))
        pairs = self.replaced("renames", self.renames, sorted(set(re.findall(r"\w+", text, re.A))))
        return [*self.defines, *(f"{old}={new}" for old, new in pairs if new not in declared)]

    def replaced(self, key: str, patterns: Mapping[str, str], names: Collection[str]) -> Iterator[tuple[str, str]]:
        """Each name that a pattern matches whole, with what the pattern's value makes of it."""
        for pattern, replacement in patterns.items():
            try:
                yield from [
                    (name, match.expand(replacement)) for name in names if (match := re.fullmatch(pattern, name))
                ]
            except (re.error, IndexError) as error:
                raise self.mistake(f"{key}.{pattern}", str(error)) from None

    def mistake(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.path}: {key}: {problem}")


def _parsed(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _typed(cls: type[_T], values: Mapping[str, Any], path: Path) -> _T:
    try:
        return read_as(cls, values)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


@cache
def _built_in_calls(module: str) -> Calls:
    """These are long, so they are read only when needed."""
    path = _BUILT_IN / "roles" / f"{module}.toml"
    return _typed(Calls, _parsed(path), path) if path.is_file() else Calls()


def element_tables(profile: Profile) -> Mapping[str, Mapping[str, str]]:
    calls = profile.calls
    return (
        {**_built_in_calls(calls.elements_from).elements, **calls.elements} if calls.elements_from else calls.elements
    )


@cache
def _built_in_files() -> dict[Path, dict[str, Any]]:
    return {path: _parsed(path) for path in sorted(_BUILT_IN.glob("*.toml"))}


def _profile(path: Path, values: Mapping[str, Any]) -> Profile:
    calls = _typed(Calls, {key: value for key, value in values.items() if key in Calls._fields}, path)
    rest = {key: value for key, value in values.items() if key not in Calls._fields}
    profile = _typed(Profile, {"module": path.stem, **rest}, path)
    profile = profile._replace(path=path, own_calls=calls, built_in=path.parent == _BUILT_IN)
    if any(profile.status) and not profile.status.type:
        raise profile.mistake("status.type", "this key is missing, and the other keys of [status] need it")
    if any(profile.since) and not all(profile.since):
        raise profile.mistake("since", "expected both file and pattern")
    if profile.library.version_divisor < 1:
        raise profile.mistake("library.version_divisor", "expected a number above 0")
    for define in profile.defines:
        if not define.partition("=")[0].partition("(")[0].isidentifier():
            raise profile.mistake("defines", f"{define!r} is not NAME or NAME=VALUE")
    for key, patterns in (("fields", calls.fields), ("owned", calls.owned)):
        for pattern in patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise profile.mistake(f"{key}.{pattern}", f"this is no regular expression: {error}") from None
    for name, places in profile.work.copy_kinds.items():
        if not set(places) <= {"host", "device", ""}:
            raise profile.mistake(f"work.copy_kinds.{name}", 'expected "host", "device" or ""')
    if profile.older_symbols and not profile.older_symbols.isidentifier():
        raise profile.mistake("older_symbols", "expected the name of a macro")
    for name, extra in profile.extras.items():
        if extra.support not in _HELPERS:
            raise profile.mistake(f"extras.{name}.support", f"expected {' or '.join(_HELPERS)}")
    return profile


def _with_library(profile: Profile, given: Sequence[str], profiles: Sequence[Profile]) -> Profile:
    """`given` are the keys that the profile's own [library] table has."""
    if not (module := profile.library.same_as):
        return profile
    model = next((other for other in profiles if other.module == module and not other.library.same_as), None)
    if model is None:
        raise profile.mistake("library.same_as", f"no profile names a library for the module {module}")
    return profile._replace(library=model.library._replace(**{key: getattr(profile.library, key) for key in given}))


def load_profiles(own: Sequence[Path] = ()) -> list[Profile]:
    """The user's come first, and so win."""
    files = {path: _parsed(path) for path in own} | _built_in_files()
    profiles = [_profile(path, values) for path, values in files.items()]
    pairs = zip(profiles, files.values(), strict=True)
    return [_with_library(profile, values.get("library", ()), profiles) for profile, values in pairs]
