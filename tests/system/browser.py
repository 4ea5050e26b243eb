# SPDX-License-Identifier: LGPL-2.1-or-later
"""Clients of the two pages: plain requests, and headless Chromium, which looks up no name and
uses no proxy."""

import contextlib
import http.client
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from support import PATIENCE


class Chromium(webdriver.Chrome):
    def resize(self, width, height):
        """Sets the size of the page itself, as a panel without window decorations has it."""
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})


def chromium():
    driver = shutil.which("chromedriver")
    if not driver:
        pytest.skip("chromium-driver is not installed")
    options = webdriver.ChromeOptions()
    # Where it is installed, the browser without a user interface takes far less CPU time.
    options.binary_location = shutil.which("chromium-headless-shell") or ""
    options.ignore_local_proxy_environment_variables()
    # Its sandbox refuses root, which is what the tests are in their own network namespace.
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage",
                 "hide-scrollbars", "no-proxy-server", "disable-background-networking",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument(f"--{flag}")
    browser = Chromium(service=Service(driver), options=options)
    browser.set_script_timeout(PATIENCE)
    browser.resize(1280, 800)
    return browser


class Page:
    """`server` is a running line, or a set-up."""

    def __init__(self, browser, server, path=""):
        self.browser = browser
        browser.get(f"http://127.0.0.1:{server.port('page')}/{path}")

    def ask(self, selector, what):
        """`what` is JavaScript about the element `e`."""
        return self.browser.execute_script(
            f"const e = document.querySelector(arguments[0]); return e && {what}", selector)

    def wait(self, selector, what, value=None):
        """The page does the polling, which costs far less than asking it again and again."""
        return self.browser.execute_async_script(
            "const [selector, value, done] = arguments; (function poll() {"
            f"  const e = document.querySelector(selector), found = e && {what};"
            "  found ? done(found) : setTimeout(poll, 20); })()", selector, value)

    def text(self, selector):
        return self.ask(selector, "e.innerText")

    def until(self, selector, text):
        self.wait(selector, "e.textContent.includes(value)", text)

    def find(self, selector):
        """Waits until it is shown and can be used."""
        return self.wait(selector, "!e.disabled && e.getClientRects().length && e")

    def click(self, selector):
        self.find(selector).click()

    def confirm(self, token):
        self.wait("#token", "e.getClientRects().length && (e.value = value)", token)
        self.click("#confirm")


def request(server, path, method="GET", body=None, **headers):
    """As the pages' own scripts ask, unless `headers` has None for theirs."""
    headers = {"X-Requested-With": "tests"} | headers
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port("page"),
                                                       PATIENCE)) as connection:
        connection.request(method, path, body, {name: value for name, value in headers.items()
                                                if value is not None})
        response = connection.getresponse()
        return response.status, response.read(), response.headers


def ask(*arguments, **headers):
    return request(*arguments, **headers)[:2]


def assert_ranges_get_the_whole(server, path, **headers):
    """RFC 9110, 14.2: a server may ignore Range, and then answers as if there were none."""
    status, whole = ask(server, path, **headers)
    assert status == 200 and whole
    size = len(whole)
    for ranges in ("0-0", "0-", "5-9", "-5", "-0", f"-{size + 1}", f"0-{size}", f"{size}-",
                   f"{size + 9}-{size + 19}", "9-5", "0-1,5-6", "0-9,5-14", ",".join(["0-"] * 500),
                   f"0-{2 ** 64}", f"{2 ** 63}-", "", "x"):
        for method, expected in ("GET", whole), ("HEAD", b""):
            status, body, answer = request(server, path, method, Range=f"bytes={ranges}", **headers)
            assert (status, body, answer["Content-Length"]) == (200, expected, str(size)), ranges
            assert "Content-Range" not in answer and "Accept-Ranges" not in answer
    for more in {"range": "bytes=1-2"}, {"If-Range": '"x"'}, {"Range": "lines=1-2"}:
        assert ask(server, path, **({"Range": "bytes=0-0"} | more), **headers) == (200, whole)
