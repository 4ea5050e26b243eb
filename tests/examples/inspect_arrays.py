# SPDX-License-Identifier: LGPL-2.1-or-later
"""Loads a job, inspects numpy arrays, and prints each part's verdict.

    python3 inspect_arrays.py pipelines/jobs/presence
"""

import sys

import numpy as np

import clinspect


def photograph(tablets: int) -> np.ndarray:
    """Stands in for a camera's SDK: a blister with so many tablets."""
    frame = np.full((240, 320), 60, np.uint8)
    for tablet in range(tablets):
        frame[100:125, 40 + 70 * tablet:65 + 70 * tablet] = 200
    return frame


try:
    job = clinspect.Job(sys.argv[1])
    for tablets in 4, 3:
        for part in job.inspect(photograph(tablets)):
            print(part.verdict, *part.reasons, sep="\n  ")
except clinspect.Error as error:
    sys.exit(str(error))
