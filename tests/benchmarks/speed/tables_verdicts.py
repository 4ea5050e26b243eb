# SPDX-License-Identifier: LGPL-2.1-or-later
"""What rules and verdicts cost."""

import json

from .runners import output_of


def verdicts(bench):
    """Judging a dozen detections by two rules, beside clanomaly at 1080p"""
    frames = bench.frames("surface")
    frame = bench.ours("clanomaly", frames)["median"]
    judged = bench.ours("clanomaly expect=count=1..,area=1.. ! clreport location=\"\"", frames)
    steps = json.loads(output_of("bench-verdicts"))
    yield "work", "time", "% of clanomaly"
    for name, time in [
        ("clanomaly", frame),
        ("clanomaly with rules, then clreport without a file", judged["median"]),
        ("rules, verdict and missed frames, alone",
         steps["rules"] + steps["verdict"] + steps["missed"]),
        ("making, attaching and freeing the result, alone", steps["make"] + steps["free"]),
    ]:
        yield name, time, 100 * time / frame


TABLES = {"verdicts": verdicts}
