"""A citation leads to its entry, both in JupyterLab and in the site."""

import pytest

from tools.authoring.citations import (
    ENTRY_DIRECTORY,
    REFERENCES_PAGE,
    link_citations_to_entries,
    link_citations_to_page,
    split_entries,
)


@pytest.mark.parametrize(
    "title, slug",
    [("Yule (1907)", "yule-1907"), ("Künsch et al. (1989)", "künsch-et-al-1989")],
)
def test_citation_round_trips_through_its_file(title, slug):
    ((name, text),) = split_entries(f"# All\n\n### {title}\n\nA paper.\n\n## Data\n").items()
    assert "A paper." in text and "Data" not in text
    authored = f"[{title}](references.md#{slug})"
    stored = link_citations_to_entries(authored, "../")
    assert stored == f"[{title}](../bibliography/{name})"
    assert link_citations_to_entries(stored, "../") == stored
    assert link_citations_to_page(stored) == authored


def test_entry_files_match_the_references_page():
    actual = {path.name: path.read_text(encoding="utf-8") for path in ENTRY_DIRECTORY.glob("*.md")}
    assert actual == split_entries(REFERENCES_PAGE.read_text(encoding="utf-8"))
