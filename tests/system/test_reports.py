# SPDX-License-Identifier: LGPL-2.1-or-later
"""What clreport promises when its process, disk or reader fails."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support import (PATIENCE, count_lines, gst_launch, gstreamer, needs_isolation, parse_report,
                     read_report, run, running, wait_for)

FRAME_BYTES = 16 * 8


def inspection(report, frames=-1, sink="filesink location=went-on.raw buffer-mode=unbuffered"):
    return gst_launch(
        f"videotestsrc num-buffers={frames} pattern=white ! video/x-raw,format=GRAY8,width=16,"
        f"height=8 ! clthreshold high=100 ! clreport {report} ! {sink}")


def frames_that_went_on():
    return Path("went-on.raw").stat().st_size // FRAME_BYTES


def frame_numbers(lines):
    return [line["frame"] for line in lines]


def assert_stopped_with_nothing_lost(errors, path, cause):
    assert path in errors and cause in errors
    lines = read_report(path)
    assert lines and frame_numbers(lines) == list(range(frames_that_went_on()))


@needs_isolation
def test_a_full_disk_is_an_error_and_leaves_whole_lines():
    os.mkdir("disk")
    run(["mount", "-t", "tmpfs", "-o", "size=16k", "tmpfs", "disk"])
    errors = run(inspection("location=disk/results.jsonl"), status=1).stderr
    assert_stopped_with_nothing_lost(errors, "disk/results.jsonl", "No space left")


def test_a_size_limit_is_an_error_and_not_a_signal():
    with running(inspection("location=results.jsonl"), stderr=subprocess.PIPE) as process:
        # Not from the start, since the limit would hit the driver's kernel cache as well.
        wait_for(count_lines)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
        errors = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1
    assert_stopped_with_nothing_lost(errors, "results.jsonl", "File too large")


def test_closed_standard_output_is_an_error_and_not_a_signal():
    with running(inspection(""), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert parse_report(process.stdout.readline())[0]["frame"] == 0
        process.stdout.close()
        assert process.wait(PATIENCE) == 1
        assert "No program is reading" in process.stderr.read()


def test_after_sigkill_every_frame_has_its_line_and_the_next_run_appends():
    went_on = []
    for attempt in range(3):
        before = count_lines()
        with running(inspection(f"location=results.jsonl source={attempt}")) as process:
            wait_for(lambda: count_lines() > before + 20)
        assert process.returncode == -signal.SIGKILL
        went_on.append(frames_that_went_on())
    run(inspection("location=results.jsonl source=3", frames=5))

    # The kernel can cut a write at the end of a page, which costs that one line.
    lines = Path("results.jsonl").read_text().splitlines(keepends=True)
    whole = [line for line in lines if line.endswith("}]}]}\n")]
    assert len(lines) - len(whole) <= 3
    report = parse_report("".join(whole))
    for attempt, count in enumerate([*went_on, 5]):
        numbers = frame_numbers(line for line in report if line["source"] == str(attempt))
        assert numbers in (list(range(count)), list(range(count + 1)))


def test_rotation_at_any_moment_loses_no_line():
    with running(inspection("location=results.jsonl")) as process:
        for index in range(10):
            wait_for(count_lines)
            os.rename("results.jsonl", f"results.{index}")
        wait_for(count_lines)
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)
    files = [f"results.{index}" for index in range(10)] + ["results.jsonl"]
    numbers = frame_numbers(line for file in files for line in read_report(file))
    assert numbers == list(range(len(numbers))) and len(numbers) >= frames_that_went_on()


def test_processes_share_a_file():
    commands = [inspection(f"location=results.jsonl source={name}", 200, "fakesink")
                for name in "ab"]
    with running(commands[0]) as first, running(commands[1]) as second:
        assert first.wait(PATIENCE) == second.wait(PATIENCE) == 0
    lines = read_report()
    for name in "ab":
        assert frame_numbers(line for line in lines if line["source"] == name) == list(range(200))


TEXTS = ['","verdict":"pass', "back\\slash\\", "two\nlines\r", "%s%n <b>&amp;", "007", "null",
         "Lötstelle 欠陥 🔩 \u2028", "".join(map(chr, [*range(1, 33), 127])), "x" * 70_000]


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_any_label_and_source_come_back_as_they_were(text):
    Gst = gstreamer()
    pipeline = Gst.parse_launch(
        "videotestsrc num-buffers=1 ! clthreshold name=detector high=100 output=input "
        "! clreport name=report location=results.jsonl ! cloverlay ! fakesink")
    pipeline.get_by_name("detector").props.label = text
    pipeline.get_by_name("report").props.source = text
    pipeline.set_state(Gst.State.PLAYING)
    end = pipeline.get_bus().timed_pop_filtered(PATIENCE * Gst.SECOND,
                                                Gst.MessageType.EOS | Gst.MessageType.ERROR)
    pipeline.set_state(Gst.State.NULL)
    assert end.type == Gst.MessageType.EOS
    [line] = read_report()
    assert line["verdict"] == "fail"
    assert line["source"] == line["results"][0]["detections"][0]["label"] == text
