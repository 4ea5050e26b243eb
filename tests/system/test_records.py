# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a run keeps of each part: its line, its row in parts.db, and its pictures."""

import json
import os
import re
import shutil
from datetime import datetime, timezone
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from browser import ask
from line import REPORT, TOKEN, make_job, query, running_line
from plc import FAIL, PASS, UNKNOWN, Plc
from support import (INSPECT, PATIENCE, ROOT, boxes, count_lines, needs_isolation, raw_source,
                     read_report, run, running, wait_for)

EARLIER_RUNS = Path(__file__).with_name("released-runs")


def rows():
    return query("SELECT * FROM parts ORDER BY part")


def named_files():
    return {Path("run", row[column]) for row in rows() for column in ("picture", "original")
            if row[column]}


def saved_files():
    return set(Path("run").glob("*/*"))


def frames_of(kinds, height=32, width=48):
    """A good, a bad or a black ("u", for unknown) frame for each letter."""
    frames = np.full((len(kinds), height, width), 100, np.uint8)
    for frame, kind in zip(frames, kinds):
        frame[8:16, 8:24] = 200 if kind == "b" else 110
        frame *= kind != "u"
    return frames


def inspect(kinds, *options, status=0, **size):
    if not Path("job").exists():
        make_job("job")
    return run([*INSPECT, "--job", "job", "--source", raw_source(frames_of(kinds, **size)),
                "-o", "run", *options], status)


def test_each_part_has_a_line_a_row_and_the_pictures_that_it_should():
    began = datetime.now(timezone.utc).isoformat()[:23]
    inspect("ggbugg", "--sample", "3", status=1)
    lines = read_report(REPORT)
    assert [(line["part"], line["verdict"], line.get("picture"), line.get("original"))
            for line in lines] == [
        (1, "pass", None, "originals/00000001.tif"), (2, "pass", None, None),
        (3, "fail", "rejects/00000003.jpg", "originals/00000003.tif"),
        (4, "unknown", "rejects/00000004.jpg", "originals/00000004.tif"),
        (5, "pass", None, None), (6, "pass", None, "originals/00000006.tif")]
    assert all(began <= line["captured"] <= line["time"] for line in lines)
    assert named_files() == saved_files()
    assert np.array_equal(Image.open("run/originals/00000003.tif"), frames_of("b")[0])
    columns = "part", "captured", "verdict", "job", "revision", "picture", "original"
    assert [[row[name] for name in columns] for row in rows()] == [
        [line.get(name) for name in columns] for line in lines]
    assert query("PRAGMA journal_mode") == [{"journal_mode": "wal"}]

    Path("job/job.ini").write_text(Path("job/job.ini").read_text().replace("150", "151"))
    inspect("b", "--append", "--keep", "none")
    last = read_report(REPORT)[-1]
    assert (last["part"], last["frame"]) == (7, 0) and last["revision"] != lines[0]["revision"]
    assert len(saved_files()) == 6


def test_a_picture_file_is_its_own_original_and_is_never_deleted():
    os.mkdir("parts")
    for index, frame in enumerate(frames_of("gbb")):
        cv2.imwrite(f"parts/{index}.png", frame)
    run([*INSPECT, "parts", "--detector", "clthreshold high=150", "-o", "run", "--max-disk", "1k"])
    files = [Path(f"parts/{index}.png") for index in range(3)]
    for parts in read_report(REPORT), rows():
        assert all(Path("run", part["original"]).samefile(file) for part, file in zip(parts, files))


def test_a_4k_reject_has_its_pictures():
    inspect("b", height=2160, width=3840)
    assert [Image.open(path).size for path in named_files()] == [(3840, 2160)] * 2


@pytest.mark.parametrize("caps", [
    "video/x-raw,format=GRAY16_BE", "video/x-raw,format=BGRx", "video/x-bayer,format=grbg",
    "video/x-raw,format=NV12,colorimetry=bt709", "video/x-raw,format=UYVY,colorimetry=1:4:0:0"])
def test_an_original_gives_exactly_the_same_result_again(caps):
    options = ["--detector", "clminmax expect=mean=..1 ! clthreshold high=90 min-area=6"]
    run([*INSPECT, "-o", "run", *options, "--source",
         f"videotestsrc num-buffers=2 ! {caps},width=70,height=46"])
    run([*INSPECT, "-o", "again", *options, "run/originals"])
    first, again = ([line["results"] for line in read_report(f"{folder}/results.jsonl")]
                    for folder in ("run", "again"))
    assert first == again and first[0] != first[1]


