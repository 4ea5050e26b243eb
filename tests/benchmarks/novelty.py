# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores clnovelty on labelled sets, with the network that GST_CL_NETWORK names.

Each folder in FOLDER is a set: it learns from teach/, and is judged on good/ and bad/."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image


def inspect(pictures, settings):
    """The results, with every picture in the size of the first."""
    with Image.open(pictures[0]) as first, tempfile.NamedTemporaryFile() as raw:
        width, height = first.size
        for picture in pictures:
            raw.write(Image.open(picture).convert("RGB").resize(first.size).tobytes("raw", "RGBX"))
        raw.flush()
        lines = subprocess.run(
            ["gst-launch-1.0", "-q", "filesrc", f"location={raw.name}", "!", "rawvideoparse",
             "format=rgbx", f"width={width}", f"height={height}", "!", "clnovelty", *settings, "!",
             "clreport", "!", "fakesink"], check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line) for line in lines.splitlines() if line.startswith(b"{")]


def judge(folder, options):
    """AUROC, and the shares of good pictures that did not pass and of bad ones that did."""
    teach, good, bad = (sorted((folder / name).iterdir()) for name in ("teach", "good", "bad"))
    teach = teach[:options.teach]
    if options.spoil:
        teach[-1] = bad[len(bad) // 2]
    lines = inspect(teach + good + bad, [f"learn-frames={len(teach)}", *options.settings.split()])
    scores = np.array([line["results"][0]["score"] for line in lines[len(teach):]])
    passed = np.array([line["verdict"] == "pass" for line in lines[len(teach):]])
    if options.scores:
        np.savetxt(options.scores / f"{folder.name}.txt", scores)
    ranks = np.sign(scores[len(good):, None] - scores[:len(good)])
    return (ranks.mean() + 1) / 2, 1 - passed[:len(good)].mean(), passed[len(good):].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--settings", default="", help="clnovelty's")
    parser.add_argument("--teach", type=int, default=32, help="the most pictures to learn from")
    parser.add_argument("--spoil", action="store_true", help="make one of them a bad one")
    parser.add_argument("--scores", type=Path, help="a folder for the scores, good ones first")
    options = parser.parse_args()
    sets = sorted(path.parent for path in options.folder.glob("*/teach"))
    if not sets:
        parser.error(f"no folder in {options.folder} has a teach/")

    print("| set | AUROC | good rejected | bad passed |\n|---|--:|--:|--:|")
    row, figures = "| {} | {:.3f} | {:.1%} | {:.1%} |", []
    for folder in sets:
        figures.append(judge(folder, options))
        print(row.format(folder.name, *figures[-1]), flush=True)
    print(row.format("mean", *np.mean(figures, 0)))


if __name__ == "__main__":
    main()
