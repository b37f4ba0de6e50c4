"""Finds the manual's pages, and the parts of a page."""

import re

import pytest

from tests.conftest import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
_BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: p.relative_to(ROOT).as_posix())


def code_blocks(page):
    """Return the language and the text of each block."""
    return _BLOCK.findall(page.read_text("utf-8"))


def prose(page):
    return _BLOCK.sub("", page.read_text("utf-8"))


def code_spans(text):
    return re.findall(r"`([^`]+)`", text)


def section(page, heading):
    """Return the prose under a `##` heading."""
    (text,) = re.findall(rf"(?ms)^## {heading}\n(.*?)(?=^## |\Z)", prose(page))
    return text