def test_only_the_oldest_of_our_own_pictures_make_room():
    inspect("bbbb")
    query("UPDATE parts SET label = 'good' WHERE part = 2")
    theirs = [Path("run", name) for name in ("rejects/mine.jpg", "rejects/00000008.jpg",
                                             "originals/00000099.tif")]
    for path in theirs:
        path.write_text("the user's own")
        os.utime(path, (0, 0))
    limit = rows()[0]["bytes"] * 7 // 2
    assert "--max-disk" in inspect("bbbb", "--append", "--max-disk", f"{limit / 1000}k").stderr
    assert [row["part"] for row in rows() if row["picture"] and row["original"]] == [2, 7, 8]
    assert saved_files() == named_files() | set(theirs)
    assert all(path.read_text() == "the user's own" for path in theirs)
    assert sum(path.stat().st_size for path in named_files()) <= limit


@needs_isolation
def test_a_disk_that_fills_costs_old_pictures_and_no_verdict():
    os.mkdir("run")
    run(["mount", "-t", "tmpfs", "-o", "size=100m", "tmpfs", "run"])
    run(["fallocate", "-l", "80m", "run/ballast"])
    assert "nearly full" in inspect("b" * 100, height=512, width=512).stderr
    kept = [row["part"] for row in rows() if row["original"]]
    assert len(read_report(REPORT)) == 100 and 1 not in kept and 100 in kept
    assert named_files() == saved_files()


