# SPDX-License-Identifier: LGPL-2.1-or-later
"""Jobs from Python and in cljob, beside the command."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import clinspect
from gi.repository import Gst, GstClInspect

PATIENCE = 120 * Gst.SECOND
SPOTS = "[spots]\nelement=clthreshold\nhigh=150\n"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make_job(folder, elements=SPOTS):
    Path(folder).mkdir()
    Path(folder, "job.ini").write_text(f"[job]\nversion=1\n{elements}")
    return folder


def spotted(shape=(47, 61), dtype=np.uint8):
    frame = np.random.default_rng(1).integers(90, 110, shape).astype(dtype)
    frame[10:15, 20:27] = 200
    return frame


def boxes(part):
    return [(each["x"], each["y"], each["width"], each["height"])
            for result in part.results for each in result["detections"]]


class Pipeline:
    """cljob between appsrc and appsink."""

    def __init__(self, location, source="", elements=None):
        elements = elements or f"cljob name=job location={location}"
        self.bin = Gst.parse_launch(
            f"appsrc name=in format=time {source} caps=video/x-raw,format=GRAY8,width=64,height=48"
            f" ! {elements} ! appsink name=out sync=false async=false")
        self.job = self.bin.get_by_name("job")
        self.sent = 0

    def __enter__(self):
        assert self.bin.set_state(Gst.State.PLAYING) != Gst.StateChangeReturn.FAILURE
        return self

    def __exit__(self, *_):
        self.bin.set_state(Gst.State.NULL)
        assert not self.bin.get_bus().pop_filtered(Gst.MessageType.ERROR)

    def push(self, frame):
        buffer = Gst.Buffer.new_wrapped(frame.tobytes())
        buffer.pts = self.sent = self.sent + Gst.MSECOND
        self.bin.get_by_name("in").emit("push-buffer", buffer)

    def pull(self):
        return self.bin.get_by_name("out").emit("try-pull-sample", PATIENCE)

    def judge(self, frame):
        self.push(frame)
        sample = self.pull()
        return GstClInspect.verdict_get_name(GstClInspect.buffer_get_verdict(sample.get_buffer()))

    def refusal(self):
        while message := self.bin.get_bus().pop_filtered(Gst.MessageType.WARNING):
            if message.src == self.job:
                return message.parse_warning()[0].message


@pytest.mark.parametrize("name, shape, dtype", [
    ("GRAY8", (48, 64), np.uint8), ("GRAY16_LE", (48, 64), np.uint16),
    ("RGB", (48, 64, 3), np.uint8)])
def test_the_command_cljob_and_python_agree(name, shape, dtype):
    ground = 9000 if dtype == np.uint16 else 0
    make_job("job", "[light]\nelement=clminmax\nexpect=mean=..50\n" +
             SPOTS.replace("150", str(150 + ground)) + "frames-in-flight=2")
    frame = spotted(shape, dtype) + ground
    Image.fromarray(frame).save("part.png")
    subprocess.run([os.environ["COMMAND"], "run", "--job", "job", "part.png", "-o", "run"],
                   check=True, capture_output=True)
    line = json.loads(Path("run/results.jsonl").read_text())

    job = clinspect.Job("job")
    [part] = job.inspect(frame)
    assert (part.verdict, part.reasons, part.results, job.revision, job.name) == (
        "fail", line["reasons"], line["results"], line["revision"], line["job"])
    assert boxes(part) == [(20, 10, 7, 5)] and len(part.reasons) == 2
    assert part.map is part.map_area is None

    subprocess.run(["gst-launch-1.0", "-q", "fdsrc", "!", "rawvideoparse", "width=64", "height=48",
                    f"format={name.lower().replace('_', '-')}", "!", "cljob", "location=job", "!",
                    "clreport", "location=bin.jsonl", "!", "fakesink"], input=frame.tobytes(),
                   check=True)
    from_bin = json.loads(Path("bin.jsonl").read_text())
    assert (from_bin["reasons"], from_bin["results"]) == (part.reasons, part.results)


def test_arrays_of_any_layout_size_and_depth_follow_one_another():
    job = clinspect.Job(Path(make_job("job")))
    grey, colour = spotted(), spotted((47, 61, 3))
    for frame in [grey, np.asfortranarray(grey), np.repeat(grey, 2, 1)[:, ::2], grey[..., None],
                  grey[::-1].copy()[::-1], grey[:40, :33], colour, colour[..., ::-1],
                  colour[..., 1], (grey.astype(np.uint16) - 50) * (grey == 200) * 200 + 100]:
        before = frame.copy()
        [part] = job.inspect(frame)
        assert boxes(part) == [(20, 10, 7, 5)] and (frame == before).all()
    assert boxes(job.inspect(grey.astype(">u2"))[0]) == [(20, 10, 7, 5)]
    assert [part.verdict for part in job.inspect(grey[20:])] == ["pass"]
    with pytest.raises(TypeError):
        bool(part)


@pytest.mark.parametrize("frame", [
    np.zeros((8, 8)), np.zeros((8, 8), np.int16), np.zeros((8, 8, 4), np.uint8), np.uint8(1),
    np.zeros((8, 8, 3), np.uint16), np.zeros((0, 8), np.uint8), np.zeros(8, np.uint8), None])
def test_an_array_that_is_no_frame_is_refused(frame):
    with pytest.raises(ValueError, match="uint8 or uint16"):
        clinspect.Job(make_job("job")).inspect(frame)


def test_an_error_names_its_line_and_the_job_goes_on():
    with pytest.raises(clinspect.Error, match='no job "nowhere"'):
        clinspect.Job("nowhere")
    job = clinspect.Job(make_job("job", SPOTS + "roi=0,0,60,40"))
    for _ in range(2):
        with pytest.raises(clinspect.Error, match=r"job.ini, line 3: \[spots\]"):
            job.inspect(spotted((20, 30)))
        assert boxes(job.inspect(spotted())[0]) == [(20, 10, 7, 5)]


def test_serial_numbers_outlast_an_error():
    job = clinspect.Job(make_job("job", "[serial]\nelement=clcode\nunique=true\nroi=0,0,40,40"))
    subprocess.run("zint -b DATAMATRIX --quietzones --scale=1.5 -d A -o a.png".split(), check=True)
    code = np.pad(Image.open("a.png").convert("L"), (0, 8), "edge")
    assert job.inspect(code)[0].verdict == "pass"
    with pytest.raises(clinspect.Error):
        job.inspect(code[:20])
    assert job.inspect(code)[0].reasons[0].startswith('serial: "A" has been read before')


def test_a_path_that_is_not_utf_8_is_loaded_or_named():
    with pytest.raises(clinspect.Error, match="no job"):
        clinspect.Job(os.fsdecode(b"\xe4"))
    job = clinspect.Job(make_job(os.fsdecode(b"\xe4"), SPOTS + "roi=0,0,60,40"))
    assert job.inspect(spotted())[0].verdict == "fail"
    with pytest.raises(clinspect.Error, match="line 3"):
        job.inspect(spotted((20, 30)))


def test_a_blank_frame_is_unknown_unless_the_job_says_that_it_is_good():
    black = np.zeros((48, 64), np.uint8)
    [part] = clinspect.Job(make_job("job")).inspect(black)
    assert part.verdict == "unknown" and "black" in part.reasons[0]
    assert clinspect.Job(make_job("holes", "blank-frames=good\n" + SPOTS)).inspect(
        black)[0].verdict == "pass"


def test_each_part_of_a_frame_has_its_verdict():
    job = clinspect.Job(make_job("job", SPOTS + "[cut]\nelement=clfixture\nsize=12x12\n"
                                 "[shade]\nelement=clminmax\nexpect=max=..240"))
    frame = spotted()
    frame[30:35, 40:47] = 250
    assert sorted(part.verdict for part in job.inspect(frame)) == ["fail", "pass"]


def test_the_map_is_highest_at_the_defect():
    make_job("job", "[novelty]\nelement=clnovelty\nnetwork=net.safetensors\n"
             "size=64\nlearn-frames=4")
    [script] = Path(os.environ["SOURCE_ROOT"], "tests/check").rglob("resnet.py")
    subprocess.run([sys.executable, script, "job/net.safetensors"], check=True)
    job = clinspect.Job("job")
    frames = np.random.default_rng(1).integers(95, 105, (5, 64, 96)).astype(np.uint8)
    frames[4, 40:52, 68:80] = 250
    [part] = [job.inspect(frame) for frame in frames][-1]
    row, column = np.unravel_index(part.map.argmax(), part.map.shape)
    assert part.verdict == "fail" and part.map.max() > 1 and part.map_area == (0, 0, 96, 64)
    assert abs((column + 0.5) * 96 / part.map.shape[1] - 74) < 16
    assert abs((row + 0.5) * 64 / part.map.shape[0] - 46) < 16


def test_the_revision_follows_settings_and_files_and_nothing_else():
    make_job("job", SPOTS + "mask=mask.png\n")
    Image.fromarray(spotted()).save("job/mask.png")
    first = clinspect.Job("job").revision
    moved = Path(shutil.copytree("job", "elsewhere/copy"))
    (moved / "job.ini").write_text("# Caps\n[job]\n[spots]\nMask = ./mask.png\nhigh=0150\n"
                                   "element=clthreshold")
    assert clinspect.Job(moved).revision == first
    Image.fromarray(spotted()[::-1]).save(moved / "mask.png")
    Path("job/job.ini").write_text(Path("job/job.ini").read_text().replace("150", "151"))
    assert len({first, clinspect.Job(moved).revision, clinspect.Job("job").revision}) == 3


@pytest.mark.parametrize("elements, cause", [
    (SPOTS + "expect=count=0..", "could fail a part"),
    (SPOTS + "[look]\nelement=videoanalyse", "result is not used"),
    (SPOTS + "[code]\nelement=zbar", "result is not used"),
    (SPOTS + "min-area=-1", "from [01] to")])
def test_a_job_that_could_let_a_part_by_is_refused(elements, cause):
    if not Gst.ElementFactory.find(elements.split("element=")[-1].split()[0]):
        cause = "There is no element"
    with pytest.raises(clinspect.Error, match=cause):
        clinspect.Job(make_job("job", elements))


def test_plain_filters_can_be_in_a_job():
    job = clinspect.Job(make_job("job", "[crop]\nelement=videocrop\nleft=4\n[turn]\n"
                                 "element=videoflip\n[wait]\nelement=queue\n" + SPOTS))
    assert boxes(job.inspect(spotted())[0]) == [(16, 10, 7, 5)]


def test_cljob_changes_its_job_between_two_frames_or_says_why_not():
    make_job("strict", SPOTS + "frames-in-flight=3")
    make_job("lax", SPOTS.replace("150", "220"))
    make_job("misfit", SPOTS + "roi=0,0,900,900")
    make_job("blind", SPOTS.replace("150", "3000"))
    frame = spotted((48, 64))
    with Pipeline("strict") as line:
        assert line.judge(frame) == "fail"
        for location, cause in [("misfit", "900"), ("blind", "is blind"), ("nowhere", "no job")]:
            line.job.props.location = location
            assert cause in line.refusal() and line.job.props.location == "strict"
            assert line.judge(frame) == "fail"
        line.job.props.location = "lax"
        assert line.judge(frame) == "pass" and not line.refusal()
        assert (line.job.props.job_name, line.job.props.revision) == (
            "lax", clinspect.Job("lax").revision)

        before = line.sent
        for location in ["strict", "lax"] * 2:
            for _ in range(10):
                line.push(frame)
            line.job.props.location = location
        samples = [line.pull() for _ in range(40)]
        assert [each.get_buffer().pts for each in samples] == [
            before + (i + 1) * Gst.MSECOND for i in range(40)]


def test_a_live_frame_is_judged_by_the_job_of_its_capture():
    for name in "abc":
        make_job(name, "repeated-frames=good\n" + SPOTS.replace("spots", name))
    with Pipeline("a", "is-live=true") as line:
        line.bin.get_state(PATIENCE)

        def judge_of(captured):
            line.sent = captured - Gst.MSECOND
            line.push(spotted((48, 64)))
            return GstClInspect.buffer_get_result(line.pull().get_buffer(), 0).get_value("element")

        assert judge_of(0) == "a"
        line.job.props.location = "b"
        under_b = line.job.get_current_running_time() + Gst.MSECOND
        assert judge_of(1) == "a"
        time.sleep(0.01)
        line.job.props.location = "c"
        under_c = line.job.get_current_running_time() + Gst.SECOND
        assert [judge_of(each) for each in (2, under_b, under_c)] == ["a", "b", "c"]


@pytest.mark.parametrize("setting", ["roi=0,0,900,900", "min-area=2"])
def test_the_first_frame_of_a_job_that_proves_unusable_is_no_pass(setting):
    make_job("lax", SPOTS.replace("150", "220"))
    make_job("wrong", SPOTS.replace("150", "4000") + setting)
    with Pipeline("lax") as line:
        line.job.props.location = "wrong"
        assert [line.judge(spotted((48, 64))) for _ in range(2)] == ["unknown", "pass"]
        assert "wrong/job.ini" in line.refusal() and line.job.props.job_name == "lax"


@pytest.mark.parametrize("elements, verdict", [
    ("cljob location=strict ! cljob location=lenient", "fail"),
    ("cljob location=lenient ! cljob location=strict", "fail"),
    ("clthreshold high=150 output=input ! cljob location=lenient", "fail"),
    ("cljob location=strict ! clthreshold high=150 expect=count=1 output=input"
     " ! clfixture size=9x9 ! clreport allowed=5 location=\"\"", "fail"),
    ("cljob location=strict ! clreport allowed=5 location=\"\"", "fail"),
    ("cljob location=lenient ! cljob location=lenient ! clreport location=\"\"", "pass"),
    ("cljob location=lenient ! clthreshold high=150 ! clreport location=\"\"", "fail")])
def test_a_job_forgives_only_its_own_faults(elements, verdict):
    make_job("strict")
    make_job("lenient",
             SPOTS.replace("spots", "specks") + "[report]\nelement=clreport\nallowed=1\n")
    frame = np.full((48, 64), 100, np.uint8)
    frame[10, 20] = 200
    with Pipeline(None, elements=elements) as line:
        assert line.judge(frame) == verdict


def test_what_is_downstream_does_not_change_the_pixels_that_are_judged():
    make_job("job")
    # Not with gst-launch-1.0, which can miss an error that comes before its main loop runs.
    pipeline = Gst.parse_launch("videotestsrc num-buffers=1 ! video/x-raw,format=GRAY16_LE "
                                "! cljob location=job ! video/x-raw,format=GRAY8 ! fakesink")
    pipeline.set_state(Gst.State.PLAYING)
    message = pipeline.get_bus().timed_pop_filtered(120 * Gst.SECOND,
                                                    Gst.MessageType.ERROR | Gst.MessageType.EOS)
    pipeline.set_state(Gst.State.NULL)
    assert message.type == Gst.MessageType.ERROR and "not-negotiated" in message.parse_error()[1]


def test_a_format_that_the_elements_do_not_take_is_converted():
    job = GstClInspect.Job.load(make_job("job"))
    grey = spotted((48, 64))
    packed = np.dstack([grey, *2 * [np.full_like(grey, 128)]])
    for name, frame in [("GRAY8", grey), ("v308", packed)] * 2:
        caps = Gst.Caps.from_string(f"video/x-raw,format={name},width=64,height=48,framerate=0/1")
        buffer = Gst.Buffer.new_wrapped(frame.tobytes())
        [part] = job.inspect(Gst.Sample.new(buffer, caps, None, None))
        assert boxes(clinspect.Part(part)) == [(20, 10, 7, 5)]
        assert part.get_original().get_caps().is_equal(caps)


def test_a_colour_job_gets_colour_from_a_source_that_also_offers_grey():
    make_job("job", SPOTS + "channel=distance\ncolor=#c02020")
    pipeline = Gst.parse_launch("videotestsrc num-buffers=1 ! video/x-raw,format={GRAY8,RGB}"
                                " ! cljob location=job ! appsink name=out")
    pipeline.set_state(Gst.State.PLAYING)
    sample = pipeline.get_by_name("out").emit("try-pull-sample", PATIENCE)
    pipeline.set_state(Gst.State.NULL)
    assert sample.get_caps().get_structure(0).get_value("format") == "RGB"
