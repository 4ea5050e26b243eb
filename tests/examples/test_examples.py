# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the examples, as built in the folder EXAMPLES, and checks what they print."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

BUILT = Path(os.environ["EXAMPLES"])
JOB = Path(__file__).parents[2] / "pipelines/jobs/presence"
PROGRAMS = {
    "inspect-frames": [BUILT / "inspect-frames", JOB],
    "inspect-arrays": [sys.executable, Path(__file__).with_name("inspect_arrays.py"), JOB],
    "push-frames": [BUILT / "push-frames"],
    "own-kernel": [BUILT / "own-kernel"],
    "python": [sys.executable, Path(__file__).with_name("live_threshold.py")],
}


def run(name, **environment):
    return subprocess.run(PROGRAMS[name], env=os.environ | environment, capture_output=True,
                          text=True, timeout=120)


def lines_of(name):
    done = run(name)
    assert done.returncode == 0, done.stderr
    assert "CRITICAL" not in done.stderr and "WARNING" not in done.stderr
    return done.stdout.splitlines()


@pytest.fixture(scope="module")
def balls():
    line = ("gst-launch-1.0 -q videotestsrc pattern=ball num-buffers=10"
            " ! video/x-raw,format=GRAY8,width=642,height=480 ! fdsink")
    pixels = np.frombuffer(subprocess.check_output(line.split()), np.uint8)
    return pixels.reshape(10, 480, 644)[:, :, :642].astype(int)


def sum_of_edges(frame):
    padded = np.pad(frame, 1, "edge")
    across = padded[:, 2:] - padded[:, :-2]
    down = padded[2:] - padded[:-2]
    gx = across[:-2] + 2 * across[1:-1] + across[2:]
    gy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    return np.minimum((abs(gx) + abs(gy)) // 2, 255).sum()


def test_push_frames_finds_the_spots():
    assert lines_of("push-frames") == [
        "part 0: pass", "part 1: fail", "  surface: spot of 5x3 pixels, at 102,201",
        "  spot of 5x3 at 100,200",
        "part 2: pass", "part 3: fail", "  surface: spot of 5x3 pixels, at 302,201",
        "  spot of 5x3 at 300,200",
        "part 4: fail", "  light: mean is 5, expected 100..220",
    ]


@pytest.mark.parametrize("name", ["inspect-frames", "inspect-arrays"])
def test_a_job_misses_the_fourth_tablet(name):
    assert lines_of(name) == ["pass", "fail", "  parts: count is 3, expected 4"]


def test_own_kernel_sees_the_edges_without_a_download(balls):
    *sums, transfers = lines_of("own-kernel")
    assert sums == [f"edges: {sum_of_edges(frame)}" for frame in balls[:5]]
    assert transfers.endswith(" 0 downloads")


def test_python_follows_the_ball_until_the_threshold_rises(balls):
    lines = lines_of("python")
    for number, frame in enumerate(balls[:3]):
        ys, xs = np.nonzero(frame > 128)
        box = f"{xs.min()}, {ys.min()}, {np.ptp(xs) + 1}, {np.ptp(ys) + 1}"
        assert lines[number] == f"frame {number}: pass [({box})]"
    assert lines[5:] == [f"frame {number}: fail []" for number in range(5, 10)]


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_error_ends_the_example_with_its_cause(name):
    done = run(name, GST_CL_DEVICE="no-such-device")
    assert done.returncode == 1
    assert 'No OpenCL device matches "no-such-device"' in done.stderr
    assert done.stdout == ""
