"""Headless Chromium, kept off the network, over a site on disk."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from playwright.sync_api import sync_playwright

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        yield browser
        browser.close()


class Tab:
    """Keeps the page's errors and the addresses that it asked for."""

    def __init__(self, browser):
        self.page = browser.new_page(offline=True, viewport={"width": 1280, "height": 860})
        self.errors, self.requests = [], []
        self.page.on("pageerror", lambda error: self.errors.append(error.message))
        self.page.on("console", lambda message: self.errors.append(message.text))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def open(self, site, **place):
        self.page.goto("about:blank")
        self.page.goto(f"{site.as_uri()}#{urlencode(place)}")
        self.page.wait_for_selector("main[aria-busy=false]")

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()