def test_after_kills_the_store_is_whole_and_agrees_with_the_report():
    make_job("job")
    command = [*INSPECT, "--job", "job", "-o", "run", "--append", "--max-disk", "100k", "--source",
               "videotestsrc pattern=ball ! video/x-raw,format=GRAY8,width=48,height=32"]
    for more in 1, 40, 90, 200:
        wanted = count_lines(REPORT) + more
        with running(command):
            wait_for(lambda: count_lines(REPORT) >= wanted)
        assert query("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
        assert all(Image.open(path).size == (48, 32) for path in named_files())
        assert len(rows()) >= wanted
    inspect("b", "--append")
    whole = re.findall(r'(?m)^\{"part":(\d+),.*\][^]\n]*\}$', Path(REPORT).read_text())
    assert sorted(set(map(int, whole))) == [row["part"] for row in rows()] == list(
        range(1, len(rows()) + 1))
    assert not Path("run/.writing").exists()


@pytest.mark.parametrize("loss", ["the report's end", "the store's end", "the store", "rotation"])
def test_the_report_and_the_store_make_up_for_each_other(loss):
    inspect("gbgb")
    if loss == "the report's end":
        Path(REPORT).write_text("".join(Path(REPORT).read_text().splitlines(True)[:2]))
        query("UPDATE delivered SET part = 1")
    elif loss == "the store's end":
        query("DELETE FROM parts WHERE part > 2")
    elif loss == "the store":
        os.unlink("run/parts.db")
    else:
        os.rename(REPORT, f"{REPORT}.1")
    assert "Parts: 4 (2 pass" in run("clinspect report run -o out.csv".split()).stdout
    inspect("b", "--append")
    assert [line["part"] for line in read_report(REPORT)] == (
        [5] if loss == "rotation" else [1, 2, 3, 4, 5])
    assert [row["verdict"] for row in rows()] == ["pass", "fail", "pass", "fail", "fail"]
    assert named_files() == saved_files()


@pytest.mark.parametrize("release", ["before-the-store", "store-1"])
def test_an_earlier_releases_folder_is_added_to(release):
    shutil.copytree(EARLIER_RUNS / release, "run")
    before = {path: path.read_bytes() for path in (Path(REPORT), *saved_files())}
    for _ in range(2):
        inspect("b", "--append")
    assert all(path.read_bytes().startswith(contents) for path, contents in before.items())
    lines = read_report(REPORT)
    assert [line["part"] for line in lines[4:]] == [5, 6]
    assert [(row["part"], row["verdict"], row["picture"]) for row in rows()] == [
        (part, line["verdict"], line.get("picture")) for part, line in enumerate(lines, 1)]


def test_a_stored_run_is_labelled_learned_from_and_resumed(network):
    """It was killed with five triggers and four results, of which the PLC had taken one."""
    def post(path, body=""):
        assert ask(line, path, "POST", body, Authorization=f"Bearer {TOKEN}")[0] == 202

    def update(step):
        return wait_for(lambda: (now := json.loads(ask(line, "/review/update")[1]))["step"] == step
                        and now)

    shutil.copytree(EARLIER_RUNS / "store-1", "run")
    run("clinspect label run 4 good".split())
    assert [row["label"] for row in rows()] == [None, "good", None, "good"]
    os.mkdir("good")
    for seed in range(8):
        noise = np.random.default_rng(seed).integers(0, 3, (32, 48), np.uint8)
        cv2.imwrite(f"good/{seed}.png", frames_of("g")[0] + noise)
    run(["clinspect", "teach", "good", "-o", "Caps", "--size", "32", "--network", network])
    shutil.copytree("Caps", "copy/Caps")
    run("clinspect teach --update copy/Caps --run run".split())
    assert len(os.listdir("copy/Caps/examples/good")) > len(os.listdir("Caps/examples/good"))

    with running_line("--append", "--trigger", "--modbus", "0", "--serve", "0", job="Caps",
                      width=48, height=32) as line, Plc(line) as plc:
        plc.until(lambda now: now.waiting == 4)
        assert plc.values(1) == (1,)
        assert [((now := plc.take()).part, now.part_trigger, now.verdict) for _ in range(4)] == [
            (2, 12, FAIL), (3, 13, PASS), (4, 14, FAIL), (5, 15, UNKNOWN)]
        post("/review/start")
        post("/review/apply", str(update("ready")["number"]))
        wait_for(lambda: "The job is now" in line.said())
    assert read_report(REPORT)[-1]["lot"] == "L7"


@needs_isolation
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_run_on_a_read_only_disk_is_reported_and_judged_again(is_killed):
    with running_line() as line:
        line.send("gb")
        wait_for(lambda: len(named_files()) == 3)
        if not is_killed:
            line.process.stdin.close()
            line.process.wait(PATIENCE)
    assert Path("run/parts.db-wal").exists() == is_killed
    os.mkdir("file:a?b#%41")
    run(["mount", "--bind", "-o", "ro", "run", "file:a?b#%41"])
    assert "Parts: 2" in run("clinspect report file:a?b#%41 -o out.csv".split()).stdout
    assert "0 of 2" in run("clinspect check jobs/1-caps --run file:a?b#%41".split()).stdout
    assert "readonly" in run("clinspect label file:a?b#%41 2 good".split(), 1).stderr


@needs_isolation
def test_a_service_that_may_not_change_its_job_says_what_to_do(monkeypatch):
    shutil.copytree(ROOT / "pipelines/jobs/novelty", "job")
    os.makedirs("job/examples/good")
    cv2.imwrite("job/examples/good/1.png", frames_of("g")[0])
    run("mount --bind -o ro job job".split())
    monkeypatch.setenv("STATE_DIRECTORY", "/var/lib/clinspect/top")
    said = run("clinspect teach --update job --run run".split(), 1).stderr
    assert "Keep the job under /var/lib/clinspect/top" in said


def checked(view):
    """How many of the run's originals that view judges again, and how many of them are bad."""
    said = run(f"clinspect check job/{view} --run run -o page.html".split()).stdout
    bad = re.search(r"(?i)miss.*? of (\d+)", said)
    return int(re.search(r"change: 0 of (\d+)", said)[1]), int(bad[1]) if bad else 0


def test_a_view_is_given_its_own_originals_and_the_labels_that_concern_it():
    make_job("job", "Caps\r\nviews=top,side,,\t\r\nvalues=top.spots.count,\r", "")
    for view, kinds in ("top", "bgg-"), ("side", "gbgg"):
        make_job(f"job/{view}", "Copied")
        os.makedirs(f"parts/{view}")
        for name, frame in enumerate(frames_of(kinds.rstrip("-"))):
            cv2.imwrite(f"parts/{view}/{name}.png", frame)
    run([*INSPECT, "--job", "job", "-o", "run", "parts"], 1)
    run("clinspect label run 2 bad".split())
    run("clinspect label run 3 bad --view side".split())
    assert '"back"' in run("clinspect label run 3 bad --view back".split(), 1).stderr
    assert '"job/top"' in run("clinspect teach --update job --run run".split(), 1).stderr
    assert (checked("top"), checked("side")) == ((3, 0), (4, 2))

    cv2.imwrite("parts/side/0.png", frames_of("b")[0])
    assert "has been replaced" in run("clinspect label run 1 good".split(), 1).stderr
    assert "has been replaced" in run("clinspect check job/side --run run".split(), 1).stderr


def test_every_cameras_original_is_kept_and_counts_towards_the_disk_limit():
    make_job("job", "Caps\nviews=top,side", "")
    for view, colour in ("top", "ff606060"), ("side", "ffc0c0c0"):
        make_job(f"job/{view}", f"{view}\nrepeated-frames=good\nsource=videotestsrc is-live=true "
                 f"pattern=solid-color foreground-color=0x{colour} "
                 "! video/x-raw,format=GRAY8,width=200,height=100,framerate=20/1")
    with running_line("--trigger", "--deadline", str(PATIENCE), "--modbus", "0", "--max-disk",
                      "70k", job="job", source="") as line, Plc(line) as plc:
        plc.until(lambda now: now.trigger_ready)
        for number in 1, 2:
            plc.trigger(number)
            wait_for(lambda: len(list(Path("run").glob(f"*/**/0000000{number}.*"))) == 3)
        wait_for(lambda: not list(Path("run").glob("*/**/00000001.*")))
    last = read_report(REPORT)[-1]
    top, side = (view["original"] for view in last["views"])
    assert (top, side) == ("originals/top/00000002.tif", last["original"])
    assert [np.max(Image.open(f"run/{name}")) > 150 for name in (top, side)] == [False, True]
    sizes = [0, sum(path.stat().st_size for path in Path("run").glob("*/**/*.*"))]
    assert [row["bytes"] for row in rows()] == sizes
    for path in Path("run").glob("parts.db*"):
        path.unlink()
    run([*INSPECT, "--job", "job", "-o", "run", "--append", "--keep", "none", "run/originals"])
    assert [row["bytes"] for row in rows()] == [*sizes, 0] and rows()[-1]["verdict"] == "fail"


def test_an_earlier_releases_originals_are_read():
    make_job("job")
    run([*INSPECT, "--job", "job", "-o", "run", EARLIER_RUNS / "store-1/originals"])
    assert [boxes(line) for line in read_report(REPORT)] == [[], [(8, 8, 16, 8)], [(8, 8, 16, 8)]]


def test_the_store_keeps_the_newest_five_million_parts_and_those_with_labels():
    inspect("gggg", "--keep", "none")
    query("UPDATE parts SET label = 'bad' WHERE part = 2")
    query("UPDATE parts SET part = 5000000 WHERE part = 4")
    inspect("gg", "--append", "--keep", "none")
    assert [row["part"] for row in rows()] == [2, 3, 5000000, 5000001, 5000002]


def spoil_table(name):
    [table] = query("SELECT rootpage FROM sqlite_schema WHERE name = ?", name)
    with open("run/parts.db", "r+b") as store:
        store.seek(4096 * (table["rootpage"] - 1))
        store.write(bytes(4096))


HARMS = {
    "newer": (lambda: query("PRAGMA user_version = 2"), "later release"),
    "foreign": (lambda: query("PRAGMA application_id = 7"), "another program"),
    "text": (lambda: Path("run/parts.db").write_text("no database " * 40), "Move it away"),
    "cut": (lambda: os.truncate("run/parts.db", 10000), "Move it away"),
    "parts": (lambda: spoil_table("parts"), "Move it away"),
    "state": (lambda: spoil_table("state"), "Move it away"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_store_that_cannot_be_used_is_named_and_left_alone(harm):
    shutil.copytree(EARLIER_RUNS / "store-1", "run")
    spoil, cause = HARMS[harm]
    spoil()
    before = Path("run/parts.db").read_bytes()
    assert cause in inspect("g", "--append", status=1).stderr
    for command in () if harm == "state" else ("report run -o out.csv", "label run 2 bad"):
        assert cause in run(["clinspect", *command.split()], 1).stderr
    assert Path("run/parts.db").read_bytes() == before and count_lines(REPORT) == 4


def test_a_picture_that_cannot_be_written_is_no_success_and_is_not_named():
    os.mkdir("run")
    Path("run/rejects").write_text("in the way")
    assert "could not be written: 1" in inspect("b", status=1).stderr
    assert named_files() == {Path("run/originals/00000001.tif")}


def test_frames_that_the_page_and_the_encoders_hold_are_used_again(monkeypatch):
    """On a GPU a new one is page-locked memory, which takes longer than an inspection."""
    monkeypatch.setenv("GST_DEBUG", "bufferpool:6,GST_PERFORMANCE:5")
    with running_line("--serve", "0") as line:
        for kind in "gb" * 5:
            line.send(kind)
    assert re.search("warmpool.*allocated buffer", Path("errors").read_text())
    # The first two are from before the job has offered its allocator.
    assert len(re.findall("warmpool.*discarding", Path("errors").read_text())) <= 2


def test_encoders_that_are_stuck_hold_no_verdict_up_and_what_is_left_out_is_counted():
    with running_line("--modbus", "0", width=2048, height=2048) as line:
        line.send("g")
        pipes = [Path(f"run/.writing/{part}-0.draft") for part in range(2, 14)]
        for pipe in pipes:  # Each encoder waits here for a reader.
            os.mkfifo(pipe)
        line.send("b" * 70)
        lines = read_report(REPORT)[1:]
        pictures, originals = (sum(field in part for part in lines)
                               for field in ("picture", "original"))
        assert len(pipes) <= pictures < originals < 70
        for pipe in pipes:
            pipe.read_bytes()
        line.process.stdin.close()
        wait_for(lambda: f"{70 - pictures} annotated pictures and {70 - originals} originals"
                 in Path("errors").read_text())
