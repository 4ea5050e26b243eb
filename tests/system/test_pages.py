# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual and gst-inspect-1.0 describe every element, and the man page every option."""

import functools
import re
import sys
from pathlib import Path

import pytest

from manual import PAGES, links, shell_blocks, text_of
from support import ROOT, element_names, gstreamer, run

DOCS = ROOT / "docs"
each_element = pytest.mark.parametrize("name", element_names())


@functools.cache
def properties(name):
    """Without those that all of GStreamer's filters have."""
    element = gstreamer().ElementFactory.make(name)
    return [spec for spec in element.list_properties() if spec.owner_type.name.startswith("GstCl")]


@each_element
def test_its_page_names_every_property(name):
    """One that it shares with other elements may be on a page that its own page links to."""
    page = DOCS / f"{name}.md"
    shared = {spec.name for other in element_names() if other != name for spec in properties(other)}
    linked = "".join(text_of(path) for path, _ in links(page)
                     if path in PAGES and path.stem not in element_names())
    missing = [spec.name for spec in properties(name) if not re.search(
        f"`{spec.name}[`=]", text_of(page) + (linked if spec.name in shared else ""))]
    assert missing == []


@each_element
def test_its_page_has_a_launch_line_and_a_picture(name):
    page = DOCS / f"{name}.md"
    assert any(re.search(f"gst-launch-1.0 .*{name}", block.text) for block in shell_blocks(page))
    assert (DOCS / "images" / f"{name}.png", "") in links(page)


@each_element
def test_gst_inspect_describes_it_and_every_property(name):
    output = run(["gst-inspect-1.0", name]).stdout
    assert len(re.search(r"Description +(.*)", output)[1].split()) >= 5
    for spec in properties(name):
        assert len(re.search(rf"(?m)^  {spec.name} *: (.*)", output)[1].split()) >= 3, spec.name
    for choice, meaning in re.findall(r"\(\d+\): (\S+) +- (.*)", output):
        assert choice != meaning


def test_every_element_can_be_illustrated():
    run(["env", f"PYTHONPATH={DOCS}", sys.executable, "-P", "-m", "illustrator",
         "--output", "images"])
    assert {path.stem for path in Path("images").iterdir()} == {"scene", *element_names()}


@pytest.mark.parametrize("command", ["setup", "teach", "check", "revert", "run", "report",
                                     "devices", "forward"])
def test_the_manual_page_has_every_option(command):
    page = (ROOT / "tools/clinspect/clinspect.1").read_text(encoding="utf-8").replace("\\-", "-")
    [section] = re.findall(rf"(?s)\.SS {command}\n(.*?)\.S[SH] ", page)
    help_text = run(["clinspect", command, "--help"]).stdout
    options = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", help_text)
    assert options and [o for o in options if o not in section and "help" not in o] == []
