"""A header's legal notice, which must go wherever its text does."""

import os
import re
from pathlib import Path

from .. import ir
from ..diagnostics import read_source

_OPENING_COMMENT = re.compile(r"\s*(?:/\*(.*?)\*/|((?://[^\n]*\n)+))", re.S)
_MARGIN = re.compile(r"^[ \t]*(?:\*+|//+) ?", re.MULTILINE)


def notice_in(source: str) -> str:
    match = _OPENING_COMMENT.match(source)
    text = _MARGIN.sub("", match[1] or match[2] or "").strip() if match else ""
    return text if re.search(r"copyright|licen[sc]e", text, re.IGNORECASE) else ""


def notice_of(module: ir.Module) -> str:
    files = dict.fromkeys(item.location.file for item in module.items.values())
    ordered = sorted(
        (file for file in files if os.path.isfile(file)), key=lambda file: Path(file).name != module.header
    )
    return next(filter(None, (notice_in(read_source(file)) for file in ordered)), "")
