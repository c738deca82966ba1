import shutil

import pytest
from playwright.sync_api import sync_playwright

from claimwatch.report.page import write_page


@pytest.fixture(scope="module")
def browser():
    """Of module scope: while Playwright runs, no other test could start an event loop."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        pytest.skip("tests of the page need Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def tab(browser):
    tab = browser.new_page()
    tab.set_default_timeout(120_000)
    return tab


@pytest.fixture
def show(tab, tmp_path):
    """`show(*replies)` opens their page from a file, as a user would."""

    def show(*replies, width=1280):
        path = tmp_path / "page.html"
        write_page(path, replies)
        tab.set_viewport_size({"width": width, "height": 900})
        tab.goto(path.as_uri())
        return tab

    return show
