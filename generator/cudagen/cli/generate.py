"""One run of the generator."""

from collections.abc import Callable, Mapping, Sequence

from .. import ir
from ..diagnostics import Location, Say
from ..passes.pipeline import read_releases
from ..settings import Settings


def _usage(settings: Settings) -> tuple[Mapping[str, Sequence[Location]] | None, Callable[[str], bool]]:
    """The Python names under --used-in, and a test for a C name."""
    if not settings.used_in:
        return None, lambda name: False
    from ..binding.spelling import python_name
    from .usage import names_used_in

    used = names_used_in(settings.used_in)
    return used, lambda name: python_name(name) in used


def _load_the_rest() -> None:
    """It takes as long as the second core needs for the other platforms."""
    from . import delivery  # noqa: F401


def generate(settings: Settings, say: Say, *, check: bool = False, list_left_out: bool = False) -> ir.Api:
    used, is_used = _usage(settings)
    releases = read_releases(settings, is_used, say, while_waiting=_load_the_rest)
    from .delivery import deliver

    return deliver(releases, settings, used, say, check, list_left_out)
