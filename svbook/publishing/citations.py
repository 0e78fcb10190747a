"""Citations and the list of references, as Markdown."""

import functools
from pathlib import Path

import pybtex.database
from pybtex.database import BibliographyData, Entry
from pybtex.richtext import Text
from pybtex.style.formatting.plain import Style


@functools.cache
def read_bibliography(path: Path) -> BibliographyData:
    """Parse a BibTeX file."""
    return pybtex.database.parse_file(path)


def format_authors(entry: Entry) -> str:
    """Return "Sarma", "Lamel and Gauvain" or "Garofolo et al."."""
    persons = entry.persons.get("author") or entry.persons.get("editor", [])
    surnames = [
        Text.from_latex(" ".join(person.prelast_names + person.last_names)).render_as("text")
        for person in persons
    ]
    if len(surnames) > 2 or "others" in surnames:
        return f"{surnames[0]} et al."
    return " and ".join(surnames)


def format_references(bibliography: BibliographyData) -> list[tuple[str, str]]:
    """Return each entry's key and its full reference in HTML, sorted by author."""
    return [
        (entry.key, " ".join(entry.text.render_as("html").split()))
        for entry in Style().format_bibliography(bibliography)
    ]
