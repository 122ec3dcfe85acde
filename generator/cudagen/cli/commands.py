"""The command line. Each command imports what it needs, so that `--help` stays quick."""

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from .. import __version__
from ..diagnostics import InputError

_Command = TypeVar("_Command", bound=Callable[..., Any])
_PATH = click.Path(path_type=Path)


def _header_options(command: _Command) -> _Command:
    options = (
        click.option(
            "--header", "headers", multiple=True, metavar="H", help="A path, or a bare name to look up. Repeatable."
        ),
        click.option("-I", "includes", multiple=True, type=_PATH, metavar="DIR", help="Also search DIR for headers."),
        click.option("-D", "defines", multiple=True, metavar="X[=V]", help="Define a macro."),
        click.option("--cuda", multiple=True, metavar="RELEASE", help="Fetch its headers. One for each major version."),
        click.option(
            "--toolkit", "toolkits", multiple=True, type=_PATH, metavar="DIR", help="Take a release from DIR instead."
        ),
        click.option(
            "--profile", "profiles", multiple=True, type=_PATH, metavar="FILE", help="Use a profile of your own."
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())}


@click.group(
    invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@_header_options
@click.option(
    "-o", "--output", type=_PATH, metavar="DIR", help="Write DIR/<package>/ and DIR/html/.  [default: generated]"
)
@click.option("--package", metavar="NAME", help="The package's name.  [default: cuda_sys]")
@click.option("--library", metavar="L", help="The soname or path of a single header's library.")
@click.option("--emit", metavar="LIST", help="Any of python,stubs,html.  [default: all three]")
@click.option("--docstrings/--no-docstrings", default=None, help="Also put the header's comments into the package.")
@click.option("--skip", multiple=True, metavar="NAME", help="Leave out a declaration and what depends on it.")
@click.option("--allow", multiple=True, metavar="REGEX", help="Keep only these whole names and what they need.")
@click.option("--used-in", multiple=True, type=_PATH, help="Keep only the names that this Python code uses.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if the output is out of date.")
@click.option("--list-left-out", is_flag=True, help="Name each macro and inline function that has no binding.")
@click.version_option(__version__, prog_name="cudagen")
@click.pass_context
def cli(context: click.Context, /, check: bool, list_left_out: bool, emit: str | None, **options: Any) -> None:
    """Generates ctypes bindings, type stubs and reference pages from C headers.

    Settings can also stand in [tool.cudagen] in pyproject.toml. An option replaces its setting there.
    """
    options = _given(options | {"emit": None if emit is None else tuple(part.strip() for part in emit.split(","))})
    if context.invoked_subcommand:
        if options or check or list_left_out:
            raise click.UsageError(f"options go after '{context.invoked_subcommand}'")
        return
    from ..settings import OUTPUTS, Settings
    from .config import read_config, with_options

    settings = Settings(**with_options(read_config(), options))
    if not settings.headers:
        raise click.UsageError("name a header, as in: cudagen --header cuda.h")
    if not settings.emit or set(settings.emit) - set(OUTPUTS):
        raise click.UsageError(f"--emit takes any of {','.join(OUTPUTS)}")
    from .generate import generate

    generate(settings, click.echo, check=check, list_left_out=list_left_out)


@cli.command()
@click.argument("old", type=_PATH)
@click.argument("new", type=_PATH, required=False)
@click.option("--used-in", multiple=True, type=_PATH, help="Show only what touches names that this Python code uses.")
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text", show_default=True)
@click.option("--fail-on-breaking", is_flag=True, help="Exit 1 if a change breaks code.")
def diff(old: Path, new: Path | None, used_in: tuple[Path, ...], form: str, fail_on_breaking: bool) -> None:
    """Compares two generated packages, breaking changes first.

    Given one package, it compares its CUDA releases.
    """
    from ..diff import run_diff
    from .usage import names_used_in

    report, breaking = run_diff(old, new, names_used_in(used_in) if used_in else None, form)
    click.echo(report)
    if fail_on_breaking and breaking:
        raise SystemExit(1)


@cli.command()
@click.argument("package", type=_PATH)
@_header_options
@click.option("--target", metavar="TRIPLE", help="Check another platform's layouts. Needs clang.")
@click.option("--python", metavar="EXE", default=sys.executable, help="Measure the package in this interpreter.")
def verify(package: Path, target: str | None, python: str, **options: Any) -> None:
    """Holds a generated package against the C compiler and the headers.

    Without --header, it looks up the headers that the package was made from.
    """
    from ..verify import run_verify
    from .config import read_config, with_options

    relevant = ("includes", "toolkits", "cuda", "profiles")
    configured = {name: value for name, value in read_config().items() if name in relevant}
    if not run_verify(package, with_options(configured, _given(options)), target or "", python, click.echo):
        raise SystemExit(1)


@cli.command()
@click.argument("pattern", default="")
@_header_options
def roles(pattern: str, **options: Any) -> None:
    """Prints the roles of each function whose name holds the regular expression PATTERN."""
    from ..settings import Settings
    from .config import read_config, with_options
    from .role_listing import role_lines

    settings = Settings(**with_options(read_config(), _given(options)))
    if not settings.headers:
        raise click.UsageError("name a header, as in: cudagen roles --header cublas_v2.h gemm")
    for line in role_lines(settings, pattern):
        click.echo(line)


def main() -> None:
    gc.disable()  # a run is short, and builds many objects with few cycles
    try:
        cli(prog_name="cudagen")
    except InputError as error:
        click.echo(f"error: {error}".encode(errors="replace").decode(), err=True)
        sys.exit(1)
    except OSError as error:
        click.echo(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}", err=True)
        sys.exit(1)
    except SystemExit as done:
        if not done.code:
            os._exit(0)  # click has flushed, and an orderly exit would add a hundredth to a run
        raise
    finally:
        gc.freeze()  # or the interpreter would still collect them all as it exits
