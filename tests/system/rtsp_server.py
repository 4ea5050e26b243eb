# SPDX-License-Identifier: LGPL-2.1-or-later
"""A network camera on loopback. It sends spot_frames(), red on the left and blue on the right."""

import contextlib
import subprocess
import sys

import numpy as np

from support import running, spot_frames

LEFT, RIGHT = (90, 200), (200, 90)  # Cb, Cr


@contextlib.contextmanager
def serve(endless=True):
    luma = spot_frames(40)
    chroma = np.empty((2, 60, 80), np.uint8)
    chroma[..., :40], chroma[..., 40:] = np.reshape([LEFT, RIGHT], (2, 2, 1, 1))
    for index, frame in enumerate(luma):
        np.concatenate([frame, chroma], axis=None).tofile(f"rtsp-{index}.raw")
    with running([sys.executable, __file__, str(endless)], stdout=subprocess.PIPE) as server:
        yield f"rtsp://127.0.0.1:{int(server.stdout.readline())}/1"


def main():
    import gi
    gi.require_versions({"Gst": "1.0", "GstRtspServer": "1.0"})
    from gi.repository import GLib, Gst, GstRtspServer

    Gst.init(None)
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(
        f"( multifilesrc location=rtsp-%d.raw loop={sys.argv[1]} ! rawvideoparse format=i420 "
        "width=160 height=120 framerate=30/1 ! x264enc tune=zerolatency pass=quant quantizer=4 "
        "! rtph264pay name=pay0 )")
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
    server.get_mount_points().add_factory("/1", factory)
    server.attach(None)
    print(server.get_bound_port(), flush=True)
    GLib.MainLoop().run()


if __name__ == "__main__":
    main()
