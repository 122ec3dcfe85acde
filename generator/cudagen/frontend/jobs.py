"""The compiler's first runs on a header. This imports no parser, so they can start before that is loaded."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from ..toolchain.compiler import Compiler, Job
from .rejection import check_file


class Jobs(NamedTuple):
    compiler: Compiler
    preprocessing: Job
    # The compiler judges whether this is C, so that nothing after it has to.
    syntax_check: Job


@contextlib.contextmanager
def start_jobs(compiler: Compiler) -> Iterator[Jobs]:
    check_file(compiler.header)
    with compiler.start("-E", "-dD") as preprocessing, compiler.start("-fsyntax-only") as syntax_check:
        yield Jobs(compiler, preprocessing, syntax_check)
