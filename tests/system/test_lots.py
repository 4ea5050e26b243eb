# SPDX-License-Identifier: LGPL-2.1-or-later
"""clinspect report: its figures against numpy, and its care with users' text and files."""

import contextlib
import csv
import json
import shutil
import sqlite3
from collections import Counter
from datetime import datetime, timedelta, timezone
from html.parser import HTMLParser
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from PIL import Image

from line import make_job, running_line
from shift import BEGIN, HIGH, LOW, make_line, make_shift, result, rule, write_store
from support import ROOT, run

RELEASED = ROOT / "tests/system/released-runs"
VERDICTS = "pass", "fail", "unknown"


@pytest.fixture(autouse=True)
def in_utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")


def report(*options, output="out.csv", status=0):
    return run(["clinspect", "report", "run", "--output", output, *options], status)


def rows(*options, delimiter=","):
    report(*options)
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        found = list(csv.DictReader(file, delimiter=delimiter, strict=True))
    assert all(None not in row and None not in row.values() for row in found)
    return found


def of(table, found):
    return [row for row in found if row["table"] == table]


def numbers(row, names):
    return [float(row[name]) if row[name] else None for name in names.split()]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


class Page(HTMLParser):
    def __init__(self, *options):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        report(*options, output="out.html")
        self.feed(Path("out.html").read_bytes().decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.texts.append(data)


def test_the_figures_are_numpys():
    lines = list(make_shift(4000))
    write_store("run", lines)
    before = contents("run")
    found = rows()
    for table, name_of in (("total", lambda line: ""), ("lot", lambda line: line["lot"]),
                           ("hour", lambda line: line["captured"][:13].replace("T", " ") + ":00")):
        counts = Counter((name_of(line), line["verdict"]) for line in lines)
        assert [row["name"] for row in of(table, found)] == sorted({name for name, _ in counts})
        for row in of(table, found):
            each = [counts[row["name"], verdict] for verdict in VERDICTS]
            assert numbers(row, "parts pass fail unknown yield_percent") == pytest.approx(
                [sum(each), *each, 100 * each[0] / sum(each)])

    judged = [line["results"] for line in lines if line["verdict"] != "unknown"]
    assert len(judged) < len(lines)
    diameters = np.array([results[0]["diameter"] for results in judged])
    scores = np.array([results[1]["score"] for results in judged])
    page = Page()
    for name, values, low, high in (("bore.diameter", diameters, LOW, HIGH),
                                    ("surface.score", scores, -np.inf, 100)):
        row, *bins = (row for row in found if row["name"] == name)
        mean, deviation = values.mean(), values.std(ddof=1)
        cpk = min(high - mean, mean - low) / (3 * deviation)
        assert numbers(row, "values mean stddev min max below above high cpk") == pytest.approx(
            [len(values), mean, deviation, values.min(), values.max(), (values < low).sum(),
             (values > high).sum(), high, cpk], rel=1e-9)
        edges = [-np.inf, *(float(row["low"]) for row in bins[1:]), np.inf]
        assert len(bins) > 20
        assert [int(row["values"]) for row in bins] == list(np.histogram(values, edges)[0])
        assert f"Cpk {cpk:.2f}" in page.texts

    kinds = Counter({"bore: diameter is too high, expected 4.35..4.45": (diameters > HIGH).sum(),
                     "bore: diameter is too low, expected 4.35..4.45": (diameters < LOW).sum(),
                     "surface: score is over the limit": (scores > 100).sum(),
                     "health: the frame is black": len(lines) - len(judged)})
    assert {row["name"]: int(row["parts"]) for row in of("reason", found)} == +kinds
    assert of("reason", found)[0]["name"] == kinds.most_common(1)[0][0]

    parts = rows("--parts")
    assert [(int(row["part"]), row["verdict"]) for row in parts] == [
        (line["part"], line["verdict"]) for line in lines]
    assert [float(row["bore.diameter (mm)"]) for row in parts
            if row["bore.diameter (mm)"]] == pytest.approx(diameters, rel=1e-11)
    assert contents("run") == before


def test_the_limits_are_those_of_each_parts_revision():
    def view(name, revision, value):
        return {"name": name, "revision": revision,
                "results": [result("bore", "measurement", unit="mm", diameter=1e6 + value)]}

    values = np.random.default_rng(1).normal(0, 0.01, 30)
    write_store("run", (make_line(part, views=[view("top", "abc"[part % 3], value),
                                               view("side", "unknown", 0)])
                        for part, value in enumerate(values, 1)),
                {"a": [rule("bore", "diameter", 1e6 - 1, 1e6 + 1)],
                 "b": [rule("bore", "diameter", 1e6 - 1, None),
                       rule("bore", "diameter", 0, 1e6 + 1)],
                 "c": [rule("bore", "diameter", None, 1e6 + 2)]})
    wide, side, one_sided = of("measurement", rows())
    assert (wide["name"], side["name"]) == ("top.bore.diameter", "side.bore.diameter")
    assert numbers(wide, "values low high") == [20, 1e6 - 1, 1e6 + 1]
    assert numbers(side, "values low high stddev cpk") == [30, None, None, 0, None]
    assert numbers(one_sided, "values low cpk") == pytest.approx(
        [10, None, (2 - values[1::3].mean()) / (3 * values[1::3].std(ddof=1))])
    assert "Cpk" in "".join(Page().texts)


def test_a_running_line_is_reported_with_its_jobs_limits():
    make_job("job", elements="[spots]\nelement=clthreshold\nhigh=150\nexpect=count=..1 "
             "area=10..100\n[light]\nelement=clminmax\nexpect=mean=..120\n")
    with running_line("--lot", "L7", job="job") as line:
        line.send("ggbgd")
        found, parts = rows("--lot", "L7"), rows("--parts")
    assert numbers(of("lot", found)[0], "pass fail unknown yield_percent") == [3, 1, 1, 60]
    assert "spots: area is too high, expected 10..100" in [row["name"] for row in found]
    measured = {row["name"]: row for row in of("measurement", found)}
    assert numbers(measured["spots.detection.area"], "values max above") == [1, 128, 1]
    means = np.array([line.good.mean()] * 3 + [line.bad.mean()])
    assert numbers(measured["light.mean"], "low high cpk") == pytest.approx(
        [None, 120, (120 - means.mean()) / (3 * means.std(ddof=1))], rel=1e-4)
    assert [row["spots.detection.area max"] for row in parts] == ["", "", "128", "", ""]


def test_each_view_has_its_own_limits():
    make_job("job", "Caps\nviews=top, side", "")
    for view, high in ("top", 150), ("side", 90):
        make_job(f"job/{view}", f"{view}\nsource=parts",
                 f"[light]\nelement=clminmax\nexpect=mean=..{high}\n")
        Path(f"job/{view}/parts").mkdir()
        Image.fromarray(np.arange(200, dtype=np.uint8).reshape(10, 20)).save(
            f"job/{view}/parts/1.png")
    run(["clinspect", "run", "--job", "job", "-o", "run"])
    found = rows()
    assert [(row["name"], *numbers(row, "mean high above"))
            for row in of("measurement", found)] == [
        ("top.light.mean", 99.5, 150, 0), ("side.light.mean", 99.5, 90, 1)]
    assert of("reason", found)[0]["name"] == "side: light: mean is too high, expected ..90"


def test_reasons_are_grouped_by_kind():
    kinds = {
        "pit2: flaw 7a": ["pit2: flaw 7a of 3x4 pixels, at 5,6", "pit2: flaw 7a of 10x9 pixels, "
                          "at -1,60, and 3 more"],
        "top: bore-1: dx is too low, expected -2..2": [
            "top: bore-1: dx is -3, expected -2..2", "top: bore-1: dx is -1e+03, expected -2..2"],
        "n: count is too high, expected 4": ["n: count is 5, expected 4"],
        "n: area is too high, expected ..9": ["n: area is 12, expected ..9, at 1,2"],
        "b: diameter is missing, expected 1..2": ["b: diameter is missing, expected 1..2"],
        "m: level … is over the limit of …": ["m: level 250 is over the limit of 240, at 0,0"],
        'Picture "…" is cut off': ['Picture "a: b.png" is cut off', 'Picture "7.png" is cut off'],
    }
    write_store("run", (make_line(part, "fail", reasons=[reason, reason])
                        for part, reason in enumerate(sum(kinds.values(), []), 1)))
    assert {row["name"]: int(row["parts"]) for row in of("reason", rows())} == {
        kind: len(reasons) for kind, reasons in kinds.items()}


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Asia/Kolkata"])
def test_hours_and_dates_are_local(zone, monkeypatch):
    monkeypatch.setenv("TZ", zone)
    times = [datetime(2026, 10, 24, 12) + timedelta(minutes=20 * step) for step in range(150)]
    write_store("run", (make_line(part, time=time) for part, time in enumerate(times, 1)))
    local = [time.replace(tzinfo=timezone.utc).astimezone(ZoneInfo(zone)) for time in times]
    hours = Counter((f"{time:%F %H}:00", time.utcoffset().total_seconds() / 3600)
                    for time in local if time.day == 25)
    found = rows("--since", "2026-10-25", "--until", "2026-10-25")
    assert [((row["name"], float(row["utc_offset"])), int(row["parts"]))
            for row in of("hour", found)] == list(hours.items())
    assert [row["captured"] for row in rows(
        "--parts", "--since", f"{local[1]:%F %R}", "--until", "2026-10-24T13:00Z")] == [
            f"{time:%F %T}.000" for time in local[1:3]]


def test_users_text_stays_text():
    kept = ["</title><script>alert()</script><img src=x>", 'a,b;"c"\r\nd', "Süd &amp; %s", "2291",
            "MARK7", "x' OR '1'='1"]
    marked = ["=1+1", "+A", "-A", "@SUM(A)", "\t=A", " =A", "'A", "007", "3-4", "1E5", "9" * 16,
              "MAR26", "Sep-12", "3 May", "true"]
    texts = kept + marked
    write_store("run", (
        make_line(part, "fail", lot=text, job=text, reasons=[text],
                  results=[result(text, "measurement", unit=text, diameter=-1.5)])
        for part, text in enumerate(texts, 1)))
    cells = kept + ["'" + text for text in marked]
    assert [row["name"] for row in of("lot", rows())] == cells
    assert [row["lot"] for row in rows("--parts", "--lot", kept[-1])] == kept[-1:]
    parts = rows("--parts", "--decimal-comma", delimiter=";")
    assert [(row["lot"], row["job"], row["reasons"]) for row in parts] == [
        (cell, cell, cell) for cell in cells]
    assert parts[len(kept)]["'=1+1.diameter (=1+1)"] == "-1,5"
    for page, shown in (Page(), texts), (Page("--lot", kept[0]), kept[:1]):
        assert set(shown) <= set(page.texts)
        assert not page.tags & {"script", "img", "link"} and not page.attributes & {"src", "href"}


def test_one_unknown_part_among_many_is_not_rounded_away():
    write_store("run", (make_line(part, "pass" if part > 1 else "unknown")
                        for part in range(1, 25001)))
    assert "99.99%" in (texts := Page().texts) and "100.00%" not in texts


@pytest.mark.parametrize("more", [0, 1])
def test_lots_and_measurements_up_to_their_limits_and_beyond_take_little_memory(more):
    write_store("run", (
        make_line(part, lot=f"L{part}", results=[
            result(f"e{part % (1000 + more)}", "minmax", mean=part)])
        for part in range(1, 10001 + more)))
    errors = run(["prlimit", "--data=64000000", "--cpu=20", "clinspect", "report", "run", "-o",
                  "out.csv"]).stderr
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        found = list(csv.DictReader(file))
    assert [row["name"] for row in of("lot", found)[9999:]] == ["L10000", "(all others)"][:1 + more]
    assert len(of("measurement", found)) == 1000 and ("first 1000" in errors) == more


def test_rejects_that_outlive_the_other_parts_do_not_lower_the_yield():
    write_store("run", [make_line(1, "fail"), make_line(2), make_line(5_000_001)])
    assert numbers(rows()[0], "parts pass") == [2, 2]


@pytest.mark.parametrize("name", ["before-the-store", "store-1"])
def test_an_earlier_releases_run_is_read_and_left_alone(name):
    shutil.copytree(RELEASED / name, "run")
    before = contents("run")
    verdicts = [json.loads(line)["verdict"] for line in
                before[Path("run/results.jsonl")].splitlines()]
    assert [(int(row["part"]), row["verdict"]) for row in rows("--parts")] == [
        *enumerate(verdicts, 1)]
    assert [int(row["parts"]) for row in of("reason", rows())] == [verdicts.count("fail")]
    assert contents("run") == before


def test_a_report_that_an_editor_saved_gives_the_same_and_damage_is_named():
    Path("run").mkdir()
    lines = [json.dumps(line) for line in make_shift(50)]
    Path("run/results.jsonl").write_text("\n".join(lines) + "\n")
    clean = rows()
    Path("run/results.jsonl").write_text("\ufeff" + "\r\n\r\n".join(lines), encoding="utf-8")
    assert rows() == clean
    Path("run/results.jsonl").write_text("\n".join([lines[0][:150], "[]", *lines]))
    assert "not counted: 2" in report().stderr
    assert "Damaged lines, which are not counted: 2" in Page().texts
    assert [row for row in rows() if row["table"] != "damaged"] == clean


def test_it_replaces_only_its_own_files_and_says_what_is_wrong():
    assert "Neither parts.db nor results.jsonl" in report(status=1).stderr
    write_store("run", [make_line(1, time=BEGIN)])
    for name in "mine.csv", "mine.html":
        report(output=name)
        report(output=name)
        Path(name).write_text(Path(name).read_text().replace('"', "").replace("'", '"'))
    before = contents(".")
    for options, output, status, cause in (
            ([], "mine.csv", 2, "did not write it"), ([], "mine.html", 2, "did not write it"),
            ([], "run/parts.db", 2, "must end in"), ([], "no/out.csv", 2, "No such file"),
            (["--parts"], "out.html", 2, "ends in .csv"),
            (["--since", "28.3.2026"], "out.csv", 2, "no time"),
            (["--until", "2026-02-30"], "out.csv", 2, "no time"),
            (["--since", "2026-03-02", "--until", "2026-03-01"], "out.csv", 2, "not before"),
            (["--lot", "L9"], "out.csv", 1, 'no part in "run", lot L9')):
        assert cause in report(*options, output=output, status=status).stderr
    assert contents(".") == before
    with contextlib.closing(sqlite3.connect("run/parts.db")) as store:
        store.execute("PRAGMA user_version = 99")
    assert "version 99" in report(status=1).stderr
