# SPDX-License-Identifier: LGPL-2.1-or-later
"""docs/results.schema.json and docs/results.md against the lines that the elements really give."""

import copy
import json
import re
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import reading
from support import (ROOT, SCHEMA, VALIDATOR, element_names, gst_launch, gstreamer, raw_source,
                     read_report, run, spot_frames)

PAGE = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")

# Settings that bring out all of an element's fields, and the verdicts that the frames then get.
CASES = [
    ("clabsdiff", "", "unknown fail fail"),
    ("clabsdiff", "learn-frames=1 align=4 align-tiles=2 normalize=true", "unknown pass pass"),
    ("clanomaly", "radius=9 max-detections=1 shape=true", "fail fail fail"),
    ("clclassify", "model=kinds.model accept=one", "fail fail fail"),
    ("clcode", "timeout=0", "fail fail fail"),
    ("clinfer", "model=my_classifier.onnx expect=confidence=0..", "pass pass pass"),
    ("clinfer", "model=detector.onnx threshold=0.001 max-detections=1", "fail fail fail"),
    ("cltext", "model=text.onnx match=A", "fail fail fail"),
    ("clhogdetect", "model=model.txt window=16x16 class-id=3", "fail fail fail"),
    ("clhogdetect", "model=model.txt window=16x16 grouping=none", "fail fail fail"),
    ("clkernel", "source=map.cl threshold=150", "fail fail fail"),
    ("cllocate", "model=spot.pgm angle=10", "pass pass pass"),
    ("cllocate", "model=spot.pgm angle=10 expect=cx=..24 ! clfixture", "pass fail fail"),
    ("cllocate", "model=spot.pgm angle=10 ! cltrack line=x=25 ! clfixture whole=false", "pass"),
    ("clmeasure", "line=4,44,60,44 mm-per-pixel=0.1", "pass pass pass"),
    ("clmeasure", "circle=26,44,8 expect=diameter=1", "fail fail fail"),
    ("cllocate", "name=a model=spot.pgm ! cllocate name=b model=spot.pgm "
     "! clgeometry between=a,b expect=distance=1..", "fail fail fail"),
    ("clminmax", "high=150 health=true", "fail fail fail"),
    ("clnovelty", "network=network size=32 learn-frames=4 threshold=9999", "unknown " * 4 + "pass"),
    ("clminmax", "mask=nothing.pgm", "pass pass pass"),
    ("clthreshold", "high=150", "fail fail fail"),
    ("clthreshold", "high=150 expect=count=1 ! cltrack line=x=25", "pass pass pass"),
    ("clthreshold", "high=150 ! cltrack line=y=25", "fail fail fail"),
    ("clthreshold", "high=300", "unknown unknown unknown"),
    ("clthreshold", "high=250", "pass pass pass"),
    ("clthreshold", "high=150 expect=count=1..", "pass pass pass"),
    ("clthreshold", "high=150 expect=count=9,area=1", "fail fail fail"),
]


def undeclared(value, schema):
    """The names of the fields that the schema would only tolerate."""
    if "$ref" in schema:
        schema = SCHEMA["$defs"][schema["$ref"].split("/")[-1]]
    if isinstance(value, list):
        return {name for item in value for name in undeclared(item, schema.get("items", {}))}
    if not isinstance(value, dict):
        return set()
    known = schema["properties"]
    return {name for key in value
            for name in (undeclared(value[key], known[key]) if key in known else [key])}


def test_every_analysing_element_has_a_case():
    make = gstreamer().ElementFactory.make
    analysers = {name for name in element_names() if make(name).find_property("expect")}
    assert analysers == set(re.findall(r"\bcl[a-z]+\b(?![-=])", str(CASES)))


@pytest.mark.parametrize("element, settings, verdicts", CASES)
def test_real_lines_fit_and_have_no_undeclared_field(element, settings, verdicts, network):
    np.savetxt("model.txt", [1] * 36 + [-0.5])
    Path("nothing.pgm").write_bytes(b"P5 160 120 255\n" + bytes(160 * 120))
    Path("spot.pgm").write_bytes(b"P5 32 24 255\n" + spot_frames(1)[0, 32:56, 8:40].tobytes())
    Path("map.cl").write_text("float map(Frame f, int x, int y, float4 p) {return pixel(f, x, y);}")
    Path("network").symlink_to(network)
    for name in re.findall(r"\w+\.onnx", settings):
        reading.provide_model(name)
    if element == "clclassify":
        for number, frame in enumerate(spot_frames(5).repeat(2, axis=0)):
            path = Path("kinds", "one" if number % 2 else "other", f"{number}.pgm")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"P5 160 120 255\n" + (~frame if number % 2 else frame).tobytes())
        run(["clinspect", "teach", "--classes", "kinds", "--size", "32", "--network", network,
             "--output", "sorter"])
        Path("sorter/classes.model").rename("kinds.model")
    frames = spot_frames(max(len(verdicts.split()), 3))
    run(gst_launch(f"{raw_source(frames)} ! {element} {settings} "
                   "! clreport source=left location=results.jsonl ! fakesink"))
    lines = read_report()
    assert [line["verdict"] for line in lines] == verdicts.split()
    assert [name for line in lines for name in undeclared(line, SCHEMA)] == []


def test_the_page_explains_every_field():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    fields = {name for part in [SCHEMA, *SCHEMA["$defs"].values()]
              for name in part.get("properties", [])}
    records = (ROOT / "docs" / "records.md").read_text(encoding="utf-8")
    assert fields - set(re.findall(r"`(\w+)`", PAGE + records)) == set()


def test_the_example_fits_and_faulty_lines_do_not():
    example = json.loads(re.search(r"```json\n(.*?)```", PAGE, re.S)[1])
    VALIDATOR.validate(example)
    for spoil in (lambda line: line.pop("verdict"),
                  lambda line: line.update(verdict="pass", results=[]),
                  lambda line: line.update(verdict="pass"),
                  lambda line: line["results"][0].update(status="blind"),
                  lambda line: line["results"][0].pop("flagged_pixels"),
                  lambda line: line["results"][0]["detections"][0].update(x="285")):
        line = copy.deepcopy(example)
        spoil(line)
        assert not VALIDATOR.is_valid(line)
