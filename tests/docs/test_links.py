import re

import pytest

from tests.conftest import ROOT
from tests.docs.pages import DOCS, PAGES, each_page, prose


def links(page):
    """Yield the file and the anchor of each link within the project."""
    for path, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page
def test_each_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchors(target).count(anchor) == 1, f"{target.name}#{anchor}"


def test_the_index_lists_every_page():
    listed = {target for target, _ in links(DOCS / "README.md")}
    assert {page.resolve() for page in PAGES if page.name != "README.md"} - listed == set()


@pytest.mark.parametrize("folder", ["bots", "gops", "tests", "tournaments"])
def test_each_page_that_the_code_names_exists(folder):
    files = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".py", ".yaml")]
    named = {name for path in files for name in re.findall(rb"docs/[\w/-]+\.md", path.read_bytes())}
    assert [name for name in named if not (ROOT / name.decode()).exists()] == []
