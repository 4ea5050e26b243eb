# SPDX-License-Identifier: LGPL-2.1-or-later
"""A real broker on loopback, and a subscriber whose session outlasts the broker's restarts."""

import contextlib
import os
import pwd
import shutil
import socket
import subprocess
from pathlib import Path

from support import PATIENCE, parse_report, run, running, wait_for


class Mosquitto(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.port = unused.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"

    def start(self, settings="allow_anonymous true"):
        Path("mosquitto.conf").write_text(
            f"user {pwd.getpwuid(os.getuid()).pw_name}\npersistence true\n"
            f"max_queued_messages 0\nlog_dest none\nlistener {self.port} 127.0.0.1\n{settings}\n")
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self.process = self.enter_context(running([program, "-c", "mosquitto.conf"]))
        wait_for(self.is_listening)

    def is_listening(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE)

    def subscribe(self, *options):
        command = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(self.port), "-t", "plant/#",
                   "-q", "1", "-c", "-i", "subscriber", "-v", *options]
        run([*command, "-E"])
        with open("received", "w") as received:
            self.enter_context(running(command, stdout=received, stderr=subprocess.DEVNULL))

    def received(self, topic):
        """The topic's messages in the order of their first arrival, and how many came again."""
        messages = [line.removeprefix(f"{topic} ")
                    for line in Path("received").read_text().splitlines(keepends=True)
                    if line.startswith(f"{topic} ") and line.endswith("\n")]
        return "".join(dict.fromkeys(messages)), len(messages) - len(set(messages))

    def wait_for_all(self, topic, *reports):
        sent = "".join(Path(report).read_text() for report in reports)
        wait_for(lambda: len(self.received(topic)[0]) >= len(sent))
        text, repeats = self.received(topic)
        assert text == sent and parse_report(text)
        return repeats
