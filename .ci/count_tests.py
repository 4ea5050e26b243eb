# SPDX-License-Identifier: LGPL-2.1-or-later
"""Counts the cases in Meson's test log, where a whole gst-check or pytest suite is one test."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

CHECK_TOTALS = re.compile(r"^\d+%: Checks: (\d+), Failures: (\d+), Errors: (\d+)", re.MULTILINE)
PYTEST_TOTALS = re.compile(r"^[= ]*(\d+ \w+(?:, \d+ \w+)*) in [\d.]+s", re.MULTILINE)


def count_cases(result: str, output: str) -> Counter[str]:
    cases: Counter[str] = Counter()
    for total, failures, errors in CHECK_TOTALS.findall(output):
        cases["failed"] += int(failures) + int(errors)
        cases["passed"] += int(total) - int(failures) - int(errors)
    for totals in PYTEST_TOTALS.findall(output):
        for number, outcome in re.findall(r"(\d+) (passed|failed|skipped|error)", totals):
            cases["failed" if outcome == "error" else outcome] += int(number)

    # A suite can also fail after its last case, in a leak check for example.
    whole = {"OK": "passed", "EXPECTEDFAIL": "passed", "SKIP": "skipped"}.get(result, "failed")
    if cases.total() == 0 or (whole == "failed" and cases["failed"] == 0):
        cases[whole] += 1
    return cases


def main() -> None:
    cases: Counter[str] = Counter()
    for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
        test = json.loads(line)
        output = test.get("stdout", "")
        cases += count_cases(test["result"], output)
        if test["result"] == "SKIP":
            print(f"SKIPPED {test['name']}: {output.strip()}")
        for reason in re.findall(r"^SKIPPED .*", output, re.MULTILINE):
            print(reason)
    print(f"{cases['passed']} passed, {cases['failed']} failed, {cases['skipped']} skipped")


if __name__ == "__main__":
    main()
