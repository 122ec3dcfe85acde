import fcntl
import os

import pytest
from site_reading import build_site

from helpers import PINNED_HEADERS, ROOT, pinned_toolkit


def _shared_site(tmp_path_factory, name, *options):
    """Built by whichever worker asks first."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / name
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "html").exists():
            build_site(folder, *options)
    return folder / "html"


@pytest.fixture(scope="session")
def pinned(tmp_path_factory):
    return _shared_site(tmp_path_factory, "pinned-site", *PINNED_HEADERS, "--toolkit", pinned_toolkit())


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    """For tests marked `libraries`."""
    headers = [f"--header={header}" for header in ("nvml.h", "cublas_v2.h", "cusolverDn.h")]
    return _shared_site(
        tmp_path_factory,
        "libraries-site",
        *headers,
        "--emit=python,html",
        "--toolkit",
        ROOT / ".toolkits" / "libraries",
    )
