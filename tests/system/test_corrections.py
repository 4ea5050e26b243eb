# SPDX-License-Identifier: LGPL-2.1-or-later
"""A job's life after it is taught: labels, updates and revisions."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

from line import REPORT
from support import read_report, run, wait_for
from washers import TEACH, faint, judge, part, shown, verdicts, write

UPDATE = ["clinspect", "teach", "--update", "caps"]
BLUE = 200, 30, 30


@pytest.fixture(scope="module")
def taught(tmp_path_factory, network):
    folder = tmp_path_factory.mktemp("taught")
    write(folder / "good", [part(seed) for seed in range(12)])
    run([*TEACH, folder / "good", "-o", folder / "caps", "--network", network])
    return folder / "caps"


@pytest.fixture(autouse=True)
def job(workplace, taught):
    shutil.copytree(taught, "caps")


def state():
    return {path: path.stat().st_size for path in Path("caps").rglob("*") if path.is_file()}, \
        Path("caps/job.ini").read_text()


def revisions():
    return run(["clinspect", "revert", "caps", "--list"]).stdout.splitlines()


def test_labels_correct_a_job_and_can_be_undone():
    with open("caps/job.ini", "a") as file:
        file.write("\n# Mine.\n[glare]\nelement=clthreshold\nhigh=250\n")
    edited = Path("caps/job.ini").read_text()
    pictures = {"1-printed": part(50, BLUE), "2-dim": (part(51) * 0.6).astype("u1"),
                "3-flawed": faint(52), "4-good": part(53), "5-stained": part(54, (0, 0, 0))}
    before = judge("caps", pictures)
    assert [line["verdict"] for line in before.values()] == ["fail", "fail", "pass", "pass", "fail"]
    assert "light" in before["2-dim"]["reasons"][0]
    os.symlink("run", "line-1")
    run([word.replace("1742", "1") for word in shown("label")])
    for number, label in (2, "good"), (3, "bad"), (5, "good"), (5, "none"):
        run(["clinspect", "label", "run", str(number), label])

    output = run(shown("--update caps --run")).stdout
    assert "pass: 0 of 2 before, 2 now" in output and "rejected: 0 of 1 before, 1 now" in output
    assert Path("caps/job.ini").read_text().endswith(edited[edited.index("\n# Mine."):])
    assert len(os.listdir("caps/examples/good")) == 14
    output = run(shown("check caps --run")).stdout
    assert re.findall(r"Part (\d).*would be (\w+)", output) == \
        [("1", "pass"), ("2", "pass"), ("3", "fail")]
    assert "nothing new" in run([*UPDATE, "--run", "run"]).stdout

    listed = revisions()
    assert len(listed) == 3 and before["4-good"]["revision"] in listed[1] and "in use" in listed[2]
    run(["clinspect", "revert", "caps"])
    assert Path("caps/job.ini").read_text() == edited and not os.listdir("caps/examples/bad")
    run(["clinspect", "revert", "caps"])
    assert "Mine" not in Path("caps/job.ini").read_text()
    assert "no earlier" in run(["clinspect", "revert", "caps"], status=1).stderr
    run(["clinspect", "revert", "caps", "3"])
    assert len(os.listdir("caps/examples/bad")) == 1
    assert verdicts(pictures) == ["pass", "pass", "fail", "pass", "fail"]


def test_no_good_picture_lets_a_bad_example_through():
    dark = (part(60) * 0.62).astype("u1")
    write("bad", {"stain": part(61, BLUE), "dark": dark})
    run([*UPDATE, "--bad", "bad"])
    unseen = {"black": dark * 0, "lamp-off": dark // 16, "mask": np.uint8(part(63) > 100) * 255}
    write("good", {"same": part(61, BLUE), "alike": dark - 1, **unseen})
    output = run([*UPDATE, "--good", "good"]).stdout
    assert re.search("same.png .* contradicts examples/bad/stain", output)
    assert all(f"{name}.png (good) is left out" in output for name in unseen)
    assert verdicts([dark, part(61, BLUE), *unseen.values(), part(62)]) == ["fail"] * 5 + ["pass"]


def test_a_label_that_was_wrong_can_be_put_right():
    write("stained", [part(61, BLUE)])
    assert "0 of 1 before, 1 now" in run([*UPDATE, "--good", "stained"]).stdout
    assert "0 of 1 before, 1 now" in run([*UPDATE, "--bad", "stained"]).stdout
    assert len(os.listdir("caps/examples/good")) == 12
    assert verdicts([part(61, BLUE), part(62, BLUE), part(63)]) == ["fail", "fail", "pass"]


def test_check_goes_on_after_an_original_that_the_job_cannot_take():
    judge("caps", [part(seed) for seed in range(3)])
    cv2.imwrite("input/0.png", part(0)[:40])
    os.utime("input/0.png", (0, 0))  # or it is refused as a newer picture
    done = run(["clinspect", "check", "caps", "--run", "run"], status=1)
    assert "Part 1: " in done.stderr and "0 of 2 parts" in done.stdout


def test_bad_input_is_named_and_changes_nothing():
    before = state()
    write("empty", [])
    write("mixed", {"fine": part(70), "wide": part(71)[:50]})
    assert "empty" in run([*UPDATE, "--good", "empty"], status=1).stderr
    assert "wide.png has 96x50" in run([*UPDATE, "--bad", "mixed"], status=1).stderr
    judge("caps", [part(72)])
    assert "no part 9" in run(["clinspect", "label", "run", "9", "bad"], status=1).stderr
    os.remove(read_report(REPORT)[0]["original"])
    assert "0.png" in run(["clinspect", "label", "run", "1", "bad"], status=1).stderr
    assert "has a label" in run([*UPDATE, "--run", "run"], status=1).stderr
    assert state() == before
    shutil.rmtree("caps/examples")
    assert "teach --job caps" in run([*UPDATE, "--good", "mixed"], status=1).stderr


def test_a_killed_update_leaves_the_old_job_or_the_new_one():
    old = Path("caps/job.ini").read_text()
    write("bad", [faint(80)])
    with subprocess.Popen([*UPDATE, "--bad", "bad"]) as update:
        wait_for(lambda: list(Path("caps").glob(".draft-*/examples")) or update.poll() is not None)
        update.kill()
    run([*UPDATE, "--bad", "bad"])
    assert not list(Path("caps").glob(".draft-*"))

    # The states just after job.ini is replaced, and just before. Someone then edits the job.
    for is_replaced in True, False:
        os.rename("caps/revisions/2", "caps/revisions/pending")
        os.makedirs("caps/revisions/pending/examples")
        os.rename("caps/examples/bad", "caps/revisions/pending/examples/bad")
        if not is_replaced:
            os.rename("caps/job.ini", "caps/.next-job.ini")
        Path("caps/job.ini").write_text(old + "# Mine.\n")
        assert len(revisions()) == 2 + is_replaced and not os.path.exists("caps/.next-job.ini")
        assert len(list(Path("caps/examples").glob("bad/*"))) == is_replaced


def test_a_change_that_cannot_be_saved_leaves_the_job_as_it_was():
    with open("caps/job.ini", "a") as file:
        file.write("min-area=2\n")
    run(["clinspect", "revert", "caps"])
    before = state()
    assert "cannot be saved" in run(["sh", "-c", "trap '' XFSZ; ulimit -f 0; "
                                     "exec clinspect revert caps 2"], status=1).stderr
    assert state() == before
    os.mkdir("caps/.next-job.ini")  # This is met only after the new model is in place.
    write("bad", [faint(80)])
    assert "cannot be saved" in run([*UPDATE, "--bad", "bad"], status=1).stderr
    assert state() == before


def test_a_job_that_went_through_windows_and_a_zip_file_keeps_its_revisions():
    write("caps/masks", {"all": np.full((96, 96), 255, np.uint8)})
    with open("caps/job.ini", "a") as file:
        file.write("[glare]\nelement=clthreshold\nhigh=250\nmask=masks\\all.png\n")
    run(["clinspect", "revert", "caps"])
    for path in Path("caps").rglob("*.ini"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    for folder in "caps", "caps/revisions", "caps/revisions/1", "caps/examples/good":
        for litter in "Thumbs.db", ".DS_Store", "._0.png":
            Path(folder, litter).touch()
    [first] = Path("caps/examples/good").glob("0-*")
    renamed = first.rename(first.with_name("├ñ" + first.name))
    shutil.rmtree("caps/masks")
    os.rename("caps", b"K\xe4ppchen 1")
    os.symlink(b"K\xe4ppchen 1", "caps")

    run(["clinspect", "revert", "caps", "2"])
    assert os.path.exists("caps/masks/all.png") and renamed.exists()
    write("bad", [faint(80)])
    assert "0 of 1 before, 1 now" in run([*UPDATE, "--bad", "bad"]).stdout


def test_only_twenty_revisions_and_their_models_are_kept():
    job = Path("caps/job.ini")
    shutil.copy("caps/good-parts.model", "caps/second.model")
    job.write_text(job.read_text().replace("=good-parts.model", "=.\\second.model"))
    run(["clinspect", "revert", "caps"])
    shutil.rmtree("caps/revisions/3")
    for number in range(3, 21):
        shutil.copytree("caps/revisions/2", f"caps/revisions/{number}")
    shutil.copy("caps/revisions/2/job.ini", job)
    run(["clinspect", "revert", "caps", "2"])
    assert sorted(map(int, os.listdir("caps/revisions"))) == list(range(2, 22))
    assert [path.name for path in Path("caps").glob("*.model")] == ["second.model"]


def test_a_revision_brings_back_a_file_that_was_overwritten_and_refuses_a_later_format():
    write("caps/files", {"ideal": part(1)})
    with open("caps/job.ini", "a") as file:
        file.write("[same]\nelement=clabsdiff\nreference=files/ideal.png\n")
    ideal = Path("caps/files/ideal.png").read_bytes()
    run(["clinspect", "revert", "caps"])
    Path("caps/files/ideal.png").write_text("lost")
    Path("caps/job.ini").write_text("broken")
    run(["clinspect", "revert", "caps", "2"])
    name = re.search("reference=(.*)", Path("caps/job.ini").read_text())[1]
    assert Path("caps", name).read_bytes() == ideal

    record = "[revision]\nversion=1\nnumber=1\nparent=0\nhash=0123456789abcdef\n" \
        "saved=2026-01-02T03:04:05Z\nnote=The first\nexamples=good/a.png;\n"
    Path("caps/revisions/1/revision.ini").write_text(record)
    assert revisions()[0].split() == "1 2026-01-02T03:04:05Z 0123456789abcdef The first".split()
    Path("caps/revisions/1/revision.ini").write_text(record.replace("version=1", "version=2"))
    assert "version 1" in run(["clinspect", "revert", "caps"], status=1).stderr
