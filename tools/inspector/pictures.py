# SPDX-License-Identifier: LGPL-2.1-or-later
"""Inspects picture files of any sizes as one stream, and writes an annotated copy of each."""

import io
import mimetypes
import sys
import time
from pathlib import Path

from gi.repository import GLib, Gst, GstVideo
from PIL import Image

from .job import Job
from .pipeline import Failure, Pipeline, Sample

SECONDS_ON_SCREEN = 0.4
JPEG, BMP, TIFF = b"\xff\xd8", b"BM", (b"II", b"MM")  # how the files begin
Image.MAX_IMAGE_PIXELS = 16384 * 16384


def is_picture(path: Path) -> bool:
    return (mimetypes.guess_type("name" + path.suffix)[0] or "").startswith("image/")


def find_pictures(folder: Path) -> list[Path]:
    """In the order of their names, without hidden files and earlier inspections' copies."""
    found = []
    for path in sorted(folder.iterdir(), key=lambda path: GLib.utf8_collate_key_for_filename(
            printable(path.name), -1)):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            found += [path] if is_picture(path) else []
        elif not path.is_symlink() and not (path.name == "annotated" and
                                            (folder / "results.jsonl").exists()):
            found += find_pictures(path)
    return found


def printable(name: object) -> str:
    return str(name).encode(errors="replace").decode()


def decode(path: Path) -> Sample:
    contents = path.read_bytes()
    if contents.startswith((JPEG, BMP)):
        # GStreamer makes up the rest of such a file if it was cut short. Pillow refuses it.
        Image.open(io.BytesIO(contents)).load()
    # These decoders have no parser, and need the file in one piece.
    whole = f"blocksize={len(contents)} ! queue" if contents.startswith((BMP, *TIFF)) else ""
    decoder = Pipeline(f"filesrc name=file {whole} ! decodebin ! appsink name=out sync=false")
    decoder["file"].set_uri(path.absolute().as_uri())
    with decoder:
        sample = decoder.pull()
    buffer = sample.get_buffer().copy_deep()
    buffer.pts = buffer.duration = Gst.CLOCK_TIME_NONE
    return keep_levels(Gst.Sample.new(buffer, sample.get_caps(), None, None))


def keep_levels(picture: Sample) -> Sample:
    """Left to itself, videoconvert squeezes RGB into the levels 16 to 235."""
    layout = GstVideo.VideoInfo.new_from_caps(picture.get_caps()).finfo
    if not layout.flags & GstVideo.VideoFormatFlags.RGB:
        return picture
    if layout.bits > 8:
        raise Failure("It has 16-bit colour. Save it as 16-bit grey, or with 8 bits.")
    with Pipeline("appsrc name=in format=time ! videoconvert dither=none ! video/x-raw,"
                  "format=Y444,colorimetry=1:4:0:0 ! appsink name=out sync=false") as converter:
        return converter.process(picture)


def encode_png(sample: Sample) -> bytes:
    caps = Gst.Caps.from_string("image/png")
    buffer = GstVideo.video_convert_sample(sample, caps, Gst.CLOCK_TIME_NONE).get_buffer()
    return bytes(buffer.extract_dup(0, buffer.get_size()))


def inspect_pictures(job: Job, paths: list[Path], root: Path) -> None:
    job.annotated = job.folder / "annotated"
    stages = f"appsrc name=in format=time ! {job.stages('RGB')} ! appsink name=out sync=false"
    with Pipeline(stages) as pipeline:
        for path in paths:
            if job.interrupted:
                return
            name = path.relative_to(root)
            try:
                picture = decode(path)
            except (Failure, OSError, Image.DecompressionBombError) as failure:
                print(f"{printable(path)} was not inspected: {failure}", file=sys.stderr)
                job.unreadable += 1
                continue

            pipeline["report"].props.source = printable(name)
            try:
                annotated = pipeline.process(picture)
            except Failure as failure:
                raise Failure(f"{printable(path)}: {failure}") from failure
            copy = job.annotated / f"{name}.png"
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(encode_png(annotated))

            job.show(pipeline, annotated)
            if job.window and job.window.is_open:
                time.sleep(max(SECONDS_ON_SCREEN, 3 / len(paths)))
