"""Chromium, with its back/forward cache on, and Firefox. Neither can look up a host."""

import contextlib
import functools
import http.server
import shutil
import threading
from pathlib import Path

import pytest

webdriver = pytest.importorskip("selenium.webdriver", reason="selenium is not installed")


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on PATH")


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium", "chromium-browser", "google-chrome")
    for argument in (
        *("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--enable-features=BackForwardCache"),
        *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(argument)
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def firefox():
    options = webdriver.FirefoxOptions()
    program = Path(_program("firefox", "firefox-esr"))
    # conda-forge's `firefox` is a script, and geckodriver wants the program itself.
    inner = program.parent / "FirefoxApp" / "firefox"
    options.binary_location = str(inner if inner.exists() else program)
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    options.set_preference("security.fileuri.strict_origin_policy", True)  # the default, which geckodriver turns off
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


class _QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def served(folder):
    """The folder's address. Chromium keeps no page from a file in its back/forward cache."""
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(_QuietHandler, directory=folder)
    ) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()
