# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fills a new folder with the files and the interface of a release, which later ones are held to.

Usage: /usr/bin/python3 tests/compat/record.py BUILD-OF-THE-RELEASE tests/compat/releases/VERSION
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

PRESETS = {"clanomaly": {"radius": 7, "threshold": 25, "min-area": 9, "label": "pit; 2 µm \\ deep"},
           "clthreshold": {"low": 20, "high": 200, "roi": "1,2,30,40"}}


def train(trainer, model):
    random = np.random.RandomState(1)
    y, x = np.indices((32, 32))
    for folder in "rings", "plates":
        os.mkdir(folder)
    for index in range(10):
        ring = abs(np.hypot(x - 16, y - 16) - random.uniform(8, 10)) < 2
        for folder, picture in ("rings", 100 + 120 * ring), ("plates", np.tile(90 + x, (2, 3))):
            noisy = picture + random.randint(0, 5, picture.shape)
            Image.fromarray(noisy.astype("u1")).save(f"{folder}/{index}.png")
    subprocess.run([trainer, "--hold-out=0", "--cost=1", "rings", "plates", model], check=True)


def record(build, release):
    import observe
    train(build / "tools/trainer/clinspect-train", "model.yml")
    presets = {}
    for name, settings in PRESETS.items():
        element = observe.Gst.parse_launch(name)
        element.set_properties(**settings)
        assert element.save_preset("saved")
        presets[name] = {key: observe.value_of(element, key)
                         for key, about in observe.describe(name)["properties"].items()
                         if "write" in about["can"]}
    for layout in observe.INSPECTIONS:
        observe.play(f"{observe.write_frames(layout, False)} "
                     f"! clabsdiff learn-frames=3 save-reference={layout}.ref ! fakesink")
        observe.inspect(layout, f"{layout}.jsonl")

    names = sorted(feature.name for feature in
                   observe.Gst.Registry.get().get_feature_list_by_plugin("clinspect"))
    interface = {"functions": observe.exported(build / "gst/libgstclinspect-1.0.so"),
                 "elements": {name: observe.describe(name) for name in names},
                 "presets": presets}
    release.mkdir(parents=True)
    for part, content in interface.items():
        (release / f"{part}.json").write_text(by_lines(content) + "\n")
    for pattern in "*.yml", "*.ref", "*.jsonl", "gstreamer-1.0/presets/*.prs":
        for path in Path().glob(pattern):
            shutil.copy(path, release)


def by_lines(content, indent=""):
    """JSON with each innermost record on a line."""
    if not isinstance(content, dict) or "can" in content or not content:
        return json.dumps(content)
    return "{\n" + ",\n".join(f'{indent} "{key}": {by_lines(value, indent + " ")}'
                              for key, value in content.items()) + f"\n{indent}}}"


if __name__ == "__main__":
    paths = [Path(path).resolve() for path in sys.argv[1:]]
    if len(paths) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(GST_PLUGIN_PATH=str(paths[0] / "gst/elements"), GST_PRESET_PATH="",
                          GST_REGISTRY=f"{scratch}/registry.bin", XDG_DATA_HOME=scratch)
        record(*paths)
