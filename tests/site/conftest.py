import fcntl
import os

import pytest
from site_reading import build_site

from helpers import PINNED_HEADERS, pinned_toolkit


@pytest.fixture(scope="session")
def pinned(tmp_path_factory):
    """The site for the pinned headers, built by whichever worker asks first."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "pinned-site"
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "html").exists():
            build_site(folder, *PINNED_HEADERS, "--toolkit", pinned_toolkit())
    return folder / "html"
