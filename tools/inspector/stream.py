# SPDX-License-Identifier: LGPL-2.1-or-later
"""Inspects a camera, a video or the built-in scene, and records the annotated video."""

import itertools
import math
import os
import time
from typing import Any

from gi.repository import Gst

from . import scene
from .job import Job
from .pipeline import Pipeline, quote

# They spin while they wait, so each needs a core to itself.
ENCODER_THREADS = min(4, max(1, len(os.sched_getaffinity(0)) // 2))
SCENE_SOURCE = ("appsrc name=scene format=time caps=video/x-raw,format=GRAY8,"
                f"width={scene.WIDTH},height={scene.HEIGHT},framerate={scene.RATE}/1")


def feed_scene(source: Any) -> None:
    strip = scene.Scene()
    indices = itertools.count()

    def send_frame(*unused: object) -> None:
        index = next(indices)
        if index >= scene.FRAMES:
            source.emit("end-of-stream")
            return
        buffer = Gst.Buffer.new_wrapped(strip.frame(index).tobytes())
        buffer.pts = index * Gst.SECOND // scene.RATE
        buffer.duration = Gst.SECOND // scene.RATE
        source.emit("push-buffer", buffer)

    source.connect("need-data", send_frame)


def inspect_stream(job: Job, source: str, seconds: float) -> None:
    video = job.folder / "annotated.webm"
    pipeline = Pipeline(
        f"{source} ! {job.stages('I420')} ! tee name=both ! queue max-size-buffers=4 "
        f"! vp8enc deadline=1 cpu-used=8 threads={ENCODER_THREADS} target-bitrate=8000000 "
        f"keyframe-max-dist=60 ! webmmux ! filesink async=false location={quote(video)} "
        "both. ! queue max-size-buffers=4 ! appsink name=out max-buffers=2 "
        f"sync={job.window is not None}")
    if source == SCENE_SOURCE:
        feed_scene(pipeline["scene"])

    deadline = math.inf
    stopping = False
    with pipeline:
        while not pipeline.ended:
            if sample := pipeline.try_pull():
                deadline = min(deadline, time.monotonic() + seconds)
                job.show(pipeline, sample)
            if not stopping and (job.interrupted or time.monotonic() > deadline):
                stopping = True
                if job.frames == 0:
                    return
                # Behind the source, since one that has hung would not pass the event on.
                pipeline["entrance"].call_async(
                    lambda entrance: entrance.sinkpads[0].send_event(Gst.Event.new_eos()))
    job.annotated = video
