# SPDX-License-Identifier: LGPL-2.1-or-later
"""A running `clinspect setup`, and its page in a browser."""

import contextlib
import json
import re
import signal
from pathlib import Path
from urllib.parse import urlencode

from selenium.webdriver import ActionChains

from browser import Page, ask
from support import PATIENCE, running, wait_for


class Server:
    def __init__(self, log):
        self.address = wait_for(lambda: re.search(r"127\.0\.0\.1:(\d+)/#(\w+)\n", log.read_text()))
        self.token = self.address[2]

    def port(self, _):
        return int(self.address[1])

    def send(self, method, path, body=None, **headers):
        headers.setdefault("Authorization", f"Bearer {self.token}")
        status, answer = ask(self, path, method, body, **headers)
        return status, answer.decode()

    def get(self, path="/state"):
        status, text = self.send("GET", path)
        assert status == 200, text
        return json.loads(text)

    def change(self, path, body=None, status=200, **query):
        query.setdefault("version", self.get()["version"])
        got, text = self.send("POST", f"{path}?{urlencode(query)}", body)
        assert got == status, text
        return json.loads(text)

    def edit(self, *edits, **options):
        return self.change("/edit", json.dumps(edits), **options)

    def settings(self, name):
        return next((one["settings"] for one in self.get()["groups"] if one["name"] == name), {})


@contextlib.contextmanager
def serving(*arguments):
    log = Path("setup.log")
    with log.open("w") as errors, running(["clinspect", "setup", *arguments],
                                          stderr=errors) as process:
        yield Server(log)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    assert not re.search("CRITICAL|WARNING", log.read_text()), log.read_text()


class SetupPage(Page):
    def __init__(self, browser, server, size=(1024, 600)):
        browser.resize(*size)
        super().__init__(browser, server, f"#{server.token}")
        self.server = server

    def settle(self):
        """Waits until the picture shows the latest change, which must have raised no message."""
        self.wait("#stage", "e.ariaBusy === 'false'")
        assert self.ask("#message", "e.hidden"), self.ask("#message", "e.textContent")

    def upload(self, button, *files):
        self.ask("#chooser", "(e.click = () => {})")
        self.click(button)
        self.browser.find_element("id", "chooser").send_keys(
            "\n".join(str(Path(file).resolve()) for file in files))

    def drag(self, *points):
        """Through these pixels of the picture."""
        left, top, scale = self.ask("#picture", "(b => [b.x, b.y, b.width / e.width])"
                                                "(e.getBoundingClientRect())")
        chain = ActionChains(self.browser, duration=0)
        pointer = chain.w3c_actions.pointer_action
        for i, (x, y) in enumerate(points):
            pointer.move_to_location(left + (x + 0.5) * scale, top + (y + 0.5) * scale)
            if i == 0:
                pointer.pointer_down()
        pointer.pointer_up()
        chain.perform()

    def draw(self, tool, *points):
        self.click(f"#palette [data-id={tool}]")
        self.settle()
        self.drag(*points)

    def add(self, tool, name, key, *points):
        """Draws a tool, waits for its setting `key`, and returns that."""
        self.draw(tool, *points)
        wait_for(lambda: self.server.settings(name).get(key) not in (None, "count=0.."))
        self.until("#tool-name", name)
        self.settle()
        self.click("#back")
        return self.server.settings(name)[key]
