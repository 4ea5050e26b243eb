# SPDX-License-Identifier: LGPL-2.1-or-later
"""A job with a taught model and a reference in colour, and the report that it gave.

To store one with this build: /usr/bin/python3 tests/compat/storedjob.py tests/compat/jobs/NAME
In tests/compat/taught, it stores one that clinspect teach wrote, with examples and revisions.
"""

import lzma
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import observe

JOB = """[job]
version=1
name=Plates

[colours]
element=clabsdiff
reference=colour.ref
channel=all
threshold=12
min-area=4

[looks]
element=clnovelty
model=part.model
half-precision=false
"""


def plate(seed, stained=False):
    y, x = np.indices((32, 48))
    picture = np.dstack([90 + x, 120 + y, 60 + 50 * (x > 20)]) + 8 * (seed % 4)
    picture += np.random.RandomState(seed).randint(0, 5, picture.shape)
    if stained:
        picture[10:18, 26:34] = 230, 40, 30
    return picture.astype("u1")


def write_plates(folder, plates):
    folder.mkdir()
    for index, picture in enumerate(plates):
        Image.fromarray(picture).save(folder / f"{index}.png")


def pack_models(job):
    for model in job.glob("*.model"):
        Path(f"{model}.xz").write_bytes(lzma.compress(model.read_bytes(), preset=9))
        model.unlink()


def run(job, folder):
    """Returns the report of a good plate and a stained one, from a copy of the job."""
    shutil.copytree(job, folder / "job")
    for packed in (folder / "job").glob("*.xz"):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    write_plates(folder / "plates", [plate(5), plate(5, stained=True)])
    subprocess.run(["clinspect", "run", "--job=job", "--keep=none", "--no-window", "--output=out",
                    "plates"], cwd=folder, check=True)
    return folder / "out/results.jsonl"


def write_network(path):
    """Random weights that repeat, so that the model packs to kilobytes."""
    sys.path.append(str(Path(__file__).parents[1] / "check/vision/novelty"))
    import resnet
    tensors = resnet.random_tensors()
    for name, values in tensors.items():
        if values.ndim == 4:
            pattern = values.ravel()[:31] - values.ravel()[:31].mean()
            tensors[name] = np.resize(pattern, values.shape)
        else:
            values[:] = values[0]
    resnet.write(path, tensors)


def store(job, scratch):
    job.mkdir(parents=True)
    (job / "job.ini").write_text(JOB)
    write_network(scratch / "network")
    np.array([plate(seed) for seed in range(4)]).tofile(scratch / "good.raw")
    observe.play(f"filesrc location={scratch}/good.raw ! rawvideoparse format=rgb width=48 "
                 f"height=32 ! clabsdiff channel=all learn-frames=4 output=input "
                 f"save-reference={job}/colour.ref ! clnovelty network={scratch}/network size=32 "
                 f"half-precision=false learn-frames=4 save-model={job}/part.model ! fakesink")
    pack_models(job)
    shutil.copy(run(job, scratch), job)


def store_taught(job, scratch):
    """Its revisions: as it was taught, with a mask added by hand, and with a bad part."""
    os.chdir(scratch)
    write_network(scratch / "network")
    write_plates(scratch / "good", [plate(seed) for seed in range(4)])
    write_plates(scratch / "bad", [plate(6, stained=True)])
    subprocess.run(["clinspect", "teach", "good", "--size=32", "--network=network", "-o", job],
                   check=True)
    Image.new("L", (48, 32), 255).save(job / "mask.png")
    with open(job / "job.ini", "a") as file:
        file.write("half-precision=false\n\n"
                   "[glare]\nelement=clthreshold\nhigh=250\nmask=mask.png\n")
    subprocess.run(["clinspect", "teach", "--update", job, "--bad=bad"], check=True)
    pack_models(job)
    shutil.copy(run(job, scratch), job)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        target = Path(sys.argv[1]).resolve()
        (store_taught if target.parent.name == "taught" else store)(target, Path(temporary))
