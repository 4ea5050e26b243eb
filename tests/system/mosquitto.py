# SPDX-License-Identifier: LGPL-2.1-or-later
"""A real broker on loopback, and a subscriber whose session outlasts the broker's restarts.
Also a stand-in for a broker from before MQTT 5."""

import contextlib
import os
import pwd
import select
import shutil
import socket
import socketserver
import subprocess
import threading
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
            self.enter_context(running([*command, "-t", "$SYS/broker/version"], stdout=received,
                                       stderr=subprocess.DEVNULL))
        wait_for(Path("received").read_text)  # It gives up if its first connection fails.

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


class OldBroker(socketserver.ThreadingTCPServer):
    """Passes on to `broker` the clients that ask for protocol level `level`: 4 is MQTT 3.1.1.
    The others get `refusal`, and are cut off."""

    daemon_threads = True

    def __init__(self, broker, level, refusal):
        super().__init__(("127.0.0.1", 0), None)
        self.broker, self.level, self.refusal = broker, level, refusal
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *unused):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, unused):
        connect = client.recv(4096)
        if connect[4 + connect[3]] != self.level:  # It follows the protocol's name.
            client.sendall(self.refusal)
            return
        with socket.create_connection(("127.0.0.1", self.broker.port)) as server:
            server.sendall(connect)
            other = {client: server, server: client}
            while data := (ready := select.select(other, [], [])[0][0]).recv(4096):
                other[ready].sendall(data)
