# SPDX-License-Identifier: LGPL-2.1-or-later
"""The records of a generated shift at a line that inspects caps, for `clinspect report`."""

import contextlib
import json
import sqlite3
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

BEGIN = datetime(2026, 3, 28, 6)
LOW, HIGH = 4.35, 4.45


def rule(element, field, low, high, of_detections=False):
    return {"element": element, "field": field, "of_detections": of_detections, "low": low,
            "high": high}


LIMITS = [rule("bore", "diameter", LOW, HIGH), rule("bore", "roundness", None, 0.05),
          rule("surface", "score", None, 100), rule("height", "distance", 11.8, 12.2)]


def result(element, kind, **fields):
    return {"element": element, "kind": kind, "status": "ok", "width": 1920, "height": 1080,
            "count": 0, "truncated": False, "detections": [], **fields}


def make_line(part, verdict="pass", time=BEGIN, **fields):
    stamp = time.isoformat(timespec="milliseconds") + "Z"
    return {"part": part, "captured": stamp, "frame": part - 1, "time": stamp, "width": 1920,
            "height": 1080, "verdict": verdict, "job": "Caps", "revision": "a1", "results": [],
            **fields}


def make_shift(count, hours=24):
    """The bore's tool wears until the last lot, and for a while the lamp flickers."""
    random = np.random.default_rng(5)
    for part in range(1, count + 1):
        share = (part - 1) / count
        lot = int(4 * share)
        diameter = random.normal(4.395 + 0.04 * share * (lot < 3), 0.0115)
        roundness, score = random.gamma(9, 0.0018), random.lognormal(3.85, 0.27)
        x, y = random.integers(0, 1000, 2)
        verdict, reasons = "fail", []
        if not LOW <= diameter <= HIGH:
            reasons.append(f"bore: diameter is {diameter:.6g}, expected {LOW}..{HIGH}")
        if score > 100:
            reasons.append(f"surface: {score:.0f}% of the limit, at {x},{y}")
        if random.random() < (0.06 if 0.33 < share < 0.37 else 0.0005):
            verdict, reasons = "unknown", ["health: the frame is black"]
        yield make_line(
            part, verdict if reasons else "pass", BEGIN + timedelta(hours=hours * share),
            lot=f"L{2291 + lot}", **({"reasons": reasons} if reasons else {}), results=[
                result("bore", "measurement", unit="mm", diameter=diameter, roundness=roundness),
                result("surface", "novelty", score=score),
                result("height", "measurement", unit="mm", distance=random.normal(12.02, 0.03))])


def write_store(folder, lines, revisions=None):
    """With only the columns that a report reads."""
    Path(folder).mkdir()
    with contextlib.closing(sqlite3.connect(Path(folder, "parts.db"))) as store, store:
        store.executescript(
            "PRAGMA application_id = 0x434c5054; PRAGMA user_version = 1;"
            "PRAGMA journal_mode = WAL; CREATE TABLE revisions (revision PRIMARY KEY, limits);"
            "CREATE TABLE parts (part INTEGER PRIMARY KEY, captured, lot, line)")
        for revision, limits in (revisions or {"a1": LIMITS}).items():
            store.execute("INSERT INTO revisions VALUES (?, ?)", (revision, json.dumps(limits)))
        store.executemany("INSERT INTO parts VALUES (?, ?, ?, ?)", (
            (line["part"], line["captured"], line.get("lot"),
             json.dumps(line, separators=(",", ":")))
            for line in lines))
