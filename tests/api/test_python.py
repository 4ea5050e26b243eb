# SPDX-License-Identifier: LGPL-2.1-or-later
"""Results as a Python application reads them."""

import gc

import gi
import numpy as np
import pytest

gi.require_versions({"Gst": "1.0", "GstVideo": "1.0", "GstClInspect": "1.0"})
from gi.repository import GLib, Gst, GstClInspect, GstVideo  # noqa: E402

Gst.init(None)
PATIENCE = 120 * Gst.SECOND
BRIGHT = [("hot", 40, 30, 6, 5), ("hot", 10, 4, 3, 2)]
DARK = [("cold", 20, 20, 4, 7)]


def picture():
    pixels = np.full((48, 64), 128, np.uint8)
    for label, x, y, width, height in BRIGHT + DARK:
        pixels[y:y + height, x:x + width] = 250 if label == "hot" else 10
    return pixels


@pytest.fixture(params=["input", "marked"])
def pipeline(request):
    pipeline = Gst.parse_launch(
        "appsrc name=in caps=video/x-raw,format=GRAY8,width=64,height=48,framerate=0/1 format=time"
        " ! clthreshold high=200 label=hot output=input ! tee name=split"
        " split. ! queue ! appsink name=other"
        f" split. ! queue ! clthreshold low=50 label=cold output={request.param} mark-value=77"
        " post-messages=true ! appsink name=both"
    )
    pipeline.set_state(Gst.State.PLAYING)
    pipeline.get_by_name("in").emit("push-buffer", Gst.Buffer.new_wrapped(picture().tobytes()))
    yield pipeline
    pipeline.set_state(Gst.State.NULL)


def pull(pipeline, sink):
    return pipeline.get_by_name(sink).emit("try-pull-sample", PATIENCE).get_buffer()


def detections(result):
    count = GstClInspect.result_get_n_detections(result)
    return [GstClInspect.result_get_detection(result, index) for index in range(count)]


def describe(detection):
    return tuple(detection.get_value(name) for name in ("label", "x", "y", "width", "height"))


def results(buffer):
    count = GstClInspect.buffer_get_n_results(buffer)
    return [GstClInspect.buffer_get_result(buffer, index) for index in range(count)]


def rois(buffer):
    found = []
    while roi := GstVideo.buffer_get_video_region_of_interest_meta_id(buffer, len(found)):
        found.append((roi.get_param("detection").get_value("label"), roi.x, roi.y, roi.w, roi.h))
    return found


def test_every_roi_of_two_detectors_has_its_own_id(pipeline):
    buffer = pull(pipeline, "both")
    assert rois(buffer) == BRIGHT + DARK
    listed = [detection for result in results(buffer) for detection in detections(result)]
    assert [detection.get_value("id") for detection in listed] == [0, 1, 2]
    assert [describe(detection) for detection in listed] == BRIGHT + DARK


def test_the_other_branch_of_a_tee_is_untouched(pipeline):
    assert len(results(pull(pipeline, "both"))) == 2
    buffer = pull(pipeline, "other")
    assert buffer.extract_dup(0, buffer.get_size()) == picture().tobytes()
    assert rois(buffer) == BRIGHT
    assert len(results(buffer)) == 1


def test_a_result_outlives_its_buffer_and_the_end_of_streaming(pipeline):
    result = results(pull(pipeline, "both"))[1]
    pipeline.set_state(Gst.State.NULL)
    gc.collect()
    assert [describe(detection) for detection in detections(result)] == DARK


def test_a_message_is_read_with_the_same_functions(pipeline):
    message = pipeline.get_bus().timed_pop_filtered(PATIENCE, Gst.MessageType.ELEMENT)
    assert message.has_name(GstClInspect.RESULT_NAME)
    assert [describe(detection) for detection in detections(message.get_structure())] == DARK


def test_the_verdict_has_a_reason_for_each_element(pipeline):
    buffer = pull(pipeline, "both")
    assert GstClInspect.buffer_get_verdict(buffer) == GstClInspect.Verdict.FAIL
    assert [reason.split(": ")[1] for reason in GstClInspect.buffer_get_reasons(buffer)] == [
        "hot of 6x5 pixels, at 43,32, and 1 more", "cold of 4x7 pixels, at 22,23"]
    assert GstClInspect.buffer_get_verdict(Gst.Buffer.new()) == GstClInspect.Verdict.UNKNOWN


def test_settings_are_applied_or_raise():
    element = Gst.ElementFactory.make("clthreshold")
    settings = Gst.Structure.new_empty("settings")
    for name, value in {"high": 90, "output": "input", "expect": "count=1", "detect": True}.items():
        settings.set_value(name, value)
    assert GstClInspect.element_apply(element, settings)
    settings.set_value("high", 80)
    settings.set_value("expect", "colour=1")
    with pytest.raises(GLib.Error, match="colour"):
        GstClInspect.element_apply(element, settings)
    assert (element.props.high, element.props.expect) == (90, "count=1")
