#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Counts how many pictures clcode or cltext reads exactly, wrongly, or not at all.

NAME.png has its text in NAME.txt or NAME-gt.txt. Without one, what was read is printed. Each
picture gets a new element, so nothing is remembered. Source tools/env first.

Example: reading.py "clcode formats=datamatrix" samples/
"""

import argparse
import collections
import json
import tempfile
import time
from pathlib import Path

import gi
from PIL import Image

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402


def inspect(element, path):
    """The report's line, and the seconds that the frame took."""
    grey = Image.open(path).convert("L")
    rows = Image.new("L", (-grey.width // 4 * -4, grey.height))
    rows.paste(grey)
    with tempfile.NamedTemporaryFile() as report:
        pipeline = Gst.parse_launch(
            f"appsrc name=in caps=video/x-raw,format=GRAY8,width={grey.width},height={grey.height},"
            f"framerate=0/1 ! {element} ! clreport location={report.name} ! appsink name=out")
        pipeline.set_state(Gst.State.PLAYING)
        began = time.monotonic()
        pipeline.get_by_name("in").emit("push-buffer", Gst.Buffer.new_wrapped(rows.tobytes()))
        pipeline.get_by_name("in").emit("end-of-stream")
        pipeline.get_by_name("out").emit("pull-sample")
        seconds = time.monotonic() - began
        pipeline.set_state(Gst.State.NULL)
        return json.loads(Path(report.name).read_bytes()), seconds


def truth_of(path):
    for name in f"{path.stem}.txt", f"{path.stem}-gt.txt":
        if path.with_name(name).exists():
            return path.with_name(name).read_bytes().decode(errors="replace").strip()
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("element")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    Gst.init(None)
    counts = collections.Counter()
    for path in sorted(arguments.folder.rglob("*.[pj][np]g")):
        line, seconds = inspect(arguments.element, path)
        [result] = line["results"]
        texts = [found["text"].strip() for found in [result, *result["detections"]]
                 if "text" in found]
        truth = truth_of(path)
        outcome = ("not read" if line["verdict"] != "pass" else "read" if truth is None else
                   "right" if set(texts) == {truth} else "WRONG")
        counts[outcome] += 1
        if outcome != "right" or len(texts) > 1:
            print(f"{path}: {outcome}: {texts!r:.150}, for {truth!r:.60}, in {seconds:.2f} s",
                  result.get("attempts", result.get("confidence")), flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
