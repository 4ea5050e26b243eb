# SPDX-License-Identifier: LGPL-2.1-or-later
"""clcode against codes that zint draws; cltext and clinfer on models that are built here, against
ONNX Runtime in Python with the preparation of their makers."""

import shlex
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import reading
from reading import label, printed, symbol
from support import ROOT, gst_launch, gstreamer, read_report, run

GTIN = "09506000134352"
CONTEXTS = []  # the OpenCL context of the first pipeline, so that each program is built once


def inspect(elements, *frames, then="fakesink"):
    """The report's lines."""
    gst = gstreamer()
    height, width = frames[0].shape[:2]
    layout = "RGB" if frames[0].ndim == 3 else "GRAY8" if frames[0].itemsize == 1 else "GRAY16_LE"
    Path("results.jsonl").unlink(missing_ok=True)
    pipeline = gst.parse_launchv(shlex.split(
        f"appsrc name=in format=time caps=video/x-raw,format={layout},width={width},"
        f"height={height},framerate=25/1 ! {elements} ! clreport location=results.jsonl ! {then}"))
    for context in CONTEXTS:
        pipeline.set_context(context)
    try:
        pipeline.set_state(gst.State.PLAYING)
        for frame in frames:
            rows = np.ascontiguousarray(frame).view(np.uint8).reshape(height, -1)
            rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))
            pipeline.get_by_name("in").emit("push-buffer", gst.Buffer.new_wrapped(rows.tobytes()))
        pipeline.get_by_name("in").emit("end-of-stream")
        end = pipeline.get_bus().timed_pop_filtered(
            120 * gst.SECOND, gst.MessageType.EOS | gst.MessageType.ERROR)
        CONTEXTS[:] = pipeline.get_contexts()
    finally:
        pipeline.set_state(gst.State.NULL)
    if end.type == gst.MessageType.ERROR:
        raise ValueError(end.parse_error()[0].message)
    return read_report()


def verdicts(lines):
    return " ".join(line["verdict"] for line in lines)


def found(line):
    return line["results"][-1]["detections"]


def texts(line):
    return [code["text"] for code in found(line)]


def matrix(text):
    return label((symbol("DATAMATRIX", text), 20, 20), width=160, height=120)


def turned(picture, degrees):
    return np.asarray(Image.fromarray(picture).rotate(degrees, Image.BICUBIC, fillcolor=200))


# clcode

CODE = "clcode timeout=60000"


@pytest.mark.parametrize("name, kind, text, usual", [
    ("datamatrix", "DATAMATRIX", "Größe 5", True), ("qrcode", "QRCODE", "https://a.example", True),
    ("aztec", "AZTEC", "Aztec 123456", True), ("pdf417", "PDF417", "PDF", True),
    ("code128", "CODE128", "Ab-12", True), ("code39", "CODE39", "AB-12", True),
    ("code93", "CODE93", "AB-12", True), ("ean13", "EANX", "4006381333931", True),
    ("ean13", "EANX", "0036000291452", True), ("ean8", "EANX_CHK", "96385074", True),
    ("upca", "UPCA", "036000291452", False), ("itf", "ITF14", GTIN, False),
    ("microqrcode", "MICROQR", "MICRO 12", False), ("upce", "UPCE_CHK", "01234565", False),
    ("codabar", "CODABAR", "A123456B", False), ("code39", "CODE39", "A+B/C", True)])
