# SPDX-License-Identifier: LGPL-2.1-or-later
"""Clients of the operator's page: plain requests, and headless Chromium, which looks up no name and
uses no proxy."""

import contextlib
import http.client
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from support import PATIENCE, wait_for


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
    options.ignore_local_proxy_environment_variables()
    # Its sandbox refuses root, which is what the tests are in their own network namespace.
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage",
                 "no-proxy-server", "disable-background-networking",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument(f"--{flag}")
    browser = Chromium(service=Service(driver), options=options)
    browser.resize(1280, 800)
    return browser


class Page:
    def __init__(self, browser, line, path=""):
        self.browser = browser
        browser.get(f"http://127.0.0.1:{line.port('page')}/{path}")

    def find(self, selector):
        return wait_for(lambda: self.browser.find_elements("css selector", selector))[0]

    def text(self, selector):
        return self.browser.execute_script(
            "return document.querySelector(arguments[0]).innerText", selector)

    def until(self, selector, text):
        wait_for(lambda: text in self.text(selector))

    def confirm(self, token):
        wait_for(self.find("#token").is_displayed)
        self.find("#token").clear()
        self.find("#token").send_keys(token)
        self.find("#confirm").click()


def ask(line, path, method="GET", body=None, **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", line.port("page"),
                                                       PATIENCE)) as connection:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.read()
