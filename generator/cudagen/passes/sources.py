"""From the headers asked for to the modules to make: their files, profiles and compiler flags."""

import itertools
import keyword
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import InputError, Say
from ..profiles import Profile, load_profiles
from ..settings import Settings
from ..toolchain.compiler import Compiler
from ..toolchain.linux_target import reading_command
from ..toolchain.toolkit import Finder, Found, release_order

# Names that the package itself exports.
_TAKEN = frozenset(
    {"checked", "snapshot", "copy_into", "zero", "alignment", "CudaError", "UnavailableError"}
    | {"configure", "include_folders", "owned", "float16", "bfloat16"}
)


class Source(NamedTuple):
    profile: Profile
    found: Found
    compiler: Compiler
    foreign_files: Mapping[str, str]
    requested: bool  # or only required by another

    @property
    def name(self) -> str:
        name = re.sub(r"\W", "_", self.profile.module, flags=re.ASCII)
        name = name if name[:1].isalpha() else f"m{name}"
        return f"{name}_" if keyword.iskeyword(name) or name in _TAKEN else name


def sources_by_release(settings: Settings, say: Say) -> list[list[Source]]:
    """For each --toolkit and --cuda, oldest first. Without either, for the toolkit that is installed."""
    toolkits: dict[Path | None, str] = dict.fromkeys(settings.toolkits, "--toolkit")
    if settings.cuda:
        from ..toolchain.wheels import fetch

        _refuse_same_major(sorted(set(settings.cuda)))
        toolkits |= {
            fetch(release, [Path(header).name for header in settings.headers], say): "--cuda"
            for release in settings.cuda
        }
    releases = [find_sources(settings, *toolkit) for toolkit in toolkits.items()] or [find_sources(settings)]
    if len(releases) > 1:
        for toolkit, sources in zip(toolkits, releases, strict=True):
            if not release_of(sources):
                raise InputError(f"--toolkit {toolkit}: there is no cuda.h here that says which release it is")
        _refuse_same_major([release_of(sources) for sources in releases])
        releases.sort(key=lambda sources: release_order(release_of(sources)))
    return releases


def release_of(sources: Sequence[Source]) -> str:
    return next(filter(None, (source.found.toolkit.version() for source in sources)), "")


def _refuse_same_major(releases: Sequence[str]) -> None:
    for first, second in itertools.combinations(releases, 2):
        if release_order(first)[0] == release_order(second)[0]:
            raise InputError(
                f"CUDA {first} and {second} are of one major version",
                remedy="Keep the newer one: its bindings work with the libraries of both.",
            )


def find_sources(settings: Settings, toolkit: Path | None = None, origin: str = "--toolkit") -> list[Source]:
    """In an order that does not depend on the options' order: each after those that it requires."""
    profiles, finder = load_profiles(settings.profiles), Finder(settings.includes, toolkit, origin)
    command = reading_command()
    sources: dict[str, Source] = {}

    def add(profile: Profile, found: Found, requested: bool) -> None:
        defines = [f"-D{define}" for define in (*profile.defines_for(found.path), *settings.defines)]
        compiler = Compiler((*command, *found.flags, *defines), found.path, _revealed(profile, found))
        source = Source(profile, found, compiler, _foreign_files(profile, profiles), requested)
        earlier = sources.setdefault(source.name.lower(), source)
        if requested and earlier.found.path != found.path:
            raise InputError(f"{earlier.found.path} and {found.path} would both become the module {source.name}")

    for header in settings.headers:
        name = Path(header).name
        profile = next((entry for entry in profiles if name in (entry.header, *entry.selected_by)), None)
        is_in_folder = profile and profile.folder and name == header and not Path(header).exists()
        found = finder.find(f"{profile.folder}/{header}" if profile and is_in_folder else header)
        if profile and name != profile.header:
            found = found._replace(path=finder.find(str(found.path.with_name(profile.header))).path)
        add(profile or Profile(name, found.path.stem), found, requested=True)
    checked: set[str] = set()
    while unchecked := [source for name, source in sources.items() if name not in checked]:
        checked.update(sources)
        for source in unchecked:
            for module in source.profile.requires:
                required = next((entry for entry in profiles if entry.module == module), None)
                if required is None:
                    raise source.profile.mistake("requires", f"there is no profile for the module {module}")
                if not any(other.profile.module == module for other in sources.values()):
                    add(required, finder.find(required.header, beside=source.found), requested=False)
    if settings.library and sum(1 for source in sources.values() if source.requested) > 1:
        raise InputError("--library is for a single header", remedy="Give each header a profile with --profile.")
    _refuse_misspelt_header(profiles, [source.profile for source in sources.values()])
    return sorted(
        sources.values(),
        key=lambda source: (not source.profile.built_in, len(source.profile.requires), source.name),
    )


def _revealed(profile: Profile, found: Found) -> str:
    hidden = profile.cplusplus
    if not hidden.functions or not (file := found.path.parent / (hidden.file or found.path.name)).is_file():
        return ""
    from ..frontend.cplusplus import as_c

    return as_c(str(file), hidden.functions, hidden.types)


def _refuse_misspelt_header(profiles: Sequence[Profile], used: Sequence[Profile]) -> None:
    """An unused profile is no mistake, unless a header of nearly its name goes without one."""
    bare = [profile.header for profile in used if profile.path is None]
    for profile in (profile for profile in profiles if not profile.built_in and profile not in used):
        from difflib import get_close_matches

        if close := get_close_matches(Path(profile.header).name, bare, cutoff=0.8):
            raise profile.mistake("header", f"no header is named {profile.header}. Is {close[0]} meant?")


def _foreign_files(profile: Profile, profiles: Sequence[Profile]) -> dict[str, str]:
    own = {profile.header, *profile.selected_by, *profile.files}
    claims = ((name, other) for other in profiles for name in (other.header, *other.selected_by, *other.files))
    return {name: other.header for name, other in claims if name not in own}
