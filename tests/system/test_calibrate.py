# SPDX-License-Identifier: LGPL-2.1-or-later
"""clinspect calibrate and clrectify, on scenes that OpenCV's model of a known camera renders."""

import json
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from boards import HEIGHT, LENS, MATRIX, PLANE, WIDTH, chessboard, photograph
from support import ROOT, gst_launch, raw_source, read_report, run

BOARD = "--board", "13x9", "--square", "20"
needs_helper = pytest.mark.skipif(os.environ.get("CALIBRATOR") == "", reason="built without OpenCV")


def save(name, picture):
    cv2.imwrite(name, picture)
    return name


def rectified(picture, calibration, layout="gray8"):
    source = raw_source(picture[np.newaxis]).replace("gray8", layout)
    run(gst_launch(f"{source} ! clrectify calibration={calibration} ! filesink location=out.raw"))
    return np.fromfile("out.raw", np.uint8).reshape(*picture.shape[:2], -1)[..., :3].squeeze()


def plates(x, y):
    """Nine of 40 mm with two holes, all over the frame."""
    x, y = (np.where(np.abs(a) < 1.5 * step, (a + step / 2) % step - step / 2, step)
            for a, step in ((x, 118), (y, 84)))
    return np.minimum(np.minimum(20 - np.abs(x), 12 - np.abs(y)), np.hypot(np.abs(x) - 10, y) - 5)


def assert_lengths_are_right(pose=PLANE):
    source = raw_source(photograph(plates, pose)[np.newaxis])
    run(gst_launch(
        f"{source} ! clrectify calibration=camera.yml ! clthreshold high=120 output=input "
        "! clfixture size=120x80 ! clmeasure name=a circle=43,39,8 reach=4 "
        "! clmeasure name=b circle=76,40,8 reach=4 ! clmeasure name=left edge=26,30,26,50 reach=6 "
        "! clmeasure name=right edge=93,30,93,50 reach=6 ! clgeometry between=a,b "
        "! clgeometry between=left,right ! clreport location=results.jsonl ! fakesink"))
    lines = read_report()
    assert [line["verdict"] for line in lines] == ["pass"] * 9
    errors = [(hole["diameter"] - 10, spacing["distance"] - 20, width["distance"] - 40)
              for _, hole, _, _, _, spacing, width in (line["results"] for line in lines)]
    print("Largest errors in pixels:", np.abs(errors).max(axis=0) / 0.5)
    assert np.abs(errors).max() < 0.1 * 0.5


@needs_helper
def test_one_board_gives_lengths_to_a_tenth_of_a_pixel():
    run(["clinspect", "calibrate", save("board.png", photograph(chessboard())), *BOARD])
    assert_lengths_are_right()


@needs_helper
def test_several_give_the_lens_in_a_file_that_opencv_reads():
    os.mkdir("boards")
    poses = [PLANE] + [((0.4 * x, 0.4 * y, 0.1), (35 * y, 25 * x, 450))
                       for x in (-1, 1) for y in (-1, 1)]
    for i, pose in enumerate(poses):
        save(f"boards/{i + 8}.png", photograph(chessboard(), pose))
    save("boards/20.png", np.full((HEIGHT, WIDTH), 99, np.uint8))
    done = run(["clinspect", "calibrate", "boards", *BOARD, "--output", "camera.yml"])
    assert '20.png" is left out' in done.stderr and "Boards: 5" in done.stdout

    stored = cv2.FileStorage("camera.yml", cv2.FILE_STORAGE_READ)
    assert stored.getNode("camera_matrix").mat() == pytest.approx(MATRIX, abs=1)
    assert stored.getNode("distortion_coefficients").mat().ravel() == pytest.approx(LENS, abs=0.01)
    assert 0 < stored.getNode("rms").real() < 0.1
    assert_lengths_are_right()


@needs_helper
def test_a_board_may_lie_any_way_round_and_face_the_camera():
    """OpenCV may list the corners from any end, and a view from straight above hides the focal
    length. The board's size is given the other way round, too."""
    picture = photograph(chessboard(), ((0, 0, np.pi), (0, 0, 350)))
    done = run(["clinspect", "calibrate", save("board.png", picture), "--board", "9x13",
                "--square", "20"])
    assert "Focal length" not in done.stdout
    assert_lengths_are_right(((0, 0, 0.06), (0, 0, 350)))


def bent(x, y):
    return chessboard()(x + 2 * np.sin(y / 25), y)


@needs_helper
@pytest.mark.parametrize("pattern, blur, board, reason", [
    (lambda x, y: x, 1, "13x9", "no chessboard"),
    (chessboard(), 1, "14x10", "13x9 inner corners, not 14x10"),
    (chessboard(), 1, "12x9", "12x9"),
    (chessboard(), 4, "13x9", "blurred"),
    (chessboard(6), 1, "13x9", "too small"),
    (chessboard(8), 1, "13x9", "too small"),
    (bent, 1, "13x9", "bent"),
])
def test_a_poor_board_is_refused_and_the_old_file_stays(pattern, blur, board, reason):
    Path("camera.yml").write_text("old")
    picture = save("board.png", photograph(pattern, blur=blur))
    command = ["clinspect", "calibrate", picture, "--board", board, "--square", "20"]
    assert reason in run(command, status=1).stderr
    assert Path("camera.yml").read_text() == "old"


