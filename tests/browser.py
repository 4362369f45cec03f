"""Real Chromium."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.tools import need


@contextmanager
def chromium():
    """A page, and the list of what it requests. An error or a dialog in it fails the test."""
    program = shutil.which(need("chromium"))
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-background-networking"])
        page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
        requested, trouble = [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", trouble.append)
        page.on("dialog", trouble.append)
        yield page, requested
        browser.close()
    assert not trouble
