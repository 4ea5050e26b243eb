# SPDX-License-Identifier: LGPL-2.1-or-later
"""What programs and launch lines can see of whichever build GStreamer finds."""

import json
import subprocess
from pathlib import Path

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # noqa: E402

Gst.init(None)

ABILITIES = {"read": GObject.ParamFlags.READABLE, "write": GObject.ParamFlags.WRITABLE,
             "set while playing": Gst.PARAM_MUTABLE_PLAYING, "control": Gst.PARAM_CONTROLLABLE}

# These run in a folder with the stored files.
INSPECTIONS = {
    "gray8": "clabsdiff name=saved reference=gray8.ref threshold=12 min-area=4 output=input "
             "! clanomaly name=own @preset=saved output=input "
             "! clanomaly name=surface @preset=surface output=input "
             "! clhogdetect name=trained model=model.yml threshold=0.7 "
             "! clthreshold name=bright high=180 roi=8,8,80,48 output=input "
             "! clsobel ! clminmax name=edges",
    "gray16-le": "clabsdiff name=saved reference=gray16-le.ref threshold=200 edge-tolerance=1",
}


def write_frames(layout, faulty):
    """Three frames of a plate. A faulty one has a dark pit and a bright ring."""
    y, x = np.indices((64, 96))
    frames = 90 + x // 4 + 30 * (y > 52) + np.random.RandomState(faulty).randint(0, 5, (3, 64, 96))
    if faulty:
        frames[1:, 20:26, 14:20] = 20
        frames[2, abs(np.hypot(x - 64, y - 24) - 9) < 2] = 220
    (frames.astype("u1") if layout == "gray8" else (frames * 16).astype("<u2")).tofile("frames.raw")
    return f"filesrc location=frames.raw ! rawvideoparse format={layout} width=96 height=64"


def play(line, look=lambda pipeline: None):
    pipeline = Gst.parse_launch(line)
    pipeline.set_state(Gst.State.PLAYING)
    try:
        end = pipeline.get_bus().timed_pop_filtered(300 * Gst.SECOND,
                                                    Gst.MessageType.EOS | Gst.MessageType.ERROR)
        assert end and end.type == Gst.MessageType.EOS, (line, end and end.parse_error())
        return look(pipeline)
    finally:
        pipeline.set_state(Gst.State.NULL)


def read_report(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def inspect(layout, report):
    play(f"{write_frames(layout, True)} ! {INSPECTIONS[layout]} "
         f"! clreport source=plate location={report} ! fakesink")


def value_of(element, name):
    value = element.get_property(name)
    return value.value_nick if isinstance(value, GObject.GEnum) else value


def describe_property(spec):
    found = {"type": spec.value_type.fundamental.name,
             "can": [name for name, flag in ABILITIES.items() if spec.flags & flag]}
    if hasattr(spec, "minimum"):
        found["range"] = [spec.minimum, spec.maximum]
    if found["type"] == "GEnum":
        found["choices"] = {choice.value_nick: number
                            for number, choice in spec.enum_class.__enum_values__.items()}
    return found


def describe_signals(kind):
    found = {}
    while kind.name.startswith("GstCl"):
        for name in GObject.signal_list_names(kind):
            query = GObject.signal_query(name, kind)
            found[name] = [each.name for each in (query.return_type, *query.param_types)]
        kind = kind.parent
    return found


def describe(name):
    element = Gst.ElementFactory.make(name)
    return {
        "type": element.__gtype__.name,
        "interfaces": sorted(each.name for each in element.__gtype__.interfaces),
        "pads": {pad.name_template: pad.presence.value_nick
                 for pad in element.get_pad_template_list()},
        "signals": describe_signals(element.__gtype__),
        "properties": {spec.name: describe_property(spec)
                       for spec in element.list_properties()
                       if spec.owner_type.name.startswith("GstCl") or spec.name == "qos"},
    }


def exported(library):
    table = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return sorted(line.split()[-1] for line in table.splitlines())