def test_each_format_is_read(name, kind, text, usual):
    code = symbol(kind, text[:13] if name == "itf" else text, module=2)
    frame = label((code, 180 - code.shape[1] // 2, 120 - code.shape[0] // 2), width=360)
    [line] = inspect(CODE if usual else f"{CODE} formats={name}", frame)
    assert [(code["format"], code["text"]) for code in found(line)] == [(name, text)]
    assert line["verdict"] == "pass"


def test_several_codes_are_read_and_equal_ones_stay_apart():
    bars, square = symbol("CODE128", "AB", "--height=15", module=2), symbol("QRCODE", "Q", module=3)
    frame = label((bars, 10, 10), (bars, 10, 190), (square, 200, 20), (square, 200, 130),
                  (symbol("DATAMATRIX", "D"), 60, 90))
    [line] = inspect(f"{CODE} expect=count=5", frame)
    assert (line["verdict"], texts(line)) == ("pass", ["AB", "Q", "D", "Q", "AB"])


def test_data_matrix_codes_are_found_anywhere_in_the_plain_picture():
    placed = [(symbol("DATAMATRIX", text, module=module), x, y) for text, module, x, y in [
        ("A", 3, 0, 0), ("B", 4, 60, 2), ("B", 4, 110, 3), ("C", 8, 220, 10), ("D", 5, 20, 178)]]
    [line] = inspect("clcode timeout=0", label(*placed))
    assert texts(line) == list("ABBCD")


def test_corners_and_angle_are_in_the_frame_through_a_roi():
    frame = label((np.rot90(symbol("DATAMATRIX", "12", module=6)), 150, 100))
    [line] = inspect(f"{CODE} roi=131,77,120,130", frame)
    [code] = found(line)
    left, top, right, bottom = 155.5, 105.5, 215.5, 165.5
    corners = [[left, bottom], [left, top], [right, top], [right, bottom]]
    assert np.allclose(code["corners"], corners, atol=1.5)
    assert code["angle"] == pytest.approx(90, abs=1)
    assert verdicts(inspect(f"{CODE} roi=0,0,120,130", frame)) == "fail"


def test_a_slanted_barcode_is_read():
    frame = turned(label((symbol("CODE128", "SLANTED", "--height=20", module=2), 28, 100)), 45)
    [line] = inspect(CODE, frame)
    assert texts(line) == ["SLANTED"] and found(line)[0]["cx"] == pytest.approx(160, abs=12)


@pytest.mark.parametrize("change", [lambda dots: dots, lambda dots: 255 - dots,
                                    lambda dots: dots.astype(np.uint16) * 4])
def test_dots_are_joined_and_the_way_is_remembered(change):
    frames = [change(reading.peened(text)) for text in ("P1", "P2")]
    lines = inspect(f"{CODE} formats=DataMatrix", *frames)
    assert [texts(line) for line in lines] == [["P1"], ["P2"]]
    assert lines[0]["results"][0]["attempts"] > 1 == lines[1]["results"][0]["attempts"]


def test_a_frame_without_a_code_fails_and_the_timeout_ends_the_search():
    noise = np.random.default_rng(1).integers(0, 256, (100, 100), np.uint8)
    [line] = inspect(f"{CODE} expect=attempts=1..", noise)
    assert line["verdict"] == "fail" and "no code could be read" in line["reasons"][0]
    [line] = inspect("clcode timeout=0", noise)
    assert (line["results"][0]["attempts"], line["results"][0]["timed_out"]) == (1, True)


@pytest.mark.parametrize("reads, expected",
                         [("AA", ["A"]), ("A", []), ("ABAB", []), ("BAAAAA", ["A"])])
def test_a_barcode_needs_reads_that_agree(reads, expected, monkeypatch):
    """A stand-in for the decoder gives one of `reads` for each picture, as a Code 128 across it."""
    Path("reader").write_text(f"""#!{sys.executable} -S
import struct, sys
reads = iter({reads!r})
while head := sys.stdin.buffer.read(12):
    w, h, formats = struct.unpack("iiI", head)
    sys.stdin.buffer.read(w * h)
    if formats and (text := next(reads, "")):
        sys.stdout.buffer.write(struct.pack("11i", 1, 5, 0, 0, 0, w, 0, w, h, 0, h) + text.encode())
    sys.stdout.buffer.write(bytes(44))
    sys.stdout.flush()
""")
    Path("reader").chmod(0o755)
    monkeypatch.setenv("GST_CL_ZXING", str(Path("reader").absolute()))
    assert texts(inspect(f"{CODE} formats=code128", matrix("A"))[0]) == expected


@pytest.mark.parametrize("kind", ["DATAMATRIX", "DBAR_EXP"])
def test_gs1_fields_are_given(kind):
    data = f"[01]{GTIN}[17]310831[10]L22[3103]000250[21]S9"
    [line] = inspect(f"{CODE} formats=datamatrix,databarexpanded",
                     label((symbol(kind, data, "--gs1", module=2), 20, 40), width=900, height=140))
    assert found(line)[0]["gs1"] == {"01": GTIN, "17": "310831", "10": "L22", "3103": "000250",
                                     "21": "S9"}
    assert texts(line) == [f"01{GTIN}1731083110L22\x1d310300025021S9"]


def test_a_text_is_right_or_missing_in_every_version_of_the_library():
    def read(formats, *code):
        return inspect(f"clcode timeout=0 formats={formats}", label((symbol(*code), 20, 20)))[0]

    assert texts(read("datamatrix", "DATAMATRIX", b"5\xb5m\xb0", "--binary")) == ["5µm°"]
    assert texts(read("datamatrix", "DATAMATRIX", b"A\0B", "--binary", "--eci=26")) == ["A\u2400B"]
    assert texts(read("qrcode", "QRCODE", "[10]A%B[21]X", "--gs1")) in ([], ["10A%B\x1d21X"])
    assert texts(read("aztec", "AZRUNE", "25")) == []
    assert "gs1" not in found(read("datamatrix", "DATAMATRIX", "[10]A[10]B", "--gs1"))[0]
    bars = symbol("DBAR_OMN", GTIN[:13], module=2)
    [line] = inspect(f"{CODE} formats=databar", label((bars, 40, 40)))
    assert (texts(line), found(line)[0]["gs1"]) == ([f"01{GTIN}"], {"01": GTIN})


def test_any_bytes_stay_text():
    frame = label((symbol("DATAMATRIX", b'A\0"<b>\n\x1f\x1b\xff%s', "--binary"), 60, 40))
    [line] = inspect(f"{CODE} match=A", frame, then="cloverlay show-verdict=true ! fakesink")
    assert texts(line) == ['A\u2400"<b>\n\x1f\x1b\xff%s'] and line["verdict"] == "fail"
    assert "<0A><1F><1B>" in line["reasons"][0]


def test_the_whole_text_must_match_and_the_lot_is_literal():
    frames = [matrix(text) for text in ("L.1+-7", "LX11-7", "L.1+-77", "XL.1+-7", "L.1+-7\\n")]
    lines = inspect(f"{CODE} match='Z|${{lot}}-[0-9]' lot=L.1+", *frames)
    assert verdicts(lines) == "pass fail fail fail fail"
    assert 'read "LX11-7", expected Z|L.1+-[0-9]' in lines[1]["reasons"][0]
    for lot in "", "'lot= '":
        [line] = inspect(f"{CODE} match='${{lot}}.*' {lot}", frames[0])
        assert line["verdict"] == "unknown" and "no lot is set" in line["reasons"][0]


def test_a_repeated_serial_number_fails():
    lines = inspect(f"{CODE} unique=true frames-in-flight=2", *map(matrix, "ABAC"))
    assert verdicts(lines) == "pass pass fail pass"


def test_a_number_may_be_in_two_formats_on_one_part_but_not_on_two():
    def part(*codes):
        return label(*((symbol(kind, text), 20 + 130 * i, 20)
                       for i, (kind, text) in enumerate(codes)))

    lines = inspect("clcode timeout=0 unique=true", part(("DATAMATRIX", "A"), ("QRCODE", "A")),
                    part(("DATAMATRIX", "B")), part(("QRCODE", "B")),
                    part(("QRCODE", "C"), ("QRCODE", "C")))
    assert verdicts(lines) == "pass pass fail fail" and len(found(lines[0])) == 2


def test_serial_numbers_outlast_a_restart_in_their_history():
    element = f"{CODE} unique=true history=seen"
    stored = (ROOT / "tests/compat/learned/history-1.seen").read_bytes()
    assert verdicts(inspect(element, *map(matrix, "AB"))) == "pass pass"
    assert Path("seen").read_bytes() == stored
    Path("seen").write_bytes(stored + b"cut")
    assert verdicts(inspect(element, *map(matrix, "BC"))) == "fail pass"
    assert verdicts(inspect(element, *map(matrix, "CA"))) == "fail fail"
    Path("seen").write_text("Some other file of the user's")
    [line] = inspect(element, matrix("D"))
    assert line["verdict"] == "unknown" and "not written by clcode" in line["reasons"][0]
    assert Path("seen").read_text() == "Some other file of the user's"


def test_a_run_remembers_serial_numbers_without_being_asked():
    Path("job").mkdir()
    Path("job/job.ini").write_text("[job]\nversion=1\n[serial]\nelement=clcode\nunique=true\n")
    for texts_of_run in "AB", "CA":
        Path(texts_of_run).mkdir()
        for index, text in enumerate(texts_of_run):
            Image.fromarray(matrix(text)).save(f"{texts_of_run}/{index}.png")
        run(["clinspect", "run", "--job=job", "--output=line", "--append", texts_of_run])
    assert verdicts(read_report("line/results.jsonl")) == "pass pass pass fail"

    with open("job/job.ini", "a") as job:
        job.write("history=../line/serial.seen\n")
    run("clinspect check job --good AB --strict".split())


def test_serial_numbers_outlast_a_change_of_job():
    gst = gstreamer()
    for name in "one", "other":
        Path(name).mkdir()
        Path(name, "job.ini").write_text(
            f"[job]\nversion=1\n[{name}]\nelement=clcode\nunique=true\n")
    pipeline = gst.parse_launch(
        "appsrc name=in caps=video/x-raw,format=GRAY8,width=160,height=120,framerate=0/1 "
        "! cljob name=job location=one ! clreport location=results.jsonl ! appsink name=out")
    pipeline.set_state(gst.State.PLAYING)
    for text, then in ("A", "other"), ("B", "one"), ("A", None):
        frame = gst.Buffer.new_wrapped(matrix(text).tobytes())
        pipeline.get_by_name("in").emit("push-buffer", frame)
        assert pipeline.get_by_name("out").emit("try-pull-sample", 120 * gst.SECOND)
        if then:
            pipeline.get_by_name("job").props.location = then
    pipeline.set_state(gst.State.NULL)
    assert verdicts(read_report()) == "pass pass fail"


def test_a_crash_of_the_decoder_costs_one_attempt(monkeypatch):
    [real] = Path(gstreamer().Registry.get().find_plugin("clinspect").get_filename()
                  ).parents[1].glob("clinspect-zxing")
    # The second start is the one that reads. Its input ends after the greeting.
    Path("reader").write_text(f"""#!/bin/sh
echo >>starts
[ "$(wc -l <starts)" = 2 ] || exec {shlex.quote(str(real))}
head -c 13 | {shlex.quote(str(real))}
""")
    Path("reader").chmod(0o755)
    monkeypatch.setenv("GST_CL_ZXING", str(Path("reader").absolute()))
    [line] = inspect(CODE, matrix("A"))
    assert texts(line) == ["A"] and Path("starts").read_text().count("\n") == 3


def test_a_decoder_that_always_crashes_does_not_show_that_there_is_no_code(monkeypatch):
    Path("reader").write_text("#!/bin/sh\nhead -c 13 >/dev/null; head -c 44 /dev/zero\n")
    Path("reader").chmod(0o755)
    monkeypatch.setenv("GST_CL_ZXING", str(Path("reader").absolute()))
    [line] = inspect("clcode timeout=0 expect=count=0", matrix("A"))
    assert line["verdict"] == "unknown" and "crashed" in line["reasons"][0]


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setenv("GST_CL_ZXING", "nowhere")
    with pytest.raises(ValueError, match="libzxing-dev"):
        inspect(CODE, label())
    reading.detector("model.onnx")
    monkeypatch.setenv("GST_CL_ONNXRUNTIME", "nowhere")
    failure = run(gst_launch("videotestsrc ! clinfer model=model.onnx ! fakesink"), 255)
    assert "pip install" in failure.stderr


def test_behind_a_fixture_each_part_is_read():
    scene = np.zeros((140, 360), np.uint8)
    scene[10:130, 10:170], scene[10:130, 190:350] = matrix("A1"), matrix("B2")
    lines = inspect(f"clthreshold high=20 output=input ! clfixture size=164x124 "
                    f"! {CODE} match=A1", scene)
    assert {texts(line)[0]: line["verdict"] for line in lines} == {"A1": "pass", "B2": "fail"}


# cltext

def dated(line):
    return label((printed(line) if isinstance(line, str) else line, 16, 20), height=80)


def read_text(options, *frames, roi="16,20,240,48"):
    reading.recogniser("model.onnx")
    return inspect(f"cltext model=model.onnx roi={roi} {options}", *frames)


def test_a_line_is_read_at_any_size_and_depth():
    frame = dated("EXP 11/200")
    large = cv2.resize(frame, None, fx=3, fy=3)
    for line in (*read_text("", frame), *read_text("", np.dstack([large] * 3), roi="48,60,720,144"),
                 *read_text("", frame.astype(np.uint16) * 16)):
        assert (line["verdict"], line["results"][0]["text"]) == ("pass", "EXP 11/200")


def test_a_doubtful_or_missing_text_fails_whatever_is_expected():
    between = printed("08/2030") / 2 + printed("08/2080") / 2
    faint = printed("08/2030") / 2 + printed("08/203 ") / 2
    lines = read_text("match=08/203.?", *map(dated, ["08/2030", "08/2080", between, faint, " "]))
    assert verdicts(lines) == "pass fail fail fail fail"
    assert lines[1]["results"][0]["text"] == "08/2080"
    assert "character 6 may be" in lines[2]["reasons"][0] and "no text" in lines[4]["reasons"][0]


def test_the_alphabet_joins_look_alikes_and_forces_nothing_else():
    lines = read_text("characters=0-9/", *map(dated, ["O8/2030", "0B/2030"]))
    assert verdicts(lines) == "pass fail" and lines[0]["results"][0]["text"] == "08/2030"
    assert '"B"' in lines[1]["reasons"][0]


def test_text_has_a_lot_and_can_be_unique():
    lines = read_text("match='${lot}/.' lot=L2 unique=true", *map(dated, ["L2/1", "L3/2", "L2/1"]))
    assert verdicts(lines) == "pass fail fail"
    assert verdicts(read_text("unique=true", dated("LOT 7"), dated("LOT7"))) == "pass fail"


def test_the_characters_can_come_from_a_file():
    reading.recogniser("model.onnx", listed=False)
    element, frame = "cltext model=model.onnx roi=16,20,240,48 match=LOT.7", dated("LOT 7")
    with pytest.raises(ValueError, match="does not list its characters"):
        inspect(element, frame)
    Path("inference.yml").write_text("Global: {}\nPostProcess:\n  character_dict:\n" +
                                     "".join(f"  - '{c}'\n" for c in reading.ALPHABET))
    assert verdicts(inspect(element, frame)) == "pass"
    lines = "\n".join(reading.ALPHABET)
    for saved in (f"{lines}\n\n".replace("\n", "\r\n").encode("utf-8-sig"),
                  f"\n{lines}".replace("\n", " \t\r").encode()):
        Path("list.txt").write_bytes(saved)
        assert verdicts(inspect(f"{element} dictionary=list.txt", frame)) == "pass"
    for saved, cause in [(b"a\nb\n", "another model's"), (lines.encode("utf-16"), "not UTF-8"),
                         (f"Characters\n{lines}".encode(), 'the line "Characters"'),
                         (bytes(2 ** 20 + 1), "limit is 1 MiB")]:
        Path("list.txt").write_bytes(saved)
        with pytest.raises(ValueError, match=cause):
            inspect(f"{element} dictionary=list.txt", frame)


# clinfer

def run_in_python(model, rgb):
    sys.path.append(str(reading.onnx_runtime()))
    import onnxruntime
    tensor = rgb.transpose(2, 0, 1)[None].astype(np.float32) / 255
    return onnxruntime.InferenceSession(model).run(None, {"images": tensor})[0][0]


def patches(width, height):
    """Soft dark and red patches, so that no two candidates have the same score."""
    y, x = np.mgrid[:height, :width] / max(width, height)
    picture = np.full((height, width, 3), 170.0)
    red = 255, 0, 0
    for cx, cy, colour in (0.21, 0.2, 0), (0.53, 0.41, 10), (0.3, 0.47, red), (0.04, 0.5, 0):
        cover = np.exp(-(np.hypot(x - cx, y - cy) / 0.075) ** 4)[..., None]
        picture += cover * (np.array(colour) - picture)
    return picture.round().astype(np.uint8)


def expected_boxes(rgb, size, finished, threshold, overlap):
    scale = min(size[0] / rgb.shape[0], size[1] / rgb.shape[1])
    height, width = round(rgb.shape[0] * scale), round(rgb.shape[1] * scale)
    top, left = round((size[0] - height) / 2 - 0.1), round((size[1] - width) / 2 - 0.1)
    boxed = np.full((*size, 3), 114, np.float32)
    boxed[top:top + height, left:left + width] = cv2.resize(rgb.astype(np.float32), (width, height))
    rows = run_in_python("model.onnx", boxed)
    if not finished:
        centre, half, scores = rows[:2].T, rows[2:4].T / 2, rows[4:].T
        rows = np.column_stack([centre - half, centre + half, scores.max(1), scores.argmax(1)])
        apart = np.column_stack([centre - half + 1000 * rows[:, 5:], 2 * half])
        rows = rows[cv2.dnn.NMSBoxes(apart.tolist(), rows[:, 4].tolist(), threshold, overlap)]
    rows = rows[rows[:, 4] > threshold]
    whole = np.tile(rgb.shape[1::-1], 2)
    rows[:, :4] = np.clip((rows[:, :4] - [left, top] * 2) * whole / ([width, height] * 2), 0, whole)
    return rows[np.argsort(-rows[:, 4], kind="stable")]


@pytest.mark.parametrize("width, height, size, kind", [
    (333, 201, (96, 128), {}), (150, 230, (96, 96), {"dynamic": True}), (64, 50, (96, 128), {}),
    (333, 201, (96, 128), {"finished": True})])
def test_boxes_agree_with_python(width, height, size, kind):
    reading.detector("model.onnx", size, **kind)
    rgb = patches(width, height)
    expected = expected_boxes(rgb, size, "finished" in kind, 0.25, 0.7)
    framed = np.pad(rgb, ((5, 9), (7, 3), (0, 0)))
    [line] = inspect(f"clinfer model=model.onnx roi=7,5,{width},{height}", framed)
    assert line["verdict"] == "fail" and len(found(line)) == len(expected) > 4
    assert {box["label"] for box in found(line)} == {"pit", "rust"}
    for row in expected:
        assert any(np.allclose([box["x"] - 7, box["y"] - 5, box["x"] + box["width"] - 7,
                                box["y"] + box["height"] - 5], row[:4], atol=0.51) and
                   abs(box["confidence"] - row[4]) < 1e-4 and box["class_id"] == row[5]
                   for box in found(line)), row


@pytest.mark.parametrize("width, height, size", [(201, 133, (32, 32)), (20, 45, (32, 32)),
                                                 (201, 133, (24, 40))])
def test_classes_agree_with_python(width, height, size):
    reading.classifier("model.onnx", size)
    rgb = np.random.default_rng(4).integers(0, 128, (height, width, 3), np.uint8)
    rgb += patches(width, height) // 2
    short = min(width, height)
    scaled = (32 * width // short, 32 * height // short) if size == (32, 32) else size[::-1]
    left, top = round((scaled[0] - size[1]) / 2), round((scaled[1] - size[0]) / 2)
    resized = np.asarray(Image.fromarray(rgb).resize(scaled, Image.BILINEAR))
    chances = run_in_python("model.onnx", resized[top:top + size[0], left:left + size[1]])
    names = ["good", "driver's side", "bent"]
    name = names.pop(chances.argmax())
    [line] = inspect("clinfer model=model.onnx expect=confidence=0..", rgb)
    assert (line["verdict"], line["results"][0]["class"]) == ("pass", name)
    assert line["results"][0]["confidence"] == pytest.approx(chances.max(), abs=0.004)
    [line] = inspect(f'clinfer model=model.onnx "accept={",".join(names)}"', rgb)
    assert line["verdict"] == "fail" and f"class is {name}" in line["reasons"][0]


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_classifier_sees_a_defect_anywhere_in_a_long_frame(turn):
    reading.save_model("model.onnx", [("ReduceMin", "images", "least", {"axes": [2, 3]}),
                                      ("Flatten", "least", "flat", {}),
                                      ("MatMul", "flat weights", "levels", {}),
                                      ("Add", "levels bias", "logits", {}),
                                      ("Softmax", "logits", "output0", {"axis": 1})],
                       {"weights": np.array([[9., 0]] * 3), "bias": np.array([0., 9])},
                       [1, 3, 32, 32], [1, 2],
                       reading.ultralytics("classify", ["good", "spot"], (32, 32)))
    frames = np.full((6, 64, 200), 200, np.uint8)
    for frame, x in zip(frames[1:], (0, 48, 96, 144, 192)):
        frame[56:, x:x + 8] = 0
    lines = inspect("clinfer model=model.onnx accept=good", *map(turn, frames))
    assert verdicts(lines) == "pass fail fail fail fail fail"
    assert lines[1]["results"][0]["class"] == "spot"
    assert lines[1]["reasons"][0].endswith("expected good, at 32,32")
    [line] = inspect("clinfer model=model.onnx accept=good", turn(frames[0, :8]))
    assert line["verdict"] == "unknown"


def test_detections_are_picked_counted_tracked_and_cut_out():
    reading.detector("model.onnx")
    element = "clinfer model=model.onnx overlap=0"
    [line] = inspect(f"{element} classes=rust expect=count=1", patches(320, 240))
    assert line["verdict"] == "pass"
    [line] = inspect(f"{element} max-detections=1", patches(320, 240))
    assert line["results"][0]["truncated"] and line["results"][0]["count"] == 4
    belt = np.pad(patches(320, 240), ((0, 0), (160, 0), (0, 0)), "edge")
    lines = inspect(f"{element} classes=rust ! cltrack line=x=170 ! clfixture size=48x48 "
                    "! clminmax channel=green expect=mean=..90",
                    *(belt[:, x:x + 320] for x in range(160, 0, -16)))
    assert verdicts(lines) == "pass"


def test_a_fault_is_found_in_12_bit_data_that_no_setting_announces():
    reading.detector("model.onnx")
    grey = patches(320, 240)[..., 1]
    [expected] = inspect("clinfer model=model.onnx", grey)
    deep = (grey * (4095 / 255)).round().astype("<u2")
    for depth in "", "bit-depth=12":
        [line] = inspect(f"clinfer model=model.onnx {depth}", deep)
        assert line["results"][0]["count"] == expected["results"][0]["count"] > 0


def test_classes_are_named_by_their_numbers_in_any_order():
    reading.detector("model.onnx", names={1: "rust", 0: "pit"})
    [line] = inspect("clinfer model=model.onnx", patches(320, 240))
    assert {(box["class_id"], box["label"]) for box in found(line)} == {(0, "pit"), (1, "rust")}


def test_settings_that_a_model_makes_idle_are_blind():
    reading.classifier("class.onnx")
    reading.detector("nms.onnx", finished=True, end2end=False, args={"nms": True})
    for element, cause in [("class.onnx \"accept=good,bent,driver's side\"", "every class"),
                           ("nms.onnx threshold=0.1", "without nms=True")]:
        [line] = inspect(f"clinfer model={element}", label())
        assert line["verdict"] == "unknown" and cause in line["reasons"][0]
    assert verdicts(inspect("clinfer model=nms.onnx", label())) == "pass"


def test_weights_may_be_in_a_file_beside_the_model():
    import onnx
    Path("folder").mkdir()
    onnx.save(onnx.load(reading.detector("whole.onnx")), "folder/model.onnx",
              save_as_external_data=True, location="weights")
    assert verdicts(inspect("clinfer model=folder/model.onnx", patches(320, 240))) == "fail"
    Path("folder/weights").unlink()
    with pytest.raises(ValueError, match="cannot be loaded.*weights"):
        inspect("clinfer model=folder/model.onnx", label())


def test_a_job_whose_classifier_accepts_everything_is_refused():
    reading.classifier("model.onnx")
    Path("job.ini").write_text("[job]\nversion=1\n[sort]\nelement=clinfer\nmodel=model.onnx\n")
    failure = run(gst_launch("videotestsrc num-buffers=1 ! cljob location=. ! fakesink"), 255)
    assert "could fail a part" in failure.stderr


def test_output_that_is_no_number_is_blind():
    reading.save_model("model.onnx", [
        ("GlobalAveragePool", "images", "mean", {}), ("Flatten", "mean", "flat", {}),
        ("Neg", "flat", "negative", {}), ("Sqrt", "negative", "output0", {})],
        {}, [1, 3, 8, 8], [1, 3], reading.ultralytics("classify", "abc", (8, 8)))
    assert verdicts(inspect("clinfer model=model.onnx accept=a", label())) == "unknown"


@pytest.mark.parametrize("element, cause", [
    ("clcode formats=ean14", '"ean14".*ean13'), ("clcode match=a)|(b", "regular expression"),
    ("clcode match=${batch}", "only variable"), ("clcode roi=0,0,900,9", "outside"),
    ("cltext", "Set model"), ("cltext model=absent.onnx", "absent.onnx.*missing"),
    ("cltext model=detector.onnx", "detector.onnx.*1x3x96x128.*recognition"),
    ("cltext model=text.onnx characters=Z", '"Z"'), ("clinfer model=job.ini", "must be an ONNX"),
    ("clinfer model=text.onnx", "text.onnx.*metadata"), ("clinfer model=pose.onnx", '"pose"'),
    ("clinfer model=three.onnx", "gives 1x6x2537.*1x7xN"), ("clinfer model=half.onnx", "half"),
    ("clinfer model=nameless.onnx", '"names"'), ("clinfer model=gap.onnx", '"names"'),
    ("clinfer model=detector.onnx classes=,", '"".*pit, rust'),
    ("clinfer model=detector.onnx classes=dent", '"dent".*pit, rust'),
    ("clinfer model=detector.onnx accept=pit", "set classes")])
def test_a_wrong_setting_or_model_is_refused_by_name(element, cause):
    odd = {"detector": {}, "pose": {"task": "pose"}, "three": {"names": dict(enumerate("abc"))},
           "nameless": {"names": {}}, "gap": {"names": {0: "a", 2: "b"}}}
    for name, metadata in odd.items():
        if f"{name}.onnx" in element:
            reading.detector(f"{name}.onnx", **metadata)
    if "text.onnx" in element:
        reading.recogniser("text.onnx")
    reading.save_model("half.onnx", [("Identity", "images", "output0", {})], {}, [1, 3, 8, 8],
                       [1, 3, 8, 8], {}, element_type=10)
    Path("job.ini").write_text("[job]\n")
    with pytest.raises(ValueError, match=cause):
        inspect(element, label())


# cloverlay

def test_the_overlay_outlines_codes_and_lines_and_names_classes():
    reading.recogniser("text.onnx")
    reading.classifier("class.onnx")
    grey = label((symbol("DATAMATRIX", "12", module=6), 50, 150), (printed("LOT 7"), 16, 60))
    inspect(f"{CODE} ! cltext model=text.onnx roi=16,60,120,48 match=X ! clinfer model=class.onnx",
            np.dstack([grey] * 3), then="cloverlay ! filesink location=drawn")
    drawn = np.fromfile("drawn", np.uint8).reshape(240, 320, 3).astype(int)
    assert (drawn[185, 53:59, 1] - drawn[185, 53:59, 0]).max() > 100
    assert drawn[80, 14].tolist() == [0xff, 0x30, 0x20]
    assert drawn[:12, -30:].min() == 0 and (drawn[150:, 200:] == 200).all()
