# SPDX-License-Identifier: LGPL-2.1-or-later
"""Headless Chromium, which looks up no name and uses no proxy."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service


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
