# SPDX-License-Identifier: LGPL-2.1-or-later
"""What is measured. Each table yields its heading and then its rows; times are microseconds."""

import numpy as np

ANOMALY = "clanomaly output=input"
IN_FLIGHT = "frames-in-flight=4"


def agree(what, ours, theirs, tolerance=0):
    worst = np.abs(np.subtract(ours, theirs, dtype=float)).max()
    if worst > tolerance:
        raise SystemExit(f"{what}: the outputs differ by {worst}, more than {tolerance}.")


def board_elements(bench):
    return f"clabsdiff @preset=pcb reference={bench.frames('board').good} output=input"


def check_against_opencv(bench, work, elements, frames, path):
    if work == "hog":
        elements += " max-levels=1 grouping=none threshold=-1000 max-detections=100000"
        path = bench.opencv("windows", "cpu", frames)[1]
    pixels, result = bench.our_output(elements, frames)
    if work == "hog":
        windows = sorted((d["x"], d["y"], d["score"]) for d in result["detections"])
        agree(work, windows, sorted(np.loadtxt(path).reshape(-1, 3).tolist()), 0.02)
    elif work == "anomaly":
        agree(work, result["count"], np.loadtxt(path))
    elif work == "minmax":
        agree(work, (result["min"], result["max"]), np.loadtxt(path))
    else:
        # OpenCV's Sobel recipe rounds its two halves before it adds them.
        agree(work, pixels, np.fromfile(path, np.uint8), work == "sobel")


def check_against_npp(bench, work, elements, frames, path):
    pixels, result = bench.our_output(elements, frames)
    # What is flagged of a spot is a ring, and NPP counts its hole as a region too.
    ours = ([2 * result["count"]] if work == "anomaly" else
            [result["min"], result["max"]] if work == "minmax" else pixels)
    agree(f"NPP's {work}", ours, np.fromfile(path, np.uint8)[:len(ours)], work == "sobel")


def peers(bench):
    """1080p, from a frame in host memory to the result there"""
    board, surface = bench.frames("board"), bench.frames("surface")
    yield "work", "ours", "ours, pageable", "OpenCV CPU", "OpenCV OpenCL", "NPP", "× the fastest"
    for name, work, elements, frames, options in [
        ("clsobel norm=l1", "sobel", "clsobel norm=l1", board, ["--download"]),
        ("clanomaly, regions", "anomaly", ANOMALY, surface, []),
        ("clabsdiff, map", "difference", f"clabsdiff detect=false reference={board.good}", board,
         ["--download"]),
        ("clminmax", "minmax", "clminmax", surface, []),
        ("clhogdetect", "hog", f"clhogdetect model={bench.people_model()}", board, []),
    ]:
        ours = bench.ours(elements, frames, *options)["median"]
        pageable = bench.ours(elements, frames, *options, "--pageable")["median"]
        backends = ["cpu", "opencl"] if bench.gpu else ["cpu"]
        runs = [bench.opencv(work, backend, frames) for backend in backends]
        for _, path in runs[:1 if work == "hog" else 2]:
            check_against_opencv(bench, work, elements, frames, path)
        cpu, opencl = runs[0][0], runs[1][0] if bench.gpu else None
        npp, path = bench.npp("host", frames).get(work, (None, None))
        if npp:
            check_against_npp(bench, work, elements, frames, path)
        yield name, ours, pageable, cpu, opencl, npp, min(filter(None, (cpu, opencl, npp))) / ours


