# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds the commands and links in the README and the manual."""

import re
from dataclasses import dataclass

from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@dataclass
class Block:
    page: str
    heading: str
    text: str


def text_of(page):
    return page.read_text(encoding="utf-8")


def links(page):
    """Each local link's file and anchor."""
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(page), flags=re.S)
    return [((page.parent / path).resolve() if path else page, anchor)
            for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose)]


def unfold(text):
    return re.sub(r"\s*\\\n\s*", " ", text)


def shell_blocks(page):
    heading = ""
    for title, language, text in re.findall(r"^#+ ([^\n]*)|^ *```(\w*)\n(.*?)^ *```",
                                            text_of(page), re.M | re.S):
        heading = title or heading
        if text and language in ("sh", "bash", ""):
            yield Block(page.stem, heading, unfold(text))


def recipe(page, heading):
    """The launch line under that heading, without its command."""
    [block] = (b for b in shell_blocks(ROOT / "docs" / f"{page}.md")
               if b.heading == heading and b.text.lstrip().startswith("gst-launch-1.0 "))
    return block.text.removeprefix("gst-launch-1.0 ").strip()


def source_examples():
    """The launch lines in the elements' SECTION comments."""
    for source in sorted(ROOT.glob("gst/elements/*.c")):
        for text in re.findall(r"\|\[\n(.*?) \* \]\|", source.read_text(encoding="utf-8"), re.S):
            line = re.sub(r"\s*(\\\n)?(?m:^ \*) ", " ", text)
            yield Block(source.name, "SECTION", line.replace(" gst-launch", "\ngst-launch"))


BLOCKS = [block for page in PAGES for block in shell_blocks(page)] + list(source_examples())
