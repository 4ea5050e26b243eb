# SPDX-License-Identifier: LGPL-2.1-or-later
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def exported():
    command = ["nm", "-D", "--defined-only", os.environ["LIBRARY"]]
    table = subprocess.check_output(command, text=True)
    return {line.split()[-1] for line in table.splitlines()}


def declared(folder):
    headers = "".join(path.read_text() for path in (ROOT / "gst" / folder).glob("*.h"))
    names = re.findall(r"^GST_CL_API [^(]*?(\w+)\(", headers, re.MULTILINE)
    return set(names) - {"G_DECLARE_FINAL_TYPE"}


def test_the_library_exports_its_headers_and_nothing_else():
    """Those of gst/job are for the command."""
    assert exported() == declared("clinspect") | declared("job") | {
        "gst_cl_context_get_type", "gst_cl_job_get_type"}


def test_the_manual_names_every_function():
    manual = (ROOT / "docs/applications.md").read_text()
    assert {name for name in declared("clinspect") if name not in manual} == {
        "gst_cl_part_get_type"}
