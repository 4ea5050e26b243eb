# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the commands of docs/tutorial.md in order, on a few parts and with a small network. What the
reader does in a browser is done by plain requests here, and in Chromium by screenshots.py."""

import contextlib
import re
import shlex
import signal
import subprocess
from pathlib import Path

from manual import shell_blocks
from setup_page import serving
from support import PATIENCE, ROOT, needs_isolation, read_report, run, running, wait_for


def set_up(arguments):
    with serving(*arguments) as server:
        for _ in range(5):
            server.change("/capture")
        pattern = server.change("/pattern", example=server.get()["examples"][0], x=88, y=88,
                                width=464, height=304)["file"]
        # A small network of random weights misses the scratch, and sees the stamp only close up.
        for group, element, settings in [
                ("find", "cllocate", {"model": pattern}), ("upright", "clfixture", {}),
                ("scratch", "clthreshold", {"roi": "240,175,195,100", "channel": "blue",
                                            "low": "130"}),
                ("novelty", "clnovelty", {"roi": "350,195,64,64", "size": "32"})]:
            server.edit({"group": group, "element": element}, *(
                {"group": group, "key": key, "value": value} for key, value in settings.items()))
        server.change("/teach")
        server.change("/save")


@contextlib.contextmanager
def until_ctrl_c(command):
    with running(command, stdout=subprocess.DEVNULL) as process:
        yield
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0


def read_registers(command):
    """Once the first is 1."""
    def read():
        output = subprocess.run(command, capture_output=True, text=True).stdout
        values = [int(value) for value in re.findall(r"(?m)^\[\d+\]:\s+(\d+)", output)]
        return values[:1] == [1] and values
    return wait_for(read)


@needs_isolation
def test_a_reader_gets_from_the_samples_to_a_plc(network, monkeypatch):
    monkeypatch.setenv("GST_CL_NETWORK", str(network))
    lines = [line for block in shell_blocks(ROOT / "docs/tutorial.md")
             for line in block.text.splitlines() if not line.startswith(("sudo ", "cd "))]

    def take(start):
        assert lines[0].startswith(start), lines[0]
        return shlex.split(lines.pop(0))

    run(take("clinspect devices"))
    python, script, _ = take("/usr/bin/python3 docs/draw-samples")
    run([python, ROOT / script, ".", "--at-most", "5"])
    set_up(take("clinspect setup")[2:])
    for extra in *Path().glob("test-*/0[2-5]*"), *Path().glob("line/05*"):
        extra.unlink()
    run(take("clinspect check"))
    assert Path("check.html").exists()

    name, token = take("export")[1].split("=")
    monkeypatch.setenv(name, token)
    with until_ctrl_c(take("clinspect run")):
        curl = ["curl", "-fsS", "--noproxy", "*"]
        wait_for(lambda: b'"trigger_ready":true' in subprocess.run(
            [*curl, "http://localhost:8080/state"], capture_output=True).stdout)
        for _ in range(4):
            run([*curl, "-H", f"Authorization: Bearer {token}", "-d", "",
                 "http://localhost:8080/trigger"])
    assert [line["verdict"] for line in read_report("line-1/results.jsonl")] == [
        "pass", "fail", "pass", "fail"]
    run(take("clinspect label"))
    assert "0 of 1 before, 1 now" in run(take("clinspect teach --update")).stdout

    with until_ctrl_c(take("clinspect run")):
        read_registers(take("mbpoll"))
        run(take("mbpoll"))
        result = take("mbpoll")
        assert read_registers(result) == [1, 0, 1, 1, 1]
        run(take("mbpoll"))
        run(take("mbpoll"))
        assert read_registers(result) == [1, 0, 2, 0, 2]

    run(take("clinspect report"))
    assert Path("report.html").exists() and lines == []
