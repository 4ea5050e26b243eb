# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every page can be reached from the README, and no link leads nowhere."""

import re

import pytest

from manual import PAGES, links, text_of
from support import ROOT


def test_the_readme_lists_every_page():
    assert set(ROOT.glob("docs/*.md")) - {path for path, _ in links(ROOT / "README.md")} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert path.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", text_of(path).lower())
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
