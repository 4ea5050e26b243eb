# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores clnovelty on labelled sets, with the network that GST_CL_NETWORK names.

Each folder in FOLDER is a set: it learns from teach/, and is judged on good/ and bad/. A second
table judges each set at the threshold that is best for all the others."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

# A threshold is as good as the worse of its false rejects and its misses, each over this share.
TOLERATED = np.array([0.04, 0.20])
THRESHOLDS = sorted(range(70, 151), key=lambda threshold: abs(threshold - 100))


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
    """The scores of the good and the bad pictures, and which of each passed."""
    teach, good, bad = (sorted((folder / name).iterdir()) for name in ("teach", "good", "bad"))
    teach = teach[:options.teach]
    if options.spoil:
        teach[-1] = bad[len(bad) // 2]
    lines = inspect(teach + good + bad, [f"learn-frames={len(teach)}", *options.settings.split()])
    scores = np.array([line["results"][0]["score"] for line in lines[len(teach):]])
    passed = np.array([line["verdict"] == "pass" for line in lines[len(teach):]])
    if options.scores:
        np.savetxt(options.scores / f"{folder.name}.txt", scores)
    return np.split(scores, [len(good)]), np.split(passed, [len(good)])


def figures(scores, passed):
    """AUROC, and the shares of good pictures that did not pass and of bad ones that did."""
    good, bad = scores
    return (np.sign(bad[:, None] - good).mean() + 1) / 2, 1 - passed[0].mean(), passed[1].mean()


def figures_at(scores, threshold):
    return figures(scores, [each <= threshold for each in scores])


def best_threshold(sets):
    """Of equals, the nearest to the default."""
    def cost(threshold):
        errors = np.mean([figures_at(scores, threshold) for scores in sets], 0)[1:]
        return max(errors / TOLERATED)
    return min(THRESHOLDS, key=cost)


def print_table(title, rows):
    print(f"| {title} | AUROC | good rejected | bad passed |\n|---|--:|--:|--:|")
    for name, row in [*rows.items(), ("mean", np.mean(list(rows.values()), 0))]:
        print("| {} | {:.3f} | {:.1%} | {:.1%} |".format(name, *row))
    print()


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

    judged = {folder.name: judge(folder, options) for folder in sets}
    print_table("set", {name: figures(*each) for name, each in judged.items()})
    if len(judged) > 1:
        rows = {}
        for name, (scores, _) in judged.items():
            threshold = best_threshold([judged[other][0] for other in judged if other != name])
            rows[f"{name}, threshold={threshold}"] = figures_at(scores, threshold)
        print_table("set left out", rows)


if __name__ == "__main__":
    main()