@needs_helper
@pytest.mark.parametrize("arguments, status, reason", [
    ("a.png --board 9x6", 2, "--square"),
    ("a.png --board 9x6 --square 2,5", 2, "2,5"),
    ("a.png --board 9x2 --square 25", 2, "9x2"),
    ("b.png --board 9x6 --square 25 --output a.png", 1, "not a camera file"),
])
def test_a_slip_in_the_command_is_named(arguments, status, reason):
    Path("a.png").write_text("a picture")
    assert reason in run(["clinspect", "calibrate", *arguments.split()], status=status).stderr


def test_without_the_helper_it_says_how_to_get_it():
    command = Path(shutil.which("clinspect"))
    shutil.copy(command, "clinspect")
    libraries = command.parents[2] / "gst"
    assert "tools/setup calibrate" in run(
        ["env", "PATH=", f"LD_LIBRARY_PATH={libraries}:{os.environ.get('LD_LIBRARY_PATH', '')}",
         "./clinspect", "calibrate"], status=1).stderr


def test_a_file_of_version_1_gives_the_same_lengths():
    shutil.copy(ROOT / "tests/fuzz/seeds/camera/version-1.yml", "camera.yml")
    assert_lengths_are_right()


def by_opencv(name, lens, flags=0, keys=("camera_matrix", "distortion_coefficients"), **more):
    stored = cv2.FileStorage(name, cv2.FILE_STORAGE_WRITE | flags)
    for key, value in {"image_width": WIDTH, "image_height": HEIGHT, keys[0]: MATRIX,
                       keys[1]: lens, **more}.items():
        stored.writeComment("flags: +fix_k4")
        stored.write(key, value)
    stored.release()
    return name


def by_ros(model, lens, rotation, projection):
    matrices = {"camera_matrix": MATRIX, "distortion_coefficients": lens[np.newaxis],
                "rectification_matrix": rotation,
                "projection_matrix": np.column_stack([projection, [0, 0, 0]])}
    text = (f"image_width: {WIDTH}\nimage_height: {HEIGHT}\ncamera_name: narrow_stereo/left\n"
            f"distortion_model: {model}\n")
    for key, m in matrices.items():
        text += f"{key}:\n  rows: {len(m)}\n  cols: {len(m[0])}\n  data: {m.ravel().tolist()}\n"
    Path("ros.yaml").write_text("\ufeff" + text, encoding="utf-8", newline="\r\n")
    return "ros.yaml"


def by_python(lens):
    Path("lists.json").write_text(json.dumps(
        {"mtx": MATRIX.tolist(), "dist": [lens.tolist()], "image_size": [WIDTH, HEIGHT]}))
    return "lists.json"


FIVE = np.array([-0.3, 0.1, 0.002, -0.003, 0.02])
TWELVE = np.array([*FIVE, 0.1, -0.02, 0.01, 0.004, -0.001, 0.003, 0.002])
FISHEYE = np.array([-0.05, 0.02, -0.01, 0.003])
TURN = cv2.Rodrigues(np.array([0.01, -0.02, 0.015]))[0]
WIDER = np.array([[640, 0, 330], [0, 660, 230], [0, 0, 1.0]])


@pytest.mark.parametrize("write, lens, rotation, projection", [
    (lambda: by_opencv("a.yml", FIVE), FIVE, np.eye(3), MATRIX),
    (lambda: by_opencv("a.xml", TWELVE, keys=("cameraMatrix", "distCoeffs")), TWELVE, np.eye(3),
     MATRIX),
    (lambda: by_opencv("a.json", FIVE, cv2.FILE_STORAGE_BASE64, ("K", "D")), FIVE, np.eye(3),
     MATRIX),
    (lambda: by_opencv("a.yml", FISHEYE, fisheye_model=1.0), FISHEYE, np.eye(3), MATRIX),
    (lambda: by_opencv("a.yml", FIVE[:4], distortion_model="plumb_bob", R=TURN, width=9), FIVE[:4],
     np.eye(3), MATRIX),
    (lambda: by_python(FIVE), FIVE, np.eye(3), MATRIX),
    (lambda: by_ros("plumb_bob", FIVE, TURN, WIDER), FIVE, TURN, WIDER),
    (lambda: by_ros("equidistant", FISHEYE, TURN, WIDER), FISHEYE, TURN, WIDER),
])
def test_other_programs_files_undistort_as_opencv_does(write, lens, rotation, projection):
    colours = np.random.default_rng(1).integers(0, 256, (HEIGHT // 16, WIDTH // 16, 3), np.uint8)
    picture = cv2.resize(colours, (WIDTH, HEIGHT))
    maps = (cv2.fisheye if lens is FISHEYE else cv2).initUndistortRectifyMap(
        MATRIX, lens, rotation, projection, (WIDTH, HEIGHT), cv2.CV_32FC1)
    expected = cv2.remap(picture, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    assert np.abs(rectified(picture, write(), "rgb").astype(int) - expected).max() <= 1
