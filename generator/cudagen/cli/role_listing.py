"""`cudagen roles`: each function's roles, with the families resolved, in the form of a profile's [roles] table."""

import re
from collections.abc import Iterator

from .. import ir
from ..diagnostics import InputError
from ..passes.reading import read_sources
from ..passes.sources import sources_by_release
from ..profiles.role_syntax import Role, role_key, roles_of, written_out
from ..settings import Settings

_KEYWORD = re.compile(r"\w+=(?!=)")


def _text(role: Role) -> str:
    latest = {match[0] if (match := _KEYWORD.match(text)) else at: text for at, text in enumerate(role.arguments)}
    arguments = f"({', '.join(latest.values())})" if latest else ""
    until = f" {role.keeping}({role.until})" if role.until else ""
    return f"{role.kind}{arguments}{'?' if role.optional else ''}{until}{' release' if role.release else ''}".strip()


def _line(function: ir.Function, roles: list[Role]) -> str:
    texts = {position: text for position, role in enumerate(roles) if (text := _text(role))}
    entry = "; ".join(written_out(function, texts, [role.parameter for role in roles]))
    return f"{role_key(function.name)} = " + (f'"{entry}"' if "'" in entry else f"'{entry}'")


def role_lines(settings: Settings, pattern: str) -> Iterator[str]:
    """Of the newest release, if the settings name several."""
    try:
        wanted = re.compile(pattern)
    except re.error as error:
        raise InputError(f"'{pattern}' is not a regular expression: {error}") from None
    for source, module in read_sources(sources_by_release(settings, lambda text: None)[-1]):
        if source.requested:
            yield f"# {source.profile.header}"
            functions = (item for item in module.items.values() if isinstance(item, ir.Function))
            for function in (function for function in functions if wanted.search(function.name)):
                roles = roles_of(function, source.profile)
                yield _line(function, roles) if roles else f"# {function.name} has no entry"
