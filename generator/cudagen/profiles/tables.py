"""The tables of a profile. Each class is the schema of one; docs/profiles.md explains the keys."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Since(NamedTuple):
    file: str = ""
    pattern: str = ""


class CPlusPlus(NamedTuple):
    file: str = ""
    functions: Sequence[str] = ()
    types: Sequence[str] = ()


class ReleaseLibrary(NamedTuple):
    """What is not None replaces the library's own, for one major version."""

    linux: Sequence[str] | None = None
    windows: Sequence[str] | None = None
    dependencies: Sequence[str] | None = None
    companions: Sequence[str] | None = None


class Library(NamedTuple):
    linux: Sequence[str] = ()
    windows: Sequence[str] = ()
    homes: Sequence[str] = ()
    dependencies: Sequence[str] = ()
    companions: Sequence[str] = ()
    parts: Sequence[str] = ()
    errno: bool | None = None
    cuda: Mapping[str, ReleaseLibrary] = {}
    same_as: str = ""
    system: bool = False
    needs_driver: bool = False
    needs_folder_on_path: bool = False
    version_function: str = ""
    version_divisor: int = 1
    stub_status: int = 0
    ambiguous_name: bool = False
    same_major: bool = False
    asks_quietly_from: int = 0


class Types(NamedTuple):
    streams: Sequence[str] = ()
    device_pointers: Sequence[str] = ()
    text_fields: Sequence[str] = ()
    binary_fields: Sequence[str] = ()
    argument_fields: Sequence[str] = ()
    pitched_fields: Sequence[str] = ()
    defaults: Mapping[str, Mapping[str, int]] = {}
    initializers: Mapping[str, str] = {}
    versions: Mapping[str, str] = {}
    all_ones: Sequence[str] = ()


class Status(NamedTuple):
    type: str = ""
    describe: str = ""
    clear: str = ""
    capturing: str = ""
    sticky: Sequence[str] = ()
    after_fork: Sequence[str] = ()
    starts: Sequence[str] = ()
    as_data: Sequence[str] = ()
    counting: Sequence[str] = ()
    negative: Sequence[str] = ()
    queries: Mapping[str, str] = {}
    logs: Mapping[str, str] = {}
    leaves_behind: Sequence[str] = ()
    accepted: Mapping[str, str] = {}
    last_error: str = ""


class Places(NamedTuple):
    source: str
    destination: str


class Work(NamedTuple):
    graph: str = ""
    node: str = ""
    executable: str = ""
    node_record: str = ""
    stream_fields: Mapping[str, str] = {}
    copy_kinds: Mapping[str, Places] = {}
    # These are patterns for the names of functions.
    default_stream: Sequence[str] = ()
    waits: Sequence[str] = ()
    blocks: Sequence[str] = ()
    ends_context: Sequence[str] = ()
    launches_graph: Sequence[str] = ()
    copies_graph: Sequence[str] = ()
    destroys_graph: Sequence[str] = ()
    starts_group: Sequence[str] = ()
    ends_group: Sequence[str] = ()


class Extra(NamedTuple):
    support: str
    needs: Sequence[str] = ()


class Calls(NamedTuple):
    """What the functions' parameters mean. A built-in profile has these tables in a file of their own."""

    roles: Mapping[str, str | Sequence[str]] = {}
    attributes: Mapping[str, Mapping[str, str]] = {}
    options: Mapping[str, Mapping[str, str]] = {}
    fields: Mapping[str, Mapping[str, str | Sequence[str]]] = {}
    owned: Mapping[str, str] = {}
    family_names: str = "{}"
    families: Mapping[str, str] = {}
    elements: Mapping[str, Mapping[str, str]] = {}
    elements_from: str = ""
