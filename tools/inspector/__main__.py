# SPDX-License-Identifier: LGPL-2.1-or-later
"""Inspects video or pictures, and leaves JSON lines and an annotated copy."""

import argparse
import math
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

from gi.repository import Gst

from . import scene
from .job import Job
from .pictures import find_pictures, inspect_pictures, is_picture
from .pipeline import Failure, quote
from .stream import SCENE_SOURCE, inspect_stream
from .window import find_window

DEFAULT_DETECTOR = "clanomaly @preset=surface"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/inspect", description=__doc__,
        epilog="The exit status is 0 if every frame was inspected, whatever was found.")
    inputs = parser.add_mutually_exclusive_group()
    inputs.add_argument("input", nargs="?", help="a camera such as /dev/video0, a video, a "
                        "picture, a folder of pictures, or a URI (default: a built-in scene)")
    inputs.add_argument("--source", metavar="ELEMENTS",
                        help='any other source, such as "aravissrc" for a GigE camera')
    parser.add_argument("--detector", metavar="ELEMENTS", help='such as "clabsdiff '
                        f'reference=good.png min-area=12" (default: "{DEFAULT_DETECTOR}")')
    parser.add_argument("--output", metavar="FOLDER", type=Path,
                        default=Path("inspection", time.strftime("%Y-%m-%d-%H%M%S")),
                        help="default: inspection/DATE-TIME")
    parser.add_argument("--seconds", type=float, default=math.inf,
                        help="stop a camera or video so long after its first frame")
    parser.add_argument("--no-window", action="store_true", help="even if there is a display")
    return parser.parse_args()


def choose_work(arguments: argparse.Namespace) -> Callable[[Job], None]:
    def stream(source: str) -> Callable[[Job], None]:
        return lambda job: inspect_stream(job, source, arguments.seconds)

    def uri(address: str) -> Callable[[Job], None]:
        return stream(f"uridecodebin uri={quote(address)}")

    if arguments.input is None:
        return stream(arguments.source or SCENE_SOURCE)
    if "://" in arguments.input:
        return uri(arguments.input)

    path = Path(arguments.input)
    if not arguments.input or not path.exists():
        raise Failure(f'"{arguments.input}" does not exist.')
    if path.is_char_device():
        return stream(f"v4l2src device={quote(path)} ! decodebin")
    if path.is_dir():
        if not (pictures := find_pictures(path)):
            raise Failure(f'There are no pictures in "{path}".')
        return lambda job: inspect_pictures(job, pictures, path)
    if is_picture(path):
        return lambda job: inspect_pictures(job, [path], path.parent)
    return uri(path.absolute().as_uri())


def create_job(arguments: argparse.Namespace) -> Job:
    built_in = arguments.input is None and not arguments.source
    job = Job(arguments.detector or (scene.DETECTOR if built_in else DEFAULT_DETECTOR),
              arguments.output, None if arguments.no_window else find_window())
    if job.report.exists() and job.report.stat().st_size > 0:
        raise Failure(f'"{job.folder}" holds an earlier inspection. Choose another --output.')
    job.folder.mkdir(parents=True, exist_ok=True)

    def interrupt(number: int, unused: object) -> None:
        job.interrupted = True
        signal.signal(number, signal.SIG_DFL)

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    return job


def run(arguments: argparse.Namespace) -> None:
    work = choose_work(arguments)
    job = create_job(arguments)
    try:
        work(job)
    finally:
        if job.window:
            job.window.close()
        if job.frames > 0:
            print(job.summary())
    if job.unreadable > 0:
        raise Failure(f"Pictures that could not be read: {job.unreadable}.")
    if job.frames == 0:
        raise Failure("The input gave no frame.")


def main() -> None:
    arguments = parse_arguments()
    Gst.init(None)
    try:
        run(arguments)
    except (Failure, OSError) as failure:
        sys.exit(f"inspect: {failure}")


if __name__ == "__main__":
    main()
