# SPDX-License-Identifier: LGPL-2.1-or-later
"""Job files, changing the job on a running line, cameras that drop out, and the run's folder."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

import reading
from line import REPORT, make_job, running_line
from support import (INSPECT, PATIENCE, ROOT, boxes, count_lines, raw_source, read_report, run,
                     running, spot_box, spot_frames, wait_for)
from walkers import street

JOB = """[job]
version=1
name=Caps "é" <b>\\n

[spots]
element=clthreshold
high=150
polarity=bright
min-area=25
mask=masks/left.png

[report]
element=clreport
debounce=2
"""
AS_TYPED = {
    "clean": JOB,
    "from Notepad": "\ufeff" + JOB.replace("\n", "\r\n").rstrip(),
    "spaces": JOB.replace("=", " \t= ").replace("[", "  [ ").replace("\n", "  \n\n# and\n; so\n"),
    "capitals": re.sub(r"\[job]|\w+=|clth\w+|bright", lambda word: word[0].upper(), JOB),
    "other habits": JOB.replace("min-area=25", "min_area=025").replace("=150", "=0150").replace(
        "masks/left.png", '"masks/left.png"'),
    "comments": re.sub(r"(?m)(.)$", r"\1  # it's \"so\"", JOB).replace("bright  #", "bright ;"),
    "from a document": JOB.replace("=", "\u00a0=\u00a0").replace("bright", "“bright”").replace(
        "masks/left.png", "'masks\\left.png'"),
}


def write_job(text, encoding="utf-8"):
    Path("job/masks").mkdir(parents=True)
    Path("job/job.ini").write_bytes(text.encode(encoding))
    cv2.imwrite("job/masks/left.png", np.tile(np.uint8([255] * 80 + [0] * 80), (120, 1)))


@pytest.mark.parametrize("text", AS_TYPED.values(), ids=AS_TYPED)
def test_a_job_works_as_people_type_it_and_wherever_it_is_moved(text):
    write_job(text)
    os.rename("job", 'a "moved" job ! 100%')
    frames = spot_frames(3)
    frames[:, 80:90, 100:110] = frames[:, 80:84, 10:16] = 200  # masked out, and too small
    run([*INSPECT, "--job", 'a "moved" job ! 100%', "--source", raw_source(frames), "-o", "run"])
    lines = read_report(REPORT)
    assert [(boxes(line), line["alarm"]) for line in lines] == [
        ([spot_box(i)], i > 0) for i in range(3)]
    assert {line["job"] for line in lines} == {'Caps "é" <b>\\n'}
    for line in lines:
        reject = cv2.imread(f"run/{line['picture']}").astype(int)
        assert abs(reject[110, 150] - 100).max() < 5 and abs(reject[85, 105] - 200).max() < 9


@pytest.mark.parametrize("old, new, line, cause", [
    ("version=1", "version=2", 2, "version"),
    ("name=", "nmae=", 3, "nmae"),
    ("[spots]", "[spots", 5, "neither"),
    ("element=clthreshold\n", "", 5, "element="),
    ("clthreshold", "cltreshold", 6, "cltreshold"),
    ("high=150", "hihg=150", 7, "hihg"),
    ("high=150", "high=150,5", 7, "whole number"),
    ("min-area=25", "expect=count=1 ; area=..9", 9, "begins a comment"),
    ("masks/left.png", "C:\\masks\\left.png", 10, "Windows"),
    ("[report]", "[rate]\nelement=videorate\n[report]", 13, "drops or repeats"),
    ("[report]", "[wait]\nelement=queue\nleaky=downstream\n[report]", 13, "drops or repeats"),
    ("high=150", "high=99999", 7, "65535"),
    ("high=150", "preset=none", 7, "preset"),
    ("bright", "light", 8, "both dark bright"),
    ("min-area=25", "HIGH=25", 9, "already, on line 7"),
    ("left.png", "right.png", 10, "does not exist"),
    ("masks/left.png", "", 10, "no file"),
    ("[report]", "[Spots]", 12, "already"),
    ("debounce=2", "forward=failed", 14, "report itself"),
    ("high=150", "expect=cuont=1", 5, "cuont"),
    ("min-area=25", "roi=0,0,900,900", 5, "900"),
])
def test_a_fault_in_a_job_is_named_with_its_line(old, new, line, cause):
    write_job(JOB.replace(old, new))
    cv2.imwrite("part.png", spot_frames(1)[0])
    errors = run([*INSPECT, "--job", "job", "part.png"], status=1).stderr
    assert f"job/job.ini, line {line}:" in errors and cause in errors


@pytest.mark.parametrize("text, encoding, cause", [
    (JOB, "utf-16", "UTF-16"), (JOB, "latin-1", "line 3: This is not UTF-8"),
    ("", "utf-8", "begins with [job]"), ("[job]\n[a]\nelement=identity", "utf-8", "could fail"),
    ("[job]\n[a]\nelement=clminmax\n[b]\nelement=clanomaly\ndetect=no", "utf-8", "could fail")])
def test_a_file_that_is_no_job_is_refused(text, encoding, cause):
    write_job(text, encoding)
    assert cause in run([*INSPECT, "--job", "job", "--source", "videotestsrc"], status=1).stderr


@pytest.mark.parametrize("source", ["parts", "videotestsrc num-buffers=1"])
def test_a_job_can_name_its_source(source):
    make_job("job", f"Caps\nsource={source}")
    os.mkdir("job/parts")
    cv2.imwrite("job/parts/1.png", spot_frames(1)[0])
    run([*INSPECT, "--job", "job", "--output", "run"])
    assert [line["verdict"] for line in read_report(REPORT)] == ["fail"]


def test_a_bayer_camera():
    make_job("job")
    run([*INSPECT, "--job", "job", "--output", "run", "--source",
         "videotestsrc pattern=ball num-buffers=2 ! video/x-bayer,width=160,height=120"])
    lines = read_report(REPORT)
    assert len(lines) == 2
    for line in lines:
        assert len(boxes(line)) == 1
        assert cv2.imread(f"run/{line['picture']}").shape[:2] == (120, 160)


def test_a_changed_job_keeps_nothing_of_the_old_and_a_bad_one_changes_nothing():
    make_job("masked", "Masked", "[spots]\nelement=clthreshold\nhigh=150\nroi=32,0,32,48\n")
    make_job("whole", "Whole", "[spots]\nelement=clthreshold\nhigh=150\nframes-in-flight=4\n")
    make_job("misfit", "Misfit", "[compare]\nelement=clabsdiff\nreference=good.png\n")
    cv2.imwrite("misfit/good.png", spot_frames(1)[0])
    make_job("blind", "Blind", "[spots]\nelement=clthreshold\nhigh=3000\n")
    os.symlink("masked", "current")

    def change(line, folder, answer):
        os.remove("current")
        os.symlink(folder, "current")
        line.process.send_signal(signal.SIGHUP)
        wait_for(lambda: line.send("b" * 8) or answer in line.said())
        line.send("b")

    with running_line("--keep", "none", job="current") as line:
        line.send("b")
        change(line, "misfit", "not changed: current/job.ini, line 5")
        assert "160x120" in line.said()
        change(line, "blind", "not changed: current/job.ini: [spots] is blind")
        assert {line["job"] for line in read_report(REPORT)} == {"Masked"}
        change(line, "whole", 'now "Whole"')
        change(line, "masked", 'now "Masked"')
        line.process.stdin.close()
        assert line.process.wait(PATIENCE) == 0
    lines = read_report(REPORT)
    assert [each["frame"] for each in lines] == list(range(line.sent))
    assert np.diff([each["pts"] for each in lines]).tolist() == [100_000] * (line.sent - 1)
    assert {(each["job"], each["verdict"]) for each in lines} == {
        ("Masked", "pass"), ("Whole", "fail")}


def reload(line, answer):
    before = line.said().count(answer)
    line.process.send_signal(signal.SIGHUP)
    wait_for(lambda: line.said().count(answer) > before)


def test_a_job_that_proves_unusable_on_the_first_frame_gives_way_to_the_old():
    with running_line("--keep", "none") as line:
        wait_for(Path(REPORT).exists)
        with open("jobs/1-caps/job.ini", "a") as job:
            job.write("roi=0,0,900,900\n")
        reload(line, "is now")
        line.send("ggb")
        assert "not changed: jobs/1-caps/job.ini, line 5" in line.said()
    assert [each["verdict"] for each in read_report(REPORT)] == ["unknown", "pass", "fail"]


def test_frames_that_wait_are_judged_by_the_job_of_their_time():
    make_job("job", "Slow", "[wait]\nelement=identity\nsleep-time=150000\n"
             "[spots]\nelement=clthreshold\nhigh=150\n")
    with running_line("--keep", "none", job="job") as line:
        line.process.stdin.buffer.write(line.bad.tobytes() * 10)
        line.process.stdin.flush()
        wait_for(lambda: count_lines(REPORT) >= 2)
        Path("job/job.ini").write_text(
            "[job]\nname=Lax\n[spots]\nelement=clthreshold\nhigh=250\n")
        reload(line, "is now")
        line.sent = 10
        line.send("b")
    assert [(each["job"], each["verdict"]) for each in read_report(REPORT)] == (
        [("Slow", "fail")] * 10 + [("Lax", "pass")])


def test_sighup_ends_neither_a_kernel_build_nor_a_run_without_a_job():
    with running([*INSPECT, "--detector", "clminmax expect=max=..150", "--source",
                  raw_source(spot_frames(2)), "-o", "run", "--keep", "none"],
                 stderr=subprocess.PIPE, env=os.environ | {"POCL_KERNEL_CACHE": "0"}) as process:
        wait_for(Path(REPORT).exists)
        wait_for(lambda: process.send_signal(signal.SIGHUP) or process.poll() is not None)
        assert process.returncode == 0 and "It goes on" in process.stderr.read()
    assert [line["results"][-1]["max"] for line in read_report(REPORT)] == [200, 200]


def test_reloads_on_a_belt_neither_lose_a_part_nor_judge_one_twice():
    make_job("job", "Belt", "[parts]\nelement=clthreshold\nhigh=150\nexpect=count=0..\n"
             "[count]\nelement=cltrack\nline=x=80\n[cut]\nelement=clfixture\nsize=16x16\n"
             "[shade]\nelement=clminmax\nexpect=mean=..150\n")
    belt = np.full((48, 600), 100, np.uint8)
    for part in range(6):
        belt[18:28, 170 + 45 * part:180 + 45 * part] = 255 if part % 3 == 1 else 200
    with running_line("--keep", "none", job="job", width=160) as line:
        wait_for(Path(REPORT).exists)
        for step in range(0, 440, 5):
            line.process.stdin.buffer.write(belt[:, step:step + 160].tobytes())
            line.process.stdin.flush()
            if step in (140, 185, 190, 230, 280):
                wait_for(lambda: count_lines(REPORT) >= (step - 100) // 45 + 1)
                reload(line, "is now")
        line.process.stdin.close()
        assert line.process.wait(PATIENCE) == 0
    assert [each["verdict"] for each in read_report(REPORT)] == ["pass", "fail", "pass"] * 2


@pytest.mark.parametrize("detector, cause", [
    ("clanomaly min-area=-1", "must be a whole number from"),
    ("videorate ! clanomaly", "drops or repeats"),
    ("tee name=t t. ! clanomaly", "without branches")])
def test_a_detector_is_checked_as_a_job_is(detector, cause):
    assert cause in run([*INSPECT, "--detector", detector], status=1).stderr


@pytest.mark.parametrize("options", [[], ["--timeout", "1"]])
def test_a_camera_that_drops_out_is_reopened(camera, options):
    if options:  # It falls silent, since its pipe stays open.
        os.mkfifo("pipe")
        pipe = os.open("pipe", os.O_RDWR)
        camera(f"fdsrc fd={pipe} ! rawvideoparse format=gray8 width=160 height=120")
    else:
        pipe = 0
        camera(f"{raw_source(spot_frames(9))} ! identity error-after=4")
    with running([*INSPECT, "/dev/null", "--detector", "clthreshold high=150", "-o", "run",
                  "--keep", "annotated", *options], stderr=subprocess.PIPE,
                 pass_fds=[pipe]) as process:
        if options:
            os.write(pipe, spot_frames(3).tobytes())
            assert "dropped out" in process.stderr.readline()
            os.write(pipe, spot_frames(3).tobytes())
        wait_for(lambda: count_lines(REPORT) >= 6)
        process.terminate()
        assert "the camera dropped out" in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1
    lines = read_report(REPORT)
    assert [boxes(line) for line in lines[:6]] == [[spot_box(i % 3)] for i in range(6)]
    assert ["gap" in line for line in lines[:6]] == [i == 3 for i in range(6)]
    assert cv2.VideoCapture("run/annotated.webm").read()[0]


def test_two_runs_cannot_share_a_folder():
    with running_line() as line:
        line.send("g")
        assert "Another inspection" in run([*INSPECT, "-o", "run", "--append"], status=1).stderr


def test_a_reject_that_cannot_be_saved_is_reported():
    make_job("job")
    os.mkdir("run")
    Path("run/rejects").touch()
    assert "could not be written: 2" in run([*INSPECT, "--job", "job", "-o", "run", "--source",
                                             raw_source(spot_frames(2))], status=1).stderr


def scenes(example):
    """Frames of which only the last is bad."""
    plain = np.full((120, 160), 100, np.uint8)
    if example == "presence":
        for x in 10, 45, 80, 115:
            plain[40:60, x:x + 25] = 200
    elif example == "bore":
        plain = cv2.GaussianBlur(np.where(np.hypot(*np.ogrid[-60:60, -100:60]) < 22, 10, plain),
                                 None, 1)
    elif example == "hole-spacing":
        y, x = np.ogrid[-60:60, -80:80]
        plain = cv2.GaussianBlur(np.where((np.hypot(abs(x) - 40, y) < 14) | (y > 40), 10, plain),
                                 None, 1)
    elif example == "colour":
        plain = np.full((120, 160, 3), (0xc0, 0x20, 0x20), np.uint8)
    elif example == "hot-spots":
        plain = plain.astype(np.uint16) * 140
    elif Path("job/good.png").exists():
        plain = cv2.imread("job/good.png", cv2.IMREAD_GRAYSCALE)
    bad = plain.copy()
    bad[38:64, 105:145] = 16000 if example == "hot-spots" else 10
    grain = np.random.default_rng(1).integers(0, 3, (14 if example == "novelty" else 3, *bad.shape))
    return (np.array([plain] * (len(grain) - 1) + [bad]) + grain).astype(plain.dtype)


@pytest.mark.parametrize("example", sorted(os.listdir(ROOT / "pipelines/jobs")))
def test_an_example_passes_a_good_part_and_fails_a_bad_one(example, network):
    shutil.copytree(ROOT / "pipelines/jobs" / example, "job")
    frames = scenes(example)
    if example == "people":
        run([ROOT / "tools/clinspect-export-people", "job/people.yml"])
        frames = np.array([np.full_like(street(), 170), street()])
    elif example == "belt":
        good = cv2.imread("job/part.png", cv2.IMREAD_GRAYSCALE)
        belt = np.full((240, 1600), good[0, 0])
        belt[30:210, 700:820], belt[60:180, 1000:1180] = np.rot90(good), good
        belt[140:146, 1030:1050] = 90
        frames = np.array([belt[:, x:x + 960] for x in range(200, 640, 20)])
    elif example in ("code", "date", "yolo"):
        frames = reading.example_frames(example, "job")
    elif example == "novelty":
        assert "good-parts.model" in run([*INSPECT, "--job", "job", "--source",
                                          "videotestsrc"], status=1).stderr
        run(["clinspect", "teach", "--source", raw_source(frames[:12]), "--size", "64",
             "--network", network, "--output", "taught"])
        shutil.copy("taught/good-parts.model", "job")
        frames = frames[12:]
    source = raw_source(frames).replace("gray8", "rgb" if frames.ndim == 4 else "gray8")
    run([*INSPECT, "--job", "job", "--source", source, "--output", "run", "--keep", "none"])
    assert [line["verdict"] for line in read_report(REPORT)][-2:] == ["pass", "fail"]
    assert f"| `{example}` |" in (ROOT / "docs/jobs.md").read_text(encoding="utf-8")
