"""The compiler's first run on a header. This imports no parser, so it can start before that is loaded."""

import contextlib
from collections.abc import Iterator

from ..toolchain.compiler import Compiler, Job
from .rejection import check_file


@contextlib.contextmanager
def start_preprocessing(compiler: Compiler) -> Iterator[Job]:
    check_file(compiler.header)
    with compiler.start("-E", "-dD") as preprocessing:
        yield preprocessing