def streams(bench):
    """1080p pipelines"""
    board, surface = bench.frames("board"), bench.frames("surface")
    agree("the board's faults", bench.our_output(board_elements(bench), board)[1]["count"], 6)
    upload = bench.limits(1920, 1080)["upload"]
    colour = f"clabsdiff channel=all reference={surface.good} output=input"
    yield ("pipeline", "frames/s", "% of upload", "median", "99th percentile", "cores",
           "first frame, s")
    for name, elements, frames, options in [
        ("clsobel, host to host", "clsobel", board, ["--download"]),
        ("clsobel, host to host, 4 in flight", f"clsobel {IN_FLIGHT}", board, ["--download"]),
        ("clanomaly to its result", "clanomaly", surface, []),
        ("clanomaly, 4 in flight", f"clanomaly {IN_FLIGHT}", surface, []),
        ("clanomaly, pageable", "clanomaly", surface, ["--pageable"]),
        ("clanomaly, pageable, 4 in flight", f"clanomaly {IN_FLIGHT}", surface, ["--pageable"]),
        ("clanomaly, 16 streams", "clanomaly", surface, ["--streams=16"]),
        ("clanomaly, 16 streams, buffers", "clanomaly storage=buffer", surface, ["--streams=16"]),
        ("clanomaly at 30 frames/s", "clanomaly", surface, ["--rate=30"]),
        ("clanomaly @preset=surface", "clanomaly @preset=surface", surface, []),
        ("clabsdiff @preset=pcb", board_elements(bench), board, []),
        ("clabsdiff channel=all, from Bayer", colour, surface, ["--bayer"]),
        ("clhogdetect", f"clhogdetect model={bench.people_model()}", board, []),
        ("clhogdetect at 30 frames/s", f"clhogdetect model={bench.people_model()}", board,
         ["--rate=30"]),
    ]:
        run = bench.ours(elements, frames, *options)
        yield (name, run["fps"], run["fps"] * upload / 1e4 if bench.gpu else None, run["median"],
               run["p99"], run["cores"], run["first"])
    if bench.gpu:
        for name, key in ("the fastest upload", "upload"), ("uploads back to back", "sustained"):
            time = bench.limits(1920, 1080)[key]
            yield f"limit: {name}", 1e6 / time, 100 * upload / time, time, None, None, None


def kernels(bench):
    """4K, time on the device"""
    frames = bench.frames("board", 3840, 2160)
    yield "work", "ours", "ours, storage=buffer", "NPP"
    for work, elements, names, scale in [
        ("sobel3", "clsobel", ["usual_sobel3"], 2),
        ("sobel5", "clsobel size=5", ["usual_sobel5"], 24),
        ("minmax", "clminmax", ["summarise_bands", "join_bands"], 1),
        ("difference", f"clabsdiff detect=false reference={frames.good}", ["only_difference"], 1),
    ]:
        npp, path = bench.npp("device", frames).get(work, (None, None))
        if npp:
            pixels, result = bench.our_output(elements, frames)
            theirs = np.fromfile(path, np.int16 if scale > 1 else np.uint8)
            agree(f"NPP's {work}", (result["min"], result["max"]) if result else pixels,
                  np.minimum(theirs / scale, 255), scale > 1)
        yield (work, bench.kernel_time(elements, frames, *names),
               bench.kernel_time(elements + " storage=buffer", frames, *names), npp)
    yield "limit: device copy", None, bench.limits(3840, 2160)["copy"], None


def scaling(bench):
    """By size: microseconds a megapixel, and device bytes a pixel"""
    yield "pipeline", "time, 1080p", "time, 10 × 1080p", "bytes, 1080p", "bytes, 10 × 1080p"
    for name, elements, scene in [
        ("clsobel", "clsobel", "surface"),
        ("clminmax", "clminmax", "surface"),
        ("clthreshold", "clthreshold low=80", "surface"),
        ("clanomaly", "clanomaly", "surface"),
        ("clanomaly, 4 in flight", f"clanomaly {IN_FLIGHT}", "surface"),
        ("clanomaly @preset=surface", "clanomaly @preset=surface", "surface"),
        ("clabsdiff", "clabsdiff", "surface"),
        ("clabsdiff @preset=pcb", "clabsdiff @preset=pcb reference={}", "board"),
        ("clabsdiff, learned", "clabsdiff learn-frames=2", "surface"),
        ("clhogdetect", f"clhogdetect model={bench.people_model()}", "board"),
    ]:
        sizes = [bench.frames(scene), bench.frames(scene, 6080, 3412)]
        runs = [(bench.ours(elements.format(f.good), f), f.width * f.height) for f in sizes]
        yield (name, *[run["median"] / pixels * 1e6 for run, pixels in runs],
               *[run["bytes"] / pixels for run, pixels in runs])


def worst_cases(bench):
    """clanomaly at 1080p"""
    yield "case", "time", "usual case", "its time", "ratio"
    for name, elements, scene, usual, usual_elements, usual_scene in [
        ("radius 63", " radius=63", "surface", "radius 3", " radius=3", "surface"),
        ("pure noise", "", "noise", "clean frames", "", "clean"),
    ]:
        time = bench.ours("clanomaly" + elements, bench.frames(scene))["median"]
        base = bench.ours("clanomaly" + usual_elements, bench.frames(usual_scene))["median"]
        yield name, time, usual, base, time / base


TABLES = {table.__name__: table for table in (peers, streams, kernels, scaling, worst_cases)}
