# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores clinspect teach and run on labelled sets.

Each folder in FOLDER is a set: it is taught from teach/, and judged on good/ and bad/. With
--resamples, it is also taught from other draws of all its good pictures, and judged on the rest.
The last table judges each set at the threshold that is best for all the others."""

import argparse
import json
import re
import shlex
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np

# A threshold is as good as the worse of its false rejects and its misses, each over this share.
TOLERATED = np.array([0.05, 0.22])
THRESHOLDS = sorted(range(80, 131), key=lambda threshold: abs(threshold - 100))


def link(pictures, folder):
    folder.mkdir(parents=True)
    for index, picture in enumerate(pictures):
        (folder / f"{index:04}{picture.suffix}").symlink_to(picture.resolve())


def inspect(scratch, output):
    """The parts' scores, and which passed."""
    subprocess.run(["clinspect", "run", "--job", "job", "parts", "--output", output, "--keep",
                    "none", "--no-window"], cwd=scratch, check=True, stdout=subprocess.DEVNULL)
    with Path(scratch, output, "results.jsonl").open(encoding="utf-8") as report:
        lines = [json.loads(line) for line in report]
    return (np.array([line["results"][-1]["score"] for line in lines]),
            np.array([line["verdict"] == "pass" for line in lines]))


def correct(scratch, pictures, are_bad):
    folders = []
    for name, chosen in ("bad", are_bad), ("good", ~are_bad):
        if chosen.any():
            link(pictures[chosen], Path(scratch, name))
            folders += [f"--{name}", name]
    if folders:
        subprocess.run(["clinspect", "teach", "--update", "job", *folders], cwd=scratch,
                       stdout=subprocess.DEVNULL)


def judge(folder, draw, options):
    """Draw 0 is the set's own. Each field of the result has the good pictures, then the bad."""
    teach, good, bad = (sorted((folder / name).iterdir()) for name in ("teach", "good", "bad"))
    count = len(teach)
    goods = np.random.default_rng(draw).permutation(teach + good) if draw else teach + good
    teach, good = list(goods[:min(count, options.teach)]), list(goods[count:])
    if options.spoil:
        teach[-1] = bad[len(bad) // 2]
    with tempfile.TemporaryDirectory() as scratch:
        link(teach, Path(scratch, "teach"))
        link(good + bad, Path(scratch, "parts"))
        start = time.monotonic()
        summary = subprocess.run(["clinspect", "teach", "teach", "--output", "job",
                                  *shlex.split(options.options)],
                                 cwd=scratch, check=True, stdout=subprocess.PIPE, text=True).stdout
        seconds = time.monotonic() - start
        scores, passed = inspect(scratch, "run")
        is_bad = np.arange(len(scores)) >= len(good)
        stuck = []
        if options.correct:
            labelled = np.arange(len(scores)) % 2 == 0
            wrong = labelled & (passed == is_bad)
            correct(scratch, np.array(good + bad)[wrong], is_bad[wrong])
            scores, passed = inspect(scratch, "again")
            stuck = (passed != is_bad)[wrong]
            scores, passed, is_bad = scores[~labelled], passed[~labelled], is_bad[~labelled]
    if options.scores:
        np.savetxt(options.scores / f"{folder.name}-{draw}.txt", scores, header=summary)
    return SimpleNamespace(
        scores=(scores[~is_bad], scores[is_bad]), seconds=seconds, stuck=stuck,
        badly_lit=np.split(~passed & (scores <= 100), [(~is_bad).sum()]),
        promised=int(re.search(r"fewer than (\d+)%", summary)[1]) / 100)


def figures(teaching, threshold=100):
    good, bad = teaching.scores
    rejected, caught = ((scores > threshold) | lit
                        for scores, lit in zip(teaching.scores, teaching.badly_lit))
    return np.array([(np.sign(bad[:, None] - good).mean() + 1) / 2,
                     (bad <= np.quantile(good, 0.95)).mean(), rejected.mean(), 1 - caught.mean()])


def mean_figures(teachings, threshold=100):
    return np.mean([figures(teaching, threshold) for teaching in teachings], 0)


def print_table(title, rows):
    print(f"| {title} | AUROC | passed, at 5% rejected | good rejected | bad passed |")
    print("|---|--:|--:|--:|--:|")
    for name, row in [*rows.items(), ("mean", np.mean(list(rows.values()), 0))]:
        print("| {} | {:.3f} | {:.1%} | {:.1%} | {:.1%} |".format(name, *row))
    print()


def print_left_out(judged):
    rows = {}
    for name, teachings in judged.items():
        others = [each for other in judged if other != name for each in judged[other]]
        threshold = min(THRESHOLDS, key=lambda at: max(mean_figures(others, at)[2:] / TOLERATED))
        rows[f"{name}, threshold={threshold}"] = mean_figures(teachings, threshold)
    print_table("set left out", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--options", default="", help="clinspect teach's, as in --options=--fast")
    parser.add_argument("--teach", type=int, default=32, help="the most pictures to learn from")
    parser.add_argument("--spoil", action="store_true", help="make one of them a bad one")
    parser.add_argument("--correct", action="store_true",
                        help="teach the mistakes on every second part, and judge by the others")
    parser.add_argument("--resamples", type=int, default=0, help="further draws of each set")
    parser.add_argument("--jobs", type=int, default=1, help="teachings at once")
    parser.add_argument("--scores", type=Path, help="a folder for the scores, good ones first")
    options = parser.parse_args()
    sets = sorted(path.parent for path in options.folder.glob("*/teach"))
    if not sets:
        parser.error(f"no folder in {options.folder} has a teach/")

    with ThreadPoolExecutor(options.jobs) as workers:
        futures = {folder.name: [workers.submit(judge, folder, draw, options)
                                 for draw in range(1 + options.resamples)] for folder in sets}
    judged = {name: [each.result() for each in draws] for name, draws in futures.items()}
    print_table("set", {name: figures(draws[0]) for name, draws in judged.items()})
    if options.resamples:
        print_table("all draws", {name: mean_figures(draws) for name, draws in judged.items()})
    if len(judged) > 1:
        print_left_out(judged)
    teachings = [each for draws in judged.values() for each in draws]
    if options.correct:
        stuck = np.concatenate([each.stuck for each in teachings])
        print(f"{stuck.sum():.0f} of {len(stuck)} corrections stuck.")
        return
    kept = sum(figures(each)[2] < each.promised for each in teachings)
    print(f"{kept} of {len(teachings)} teachings rejected fewer good parts than their bound. "
          f"The median took {np.median([each.seconds for each in teachings]):.1f} s.")


if __name__ == "__main__":
    main()
