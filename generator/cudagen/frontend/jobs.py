"""The compiler's first run on a header. This imports no parser, so it can start before that is loaded."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from ..toolchain.compiler import Compiler, Job
from .rejection import check_file


class Jobs(NamedTuple):
    compiler: Compiler
    preprocessing: Job


@contextlib.contextmanager
def start_jobs(compiler: Compiler) -> Iterator[Jobs]:
    check_file(compiler.header)
    with compiler.start("-E", "-dD") as preprocessing:
        yield Jobs(compiler, preprocessing)
